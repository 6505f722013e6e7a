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

export function columnsOf(expr: Expr): ExprOf<"column">[] {
  return nodesOf(expr).filter((node) => node.kind === "column");
}

export function withoutBrackets(expr: Expr): Expr {
  return expr.kind === "brackets" && expr.args[0] ? withoutBrackets(expr.args[0]) : expr;
}

export function conjunctsOf(expr: Expr | null): Expr[] {
  const bare = expr && withoutBrackets(expr);
  if (!bare) return [];
  return bare.kind === "operator" && bare.operator === "AND" ? bare.args.flatMap(conjunctsOf) : [bare];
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
