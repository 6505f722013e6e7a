/** When a task runs: its graph's period, and its WHEN before and after the cutover. */
import type { Catalog, Relation, Task } from "../catalog/types";
import type { Context } from "../convert/types";
import { MIN_LAG_SECONDS, parseLag } from "../snowflake/lag";
import { parsedOrNull } from "../sql/cursor";
import { TRUE } from "../sql/expr/build";
import { fold } from "../sql/expr/fold";
import { constantOf, contains, isCall, isOperator, operand, unbracket } from "../sql/expr/inspect";
import { sqlText } from "../sql/expr/rewrite";
import { parseName } from "../sql/names";
import { parseExpression } from "../sql/parse";
import type { Expr } from "../sql/tree";
import { memoized } from "../util/collections";
import type { TaskGraph } from "./graph";

const isStreamTest = (expr: Expr): boolean => isCall(expr, "SYSTEM$STREAM_HAS_DATA");

const conditionOf = memoized(({ when }: Task) => (when === null ? null : parsedOrNull(parseExpression, when)));

/** If its WHEN only tests streams for data: whether `any` one of them is enough, or it may need `all`. */
export function awaitedChanges(task: Task): "any" | "all" | null {
  const awaits = (given: Expr): boolean => {
    const expr = unbracket(given);
    const isTrueTest = isOperator(expr, "=") && constantOf(operand(expr, 1)) === true && isStreamTest(operand(expr));
    return (
      isStreamTest(expr) ||
      isTrueTest ||
      constantOf(expr) === true ||
      (isOperator(expr, "OR", "AND") && expr.args.every(awaits))
    );
  };
  const condition = conditionOf(task);
  if (condition && isStreamTest(condition)) return "any";
  if (!condition || !awaits(condition)) return null;
  return contains(condition, (expr) => isOperator(expr, "AND")) ? "all" : "any";
}

export const isTriggered = (root: Task): boolean => !root.schedule && root.whenStreams.length > 0;

/** The seconds between runs of a graph, where they are even. */
export function periodOf(root: Task | null): number | null {
  if (root && isTriggered(root)) return MIN_LAG_SECONDS;
  return root?.schedule && root.schedule.kind !== "unknown" ? root.schedule.seconds : null;
}

export function chosenLag({ choices }: Context): number | null {
  const lag = choices.targetLag === undefined ? null : parseLag(choices.targetLag);
  return typeof lag === "number" ? lag : null;
}

/** A retired stream is never consumed again, so a test of it would be true until the stream goes stale. */
export function whenWithout(task: Task, retired: ReadonlySet<Relation>, catalog: Catalog): string | null {
  const condition = task.whenStreams.some((stream) => retired.has(stream)) ? conditionOf(task) : null;
  if (!condition) return task.when;
  const isRetired = (test: Expr): boolean => {
    const name = parseName(String(constantOf(operand(test))));
    return name !== null && retired.has(catalog.resolve(name, task.scope));
  };
  const rest = fold(condition, (node) =>
    isStreamTest(node) && node.args.length && isRetired(node) ? TRUE : undefined,
  );
  return constantOf(rest) === true ? null : sqlText(rest);
}

/** The schedule of a root that only its WHEN started, once that waits for no stream any more. */
export function scheduleAfter(task: Task, whenAfter: string | null, graph: TaskGraph): string | null {
  if (whenAfter === task.when || graph.rootOf(task) !== task || !isTriggered(task)) return null;
  return whenAfter !== null && contains(parseExpression(whenAfter), isStreamTest) ? null : "1 MINUTE";
}
