/** Snowflake's conversions between types. */
import { unsupported } from "../errors";
import { failure, share, trimZeros } from "./sql";
import {
  fromEpoch,
  instantOf,
  NOW,
  offsetText,
  onWallClock,
  parseTemporal,
  sessionInstant,
  temporal,
  wallClockOf,
} from "./timestamps";
import {
  carrierOf,
  isJson,
  isTimestamp,
  MAX_DIGITS,
  scaleOf,
  valueOf,
  type TypeKind,
  type Type,
  type Value,
} from "./types";

function impossible(from: Type, to: Type): never {
  const name = (type: Type): string => `${isTimestamp(type) ? "TIMESTAMP_" : ""}${type.kind.toUpperCase()}`;
  return unsupported(`A value of type ${name(from)} cannot be converted to ${name(to)}`);
}

function toNumber(sql: string, to: Type): string {
  const { precision = MAX_DIGITS } = to;
  const checked = precision < MAX_DIGITS ? `CAST(${sql} AS DECIMAL(${precision},${scaleOf(to)}))` : sql;
  return `CAST(${checked} AS ${carrierOf(to)})`;
}

function toText(value: Value): string {
  const { sql, type } = value;
  if (type.kind === "float") return trimZeros(sql);
  if (type.kind === "binary") return `hex(${sql})`;
  if (type.kind === "time") return `strftime(${wallClockOf(value)}, '%H:%M:%S')`;
  if (isJson(type)) return `json_extract_string(${sql}, '$')`;
  if (!isTimestamp(type)) return `CAST(${sql} AS VARCHAR)`;
  return share([sql], (shared) => {
    const own = { sql: shared, type };
    const clock = `strftime(${wallClockOf(own)}, '%Y-%m-%d %H:%M:%S.%g')`;
    return type.kind === "ntz" ? clock : `(${clock} || ' ' || replace(${offsetText(own)}, '+0000', 'Z'))`;
  });
}

function toJson(value: Value): string {
  const { sql, type } = value;
  if (isJson(type)) return sql;
  if (type.kind === "number" || type.kind === "float") return `CAST(${trimZeros(sql)} AS JSON)`;
  if (type.kind === "untyped") return share([sql], (text) => `coalesce(TRY_CAST(${text} AS JSON), to_json(${text}))`);
  return `to_json(${type.kind === "boolean" || type.kind === "stand-in" ? sql : toText(value)})`;
}

function toContainer(json: string, kind: "object" | "array"): string {
  return share([json], (v) => {
    const other =
      kind === "array"
        ? `json_array(${v})`
        : failure("A VARIANT that holds no object cannot be cast to OBJECT", "JSON");
    return `CASE WHEN json_type(${v}) = '${kind.toUpperCase()}' THEN ${v} WHEN json_type(${v}) <> 'NULL' THEN ${other} END`;
  });
}

function fromText(sql: string, to: Type): string {
  switch (to.kind) {
    case "number":
      return toNumber(sql, to);
    case "float":
      return `CAST(${sql} AS DOUBLE)`;
    case "binary":
      return `unhex(${sql})`;
    case "boolean":
      // DuckDB knows all of Snowflake's words but these two.
      return `CAST(replace(replace(lower(trim(${sql})), 'off', 'f'), 'on', 't') AS BOOLEAN)`;
    default:
      return parseTemporal(sql, to.kind);
  }
}

function fromJson(value: Value, to: Type): string {
  if (to.kind !== "number" && to.kind !== "float") return fromText(toText(value), to);
  return fromText(`replace(replace(${toText(value)}, 'true', '1'), 'false', '0')`, to);
}

/** A stand-in digit has the same value in every numeric type. Different digits stay different, except as BOOLEAN. */
function fromStandIn({ sql }: Value, to: Type): string {
  switch (to.kind) {
    case "number":
      return toNumber(`(${sql} % ${to.precision === scaleOf(to) ? 1 : 10})`, to);
    case "float":
      return `CAST(${sql} AS DOUBLE)`;
    case "boolean":
      return `(${sql} % 2 = 0)`;
    case "binary":
      return `encode(CAST(${sql} AS VARCHAR))`;
    case "object":
      return `json_object('value', ${sql})`;
    case "array":
      return `json_array(${sql})`;
    default:
      return temporal(to.kind, `(${NOW.sql} - INTERVAL 25 hour * ${sql})`);
  }
}

function convert(value: Value, to: Type): string {
  const { sql, type: from } = value;
  if (from.kind === "null") return `CAST(NULL AS ${carrierOf(to)})`;
  if (from.kind === to.kind && to.kind !== "number") return sql;
  if (to.kind === "untyped") {
    if (isTimestamp(from)) return `CAST(${instantOf(value)} AS VARCHAR)`;
    return from.kind === "number" ? trimZeros(sql) : toText(value);
  }
  if (to.kind === "stand-in") return `CAST(${sql} AS BIGINT)`;
  if (to.kind === "text") return toText(value);
  if (to.kind === "variant") return toJson(value);
  if (from.kind === "stand-in") return fromStandIn(value, to);
  if (to.kind === "object" || to.kind === "array") return toContainer(toJson(value), to.kind);
  if (isJson(from)) return fromJson(value, to);
  if (from.kind === "text" || from.kind === "untyped") return fromText(sql, to);
  if (from.kind === "number" || from.kind === "float" || from.kind === "boolean") {
    const fits = from.kind === "number" && scaleOf(from) === scaleOf(to) && (to.precision ?? MAX_DIGITS) === MAX_DIGITS;
    if (to.kind === "number") return fits ? sql : toNumber(sql, to);
    if (to.kind === "float") return `CAST(${sql} AS DOUBLE)`;
    if (to.kind === "boolean") return `(${sql} <> 0)`;
    if (isTimestamp(to) && from.kind !== "boolean") return temporal(to.kind, fromEpoch(sql));
  }
  const isDated = (type: Type): boolean => isTimestamp(type) || type.kind === "date";
  if (!isDated(from) || !(isDated(to) || to.kind === "time")) impossible(from, to);
  const isZoned = from.kind === "ltz" || from.kind === "tz";
  return temporal(to.kind, isZoned ? instantOf(value) : sessionInstant(instantOf(value)), wallClockOf(value));
}

function withinLength(sql: string, from: Type, length: number): string {
  if (from.kind === "text" && (from.precision ?? Infinity) <= length) return sql;
  const tooLong = failure(`A string is too long for VARCHAR(${length})`, "VARCHAR");
  return share([sql], (text) => `CASE WHEN length(${text}) > ${length} THEN ${tooLong} ELSE ${text} END`);
}

/** No generated value is this long, so a check for it would only cost time. */
const LONGEST_CHECKED = 10_000;
const MICROSECOND_DIGITS = 6;

export function cast(value: Value, target: Type | TypeKind): Value {
  const to = typeof target === "string" ? { kind: target } : target;
  const type = { kind: to.kind, scale: to.kind === "number" ? scaleOf(to) : undefined };
  const sql = convert(value, to);
  if (to.kind === "text" && to.precision !== undefined && to.precision < LONGEST_CHECKED) {
    return { sql: withinLength(sql, value.type, to.precision), type: to };
  }
  if ((isTimestamp(to) || to.kind === "time") && to.scale !== undefined && to.scale < MICROSECOND_DIGITS) {
    const unit = 10 ** (MICROSECOND_DIGITS - to.scale);
    return onWallClock({ sql, type }, (clock) => `(${clock} - to_microseconds(microsecond(${clock}) % ${unit}))`);
  }
  return sql === value.sql ? { ...value, type } : { sql, type };
}

/** A bare NULL has no type for DuckDB to pick an overload by. */
export const typed = (value: Value): Value => (value.type.kind === "null" ? cast(value, value.type) : value);

/** The conversion, with NULL for each value that it fails on. */
export function attempt(value: Value, conversion: (value: Value) => Value): Value {
  // Bound by a lambda, the argument's own errors stay errors, and it may hold an aggregate or a subquery.
  const { sql, type } = conversion({ sql: "tried", type: value.type });
  return { sql: `list_extract(list_transform([${typed(value).sql}], lambda tried: try(${sql})), 1)`, type };
}

export const asText = (value: Value): string => cast(value, "text").sql;
export const asBoolean = (value: Value): string => cast(value, "boolean").sql;
export const asJson = (value: Value): string => cast(value, "variant").sql;
export const booleanOf = (sql: string): Value => valueOf("boolean", `(${sql})`);
