/** What writing a value into a column does to it. */
import type { DataType } from "../sql/data-types";
import { cast } from "../sql/expr/build";
import { constantOf, isCall, operand, unbracket } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";
import { typeOf, type Inputs } from "./query/infer-types";

/** Storing leaves every value as it is, or fails. */
export function isUnchanged(from: DataType | null, to: DataType | null): boolean {
  if (!to) return true;
  if (from?.family !== to.family || from.zone !== to.zone) return false;
  if (to.family === "other" || to.family === "structured") return from.sql === to.sql;
  return (from.scale ?? 0) <= (to.scale ?? 0);
}

/** Different values stay different when stored, and keep their order. */
function isFaithful(from: DataType | null, to: DataType | null): boolean {
  if (isUnchanged(from, to)) return true;
  // Only a zone's wall clock can show two instants alike.
  if (from?.family === "timestamp" && to?.family === "timestamp")
    return to.zone !== "NTZ" && (from.scale ?? 0) <= (to.scale ?? 0);
  return (
    (from?.family === "date" && to?.family === "timestamp") || (from?.family === "number" && to?.family === "float")
  );
}

/** The value as an INSERT would store it. The docs do not promise that a dynamic table's column list casts. */
export function asStored(value: Expr, from: DataType | null, to: DataType | null): Expr {
  return !to || isUnchanged(from, to) ? value : cast(value, to);
}

const WHOLE_DAYS = /^(DAY|WEEK|MONTH|QUARTER|YEAR)S?$/i;

/** A timestamp that is always midnight, which a DATE holds without loss. */
function isMidnight(expr: Expr): boolean {
  const part = isCall(expr, "DATE_TRUNC") ? expr.args[0] : isCall(expr, "TIME_SLICE") ? expr.args[2] : undefined;
  return part !== undefined && WHOLE_DAYS.test(part.kind === "keyword" ? part.word : String(constantOf(part)));
}

/** A column, or its extreme, of a table that the input does not define. */
function isUndeclared(expr: Expr, inputs: Inputs): boolean {
  if (isCall(expr, "MIN", "MAX")) return isUndeclared(operand(expr), inputs);
  const source = expr.kind === "column" ? inputs[expr.binding ?? -1]?.source : undefined;
  return source?.kind === "table" && source.columns === null;
}

/** As `isFaithful`, for a value. A column of an undefined table is taken to have its target's type, with a warning. */
export function storesFaithfully(value: Expr, to: DataType | null, inputs: Inputs): boolean {
  const [bare, from] = [unbracket(value), typeOf(value, inputs)];
  if (to?.family === "date" && from?.zone !== "TZ" && isMidnight(bare)) return true;
  return isFaithful(from, to) || isUndeclared(bare, inputs);
}
