/**
 * Removes the nesting that a reader does not need: unused columns, and subqueries that fit into their parent. It runs
 * last, on the query that a transform returns, since the proofs look through any nesting.
 *
 *     SELECT id FROM (SELECT id, qty, ROW_NUMBER() OVER (…) AS n FROM orders) WHERE n = 1
 * becomes
 *     SELECT id FROM orders QUALIFY ROW_NUMBER() OVER (…) = 1
 */
import { isAggregate } from "../dialect/calls";
import { builtin } from "../dialect/functions";
import { blocksOf, exprsOfBlock, hasWindows, keepsRightRows, mapBlock, positionOf, withBlocks } from "../ir/blocks";
import type { Block, FromInput, Item } from "../ir/tree";
import { collect, columnsIn, conjuncts, contains, isColumn, isWindowCall } from "../sql/expr/inspect";
import { sqlText, substitute } from "../sql/expr/rewrite";
import type { Expr } from "../sql/tree";

/** Longer expressions keep their name instead of being written out twice. */
const SHORT = 60;

/** An AI or user function that is written twice is paid for twice, and may answer twice differently. */
function isCostly(expr: Expr): boolean {
  return (
    sqlText(expr).length > SHORT || contains(expr, (node) => node.kind === "call" && builtin(node.name)?.ai !== false)
  );
}

/** How often the block reads each column of the input, by position. */
function uses(block: Block, input: FromInput): number[] {
  const counts = (blocksOf(input)[0]?.items ?? []).map(() => 0);
  for (const { binding, name } of collect(exprsOfBlock(block), isColumn)) {
    const position = binding === input.id ? positionOf(input, name.value) : undefined;
    if (position !== undefined) counts[position] = (counts[position] ?? 0) + 1;
  }
  return counts;
}

/** DISTINCT compares them, an aggregate among them makes it one row, or QUALIFY has no window function of its own. */
const needsItems = ({ distinct, groupBy, qualify }: Block): boolean =>
  distinct || groupBy?.length === 0 || (qualify.length > 0 && !qualify.some((test) => contains(test, isWindowCall)));

/** The input without the columns that are not used, and the counts of those that stay. */
function pruned(input: FromInput, counts: readonly number[]): { input: FromInput; counts?: readonly number[] } {
  const blocks = blocksOf(input);
  const keepsAll = blocks.some(needsItems);
  const usesAny = counts.some(Boolean);
  const used = (_: unknown, at: number): boolean => keepsAll || (usesAny ? !!counts[at] : at === 0);
  const narrowed = blocks.map((block) => mergeSubqueries({ ...block, items: block.items.filter(used) }));
  return { input: withBlocks(input, narrowed), counts: counts.filter(used) };
}

function fits(outer: Block, input: FromInput, inner: Block, counts: readonly number[]): boolean {
  if (!inner.inputs.length || needsItems({ ...inner, groupBy: null })) return false;
  if (inner.items.some(({ expr }, index) => (counts[index] ?? 0) > 1 && isCostly(expr))) return false;
  // Without GROUP BY, only an aggregate in its list keeps a SELECT at one row.
  const aggregates = ({ expr }: Item, index: number): boolean => !!counts[index] && contains(expr, isAggregate);
  if (inner.groupBy?.length === 0 && (!inner.items.some(aggregates) || outer.where.length)) return false;
  if (inner.groupBy || hasWindows(inner)) return outer.inputs.length === 1 && !outer.groupBy && !hasWindows(outer);
  // Above a join, a random value would be drawn anew for each partner of its row.
  const isRandom = (node: Expr): boolean => node.kind === "call" && builtin(node.name)?.depends === "random";
  const onlyKeepsItsRows = !outer.inputs.some(keepsRightRows) && !inner.items.some((it) => contains(it.expr, isRandom));
  return outer.inputs[0] === input && (outer.inputs.length === 1 || (inner.inputs.length === 1 && onlyKeepsItsRows));
}

function merged(outer: Block, input: FromInput, inner: Block): Block {
  const itemAt = (node: Expr): Item | undefined =>
    node.kind === "column" && node.binding === input.id
      ? inner.items[positionOf(input, node.name.value) ?? -1]
      : undefined;
  const valueAt = (node: Expr): Expr | undefined => itemAt(node)?.expr;
  const moved = mapBlock(outer, (expr) => substitute(expr, valueAt));
  const hasComments = inner.items.some(({ above, beside }) => above.length + beside.length);
  const commented = new Set<Item>();
  const items = moved.items.map((item, index) => {
    if (!hasComments) return item;
    const from = columnsIn(outer.items[index]?.expr ?? item.expr).flatMap((ref) => itemAt(ref) ?? []);
    const fresh = from.filter((source) => !commented.has(source) && commented.add(source));
    const above = [...fresh.flatMap((source) => source.above), ...item.above];
    return { ...item, above, beside: [...fresh.flatMap((source) => source.beside), ...item.beside] };
  });
  const conditions = moved.where.flatMap(conjuncts);
  const { distinct } = outer;
  if (hasWindows(inner)) return { ...inner, items, distinct, qualify: [...inner.qualify, ...conditions] };
  if (inner.groupBy) return { ...inner, items, distinct, having: [...inner.having, ...conditions] };
  const own = inner.inputs.map((entry) =>
    outer.inputs.length > 1 ? { ...entry, alias: entry.alias ?? input.alias } : entry,
  );
  return { ...moved, items, inputs: [...own, ...moved.inputs.slice(1)], where: [...inner.where, ...conditions] };
}

export function mergeSubqueries(block: Block): Block {
  if (!block.inputs.some(({ source }) => source.kind === "query")) return block;
  const parts = block.inputs.map((input) =>
    input.source.kind === "query" ? pruned(input, uses(block, input)) : { input },
  );
  return mergedOnce({ ...block, inputs: parts.map(({ input }) => input) }, parts[0]?.counts);
}

/** The block with the subquery that it reads first merged into it, where that changes nothing. */
export function mergedOnce(block: Block, counts?: readonly number[]): Block {
  const input = block.inputs[0];
  const inner = input && blocksOf(input).length === 1 && blocksOf(input)[0];
  return inner && fits(block, input, inner, counts ?? uses(block, input)) ? merged(block, input, inner) : block;
}
