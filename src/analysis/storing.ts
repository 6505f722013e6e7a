/** What writing a value into a column does to it. */
import type { DataType } from "../sql/data-types";
import { cast } from "../sql/expr/build";
import type { Expr } from "../sql/tree";

/** Storing leaves every value as it is, or fails. */
export function isUnchanged(from: DataType | null, to: DataType | null): boolean {
  if (!to) return true;
  if (from?.family !== to.family || from.zone !== to.zone) return false;
  if (to.family === "other" || to.family === "structured") return from.sql === to.sql;
  return (from.scale ?? 0) <= (to.scale ?? 0);
}

/** Different values stay different when stored, and keep their order. */
export function isFaithful(from: DataType | null, to: DataType | null): boolean {
  if (isUnchanged(from, to)) return true;
  return (
    (from?.family === "date" && to?.family === "timestamp") || (from?.family === "number" && to?.family === "float")
  );
}

/** The value as an INSERT would store it. The docs do not promise that a dynamic table's column list casts. */
export function asStored(value: Expr, from: DataType | null, to: DataType | null): Expr {
  return !to || isUnchanged(from, to) ? value : cast(value, to);
}
