/** Visits all of a bound statement. A query that several inputs share is visited once. */
import type { Expr } from "../sql/tree";
import type { ClauseName } from "../sql/walk";
import { blocksOf, inputOf } from "./blocks";
import type { Block, BoundTree, FromInput } from "./tree";

export interface TreeVisitor {
  input?(input: FromInput): void;
  block?(block: Block): void;
  expr?(expr: Expr, clause: ClauseName, parent: Expr | null): void;
}

/** IN, EXISTS and their negations, which are written in WHERE. */
export const isSemiJoin = ({ join }: FromInput): boolean => join === "SEMI" || join === "ANTI" || join === "NOT IN";

export function walkTree({ source, dml, inputs, omitted }: BoundTree, visitor: TreeVisitor): void {
  const seen = new Set<Block>();
  const expr = (node: Expr, clause: ClauseName, parent: Expr | null = null): void => {
    visitor.expr?.(node, clause, parent);
    if (node.kind === "subquery") input(inputOf(node, inputs));
    for (const arg of node.args) expr(arg, clause, node.kind === "brackets" && parent ? parent : node);
  };
  const exprs = (list: Iterable<Expr>, clause: ClauseName): void => {
    for (const node of list) expr(node, clause);
  };
  const input = (each: FromInput | null | undefined): void => {
    if (!each) return;
    visitor.input?.(each);
    if (each.source.kind === "flatten") expr(each.source.call, "from");
    blocksOf(each).forEach(block);
    if (each.on) expr(each.on, isSemiJoin(each) ? "where" : "on");
  };
  const block = (each: Block): void => {
    if (seen.has(each)) return;
    seen.add(each);
    visitor.block?.(each);
    for (const item of each.items) expr(item.expr, each.isValues ? "values" : "select");
    each.inputs.forEach(input);
    exprs(each.where, "where");
    exprs(each.groupBy ?? [], "group");
    exprs(each.having, "having");
    exprs(each.qualify, "qualify");
  };
  input(source);
  exprs(dml?.on ?? [], "dml");
  for (const { condition, values } of dml?.clauses ?? []) {
    expr(condition, dml?.verb === "insert" ? "where" : "dml");
    exprs(values.values(), "dml");
  }
  omitted?.inputs.forEach(input);
  for (const [node, clause] of omitted?.exprs ?? []) expr(node, clause);
}
