import { cast } from "../values/casts";
import { asInteger, numeric } from "../values/coercion";
import { share } from "../values/sql";
import { isTimestamp, numberOf, scaleOf, valueOf, type Value } from "../values/types";
import { arithmetic } from "./arithmetic";
import { truncated } from "./dates";
import { simple, type Arguments, type Rules } from "./rule";

/** Keeps the argument's type. */
function unary(name: string, argument: Value): Value {
  const { sql, type } = numeric(argument);
  return { sql: `${name}(${sql})`, type };
}

function rounded(name: string, args: Arguments): Value | undefined {
  const { sql, type } = numeric(args.at(0));
  const places = Number(args.constant(1, "0"));
  if (!Number.isInteger(places) || Math.abs(places) > 18) return undefined;
  const [up, down] = [places, -places].map((power) => `CAST('1e${power}' AS DECIMAL(38,${Math.max(-power, 0)}))`);
  const toEven = (x: string): string =>
    `if(abs(${x} - trunc(${x})) = 0.5 AND CAST(trunc(${x}) AS HUGEINT) % 2 = 0, trunc(${x}), round(${x}))`;
  const scaled = places ? `(${sql} * ${up})` : sql;
  const whole = args.constant(2)?.toUpperCase() === "HALF_TO_EVEN" ? share([scaled], toEven) : `${name}(${scaled})`;
  if (type.kind === "float") return valueOf("float", places > 0 ? `(${whole} / ${up})` : `(${whole} * ${down})`);
  return numberOf(`(${numberOf(whole).sql} * ${down})`, Math.min(scaleOf(type), Math.max(places, 0)));
}

function safeDivision(args: Arguments): Value {
  const [dividend, divisor] = [numeric(args.at(0)), numeric(args.at(1))];
  const { type } = arithmetic("/", dividend, divisor);
  const sql = share([dividend.sql, divisor.sql], (a, b) => {
    const isZero = args.name === "DIV0NULL" ? `coalesce(${b}, 0) = 0` : `${b} = 0`;
    const divided = arithmetic("/", { ...dividend, sql: a }, { ...divisor, sql: b }).sql;
    return `(CASE WHEN ${a} IS NULL THEN NULL WHEN ${isZero} THEN ${cast(numberOf("0"), type).sql} ELSE ${divided} END)`;
  });
  return { sql, type };
}

const bitwise = (operator: string): Rules[string] =>
  simple(["integer", "integer"], "number", (a, b) => `${a} ${operator} ${b}`);

export const NUMBERS: Rules = {
  ABS: (args) => unary("abs", args.at(0)),
  SIGN: (args) => numberOf(unary("sign", args.at(0)).sql),
  "ROUND CEIL FLOOR": (args) => rounded(args.name.toLowerCase(), args),
  "TRUNC TRUNCATE": (args) => {
    const { type } = args.at(0);
    return type.kind === "date" || isTimestamp(type) ? truncated(args.at(0), args.constant(1)) : rounded("trunc", args);
  },
  MOD: (args) => arithmetic("%", args.at(0), args.at(1)),
  "DIV0 DIV0NULL": safeDivision,
  "SQRT CBRT EXP LN SIN COS TAN ASIN ACOS ATAN RADIANS DEGREES": simple(["float"], "float"),
  "POW POWER ATAN2 LOG": simple(["float", "float"], "float"),
  SQUARE: simple(["float"], "float", (x) => `pow(${x}, 2)`),
  PI: simple([], "float"),
  "BITAND BIT_AND": bitwise("&"),
  "BITOR BIT_OR": bitwise("|"),
  "BITXOR BIT_XOR": simple(["integer", "integer"], "number", "xor"),
  "BITNOT BIT_NOT": simple(["integer"], "number", (a) => `~${a}`),
  BITSHIFTLEFT: bitwise("<<"),
  BITSHIFTRIGHT: bitwise(">>"),
  // A constant, like the clock, so that the old task and the new query get the same value.
  RANDOM: () => numberOf("4611686018427387904"),
  UNIFORM: (args) => (args.at(0).type.kind === "float" ? args.at(0) : numberOf(asInteger(args.at(0)))),
};
