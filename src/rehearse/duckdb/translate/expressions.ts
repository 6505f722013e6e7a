/** Expressions: the tree in, DuckDB SQL and a Snowflake type out. */
import { slice } from "../../../sql/edits";
import type { Expr, ExprOf } from "../../../sql/tree";
import { unsupported } from "../errors";
import { caseOf } from "../functions/conditional";
import { arrayOf, objectOf } from "../functions/containers";
import { getSteps } from "../functions/paths";
import { standInFor } from "../functions/stand-ins";
import { asBoolean, attempt, cast, typed } from "../values/casts";
import { comparable, sortKey } from "../values/coercion";
import { quote, textLiteral } from "../values/sql";
import { MAX_DIGITS, NULL, numberOf, typeOf, valueOf, type Value } from "../values/types";
import { objectArguments, translateCall } from "./calls";
import { translateOperator } from "./operators";
import { translateQuery } from "./queries";
import type { SqlScope } from "./scope";

/** Aliases are written out where they are used, so a chain of them can grow without bound. */
const MAX_SQL_LENGTH = 4_000_000;

export function argumentAt(expr: Expr, index: number): Expr {
  return expr.args[index] ?? unsupported(`${slice(expr.text, expr).slice(0, 60)} lacks an argument`);
}

function numberLiteral(digits: string): Value {
  const [, whole = "", fraction = "", exponent = "0"] = /^(\d*)\.?(\d*?)0*(?:e(.*))?$/i.exec(digits) ?? [];
  const scale = Math.max(fraction.length - Number(exponent), 0);
  const isExact = Math.max(whole.length + Number(exponent), 1) + scale <= MAX_DIGITS;
  const value = isExact ? numberOf(quote(digits), scale) : valueOf("float", `CAST(${quote(digits)} AS DOUBLE)`);
  return { ...value, literal: digits };
}

function literal({ type, value }: ExprOf<"literal">): Value {
  switch (type) {
    case "string":
      return textLiteral(value);
    case "number":
      return numberLiteral(value);
    case "boolean":
      return { ...valueOf("boolean", `CAST(${value} AS BOOLEAN)`), literal: value };
    case "binary":
      return cast(textLiteral(value), "binary");
    case "null":
      return NULL;
  }
}

function caseExpression(expr: ExprOf<"case">, scope: SqlScope): Value {
  const values = expr.args.map((arg) => translateExpr(arg, scope));
  const operand = expr.hasOperand ? values.shift() : undefined;
  return caseOf(values, (when) => (operand ? comparable([operand, when]).join(" = ") : asBoolean(when)));
}

function scalarSubquery({ query }: ExprOf<"subquery">, scope: SqlScope): Value {
  const { sql, columns } = translateQuery(query, scope);
  const [column, other] = columns;
  if (!column || other) unsupported("A subquery that stands for one value has several columns");
  return { sql: `(${sql})`, type: column.type };
}

function translate(expr: Expr, scope: SqlScope): Value {
  const operand = (index: number): Value => translateExpr(argumentAt(expr, index), scope);
  switch (expr.kind) {
    case "column":
      return scope.column(expr);
    case "literal":
      return literal(expr);
    case "variable":
      return standInFor(expr.name, [], scope.translation.store.standIns);
    case "keyword":
      return scope.lambdaParameters.get(expr.word) ?? textLiteral(expr.word);
    case "operator":
      return translateOperator(expr, scope);
    case "call":
      return translateCall(expr, scope);
    case "cast": {
      const convert = (value: Value): Value => cast(value, typeOf(expr.type));
      return expr.form === "TRY_CAST" ? attempt(operand(0), convert) : convert(operand(0));
    }
    case "case":
      return caseExpression(expr, scope);
    case "path": {
      let next = 0;
      const stepOf = (key: string | null): Value => (key === null ? operand(++next) : textLiteral(key));
      return getSteps(operand(0), expr.steps.map(stepOf));
    }
    case "brackets":
    case "named-argument":
      return operand(0);
    case "array":
      return arrayOf(expr.args.map((_, index) => operand(index)));
    case "object":
      return objectOf(objectArguments(expr.args, scope), false);
    case "subquery":
      return scalarSubquery(expr, scope);
    default:
      return unsupported(`${slice(expr.text, expr).slice(0, 60)} cannot stand for a value here`);
  }
}

export function translateExpr(expr: Expr, scope: SqlScope): Value {
  const value = translate(expr, scope);
  return value.sql.length > MAX_SQL_LENGTH ? unsupported("An expression is too large to run") : value;
}

export function translateCondition(expr: Expr, scope: SqlScope): string {
  return asBoolean(translateExpr(expr, scope));
}

/** The clause, or nothing. Snowflake's NULL is the highest value, which the engine is set to as well. */
export function orderBy(sorts: readonly Expr[], valueOfExpr: (expr: Expr) => Value): string {
  const items = sorts.map((sort) => {
    const key = sortKey(typed(valueOfExpr(argumentAt(sort, 0))));
    if (sort.kind !== "sort") return key;
    return `${key}${sort.descending ? " DESC" : ""}${sort.nulls ? ` NULLS ${sort.nulls}` : ""}`;
  });
  return items.length ? ` ORDER BY ${items.join(", ")}` : "";
}
