/** Small operations on bound queries. */
import { column } from "../sql/expr/build";
import { contains, findNode, isColumn, isWindowCall } from "../sql/expr/inspect";
import { substitute } from "../sql/expr/rewrite";
import type { Identifier } from "../sql/names";
import type { Expr, ExprOf } from "../sql/tree";
import { memoized } from "../util/collections";
import { reachable } from "../util/graph";
import type { Block, Clause, FromInput, Inputs, Item, QueryInput } from "./tree";

const NONE: readonly never[] = [];

export function itemOf(name: Identifier, expr: Expr, rest?: Partial<Item>): Item {
  return { name, expr, above: rest?.above ?? NONE, beside: rest?.beside ?? NONE, starred: rest?.starred };
}

export function blockOver(inputs: readonly FromInput[], items: readonly Item[], rest: Partial<Block> = {}): Block {
  const { where = NONE, groupBy = null, having = NONE, qualify = NONE, distinct = false, stars, isValues } = rest;
  return { inputs, items, where, groupBy, having, qualify, distinct, stars, isValues };
}

/** A subquery that the author did not write. */
export const queryOver = (blocks: readonly Block[]): QueryInput => ({ kind: "query", blocks, cte: null });

export function inputExprs({ on, source }: FromInput): Expr[] {
  const joining = on ? [on] : [];
  return source.kind === "flatten" ? [...joining, source.call] : joining;
}

/** The expressions of the block itself, not those of the queries that it reads. */
export function exprsOfBlock(block: Block): Expr[] {
  const { items, inputs, where, groupBy, having, qualify } = block;
  const exprs = items.map(({ expr }) => expr);
  for (const list of [...inputs.map(inputExprs), where, groupBy ?? NONE, having, qualify])
    for (const expr of list) exprs.push(expr);
  return exprs;
}

export function mapInput(input: FromInput, map: (expr: Expr) => Expr): FromInput {
  const { source, on } = input;
  if (!on && source.kind !== "flatten") return input;
  const joined = { ...input, on: on && map(on) };
  return source.kind === "flatten" ? { ...joined, source: { ...source, call: map(source.call) } } : joined;
}

export function mapBlock(block: Block, map: (expr: Expr) => Expr): Block {
  return {
    inputs: block.inputs.map((input) => mapInput(input, map)),
    items: block.items.map((item) => itemOf(item.name, map(item.expr), item)),
    where: block.where.map(map),
    groupBy: block.groupBy?.map(map) ?? null,
    having: block.having.map(map),
    qualify: block.qualify.map(map),
    distinct: block.distinct,
  };
}

export function withBlocks(input: FromInput, blocks: readonly Block[]): FromInput {
  return input.source.kind === "query" ? { ...input, source: { kind: "query", blocks, cte: input.source.cte } } : input;
}

export const exprsOfClause = ({ condition, values }: Clause): Expr[] => [condition, ...values.values()];

export function mapClause(clause: Clause, map: (expr: Expr) => Expr): Clause {
  const values = new Map([...clause.values].map(([name, value]) => [name, map(value)]));
  return { ...clause, condition: map(clause.condition), values };
}

export const isSubquery = (expr: Expr): expr is ExprOf<"subquery"> => expr.kind === "subquery";
export const isColumnOf = (input: FromInput, expr: Expr): expr is ExprOf<"column"> =>
  expr.kind === "column" && expr.binding === input.id;
export const readsInput = (expr: Expr, input: FromInput): boolean => contains(expr, (node) => isColumnOf(input, node));

/** The expression over another input with the same columns. */
export const rebound = (expr: Expr, from: FromInput, to: FromInput): Expr =>
  substitute(expr, (node) => (isColumnOf(from, node) ? column(node.name, to.id) : undefined));

export const blocksOf = ({ source }: FromInput): readonly Block[] => (source.kind === "query" ? source.blocks : NONE);

/** The blocks of all the subqueries that the inputs hold, to any depth. */
export function blocksBeneath(inputs: readonly FromInput[]): Block[] {
  return [...reachable(inputs.flatMap(blocksOf), (block) => block.inputs.flatMap(blocksOf))];
}

/** The input and all that it holds in FROM clauses, to any depth. */
export const inputsBeneath = (input: FromInput): FromInput[] => [
  input,
  ...blocksBeneath([input]).flatMap(({ inputs }) => inputs),
];

/** The join supplies NULLs for the inputs before it. */
export const keepsRightRows = ({ join }: FromInput): boolean => join === "RIGHT" || join === "FULL";

export function hasWindows(block: Block): boolean {
  return block.qualify.length > 0 || block.items.some(({ expr }) => contains(expr, isWindowCall));
}

export function carriesStream(input: FromInput): boolean {
  if (input.source.kind === "table") return input.source.stream !== null;
  return blocksOf(input).some((block) => block.inputs.some(carriesStream));
}

/** The input that a column belongs to, or that a subquery outside FROM stands for. */
export function inputOf(expr: Expr, inputs: Inputs): FromInput | undefined {
  return expr.kind === "column" || expr.kind === "subquery" ? inputs[expr.binding ?? -1] : undefined;
}

const positions = memoized<readonly Item[], Map<string, number>>(() => new Map());

/** Where a query's column stands. The first block of a UNION ALL gives the names. */
export function positionOf(input: FromInput, name: string): number | undefined {
  const items = blocksOf(input)[0]?.items;
  if (!items) return undefined;
  const known = positions(items);
  // The items of a `*` over unknown columns grow.
  if (known.size !== items.length) items.forEach((item, index) => known.set(item.name.value, index));
  return known.get(name);
}

/** What a query's column is made of, in each block of a UNION ALL. Nothing for any other input. */
export function valuesOfColumn(input: FromInput, name: string): Expr[] {
  const position = positionOf(input, name) ?? -1;
  const values = blocksOf(input).map(({ items }) => items[position]?.expr);
  return values.filter((value) => value !== undefined);
}

/** The values that a column of a subquery, or a subquery outside FROM, is made of. */
export function madeOf(node: Expr, inputs: Inputs): Expr[] {
  const input = inputOf(node, inputs);
  if (!input) return [];
  if (node.kind === "column") return valuesOfColumn(input, node.name.value);
  return blocksOf(input).flatMap(({ items }) => items.map(({ expr }) => expr));
}

/** The first node that passes the test in the values, or in what their columns and subqueries are made of. */
export function findInLineage(values: readonly Expr[], inputs: Inputs, test: (node: Expr) => boolean) {
  const all = new Set(values);
  const follow = (node: Expr): boolean => {
    if (isColumn(node) || isSubquery(node)) for (const value of madeOf(node, inputs)) all.add(value);
    return test(node);
  };
  for (const value of all) {
    const found = findNode(value, follow);
    if (found) return found;
  }
  return undefined;
}
