/**
 * A fold is a column whose UPDATE combines the stored value with the batch's aggregate into the aggregate of both:
 *
 *   INSERT SUM(v)   UPDATE t.total + SUM(v)
 *   INSERT MAX(ts)  UPDATE GREATEST(t.seen, MAX(ts))
 *
 * Two things can break that. `+` and GREATEST give NULL where the aggregate would skip one, and the task rounds after
 * each batch where the SELECT rounds once. A fold says what must be assumed against each.
 */
import type { Column } from "../../src/catalog/types";
import { isAggregate } from "../../src/dialect/calls";
import { effectOfCast, whyIncomparable } from "../../src/ir/assignment-casts";
import { isTargetColumn, readsTarget } from "../../src/ir/keys";
import { nullCauses } from "../../src/ir/nulls";
import { TARGET, type Inputs } from "../../src/ir/tree";
import { castType, typeOf } from "../../src/ir/types";
import { equal, factor, linear, sum, type Linear } from "../../src/prove/linear";
import { asPair } from "../../src/prove/pairs";
import type { DataType } from "../../src/sql/data-types";
import { column as columnRef, literal } from "../../src/sql/expr/build";
import { canonical, same } from "../../src/sql/expr/canonical";
import { fold } from "../../src/sql/expr/fold";
import { constantOf, isCall, isCoalesce, operand, unbracket, type Constant } from "../../src/sql/expr/inspect";
import { parseDataType } from "../../src/sql/parse";
import type { Expr } from "../../src/sql/tree";

export interface Fold {
  readonly kind: "sum" | "extreme";
  /** What must not be NULL. Null where the aggregate is written to be NULL for some batches, which wipes the total. */
  readonly notNull: readonly Expr[] | null;
  /** What must not be NULL if rows can be removed: a sum that loses its last value is 0, where SUM gives NULL. */
  readonly nullIfEmptied: readonly Expr[];
  /** Values of one row that must fit a type, or each batch is rounded by itself. A null type is unknown. */
  readonly fits: readonly { readonly value: Expr; readonly type: DataType | null }[];
}

/** `ROUND(value, 2)` or `value::NUMBER(10,2)`. */
export interface Rounding {
  readonly value: Expr;
  readonly type: DataType;
}

export const isAdditive = (expr: Expr): boolean =>
  expr.kind === "call" && isAggregate(expr) && !expr.distinct && isCall(expr, "SUM", "COUNT", "COUNT_IF");
const hasZeroFallback = (expr: Expr): boolean =>
  isCall(expr, "ZEROIFNULL") || (isCoalesce(expr) && expr.args.length === 2 && constantOf(operand(expr, 1)) === 0);

/** The type that a cast or ROUND rounds to. */
function roundsTo(expr: Expr): DataType | null {
  const type = castType(expr);
  if (type) return ["number", "float"].includes(type.family) ? type : null;
  const digits = isCall(expr, "ROUND") && expr.args.length < 3 ? constantOf(expr.args[1] ?? literal(0)) : undefined;
  return typeof digits === "number" && digits >= 0 && digits <= 37 ? parseDataType(`NUMBER(38,${digits})`) : null;
}

interface Total {
  readonly terms: Linear;
  /** The aggregates that have no fallback of 0, so that their NULL changes the result. */
  readonly nullable: Expr[];
  readonly roundings: Rounding[];
}

/** A sum of aggregates and stored values, as it is when none of them is NULL and nothing is rounded. */
export function totalOf(expr: Expr): Total {
  const nullable: Expr[] = [];
  const roundings: Rounding[] = [];
  const special = (node: Expr): Linear | undefined => {
    if (node.kind !== "call" && node.kind !== "cast") return undefined;
    const type = roundsTo(node);
    if (type) roundings.push({ value: operand(node), type });
    if (hasZeroFallback(node) && isAggregate(operand(node))) return factor(operand(node));
    if (type || isCoalesce(node) || hasZeroFallback(node)) return linear(operand(node), special);
    if (isAggregate(node)) nullable.push(node);
    return undefined;
  };
  return { terms: linear(expr, special), nullable, roundings };
}

function causes(aggregates: readonly Expr[], inputs: Inputs): Expr[] | null {
  const found = aggregates.filter((it) => !isCall(it, "COUNT")).map((it) => nullCauses(operand(it), inputs));
  return found.includes(null) ? null : found.flatMap((exprs) => exprs ?? []);
}

/** What one row contributes to the sum through this one aggregate, before any rounding. */
function perRow(total: Expr, aggregate: Expr): Expr {
  return fold(total, (node) => {
    if (roundsTo(node) || isCoalesce(node) || hasZeroFallback(node)) return perRow(operand(node), aggregate);
    if (!isAggregate(node) && !isTargetColumn(node)) return undefined;
    return !same(node, aggregate) ? literal(0) : isCall(node, "SUM") ? operand(node) : literal(1);
  });
}

/** The decimals that a term of a sum can have. Its type may have more: a division adds six, of which `/ 100` uses two. */
function decimalsOf({ coefficient, factors: [aggregate] }: Linear[number], inputs: Inputs): number {
  const type = aggregate && typeOf(aggregate, inputs);
  if (type?.family !== "number" || String(coefficient).includes("e")) return Infinity;
  return (type.scale ?? 0) + (String(coefficient).split(".")[1]?.length ?? 0);
}

/** Rounding each batch equals rounding once if no row has a digit to lose, at any ROUND, cast or column on the way. */
function mustFit(steps: Fold["fits"], inputs: Inputs): Fold["fits"] {
  const narrowest = new Map<string, Fold["fits"][number]>();
  for (const { value: total, type } of steps.filter((step) => step.type?.family !== "float")) {
    for (const term of totalOf(total).terms) {
      const [aggregate] = term.factors;
      if (!aggregate || !isAggregate(aggregate) || decimalsOf(term, inputs) <= (type?.scale ?? 0)) continue;
      const value = perRow(total, aggregate);
      const key = `${canonical(value)} ${type === null}`;
      if ((type?.scale ?? 0) < (narrowest.get(key)?.type?.scale ?? Infinity)) narrowest.set(key, { value, type });
    }
  }
  return [...narrowest.values()];
}

/** The update, tried on values, passes over a NULL on either side just as the aggregate does. */
function skipsNulls(
  combine: (stored: Constant, incoming: Constant) => Constant | undefined,
  samples: readonly Constant[],
): boolean {
  return (
    samples.every((value) => combine(null, value) === value && combine(value, null) === value) &&
    combine(null, null) === null
  );
}

function asSum(column: Column, inserted: Expr, updated: Expr, inputs: Inputs): Fold | null {
  const batch = totalOf(inserted);
  const additive =
    batch.terms.length > 0 && batch.terms.every(({ factors }) => factors.length === 1 && factors.every(isAdditive));
  if (!additive || (column.type && !["number", "float"].includes(column.type.family))) return null;
  const stored = columnRef(column.name, TARGET);
  const untested = fold(updated, (node) => {
    if (node.kind !== "operator" || node.operator !== "IS NULL") return undefined;
    return same(operand(node), stored) || same(operand(node), inserted) ? literal(node.negated === true) : undefined;
  });
  const total = totalOf(untested);
  if (!equal(total.terms, sum(batch.terms, factor(stored)))) return null;

  const tried = (a: Constant, b: Constant): Constant | undefined =>
    constantOf(
      fold(updated, (node) => (same(node, stored) ? literal(a) : same(node, inserted) ? literal(b) : undefined)),
    );
  const nullable = causes([...batch.nullable, ...total.nullable], inputs);
  const exact = isAdditive(unbracket(inserted)) && skipsNulls(tried, [3, 7]);
  // The stored total is a sum of earlier batches, so to round it is to round them.
  const ofStored = total.roundings.filter(({ value }) => readsTarget(value)).map(({ type }) => type);
  const ofBatch = [...ofStored, column.type].map((type) => ({ value: inserted, type }));
  return {
    kind: "sum",
    notNull: exact ? [] : nullable,
    nullIfEmptied: exact ? (nullable ?? [operand(unbracket(inserted))]) : [],
    fits: mustFit([...batch.roundings, ...total.roundings, ...ofBatch], inputs),
  };
}

const NAMED_FOLDS: Readonly<Record<string, string>> = {
  BITOR_AGG: "BITOR",
  BITAND_AGG: "BITAND",
  BITXOR_AGG: "BITXOR",
  BOOLOR_AGG: "BOOLOR",
  BOOLAND_AGG: "BOOLAND",
};

/** The cast may make two values equal, but never swaps them, so it keeps a minimum or maximum. */
function keepsOrder(from: DataType | null, to: DataType | null): boolean {
  if (!from || !to || from.zone === "TZ") return false;
  const isNumeric = ({ family }: DataType): boolean => family === "number" || family === "float";
  if (from.family === "timestamp") return to.family === "date" || to.zone === from.zone;
  return isNumeric(from) && isNumeric(to);
}

function asExtreme(column: Column, inserted: Expr, updated: Expr, inputs: Inputs): Fold | null {
  const hasFallback = isCoalesce(unbracket(inserted));
  const aggregate = hasFallback ? operand(unbracket(inserted)) : unbracket(inserted);
  if (aggregate.kind !== "call" || !isAggregate(aggregate) || aggregate.args.length !== 1) return null;
  const type = typeOf(aggregate, inputs);
  if (!keepsOrder(type, column.type) && whyIncomparable(column, aggregate, inputs)) return null;
  const unknown = effectOfCast(aggregate, column.type, inputs) === "unknown";
  const fits = unknown ? [{ value: operand(aggregate), type: column.type }] : [];
  const strict = { kind: "extreme", notNull: causes([aggregate], inputs), nullIfEmptied: [], fits } as const;
  if (isCall(unbracket(updated), NAMED_FOLDS[aggregate.name] ?? "") && !aggregate.distinct) {
    const sides = [columnRef(column.name, TARGET), inserted].map(canonical).sort().join();
    return unbracket(updated).args.map(canonical).sort().join() === sides ? strict : null;
  }
  const [low, high] = type?.family === "boolean" ? ([false, true] as const) : ([1, 2] as const);
  if (!isCall(aggregate, "MAX", "BOOLOR_AGG", "MIN", "BOOLAND_AGG")) return null;
  const winner = isCall(aggregate, "MAX", "BOOLOR_AGG") ? high : low;
  const combine = asPair(updated, column.name.value, inserted);
  if (!combine) return null;
  const chooses =
    combine(low, high) === winner &&
    combine(high, low) === winner &&
    combine(low, low) === low &&
    combine(high, high) === high;
  if (!chooses) return null;
  return !hasFallback && !combine.hasNullStandIn && skipsNulls(combine, [low, high])
    ? { ...strict, notNull: [] }
    : strict;
}

export function foldOf(column: Column, inserted: Expr, updated: Expr, inputs: Inputs): Fold | null {
  return asSum(column, inserted, updated, inputs) ?? asExtreme(column, inserted, updated, inputs);
}
