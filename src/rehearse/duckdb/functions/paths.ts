/** Reading inside a VARIANT. Keys are case-sensitive, and indexes start at 0. */
import { pathSteps } from "../../path-steps";
import { asJson, asText, booleanOf, cast } from "../values/casts";
import { asInteger } from "../values/coercion";
import { quote, share, textLiteral } from "../values/sql";
import { numberOf, numberType, valueOf, type TypeKind, type Value } from "../values/types";
import { simple, type Rule, type Rules } from "./rule";
import { derived } from "./stand-ins";

/** The step as a part of a DuckDB JSON path, if it is a constant that such a path can spell. */
function constantStep({ type, literal }: Value): string | undefined {
  if (literal === undefined) return undefined;
  if (type.kind === "number") return /^\d{1,9}$/.test(literal) ? `[${literal}]` : undefined;
  return /^[^"\\*]+$/.test(literal) ? `."${literal}"` : undefined;
}

function computedStep(json: string, step: Value): string {
  const byIndex = step.type.kind === "number" || step.type.kind === "float";
  const pointer = byIndex ? asInteger(step) : `replace(replace(${asText(step)}, '~', '~0'), '/', '~1')`;
  return share([json, pointer], (v, at) => {
    return `(CASE WHEN json_type(${v}) = '${byIndex ? "ARRAY" : "OBJECT"}' THEN json_extract(${v}, '/' || ${at}) END)`;
  });
}

export function getSteps(base: Value, steps: readonly Value[]): Value {
  if (base.type.kind === "stand-in") return steps.reduce((value, step) => derived("GET", [value, step]), base);
  let json = asJson(base);
  let path = "";
  const extracted = (): string => (path ? `json_extract(${json}, ${quote(`$${path}`)})` : json);
  for (const step of steps) {
    const part = constantStep(step);
    if (part === undefined) json = computedStep(extracted(), step);
    path = part === undefined ? "" : path + part;
  }
  return valueOf("variant", extracted());
}

export function getPath(base: Value, path: string): Value {
  const steps = pathSteps(path).map((step) =>
    typeof step === "string" ? textLiteral(step) : { ...numberOf(String(step)), literal: String(step) },
  );
  return getSteps(base, steps);
}

const typeName = (json: string): string =>
  `list_extract(['INTEGER', 'INTEGER', 'DECIMAL', 'VARCHAR', 'BOOLEAN', 'ARRAY', 'OBJECT', 'NULL_VALUE'],` +
  ` list_position(['UBIGINT', 'BIGINT', 'DOUBLE', 'VARCHAR', 'BOOLEAN', 'ARRAY', 'OBJECT', 'NULL'], json_type(${json})))`;

const holds = (json: string, types: readonly string[]): string => `${typeName(json)} IN (${types.map(quote).join()})`;

const is =
  (...types: string[]): Rule =>
  (args) =>
    booleanOf(holds(asJson(args.at(0)), types));

/** The value if the VARIANT holds one of the types, and otherwise NULL. */
const as =
  (kind: TypeKind, ...types: string[]): Rule =>
  (args) => {
    const only = share([asJson(args.at(0))], (json) => `(CASE WHEN ${holds(json, types)} THEN ${json} END)`);
    return cast(valueOf("variant", only), kind === "number" ? numberType(Number(args.constant(2)) || 0) : kind);
  };

export const PATHS: Rules = {
  GET: (args) => getSteps(args.at(0), [args.at(1)]),
  GET_PATH: (args) => {
    const path = args.constant(1);
    return path === undefined ? undefined : getPath(args.at(0), path);
  },
  GET_IGNORE_CASE: simple(["variant", "text"], "variant", (json, key) => {
    const keys = `json_keys(${json})`;
    const loosely = `list_position(list_transform(${keys}, lambda k: lower(k)), lower(${key}))`;
    return `list_extract(json_extract(${json}, '$.*'), coalesce(list_position(${keys}, ${key}), ${loosely}))`;
  }),
  JSON_EXTRACT_PATH_TEXT: (args) => {
    const path = args.constant(1);
    const json = valueOf("variant", `CAST(${asText(args.at(0))} AS JSON)`);
    return path === undefined ? undefined : cast(getPath(json, path), "text");
  },
  TYPEOF: simple(["variant"], "text", typeName),
  "IS_NULL_VALUE IS_OBJECT IS_ARRAY IS_BOOLEAN IS_INTEGER": (args) => is(args.name.slice("IS_".length))(args),
  "IS_DECIMAL IS_DOUBLE IS_REAL": is("INTEGER", "DECIMAL"),
  "IS_VARCHAR IS_CHAR": is("VARCHAR"),
  AS_OBJECT: as("object", "OBJECT"),
  AS_ARRAY: as("array", "ARRAY"),
  AS_BOOLEAN: as("boolean", "BOOLEAN"),
  AS_INTEGER: as("number", "INTEGER"),
  "AS_DECIMAL AS_NUMBER": as("number", "INTEGER", "DECIMAL"),
  "AS_DOUBLE AS_REAL": as("float", "INTEGER", "DECIMAL"),
  "AS_VARCHAR AS_CHAR": as("text", "VARCHAR"),
  STRIP_NULL_VALUE: simple(["variant"], "variant", (json) => `CASE WHEN json_type(${json}) <> 'NULL' THEN ${json} END`),
};
