/** The five operators, with the scales that Snowflake gives their results. */
import { cast } from "../values/casts";
import { asInteger, numeric, unify } from "../values/coercion";
import { share } from "../values/sql";
import { numberOf, numberType, scaleOf, valueOf, type Value } from "../values/types";

const KEPT_SCALE = 12;
const DIVISION_DIGITS = 6;
/** Two fractions of this scale still multiply within 38 digits. */
const WIDE_SCALE = 18;

const powerOfTen = (exponent: number): string => `CAST('1${"0".repeat(exponent)}' AS HUGEINT)`;

/** A NUMBER's digits as a whole number. */
function digitsOf({ sql, type }: Value): string {
  return scaleOf(type) ? `CAST(replace(CAST(${sql} AS VARCHAR), '.', '') AS HUGEINT)` : `CAST(${sql} AS HUGEINT)`;
}

function fromDigits(digits: string, scale: number): Value {
  const unit = `CAST('1e-${scale}' AS DECIMAL(38,${scale}))`;
  return { sql: `(${numberOf(digits).sql} * ${unit})`, type: numberType(scale) };
}

/** DuckDB divides in floating point. This is exact, and rounds half away from zero. */
function quotient(dividend: Value, divisor: Value): Value {
  const own = scaleOf(dividend.type);
  const scale = Math.max(own, Math.min(own + DIVISION_DIGITS, KEPT_SCALE));
  if (scale + scaleOf(divisor.type) > 2 * KEPT_SCALE) {
    // The exact way would overflow for ordinary values.
    return numberOf(`CAST(${dividend.sql} / ${divisor.sql} AS VARCHAR)`, scale);
  }
  const shift = powerOfTen(scale - own + scaleOf(divisor.type));
  const digits = share(
    [digitsOf(dividend), digitsOf(divisor)],
    (a, b) => `((2 * ${a} * ${shift} + sign(${a}) * abs(${b})) // (2 * ${b}))`,
  );
  return fromDigits(digits, scale);
}

function product(left: Value, right: Value): Value {
  const [first, second] = [scaleOf(left.type), scaleOf(right.type)];
  const scale = Math.min(first + second, Math.max(first, second, KEPT_SCALE));
  if (first + second === scale) return { sql: `(${left.sql} * ${right.sql})`, type: numberType(scale) };
  // Whole parts and fractions are multiplied apart, since only the result has to fit in 38 digits.
  const sql = share([left.sql, right.sql], (a, b) => {
    const fraction = (x: string, own: number): string => numberOf(`${x} - trunc(${x})`, Math.min(own, WIDE_SCALE)).sql;
    const terms = [
      `trunc(${a}) * ${b}`,
      `(${a} - trunc(${a})) * trunc(${b})`,
      `${fraction(a, first)} * ${fraction(b, second)}`,
    ];
    return `(${terms.map((term) => numberOf(term, scale).sql).join(" + ")})`;
  });
  return { sql, type: numberType(scale) };
}

function dateArithmetic(operator: string, left: Value, right: Value): Value {
  if (left.type.kind !== "date") return dateArithmetic(operator, right, left);
  const countsDays = operator === "-" && ["date", "text", "untyped"].includes(right.type.kind);
  if (countsDays) return numberOf(`(${left.sql} - ${cast(right, "date").sql})`);
  return valueOf("date", `(${left.sql} ${operator} CAST(${asInteger(right)} AS INTEGER))`);
}

export function arithmetic(operator: "+" | "-" | "*" | "/" | "%", first: Value, second: Value): Value {
  const isDate = ({ type }: Value): boolean => type.kind === "date";
  if (operator === "-" && isDate(second)) return dateArithmetic(operator, cast(first, "date"), second);
  if ((operator === "+" || operator === "-") && [first, second].some(isDate))
    return dateArithmetic(operator, first, second);
  const [left, right] = [numeric(first), numeric(second)];
  const { sqls, type } = unify([left, right]);
  if (type.kind === "number" && operator === "*") return product(left, right);
  if (type.kind === "number" && operator === "/") return quotient(left, right);
  if (operator !== "%" || type.kind === "float") return { sql: `(${sqls.join(` ${operator} `)})`, type };
  return fromDigits(sqls.map((sql) => digitsOf({ sql, type })).join(" % "), scaleOf(type));
}
