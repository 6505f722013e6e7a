/** The collation under which an expression's values compare. */
import { constantOf, isCall, isOperator, operand } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";
import { madeOf } from "./blocks";
import { definitionOf } from "./scope";
import type { Inputs } from "./tree";
import { typeOf } from "./types";

/** Null where there is none, as under `COLLATE ''`. Subqueries are followed, each value once. */
export function collationOf(value: Expr, inputs: Inputs): string | null {
  const defined = definitionOf(value, inputs);
  if (defined) return defined.collation || null;
  const reached = new Set([value]);
  for (const expr of reached) {
    if (isOperator(expr, "COLLATE") || isCall(expr, "COLLATE")) {
      const stated = String(constantOf(expr.args[1] ?? operand(expr)));
      if (stated) return stated;
      continue;
    }
    const own = definitionOf(expr, inputs)?.collation;
    if (own) return own;
    if (expr.kind === "column") for (const inner of madeOf(expr, inputs)) reached.add(inner);
    // Text takes the collation of what it is made from, and HASH follows it.
    const passes = expr.args.length && (isCall(expr, "HASH") || (typeOf(expr, inputs)?.family ?? "text") === "text");
    if (passes) for (const arg of expr.args) reached.add(arg);
  }
  return null;
}
