import type { Snippet } from "../../sql/location";
import type { JsAction } from "./actions";
import type * as Procedure from "./procedure";
import type { JsRun } from "./run";

/**
 * What a JavaScript procedure does, in order. Its code is evaluated as far as constants allow, and never executed.
 * `args` holds the call's constant arguments by parameter name, and null for the others.
 */
export function readJavaScript(
  body: Snippet,
  args: ReadonlyMap<string, string | null>,
  answer: JsRun["answer"] = () => undefined,
): JsAction[] {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- ts-morph is slow to load, and callers cannot await
  return (require("./procedure") as typeof Procedure).readProcedure(body, args, answer);
}
