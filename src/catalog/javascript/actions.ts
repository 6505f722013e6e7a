import type { Location, Snippet } from "../../sql/location";

export type JsAction =
  /**
   * A value that only a run would tell stands as the variable `:name`. Any other unknown part stands as the template
   * `${name}`, and a `procedural` action comes first.
   */
  | { readonly kind: "sql"; readonly sql: Snippet; readonly inHandler: boolean }
  /** What is `procedural` decides whether or what SQL runs. What is `incidental` changes no table. */
  | { readonly kind: "procedural" | "incidental"; readonly summary: string; readonly location: Location };
