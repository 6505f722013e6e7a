/** The type of an expression, as far as it decides whether storing the value would change it. Null is unknown. */
import { builtin } from "../dialect/functions";
import type { DataType } from "../sql/data-types";
import { branchesOf, resultsOf } from "../sql/expr/branches";
import { constantOf, isCall, operand, unbracket } from "../sql/expr/inspect";
import { parseDataType } from "../sql/parse";
import type { Expr, ExprOf } from "../sql/tree";
import { ensure, memoized } from "../util/collections";
import { blocksOf, inputOf, madeOf } from "./blocks";
import { definitionOf } from "./scope";
import { ACTION, IS_UPDATE, type Inputs } from "./tree";

function decimal(scale: number): DataType {
  return { sql: `NUMBER(38,${Math.min(scale, 37)})`, family: "number", precision: 38, scale };
}
const INTEGER = decimal(0);
const TEXT = parseDataType("VARCHAR");
const BOOLEAN = parseDataType("BOOLEAN");
const FLOAT = parseDataType("FLOAT");
const NTZ = parseDataType("TIMESTAMP_NTZ");
const TZ = parseDataType("TIMESTAMP_TZ");
const VARIANT = parseDataType("VARIANT");

const METADATA_TYPES = new Map([
  [ACTION, TEXT],
  [IS_UPDATE, BOOLEAN],
]);

const WHOLE_DAYS = /^(DAY|WEEK|MONTH|QUARTER|YEAR)S?$/i;

/** A date part, bare or quoted, of a day or more. */
export const isWholeDays = (part: Expr): boolean =>
  WHOLE_DAYS.test(part.kind === "keyword" ? part.word : String(constantOf(part)));

const isNumeric = (type: DataType | null): type is DataType => type?.family === "number" || type?.family === "float";

function common(exprs: readonly Expr[], inputs: Inputs): DataType | null {
  if (exprs.length === 1 && exprs[0]) return typeOf(exprs[0], inputs);
  const types = exprs.filter((expr) => constantOf(expr) !== null).map((expr) => typeOf(expr, inputs));
  if (!types.length) return null;
  return types.reduce((a, b) => {
    if (isNumeric(a) && isNumeric(b) && a.family !== b.family) return FLOAT;
    if (!a || a.family !== b?.family || a.zone !== b.zone) return null;
    if (a.family === "number") return decimal(Math.max(a.scale ?? 0, b.scale ?? 0));
    return a.family === "text" ? TEXT : (a.scale ?? 0) >= (b.scale ?? 0) ? a : b;
  });
}

function arithmetic(operator: string, a: DataType | null, b: DataType | null): DataType | null {
  if (!isNumeric(a) || !isNumeric(b)) return null;
  if (a.family === "float" || b.family === "float") return FLOAT;
  const [x, y] = [a.scale ?? 0, b.scale ?? 0];
  if (operator === "*") return decimal(Math.min(x + y, Math.max(x, y, 12)));
  return decimal(operator === "/" ? Math.max(x, Math.min(x + 6, 12)) : Math.max(x, y));
}

function ofOperator(expr: ExprOf<"operator">, inputs: Inputs): DataType | null {
  const type = (index: number): DataType | null => typeOf(operand(expr, index), inputs);
  if ("+-*/%".includes(expr.operator)) return arithmetic(expr.operator, type(0), type(1));
  if (expr.operator === "||") return type(0)?.family === "binary" ? null : TEXT;
  if (expr.operator === "NEGATE" || expr.operator === "PLUS") return arithmetic("+", type(0), INTEGER);
  if (expr.operator === "COLLATE") return TEXT;
  return ["PRIOR", "OUTER"].includes(expr.operator) ? null : BOOLEAN;
}

const TO_NUMBER = /^(TRY_)?TO_(NUMBER|DECIMAL|NUMERIC)$/;

/** `TO_NUMBER(value [, format] [, precision [, scale]])`. */
function ofToNumber({ args }: Expr): DataType | null {
  const [, ...constants] = args.map(constantOf);
  const sizes = constants.filter((size) => typeof size !== "string");
  return sizes.every((size) => typeof size === "number") ? decimal(sizes[1] ?? 0) : null;
}

const CONVERSION = /^(DATE|TO_(CHAR|VARCHAR|DATE|TIME|TIMESTAMP(_[NL]?TZ)?|DOUBLE|BOOLEAN))$/;

/** The type that `x::T`, `CAST(x AS T)` or `TO_T(x)` casts its first operand to. Null for TRY_ forms and with a format. */
export function castType(expr: Expr): DataType | null {
  if (expr.kind === "cast") return expr.form === "TRY_CAST" ? null : expr.type;
  if (expr.kind !== "call" || !expr.args.length) return null;
  if (CONVERSION.test(expr.name)) return expr.args.length === 1 ? (builtin(expr.name)?.returns ?? null) : null;
  const sized = expr.args.slice(1).every((size) => typeof constantOf(size) === "number");
  return sized && isCall(expr, "TO_NUMBER", "TO_DECIMAL", "TO_NUMERIC") ? ofToNumber(expr) : null;
}

/** A date stays one only under whole days. Any part of a second may be added to a time. */
function ofDateAdd(expr: Expr, inputs: Inputs): DataType | null {
  const type = typeOf(operand(expr, 2), inputs);
  if (type?.family === "date") return isWholeDays(operand(expr)) ? type : null;
  if (type?.family !== "timestamp" && type?.family !== "time") return null;
  return parseDataType(type.family === "time" ? "TIME" : `TIMESTAMP_${type.zone}`);
}

function ofCall(expr: ExprOf<"call">, inputs: Inputs): DataType | null {
  const { returns = null, typedBy, documentFrom = Infinity } = builtin(expr.name) ?? {};
  if (expr.args.length >= documentFrom) return VARIANT;
  if (returns || !expr.args.length) return returns;
  if (typedBy === "all") return common(expr.args, inputs);
  if (isCall(expr, "DATE_TRUNC") && expr.args[1]) {
    const type = typeOf(expr.args[1], inputs);
    return type?.family === "date" || type?.family === "timestamp" ? type : null;
  }
  if (TO_NUMBER.test(expr.name)) return ofToNumber(expr);
  if (isCall(expr, "CONVERT_TIMEZONE")) return expr.args.length === 3 ? NTZ : TZ;
  if (isCall(expr, "DATEADD", "TIMEADD", "TIMESTAMPADD") && expr.args.length === 3) return ofDateAdd(expr, inputs);
  const first = typeOf(operand(expr), inputs);
  if (typedBy === "first") return first;
  if (typedBy === "text-or-binary") return first && first.family !== "binary" ? TEXT : null;
  if (isCall(expr, "SUM")) return arithmetic("+", first, INTEGER);
  if (isCall(expr, "MOD") && expr.args[1]) return arithmetic("%", first, typeOf(expr.args[1], inputs));
  if (isCall(expr, "DIV0", "DIV0NULL") && expr.args[1]) return arithmetic("/", first, typeOf(expr.args[1], inputs));
  if (isCall(expr, "NVL2")) return common(expr.args.slice(1), inputs);
  if (isCall(expr, "AVG")) return arithmetic("/", first, INTEGER);
  if (isCall(expr, "ROUND", "FLOOR", "CEIL", "TRUNC", "TRUNCATE") && isNumeric(first)) {
    const digits = expr.args[1] ? constantOf(expr.args[1]) : 0;
    if (first.family === "float" || typeof digits !== "number") return first;
    return decimal(Math.max(0, Math.min(digits, first.scale ?? 0)));
  }
  return null;
}

function ofColumn(ref: ExprOf<"column">, inputs: Inputs): DataType | null {
  const kind = inputOf(ref, inputs)?.source.kind;
  const name = ref.name.value;
  if (kind === "flatten") return { SEQ: INTEGER, INDEX: INTEGER, KEY: TEXT, PATH: TEXT }[name] ?? VARIANT;
  if (kind === "table") return definitionOf(ref, inputs)?.type ?? METADATA_TYPES.get(name) ?? null;
  return common(madeOf(ref, inputs), inputs);
}

/** Layers of subqueries that each use a column twice would otherwise take exponential time. */
const inferred = memoized<Inputs, Map<Expr, DataType | null>>(() => new Map());

function infer(expr: Expr, inputs: Inputs): DataType | null {
  if (expr.kind === "column") return ofColumn(expr, inputs);
  const branches = branchesOf(expr);
  if (branches) return common(resultsOf(branches), inputs);
  switch (expr.kind) {
    case "literal":
      if (expr.type !== "number") return expr.type === "string" ? TEXT : expr.type === "boolean" ? BOOLEAN : null;
      if (/^\d+$/.test(expr.value)) return INTEGER;
      return /e/i.test(expr.value) ? null : decimal(expr.value.split(".")[1]?.replace(/0+$/, "").length ?? 0);
    case "cast":
      return expr.type;
    case "path":
      return VARIANT;
    case "object":
    case "array":
      return parseDataType(expr.kind.toUpperCase());
    case "operator":
      return ofOperator(expr, inputs);
    case "call":
      return ofCall(expr, inputs);
    default:
      return null;
  }
}

export function typeOf(expr: Expr, inputs: Inputs): DataType | null {
  const bare = unbracket(expr);
  const input = bare.kind === "column" ? inputOf(bare, inputs) : undefined;
  const branches = bare.args.length > 0 || (input !== undefined && blocksOf(input).length > 1);
  return branches ? ensure(inferred(inputs), bare, () => infer(bare, inputs)) : infer(bare, inputs);
}
