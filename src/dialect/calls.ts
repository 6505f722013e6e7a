/** Small questions about expressions that several rules ask. */
import type { Expr, ExprOf } from "../sql/tree";
import { reachable } from "../util/graph";
import { builtin } from "./functions";

/** The expression and all that it holds, without entering subqueries. */
export const nodesOf = (expr: Expr): Expr[] => (expr.args.length ? [...reachable([expr], ({ args }) => args)] : [expr]);

const isWindow = (expr: Expr): expr is ExprOf<"window"> => expr.kind === "window";

export function windowOf(expr: Expr): ExprOf<"window"> | undefined {
  return expr.kind === "call" ? expr.args.find(isWindow) : undefined;
}

export function isAggregate(expr: Expr): boolean {
  return expr.kind === "call" && builtin(expr.name)?.kind === "aggregate" && !windowOf(expr);
}

export function isGroupingSets(expr: Expr): boolean {
  return expr.kind === "call" && ["ROLLUP", "CUBE", "GROUPING SETS"].includes(expr.name);
}
