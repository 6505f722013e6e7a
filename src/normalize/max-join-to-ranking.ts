/**
 * Turns a join to each key's MAX or MIN, which reads the stream twice, into a ranking.
 *
 *     SELECT e.* FROM s e JOIN (SELECT id, MAX(ts) AS ts FROM s GROUP BY id) n ON n.id = e.id AND n.ts = e.ts
 * becomes
 *     SELECT e.* FROM s e WHERE id IS NOT NULL QUALIFY ts = MAX(ts) OVER (PARTITION BY id)
 */
import { isAggregate } from "../dialect/calls";
import { carriesStream, exprsOfBlock, hasWindows, isSubquery, mapBlock, readsInput, rebound } from "../ir/blocks";
import { isRowByRow, relationOf, soleFlow } from "../ir/flows";
import { perColumn, sidesOfEquality } from "../ir/keys";
import { eachBlock, register, type Registry } from "../ir/registry";
import type { Block, FromInput } from "../ir/tree";
import { call, infix, isNotNull, over } from "../sql/expr/build";
import { same } from "../sql/expr/canonical";
import { conjuncts, contains, isCall, isColumn, operand, unbracket } from "../sql/expr/inspect";
import { substitute } from "../sql/expr/rewrite";
import type { Expr } from "../sql/tree";
import { isInnerJoin } from "./stream-first";

const isExtreme = (expr: Expr): boolean => isCall(expr, "MAX", "MIN") && isAggregate(expr) && expr.args.length === 1;
const includes = (exprs: readonly Expr[], wanted: Expr): boolean => exprs.some((expr) => same(expr, wanted));

function ranked(block: Block, rows: FromInput, extremes: FromInput, registry: Registry): Block | null {
  const [plain, grouped] = [soleFlow(rows), soleFlow(extremes)];
  if (!plain || !grouped?.groupBy?.length || !isRowByRow(plain) || grouped.after.length) return null;
  if (relationOf(plain) !== relationOf(grouped) || plain.inputs.length + grouped.inputs.length > 2) return null;
  const overRows = (expr: Expr): Expr => rebound(expr, grouped.origin, plain.origin);

  const conditions = [...conjuncts(rows.on), ...conjuncts(extremes.on), ...block.where].flatMap(perColumn);
  const matches = conditions.flatMap((condition) => {
    const [found, value] = sidesOfEquality(condition, ({ binding }) => binding === extremes.id) ?? [];
    const traced = found?.kind === "column" && unbracket(overRows(grouped.trace(found)));
    const agrees = traced && value && same(isExtreme(traced) ? operand(traced) : traced, plain.trace(value));
    return agrees ? [{ condition, found, value, traced }] : [];
  });
  const [extreme, second] = matches.filter(({ traced }) => isExtreme(traced));
  const key = matches.filter((match) => match !== extreme);
  const byKey = grouped.groupBy.every((part) => key.some(({ traced }) => same(traced, overRows(part))));
  // A condition of WHERE on its columns makes a LEFT JOIN an inner one.
  const isInner = isInnerJoin(extremes) || extremes.join === "SEMI";
  const joined =
    isInner || (extremes.join === "LEFT" && matches.some(({ condition }) => block.where.includes(condition)));
  if (extreme?.traced.kind !== "call" || second || !byKey || !joined) return null;

  // The extreme is taken among the rows that the second read keeps, so the ranking must see exactly those.
  const rest = conditions.filter((condition) => !matches.some((match) => match.condition === condition));
  const filters = grouped.where.flatMap(conjuncts).map(overRows);
  const before = rest.filter((condition) => includes(filters, plain.trace(condition)));
  const applied = [...plain.where, ...before.map(plain.trace)].flatMap(conjuncts);
  if (!filters.every((filter) => includes(applied, filter)) || !applied.every((it) => includes(filters, it)))
    return null;

  const parts = key.map(({ value }) => value);
  const others = block.inputs.filter((input) => input !== rows && input !== extremes);
  const isExtremeRow = infix("=", extreme.value, over(call(extreme.traced.name, extreme.value), parts, []));
  const ranking: Block = {
    ...block,
    inputs: [{ ...rows, join: ",", on: null }, ...others],
    where: [...before, ...parts.map(isNotNull)],
    qualify: [isExtremeRow, ...rest.filter((condition) => !before.includes(condition))],
  };
  const ownValue = (node: Expr) => (isColumn(node) ? matches.find(({ found }) => same(found, node))?.value : undefined);
  const result = mapBlock(ranking, (expr) => substitute(expr, ownValue));
  if (exprsOfBlock(result).some((expr) => readsInput(expr, extremes) || contains(expr, isSubquery))) return null;
  for (const input of result.inputs) register(registry, input);
  return result;
}

export const maxJoinToRanking = eachBlock((block, registry) => {
  if (block.inputs.length < 2) return block;
  const [a, b, third] = block.inputs.filter(carriesStream);
  if (!a || !b || third || block.groupBy || hasWindows(block) || block.inputs[0] !== a) return block;
  if (!block.inputs.every((input) => input === a || input === b || input.join === "LEFT")) return block;
  return ranked(block, a, b, registry) ?? (isInnerJoin(b) ? ranked(block, b, a, registry) : null) ?? block;
});
