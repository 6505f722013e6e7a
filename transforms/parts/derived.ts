/** Columns that are computed from folds, such as a mean from a sum and a count. */
import { typeOf } from "../../src/analysis/query/infer-types";
import { nullCauses } from "../../src/analysis/query/nulls";
import { isFaithful } from "../../src/analysis/storing";
import { readsTarget } from "../../src/analysis/write/key";
import type { ColumnRole, Keyed } from "../../src/analysis/write/keyed";
import { equal } from "../../src/analysis/write/linear";
import { isAggregate } from "../../src/snowflake/expressions";
import { call, column, COUNT_ROWS, infix, NULL } from "../../src/sql/expr/build";
import { same } from "../../src/sql/expr/canonical";
import { contains, isCall, isOperator, operand, unbracket } from "../../src/sql/expr/inspect";
import { substitute } from "../../src/sql/expr/rewrite";
import type { Expr } from "../../src/sql/tree";
import { totalOf, type Fold } from "./folds";

export type Folded = ColumnRole & Fold & { readonly updated: Expr };

/** The column's value after the update, however it is spelled. */
export function isTotalOf(expr: Expr, { kind, updated }: Folded): boolean {
  return (
    same(expr, updated) ||
    (kind === "sum" && isOperator(unbracket(expr), "+", "-") && equal(totalOf(expr).terms, totalOf(updated).terms))
  );
}

/** What must not be NULL for the column to be one function of the folds, in the INSERT and the UPDATE alike. */
export function derivation(
  { inserted, updated = NULL }: ColumnRole,
  folds: readonly Folded[],
  keyed: Keyed,
): Expr[] | null {
  const { inputs } = keyed.write;
  const notNull: Expr[] = [];
  // The UPDATE reads the stored value, so storing must not have rounded it.
  const exact = folds.filter(
    (entry) => entry.kind === "sum" || isFaithful(typeOf(entry.inserted, inputs), entry.column.type),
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
  const fromBatch = substitute(inserted, (node) => batchFold(node) ?? mean(node));
  const fromTotals = substitute(updated, (node) => {
    const entry = exact.find((candidate) => isTotalOf(node, candidate));
    // Spelled without the fold's care for NULL, it is the same only if there is none.
    if (entry && !same(node, entry.updated))
      notNull.push(
        ...totalOf(node).exposed.flatMap((part) =>
          isCall(part, "COUNT") ? [] : (nullCauses(operand(part), inputs) ?? [operand(part)]),
        ),
      );
    return marker(entry);
  });
  return same(fromBatch, fromTotals) && !contains(fromTotals, isAggregate) && !readsTarget(fromTotals) ? notNull : null;
}
