/** "Insert it unless the target has its key": NOT EXISTS, NOT IN, or a LEFT JOIN that found nothing. */
import type { Column } from "../../catalog/types";
import { and, isNotNull } from "../../sql/expr/build";
import { same } from "../../sql/expr/canonical";
import { columnsIn, conjuncts, isOperator, operand } from "../../sql/expr/inspect";
import { idOf, lastPart, type Name } from "../../sql/names";
import type { Expr, FromItem, Query, Select } from "../../sql/tree";
import { walk } from "../../sql/walk";
import { findColumn } from "../query/scope";
import { equality } from "./key";
import type { KeyPart } from "./types";

export interface Absence {
  /** The SELECT without the test. */
  readonly select: Select;
  /** Its values are over the SELECT's FROM clause. */
  readonly key: readonly KeyPart[];
}

export function plainSelect({ body, ctes, limit }: Query): Select | null {
  const simple =
    body.kind === "select" &&
    !ctes.length &&
    !limit &&
    !body.top &&
    !body.groupBy &&
    !body.having &&
    !body.connectBy.length;
  return simple ? body : null;
}

/** The name by which columns refer to the FROM item, if it is that very table. */
export function nameOfTable(item: FromItem | undefined, table: Name): string | null {
  const source = item?.source;
  const found =
    source?.kind === "table" && !source.cte && !source.modifiers.length && idOf(source.name) === idOf(table);
  return found ? (source.alias ?? lastPart(source.name)).value : null;
}

/** Conditions that are all equalities between a column of the table called `alias` and a value from elsewhere. */
export function keyOf(conditions: readonly Expr[], alias: string, columns: readonly Column[]): KeyPart[] | null {
  const stored = (expr: Expr): Column | undefined =>
    expr.kind === "column" && (expr.qualifier.at(-1)?.value ?? alias) === alias
      ? findColumn(columns, expr.name.value)
      : undefined;
  const parts = conditions.flatMap((condition) => {
    const found = equality(condition);
    const column = found?.sides.map(stored).find(Boolean);
    const value = found?.sides.find((side) => !columnsIn(side).some(stored));
    return found && column && value ? [{ column, value, nullSafe: found.nullSafe }] : [];
  });
  return parts.length && parts.length === conditions.length ? parts : null;
}

function lookupKey(condition: Expr, target: Name, columns: readonly Column[]): KeyPart[] | null {
  const notIn = condition.kind === "operator" && condition.operator === "IN" && condition.negated;
  const test =
    isOperator(condition, "NOT") && isOperator(operand(condition), "EXISTS")
      ? operand(condition)
      : notIn
        ? condition
        : null;
  const subquery = test?.args.at(-1);
  const select = subquery?.kind === "subquery" ? plainSelect(subquery.query) : null;
  const alias = select?.from.length === 1 && !select.qualify ? nameOfTable(select.from[0], target) : null;
  if (!select || alias === null || select.items.some(({ expr }) => expr.kind === "call")) return null;
  if (!notIn) return keyOf(conjuncts(select.where), alias, columns);
  const values = operand(condition).kind === "tuple" ? operand(condition).args : [operand(condition)];
  const key = select.items.flatMap(({ expr }, index) => {
    const [column, value] = [expr.kind === "column" ? findColumn(columns, expr.name.value) : undefined, values[index]];
    return column && value ? [{ column, value, nullSafe: false }] : [];
  });
  const skipsNullKeys = (filter: Expr): boolean => select.items.some(({ expr }) => same(filter, isNotNull(expr)));
  return key.length === values.length && conjuncts(select.where).every(skipsNullKeys) ? key : null;
}

function unmatchedJoin(select: Select, condition: Expr, target: Name, columns: readonly Column[]): KeyPart[] | null {
  const join = select.from.at(-1);
  const alias = join?.join === "LEFT" ? nameOfTable(join, target) : null;
  const tested =
    condition.kind === "operator" && condition.operator === "IS NULL" && !condition.negated ? operand(condition) : null;
  if (!join || alias === null || tested?.kind !== "column" || tested.qualifier.at(-1)?.value !== alias) return null;
  let uses = 0;
  const rest = { ...select, from: select.from.slice(0, -1) };
  const readsJoined = (expr: Expr): boolean =>
    (expr.kind === "column" && expr.qualifier.at(-1)?.value === alias) ||
    (expr.kind === "star" && (expr.qualifier.at(-1)?.value ?? alias) === alias);
  walk(
    { ...rest, kind: "query", ctes: [], body: rest, orderBy: [], limit: null },
    { expr: (expr) => void (uses += Number(readsJoined(expr))) },
  );
  const key = uses === 1 ? keyOf(conjuncts(join.on), alias, columns) : null;
  return key?.some(({ column, nullSafe }) => column.name.value === tested.name.value && !nullSafe) ? key : null;
}

export function absenceTest(select: Select, target: Name, columns: readonly Column[]): Absence | null {
  const conditions = conjuncts(select.where);
  for (const condition of conditions) {
    const others = conditions.filter((other) => other !== condition);
    const without = { ...select, where: others.length ? and(others) : null };
    const looked = lookupKey(condition, target, columns);
    if (looked) return { select: without, key: looked };
    const joined = unmatchedJoin(select, condition, target, columns);
    if (joined) return { select: { ...without, from: select.from.slice(0, -1) }, key: joined };
  }
  return null;
}
