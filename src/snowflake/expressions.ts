/** Small questions about expressions and FROM clauses that several rules ask. */
import { lastPart } from "../sql/names";
import type { Expr, ExprOf, FromItem, Source } from "../sql/tree";
import { builtin } from "./functions";

/** The expression and all that it holds, without entering subqueries. */
export function nodesOf(expr: Expr): Expr[] {
  const nodes = [expr];
  for (const node of nodes) for (const arg of node.args) nodes.push(arg);
  return nodes;
}

export function windowOf(expr: Expr): ExprOf<"window"> | undefined {
  return expr.kind === "call" ? expr.args.find((arg) => arg.kind === "window") : undefined;
}

export function isAggregate(expr: Expr): boolean {
  return expr.kind === "call" && builtin(expr.name)?.kind === "aggregate" && !windowOf(expr);
}

export function isGroupingSets(expr: Expr): boolean {
  return expr.kind === "call" && ["ROLLUP", "CUBE", "GROUPING SETS"].includes(expr.name);
}

/** The sources of a FROM clause, with bracketed joins opened. */
export function sourcesOf(items: readonly FromItem[]): Source[] {
  return items.flatMap(({ source }) => (source.kind === "joins" ? sourcesOf(source.items) : [source]));
}

/** The name by which columns refer to the source. */
export function labelOf(source: Source): string | null {
  return source.alias?.value ?? (source.kind === "table" ? lastPart(source.name).value : null);
}
