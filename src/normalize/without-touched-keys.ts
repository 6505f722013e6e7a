/**
 * Takes out the join by which a stream only says which groups of its own table to compute again.
 *
 *     SELECT shop, AVG(amount) FROM orders WHERE shop IN (SELECT shop FROM orders_stream) GROUP BY shop
 * becomes
 *     SELECT shop, AVG(amount) FROM orders WHERE shop IS NOT NULL GROUP BY shop
 */
import type { Stream } from "../catalog/types";
import { effectOfCast, isCollated } from "../ir/assignment-casts";
import {
  blocksOf,
  carriesStream,
  exprsOfBlock,
  isColumnOf,
  keepsRightRows,
  mapBlock,
  readsInput,
  rebound,
  withBlocks,
} from "../ir/blocks";
import { KINDS, viewOf, type Kind } from "../ir/change-kinds";
import { relationOf, soleFlow } from "../ir/flows";
import { equality, perColumn, type KeyPart } from "../ir/keys";
import { register, type Registry } from "../ir/registry";
import type { Block, BoundDml, FromInput, Inputs } from "../ir/tree";
import { isNotNull, NULL } from "../sql/expr/build";
import { distinctExprs, same } from "../sql/expr/canonical";
import { conjuncts, constantOf, isColumn, isOperator } from "../sql/expr/inspect";
import { substitute } from "../sql/expr/rewrite";
import type { Expr } from "../sql/tree";
import type { DeletedKeys } from "./delete-then-insert";
import { isInnerJoin } from "./stream-first";

export interface TouchedKeys {
  readonly stream: Stream;
  /** The values by which a stream row names the rows to read, over the table. */
  readonly values: readonly Expr[];
  /** The stream's rows name the groups of updated rows too, and not only those of new rows. */
  readonly showsUpdates: boolean;
  /** Every row of the stream names its group, by `=`. */
  readonly isPlain: boolean;
}

/** The two sides of `=` or of a NULL-safe equality, the one that reads `input` first. */
function sidesOf(condition: Expr, input: FromInput): Expr[] | null {
  const { sides, standIns } = equality(condition) ?? {};
  const [own, other] = sides && !standIns ? (readsInput(sides[0], input) ? sides : sides.toReversed()) : [];
  return own && other && isColumnOf(input, own) && !readsInput(other, input) ? [own, other] : null;
}

function inBlock(block: Block, keys: FromInput): (TouchedKeys & { block: Block }) | null {
  const [first, ...others] = block.inputs.filter((input) => input !== keys);
  if (!first) return null;
  const [rows, named] = [soleFlow(first), soleFlow(keys)];
  const stream = named && relationOf(named);
  if (!rows || !named || stream?.kind !== "stream" || stream.source !== relationOf(rows)) return null;
  if (!isInnerJoin(first) || !(isInnerJoin(keys) || keys.join === "SEMI")) return null;
  if (named.inputs.length > 1 || named.windowed || named.after.length || others.some(carriesStream)) return null;
  const overTable = (expr: Expr): Expr => rebound(expr, named.origin, rows.origin);

  const conditions = [...conjuncts(keys.on), ...conjuncts(first.on), ...block.where].flatMap(perColumn);
  const matches = conditions.flatMap((condition) => {
    const [key, value] = sidesOf(condition, keys) ?? [];
    return key && value && same(overTable(named.trace(key)), rows.trace(value)) ? [{ condition, key, value }] : [];
  });
  // A key that came twice would double its group's rows.
  const unique = keys.join === "SEMI" ? [] : (named.distinct ?? named.groupBy);
  if (!matches.length || !unique?.every((part) => matches.some(({ key }) => same(named.trace(key), part)))) return null;

  // Every new row that the query reads must be among those that name a group.
  const rest = conditions.filter((condition) => !matches.some((match) => match.condition === condition));
  const applied = [...rows.where, ...rest.map(rows.trace)].flatMap(conjuncts);
  const passes = (kind: Kind) => (filter: Expr) =>
    conjuncts(viewOf(named, kind)(filter)).every(
      (part) =>
        constantOf(part) === true ||
        [...applied, ...matches.map(({ value }) => isNotNull(rows.trace(value)))].some((it) =>
          same(it, overTable(part)),
        ),
    );
  if (!named.where.every(passes("insert"))) return null;

  const notNull = matches.flatMap(({ condition, value }) => (isOperator(condition, "=") ? [isNotNull(value)] : []));
  const without = mapBlock(
    { ...block, inputs: [{ ...first, join: ",", on: null }, ...others], where: distinctExprs([...rest, ...notNull]) },
    (expr) => substitute(expr, (node) => matches.find(({ key }) => isColumn(node) && same(key, node))?.value),
  );
  if (exprsOfBlock(without).some((expr) => readsInput(expr, keys))) return null;
  return {
    block: without,
    stream,
    values: matches.map(({ value }) => rows.trace(value)),
    isPlain: !named.where.length && notNull.length === matches.length,
    showsUpdates: stream.mode === "standard" && KINDS.every((kind) => named.where.every(passes(kind))),
  };
}

/** Null where the stream is read for more than that. */
export function withoutTouchedKeys(input: FromInput, registry: Registry): (TouchedKeys & { source: FromInput }) | null {
  const [block, other] = blocksOf(input);
  const [carrier, second] = block?.inputs.filter(carriesStream) ?? [];
  if (!block || other || !carrier || second || block.inputs.some(keepsRightRows)) return null;
  const found = inBlock(block, carrier);
  if (found) return { ...found, source: register(registry, withBlocks(input, [found.block])) };
  const below = carrier === block.inputs[0] ? withoutTouchedKeys(carrier, registry) : null;
  const inputs = below && block.inputs.with(0, below.source);
  return inputs && { ...below, source: register(registry, withBlocks(input, [{ ...block, inputs }])) };
}

/**
 * The DELETE removes just the groups that the INSERT computes again, each of them whole.
 *
 *     DELETE FROM target WHERE shop IN (SELECT shop FROM orders_stream);
 *     INSERT INTO target SELECT shop, day, SUM(qty) FROM orders WHERE shop IN (SELECT shop FROM orders_stream) GROUP BY 1, 2;
 */
export function replacesTouchedKeys(
  { statement, key, filters }: DeletedKeys,
  insert: BoundDml,
  inputs: Inputs,
): boolean {
  const touched = insert.source && !insert.on ? withoutTouchedKeys(insert.source, [...inputs]) : null;
  const [rows, named] = [soleFlow(touched?.source ?? null), soleFlow(statement.source)];
  if (!touched?.isPlain || !rows || rows.windowed || !named || relationOf(named) !== touched.stream) return false;
  if (named.inputs.length > 1 || named.windowed || filters.length + named.where.length + named.after.length)
    return false;
  const deleted = key.map(({ value }) => rebound(named.trace(value), named.origin, rows.origin));
  const isStored = ({ column, nullSafe, standIns }: KeyPart, at: number): boolean => {
    const value = rows.trace(insert.clauses[0]?.values.get(column.name.value) ?? NULL);
    const isExact = effectOfCast(value, column.type, inputs) === "lossless" && !isCollated(column, value, inputs);
    return isExact && !nullSafe && !standIns && same(value, deleted[at] ?? NULL);
  };
  const includes = (all: readonly Expr[]) => (value: Expr) => all.some((other) => same(other, value));
  return (
    key.every(isStored) &&
    deleted.every(includes(touched.values)) &&
    touched.values.every(includes(deleted)) &&
    deleted.every(includes(rows.groupBy ?? deleted))
  );
}
