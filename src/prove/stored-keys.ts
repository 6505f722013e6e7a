/** A key is what the target stores. The task may cast it on the way, in ON, in the INSERT or in neither. */
import type { Column } from "../catalog/types";
import { asStored, effectOfCast, keepsDistinct, keepsValues, withoutLosslessCasts } from "../ir/assignment-casts";
import { viewOf } from "../ir/change-kinds";
import { isTargetColumn } from "../ir/keys";
import type { Inputs } from "../ir/tree";
import { castType, typeOf } from "../ir/types";
import type { DataType } from "../sql/data-types";
import { and, infix } from "../sql/expr/build";
import { canonical, distinctExprs, same } from "../sql/expr/canonical";
import { conjuncts, constantOf, contains, isColumn, isOperator, operand, unbracket } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";
import type { Write } from "./write";

/** The types differ in length or precision at most, which can only make a cast fail. */
const areAlike = (a: DataType | null, b: DataType | null): boolean => keepsValues(a, b) && keepsValues(b, a);

/** A cast to the column's own type only does what storing does. */
export function withoutStoringCast(value: Expr, column: Column): Expr {
  const bare = unbracket(value);
  return areAlike(castType(bare), column.type) ? withoutStoringCast(operand(bare), column) : bare;
}

function canonicalKey(value: Expr): string {
  const type = castType(value);
  if (!type || type.family === "other" || type.family === "structured") return canonical(value);
  return `${[type.family, type.scale, type.zone].join()}(${canonical(operand(value))})`;
}

/** The two put the same rows together, as `id` and `id::STRING` do. */
export function sameKey(left: Expr, right: Expr, inputs: Inputs): boolean {
  const a = withoutLosslessCasts(left, inputs);
  const b = withoutLosslessCasts(right, inputs);
  return a === b || isColumn(a) || isColumn(b) ? same(a, b) : canonicalKey(a) === canonicalKey(b);
}

/** `t.k = sought` finds the row that an INSERT of `inserted` made from the same source key. */
export function findsInserted(sought: Expr, inserted: Expr, column: Column, inputs: Inputs): boolean {
  const [a, b] = [withoutStoringCast(sought, column), withoutStoringCast(inserted, column)];
  if (same(a, b)) return true;
  // Text is compared as it is spelled, and '7' is not '7.00'.
  const asText = !column.type || (column.type.family === "text" && typeOf(sought, inputs)?.family === "text");
  if (asText && !areAlike(typeOf(a, inputs), typeOf(b, inputs))) return false;
  // Casts of one value to text can differ by what lies between: `n::STRING` and `n::NUMBER(9,2)::STRING`.
  if (asText && typeOf(a, inputs)?.family === "text" && (castType(a) ?? castType(b))) return false;
  return sameKey(a, b, inputs);
}

/** ON with `t.id::STRING = s.id::STRING` as `t.id = s.id::STRING`, where both match the same rows. */
export function withBareTargetKeys(on: Expr, inputs: Inputs): Expr {
  const bared = (condition: Expr): Expr => {
    const sides = isOperator(condition, "=") ? condition.args.map(unbracket) : [];
    const stored = sides.find((side) => castType(side) && isTargetColumn(operand(side)));
    const sought = sides.find((side) => side !== stored);
    if (!stored || !sought) return condition;
    const [column, type] = [operand(stored), castType(stored)];
    const spelledAlike =
      type?.family === "text" &&
      keepsDistinct(effectOfCast(column, type, inputs)) &&
      areAlike(typeOf(column, inputs), typeOf(castType(sought)?.family === "text" ? operand(sought) : sought, inputs));
    return spelledAlike || keepsValues(typeOf(column, inputs), type) ? infix("=", column, sought) : condition;
  };
  if (!contains(on, (node) => castType(node) !== null)) return on;
  const conditions = conjuncts(on);
  const changed = conditions.map(bared);
  return changed.some((condition, index) => condition !== conditions[index]) ? and(changed) : on;
}

/** The key of a new source row, without its constants, and cast where storing can make two keys one. */
export function storedKey({ branches, key, inputs }: Write): Expr[] {
  const view = viewOf(branches[0]);
  return distinctExprs(
    (key ?? []).flatMap(({ column, value }) => {
      const sought = view(value);
      if (constantOf(sought) !== undefined) return [];
      const effect = effectOfCast(withoutLosslessCasts(sought, inputs), column.type, inputs);
      return effect === "merges" || effect === "unknown"
        ? asStored(sought, typeOf(sought, inputs), column.type)
        : sought;
    }),
  );
}
