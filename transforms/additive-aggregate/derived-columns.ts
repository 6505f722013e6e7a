/**
 * Columns that are computed from folds, such as a mean:
 *
 *   INSERT SUM(v) / COUNT(*)   UPDATE (t.total + SUM(v)) / (t.n + COUNT(*))
 *
 * With each fold replaced by its column's name, both read `total / n`, so the column is that function of the totals.
 */
import { isAggregate } from "../../src/dialect/calls";
import { effectOfCast, keepsValues } from "../../src/ir/assignment-casts";
import { readsTarget } from "../../src/ir/keys";
import { nullCauses } from "../../src/ir/nulls";
import type { Inputs } from "../../src/ir/tree";
import { typeOf } from "../../src/ir/types";
import type { ColumnRole, Keyed } from "../../src/prove/keyed";
import { equal, isInexactDivision, linear } from "../../src/prove/linear";
import { call, column, COUNT_ROWS, infix, NULL } from "../../src/sql/expr/build";
import { same } from "../../src/sql/expr/canonical";
import { collect, constantOf, contains, isCall, isOperator, operand, unbracket } from "../../src/sql/expr/inspect";
import { substitute } from "../../src/sql/expr/rewrite";
import type { Expr } from "../../src/sql/tree";
import { totalOf, type Fold, type Rounding } from "./folds";

export type Folded = ColumnRole & Fold & { readonly updated: Expr };

/** The column's value after the update, however it is spelled. */
export function isTotalOf(expr: Expr, { kind, updated }: Folded, inputs: Inputs): boolean {
  if (same(expr, updated)) return true;
  if (kind !== "sum" || !isOperator(unbracket(expr), "+", "-")) return false;
  const { terms, roundings } = totalOf(expr);
  const isExact = ({ value, type }: Rounding): boolean =>
    type.family === "float" || keepsValues(typeOf(value, inputs), type);
  return roundings.every(isExact) && equal(terms, totalOf(updated).terms);
}

/** Without its guards against dividing by a count of rows, which is never zero. */
function unguarded(expr: Expr, counts: readonly Expr[]): Expr {
  const isCount = (node: Expr): boolean => counts.some((count) => same(node, count));
  return substitute(expr, (node) => {
    const zeroToNull = isCall(node, "NULLIFZERO") || (isCall(node, "NULLIF") && constantOf(node.args[1] ?? NULL) === 0);
    if (zeroToNull && isCount(operand(node))) return operand(node);
    const divides = isCall(node, "DIV0", "DIV0NULL") && isCount(node.args[1] ?? NULL);
    return divides ? infix("/", unguarded(operand(node), counts), operand(node, 1)) : undefined;
  });
}

const quotientsIn = (expr: Expr): Expr[] =>
  collect([expr], (node) => isInexactDivision(node) || isCall(node, "AVG", "DIV0", "DIV0NULL"));

/**
 * A quotient has six more decimals than its dividend. The INSERT divides a batch's sum and the UPDATE the stored total, so
 * where their types differ, the last digits depend on whether a key was ever updated.
 */
export function dividesOtherwise({ inserted, updated = NULL }: ColumnRole, inputs: Inputs): boolean {
  const precisionsOf = (expr: Expr): string[] =>
    quotientsIn(expr).flatMap((quotient) => {
      const type = typeOf(quotient, inputs);
      return !type ? [] : type.family === "float" ? "float" : String(type.scale);
    });
  const [first, later] = [precisionsOf(inserted), precisionsOf(updated)];
  return first.length === later.length && first.join() !== later.join();
}

/** What must not be NULL for the INSERT and the UPDATE to be one function of the folds. Null if they are not. */
export function asDerivedColumn(
  { inserted, updated = NULL }: ColumnRole,
  folds: readonly Folded[],
  keyed: Keyed,
): Expr[] | null {
  const { inputs } = keyed.write;
  const notNull: Expr[] = [];
  // The UPDATE reads the stored value, so storing must be known, or assumed, not to have rounded it.
  const exact = folds.filter(
    (entry) =>
      entry.kind === "sum" ||
      entry.fits.length > 0 ||
      effectOfCast(entry.inserted, entry.column.type, inputs) === "lossless",
  );
  const marker = (entry: Folded | undefined): Expr | undefined => entry && column(entry.column.name, -1);
  const batchFold = (expr: Expr): Expr | undefined => marker(exact.find((entry) => same(entry.inserted, expr)));
  const mean = (node: Expr): Expr | undefined => {
    if (!isCall(node, "AVG") || (node.kind === "call" && node.distinct)) return undefined;
    const [total, counted] = [batchFold(call("SUM", operand(node))), batchFold(call("COUNT", operand(node)))];
    const count = counted ?? batchFold(COUNT_ROWS);
    if (!counted) notNull.push(...(nullCauses(operand(node), inputs) ?? [operand(node)]));
    return total && count && infix("/", total, count);
  };
  const causes = (expr: Expr): Expr[] =>
    totalOf(expr).nullable.flatMap((part) =>
      isCall(part, "COUNT") ? [] : (nullCauses(operand(part), inputs) ?? [operand(part)]),
    );
  const fromBatch = substitute(inserted, (node) => batchFold(node) ?? mean(node));
  const fromTotals = substitute(updated, (node) => {
    const entry = exact.find((candidate) => isTotalOf(node, candidate, inputs));
    // `t.total + s.total` equals a fold that is spelled with COALESCE only if no value is NULL.
    if (entry && !same(node, entry.updated)) notNull.push(...causes(node));
    return marker(entry);
  });
  const counts = exact.flatMap((entry) => (same(entry.inserted, COUNT_ROWS) ? (marker(entry) ?? []) : []));
  const plain = !contains(fromTotals, isAggregate) && !readsTarget(fromTotals);
  if (plain && same(unguarded(fromBatch, counts), unguarded(fromTotals, counts))) return notNull;

  // A sum of totals, whose terms may stand in any order.
  const expected = linear(fromBatch, (node) => {
    const entry = exact.find((candidate) => candidate.kind === "sum" && same(node, marker(candidate) ?? NULL));
    return entry && totalOf(entry.updated).terms;
  });
  const total = totalOf(updated);
  const additive = !contains(fromBatch, isAggregate) && !total.roundings.length && equal(expected, total.terms);
  return additive
    ? [...causes(inserted), ...exact.flatMap((entry) => causes(entry.inserted)), ...causes(updated)]
    : null;
}
