/** The sets of columns that no two rows of an input share. */
import { column } from "../sql/expr/build";
import { canonical, same } from "../sql/expr/canonical";
import { conjuncts, constantOf, isColumn } from "../sql/expr/inspect";
import { substitute } from "../sql/expr/rewrite";
import { storedIdentifier } from "../sql/names";
import type { Expr } from "../sql/tree";
import { once } from "../util/collections";
import { blocksOf, hasWindows, isColumnOf, valuesOfColumn } from "./blocks";
import { sidesOfEquality } from "./keys";
import { forRank, rankingOf } from "./ranking";
import { passesThrough } from "./scope";
import type { Block, FromInput, Item } from "./tree";

/** The keys of an input, by stored name. */
export type KeysOf = (input: FromInput) => string[][];

/** A table's declared keys, and what GROUP BY, DISTINCT or `ROW_NUMBER() = 1` makes unique. */
export const uniqueKeys: KeysOf = (input) => {
  const { source } = input;
  if (source.kind !== "table") return keysOfQuery(input, keysOfBlock);
  const declared = source.relation.kind === "table" && !source.stream ? source.relation.keys : [];
  return declared.filter(({ kind }) => kind !== "FOREIGN KEY").map(({ columns }) => columns.map(({ value }) => value));
};

/** Those among a block's keys that the query selects whole. */
export function keysOfQuery(input: FromInput, keysOf: (block: Block) => (readonly Expr[])[]): string[][] {
  const [block, other] = blocksOf(input);
  const keys = block && !other ? keysOf(block) : [];
  if (!block || !keys.length) return [];
  const byForm = once(() => new Map(block.items.map((item) => [canonical(item.expr), item])));
  const itemFor = (part: Expr): Item | undefined =>
    isColumn(part) ? block.items.findLast(({ expr }) => same(expr, part)) : byForm().get(canonical(part));
  const open = passesThrough.get(block.items);
  const starred = (part: Expr): string | undefined => {
    if (!open || !isColumnOf(open, part)) return undefined;
    const { star } = block.stars?.find(({ inputs }) => inputs.some(({ id }) => id === open.id)) ?? {};
    const lost =
      !star || star.ilike || [...star.exclude, ...star.replace].some(({ value }) => value === part.name.value);
    return lost ? undefined : part.name.value;
  };
  return keys
    .map((key) => key.map((part) => itemFor(part)?.name.value ?? starred(part)))
    .filter((key): key is string[] => !key.includes(undefined));
}

export const keyColumns = (input: FromInput, keysOf: KeysOf): Expr[][] =>
  keysOf(input).map((key) => key.map((name) => column(storedIdentifier(name), input.id)));

function keysOfBlock({ inputs, items, where, groupBy, qualify, distinct }: Block): (readonly Expr[])[] {
  const keys: (readonly Expr[])[] = groupBy ? [groupBy] : [];
  if (distinct) keys.push(items.map(({ expr }) => expr));
  keys.push(...firstRowKeys(qualify));
  const first = inputs[0];
  if (!first || groupBy || !inputs.slice(1).every(isLookup)) return keys;
  const inner = blocksOf(first).length === 1 ? blocksOf(first)[0] : undefined;
  const below = (node: Expr) => (isColumnOf(first, node) ? valuesOfColumn(first, node.name.value)[0] : undefined);
  const tests = inner && where.length && hasWindows(inner) ? where.map((test) => substitute(test, below)) : [];
  for (const key of firstRowKeys(tests)) {
    const named = key.map((part) => inner?.items.find(({ expr }) => same(expr, part)));
    if (named.every((item) => item !== undefined)) keys.push(named.map(({ name }) => column(name, first.id)));
  }
  return keys.concat(keyColumns(first, uniqueKeys));
}

/** The PARTITION BY of each condition that keeps one row of a partition. */
export function firstRowKeys(conditions: readonly Expr[]): (readonly Expr[])[] {
  const keys: (readonly Expr[])[] = [];
  for (const condition of conditions) {
    const ranking = rankingOf([condition]);
    const picksOne = ranking && ranking !== "other" && ranking.breaksTies;
    if (picksOne && constantOf(forRank(condition, false)) === false) keys.push(ranking.partition);
  }
  return keys;
}

/** A LEFT JOIN on a unique key: each row before it stays, once. */
export function isLookup(input: FromInput): boolean {
  const matched = conjuncts(input.on).flatMap((condition) => {
    const [own] = sidesOfEquality(condition, ({ binding }) => binding === input.id) ?? [];
    return own?.kind === "column" ? [own.name.value] : [];
  });
  return input.join === "LEFT" && uniqueKeys(input).some((key) => key.every((name) => matched.includes(name)));
}
