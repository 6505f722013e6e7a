/**
 * Writes the semi and anti joins that are left as ordinary joins, which a dynamic table refreshes incrementally.
 *
 *     SELECT id FROM s SEMI JOIN (SELECT shop FROM shops) AS found ON found.shop = s.shop
 * becomes
 *     SELECT id FROM s JOIN (SELECT DISTINCT shop FROM shops) AS found ON found.shop = s.shop
 */
import {
  blockOver,
  blocksBeneath,
  blocksOf,
  exprsOfBlock,
  exprsOfClause,
  isSubquery,
  readsInput,
  withBlocks,
} from "../ir/blocks";
import { comparesAsGrouped, sidesOfEquality } from "../ir/keys";
import { eachBlock, project, register, type Registry } from "../ir/registry";
import type { BoundDml, FromInput } from "../ir/tree";
import { isSemiJoin } from "../ir/walk";
import { and, infix, isNull, NULL } from "../sql/expr/build";
import { collect, columnsIn, conjuncts } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";

function asJoin(input: FromInput, registry: Registry): { input: FromInput; where: Expr[] } {
  const unchanged = { input, where: [] };
  if (input.join !== "SEMI" && input.join !== "ANTI") return unchanged;
  const conditions = conjuncts(input.on);
  const pairs = conditions
    .filter((condition) => readsInput(condition, input))
    .map((condition) => sidesOfEquality(condition, ({ binding }) => binding === input.id));
  if (!pairs.length || !pairs.every((pair) => pair !== null)) return unchanged;
  if (!pairs.every(([own, other]) => comparesAsGrouped(own, other, registry))) return unchanged;

  const blocks = blocksOf(input).map((block) => ({ ...block, distinct: false }));
  const keys = blockOver([withBlocks({ ...input, join: ",", on: null }, blocks)], [], { distinct: true });
  const join = input.join === "SEMI" ? "INNER" : "LEFT";
  const sought = pairs.map(([own]) => own);
  const { columns, ...found } = project(registry, keys, sought, { alias: input.alias, join });
  const on = and([
    ...pairs.map(([, other], index) => infix("=", other, columns[index] ?? NULL)),
    ...conditions.filter((condition) => !readsInput(condition, input)),
  ]);
  return {
    input: register(registry, { ...found.input, on }),
    where: join === "LEFT" ? [isNull(columns[0] ?? NULL)] : [],
  };
}

export const semiJoinsToJoins = eachBlock((block, registry) => {
  if (!block.inputs.some(isSemiJoin)) return block;
  const joins = block.inputs.map((input) => asJoin(input, registry));
  return {
    ...block,
    inputs: joins.map(({ input }) => input),
    where: [...block.where, ...joins.flatMap(({ where }) => where)],
  };
});

/** A subquery outside FROM that no pass could turn into an ordinary join. */
export function remainingSubquery({ source, on, clauses }: BoundDml): Expr | undefined {
  const blocks = blocksBeneath(source ? [source] : []);
  const test = blocks.map(({ inputs }) => inputs.find(isSemiJoin)).find(Boolean)?.on;
  if (test) return columnsIn(test).find(({ text }) => text) ?? test;
  const found: Expr[] = [];
  for (const exprs of [...blocks.map(exprsOfBlock), on ?? [], ...clauses.map(exprsOfClause)])
    collect(exprs, isSubquery, found);
  return found[0];
}
