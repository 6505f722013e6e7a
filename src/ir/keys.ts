/** The key by which a statement finds the rows of its target. */
import type { Column } from "../catalog/types";
import { call, column, infix } from "../sql/expr/build";
import { same } from "../sql/expr/canonical";
import {
  columnsIn,
  conjuncts,
  constantOf,
  contains,
  disjuncts,
  isCall,
  isCoalesce,
  isOperator,
  operand,
} from "../sql/expr/inspect";
import type { Expr, ExprOf } from "../sql/tree";
import { collationOf } from "./collations";
import { findColumn } from "./scope";
import { TARGET, type Clause, type Inputs } from "./tree";
import { typeOf } from "./types";

export interface KeyPart {
  readonly column: Column;
  /** An expression over the source's columns. */
  readonly value: Expr;
  readonly nullSafe: boolean;
  /** In `COALESCE(t.k, x) = COALESCE(s.k, y)`, x and y. A real key may collide with them. */
  readonly standIns?: readonly [stored: Expr, value: Expr];
}

export const isTargetColumn = (expr: Expr): boolean => expr.kind === "column" && expr.binding === TARGET;
export const readsTarget = (expr: Expr): boolean => contains(expr, isTargetColumn);

interface Equality {
  readonly sides: readonly [Expr, Expr];
  readonly nullSafe: boolean;
  readonly standIns?: readonly [Expr, Expr];
}

const sidesOf = (expr: Expr): [Expr, Expr] => [operand(expr, 0), operand(expr, 1)];
const isNullTest = (expr: Expr, of: Expr): boolean =>
  expr.kind === "operator" && expr.operator === "IS NULL" && !expr.negated && same(operand(expr), of);

const isPadded = (side: Expr): boolean =>
  isCoalesce(side) && side.args.length === 2 && constantOf(operand(side, 1)) !== undefined;

export function equality(expr: Expr): Equality | null {
  if (isCall(expr, "EQUAL_NULL") && expr.args.length === 2) return { sides: sidesOf(expr), nullSafe: true };
  if (expr.kind !== "operator" || expr.quantifier) return null;
  if (expr.operator === "IS DISTINCT FROM" && expr.negated) return { sides: sidesOf(expr), nullSafe: true };
  if (expr.operator === "=") {
    const sides = sidesOf(expr);
    if (!sides.every(isPadded)) return { sides, nullSafe: false };
    const [a, b] = sides;
    return { sides: [operand(a), operand(b)], nullSafe: false, standIns: [operand(a, 1), operand(b, 1)] };
  }
  const options = disjuncts(expr);
  const plain = options.find((option) => isOperator(option, "="));
  const bothNull = conjuncts(options.find((option) => option !== plain) ?? null);
  if (options.length !== 2 || !plain || bothNull.length !== 2) return null;
  const sides = sidesOf(plain);
  return sides.every((side) => bothNull.some((test) => isNullTest(test, side))) ? { sides, nullSafe: true } : null;
}

/** An equality between a column of the target and a value that reads none. */
export function keyPart(condition: Expr, columns: readonly Column[]): KeyPart | null {
  const found = equality(condition);
  if (!found) return null;
  const own = isTargetColumn(found.sides[0]) ? 0 : 1;
  const other = own ? 0 : 1;
  const stored = found.sides[own];
  const value = found.sides[other];
  const column = stored.kind === "column" && isTargetColumn(stored) && findColumn(columns, stored.name.value);
  if (!column || readsTarget(value)) return null;
  const { nullSafe, standIns } = found;
  return { column, value, nullSafe, standIns: standIns && [standIns[own], standIns[other]] };
}

/** The condition from which `keyPart` would read the part. */
export function keyCondition({ column: { name }, value, nullSafe, standIns }: KeyPart): Expr {
  const sides = [column(name, TARGET), value].map((side, index) =>
    standIns?.[index] ? call("COALESCE", side, standIns[index]) : side,
  );
  return nullSafe ? call("EQUAL_NULL", ...sides) : infix("=", ...sides);
}

/** `(a, b) = (x, y)` as `a = x` and `b = y`. */
export function perColumn(condition: Expr): Expr[] {
  const [a, b] = isOperator(condition, "=") ? sidesOf(condition) : [];
  const paired = a?.kind === "tuple" && b?.kind === "tuple" && a.args.length === b.args.length;
  return paired ? a.args.map((arg, index) => infix("=", arg, operand(b, index))) : [condition];
}

export function splitKey(on: readonly Expr[], columns: readonly Column[]): { key: KeyPart[]; match: Expr[] } {
  const key: KeyPart[] = [];
  const match: Expr[] = [];
  const add = (condition: Expr): void => {
    const part = keyPart(condition, columns);
    const varies = part && constantOf(part.value) === undefined;
    if (varies && !key.some(({ column }) => column === part.column)) key.push(part);
    else match.push(condition);
  };
  for (const whole of on) for (const condition of conjuncts(whole)) perColumn(condition).forEach(add);
  return { key, match };
}

/** `t.origin = 'web'`, where every INSERT writes 'web' there and no UPDATE changes it. */
export function isTrueOfEveryRow(condition: Expr, clauses: readonly Clause[]): boolean {
  const sides = isOperator(condition, "=") ? sidesOf(condition) : [];
  const [stored, constant] = [sides.find(isTargetColumn), sides.find((side) => typeof constantOf(side) === "string")];
  if (stored?.kind !== "column" || !constant) return false;
  return clauses.every(({ values }) => same(values.get(stored.name.value) ?? constant, constant));
}

/** The sides of `a = b`, if the first reads only columns that `isOwn` picks out, and the second reads none of those. */
export function sidesOfEquality(condition: Expr, isOwn: (ref: ExprOf<"column">) => boolean): [Expr, Expr] | null {
  if (condition.kind !== "operator" || condition.operator !== "=" || condition.quantifier) return null;
  const [a, b] = sidesOf(condition);
  const [own, other] = columnsIn(a).some(isOwn) ? [a, b] : [b, a];
  return columnsIn(own).length && columnsIn(own).every(isOwn) && !columnsIn(other).some(isOwn) ? [own, other] : null;
}

/** No value of `other` equals two values of `own` that GROUP BY keeps apart, as 7 equals both '7' and '007'. */
export function comparesAsGrouped(own: Expr, other: Expr, inputs: Inputs): boolean {
  const [a, b] = [typeOf(own, inputs), typeOf(other, inputs)];
  if (!a || a.family !== b?.family || a.zone !== b.zone) return false;
  return [null, collationOf(own, inputs)].includes(collationOf(other, inputs));
}
