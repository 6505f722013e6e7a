/** Random values that a body works out once, and that each copy of their query would work out again. */
import type { Relation } from "../../catalog/types";
import { reachedBy } from "../../ir/lineage";
import { viewQuery } from "../../ir/objects";
import { isRandom } from "../../ir/volatile";
import type { Inliner, Scoped } from "../../normalize/inline";
import { collect } from "../../sql/expr/inspect";
import type { Expr } from "../../sql/tree";
import { exprsOf } from "../../sql/walk";

/** True if the rows that it hands on hold, or are filtered by, a call such as RANDOM(). */
export function handsOnRandom(sql: Scoped, inliner: Inliner): boolean {
  const { objects } = inliner;
  const { tree } = sql;
  const rows = tree.kind === "query" ? tree : "query" in tree ? tree.query : null;
  if (!rows) return false;
  // The VALUES of a single INTO go nowhere else, and do not count.
  const conditions = tree.kind === "multi-insert" ? tree.branches.flatMap(({ condition }) => condition ?? []) : [];
  const usage = inliner.usageOf([{ ...sql, tree: rows }]);
  const inView = (view: Relation): boolean => {
    const query = viewQuery(view)?.tree;
    return !!query && view.kind === "view" && exprsOf(query).some((expr) => isRandom(expr, objects, view.scope));
  };
  const isRandomCall = (node: Expr): boolean => isRandom(node, objects);
  return (
    usage.calls.some(isRandomCall) ||
    collect(conditions, isRandomCall).length > 0 ||
    reachedBy(usage, objects).some(inView)
  );
}
