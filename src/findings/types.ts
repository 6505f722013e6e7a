import type { Location } from "../sql/location";
import type { Name } from "../sql/names";
import type { BLOCKER_PAGES } from "./blockers";
import type { TRANSFORM_PAGES } from "./transforms";

export type BlockerId = keyof typeof BLOCKER_PAGES;

export const ASSUMPTION_IDS = [
  "source-insert-only",
  "source-never-deleted",
  "unique-key",
  "one-change-per-batch",
  "key-not-null",
  "key-stable",
  "values-not-null",
  "no-rounding",
  "in-order",
  "no-ties",
  "column-stable",
  "known-values",
  "no-collisions",
  "history-complete",
  "dimensions-stable",
  "session-settings",
  "row-timestamps",
  "watermark-grows",
] as const;
export type AssumptionId = (typeof ASSUMPTION_IDS)[number];

/** The detail of a `watermark-grows` whose task loses its floor if a run leaves the target empty. */
export const NEEDS_FIRST_ROW = "first row";

export type TransformId = keyof typeof TRANSFORM_PAGES;

export type Remedy =
  | { readonly option: "assume"; readonly value: AssumptionId }
  | { readonly option: "clock"; readonly value: "drop" }
  | { readonly option: "drop-logging" | "order-by" | "target-lag"; readonly value: string }
  | { readonly option: "generated-keys"; readonly value: "continue" }
  | { readonly option: "split"; readonly value?: undefined };

export interface Blocker {
  readonly id: BlockerId;
  /** What was found, in the pipeline's own names. */
  readonly message: string;
  /** Why it matters, and what would remove it. */
  readonly help: string;
  readonly location: Location;
  /** How it was overcome: `custom-incremental`, a flag such as `--assume unique-key`, or a few words. */
  readonly liftedBy: string | null;
  /** The option that would get the task past it. */
  readonly remedy?: Remedy;
}

/** The rows that a pipeline reads. All of it is SQL over the base tables, with no stream and no METADATA$. */
export interface SourceRows {
  /** What follows FROM, with any FLATTEN and joins. The other fields use its names. */
  readonly from: string;
  /** The filter ahead of any grouping or ranking. */
  readonly where: string | null;
  /** The expressions that give a target row's key. Empty if it has none. */
  readonly key: readonly string[];
  /** The ranking within a key, as the SELECT has it. */
  readonly order: readonly { readonly sql: string; readonly descending: boolean }[];
}

/** What a survey says of an assumption, or of a trial. */
export interface Evidence {
  readonly status: "holds" | "broken" | "unknown";
  /** The rows or keys that speak against it. Null where nothing was counted. */
  readonly count: number | null;
  /** YYYY-MM-DD, in UTC. */
  readonly date: string;
  /** Where the survey ran: `ORGANIZATION-ACCOUNT`, and the database if the input does not name it. */
  readonly account: string;
  readonly summary: string;
}

/** A condition under which the old and the new table are equal, before it is put into words. */
export interface AssumptionFacts {
  readonly id: AssumptionId;
  /** The tables that it is about: those under the streams, or for `dimensions-stable` the joined ones. */
  readonly tables: readonly Name[];
  /** Null for `session-settings` and the like, and for a UNION ALL. */
  readonly rows: SourceRows | null;
  /**
   * What it is about, as SQL over `rows.from`: the nullable key parts, the values that must not be NULL, must fit or
   * must not change, or the ranking. Empty where it is about whole rows.
   */
  readonly expressions: readonly string[];
  /** The source columns that `expressions` read, by their stored names. */
  readonly columns: readonly string[];
  /** For `no-rounding`, the type that each expression must fit. For `known-values`, the values. For `session-settings`, each `NAME = value`. */
  readonly details: readonly string[];
  readonly evidence?: Evidence;
}

/** The objects of the pipeline that a message or a probe names. */
export interface Parties {
  readonly task: Name;
  readonly target: Name;
  readonly streams: readonly Name[];
  /** The sources that an external catalog manages. Snowflake keeps no row history for them. */
  readonly external?: readonly Name[];
}

export interface Assumption extends AssumptionFacts {
  /** What must hold, and what happens to the data if it does not. */
  readonly message: string;
}
