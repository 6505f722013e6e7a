/**
 * Turns a GROUP BY that only removes duplicates into DISTINCT. One by the write's key stays, as an aggregate of nothing.
 *
 *     SELECT id, qty FROM s GROUP BY id, qty
 * becomes
 *     SELECT DISTINCT id, qty FROM s
 */
import { isAggregate } from "../dialect/calls";
import { blocksBeneath, carriesStream, hasWindows } from "../ir/blocks";
import { soleFlow } from "../ir/flows";
import { splitKey } from "../ir/keys";
import { eachBlock, type Pass } from "../ir/registry";
import { same } from "../sql/expr/canonical";
import { columnsIn, contains } from "../sql/expr/inspect";

const asDistinct = eachBlock((block) => {
  const { groupBy, having, items, inputs } = block;
  if (!groupBy?.length || having.length || hasWindows(block) || !inputs.some(carriesStream)) return block;
  const selected = groupBy.every((part) => items.some(({ expr }) => same(expr, part)));
  const aggregates = items.some(({ expr }) => contains(expr, isAggregate));
  return selected && !aggregates ? { ...block, groupBy: null, distinct: true } : block;
});

export const groupByToDistinct: Pass = (statement, registry) => {
  const { on, source, target } = statement;
  const groups = on && source && blocksBeneath([source]).some(({ groupBy }) => groupBy);
  const flow = groups ? soleFlow(source) : null;
  if (!flow?.groupBy || !on || target.source.kind !== "table") return statement;
  const key = columnsIn(...splitKey(on, target.source.columns ?? []).key.map(({ value }) => flow.trace(value)));
  const byKey = columnsIn(...flow.groupBy).every((ref) => key.some((part) => same(part, ref)));
  return byKey || !key.length ? statement : asDistinct(statement, registry);
};
