import type { ts } from "ts-morph";
import type { Piece } from "../../sql/source-map";
import type { RunValue } from "../types";

/** Anything that can change: a variable, or the contents of an array or object. */
export interface JsCell {
  value: JsValue;
  /** Cells are numbered as they are made. */
  readonly number: number;
}

export interface JsScope {
  readonly cells: Map<string, JsCell>;
  readonly parent: JsScope | null;
}

/** A value that only a run would tell. */
interface Unknown {
  readonly kind: "unknown";
  /** The variable that it was last read from. */
  readonly name: string;
  /** Some of what it may be. No array, object, function or statement that it may be is missing. */
  readonly options: readonly JsValue[];
  /** How it reads inside a string, where only its type is in doubt. */
  readonly printed?: string;
  readonly meaning?: RunValue;
  /** It is the result set of this SQL. */
  readonly resultOf?: string;
  readonly test?: RowTest;
}

/** A value that is truthy either when the count that `query` gives is above 0, or when it is not. */
export interface RowTest {
  readonly query: string;
  readonly whenFilled: boolean;
}

export type Hole = Unknown & { readonly at: number };

export interface JsText {
  readonly kind: "text";
  readonly parts: readonly (Piece | Hole)[];
}

export interface JsFunction {
  readonly kind: "function";
  readonly node: ts.FunctionDeclaration | ts.FunctionExpression | ts.ArrowFunction;
  readonly scope: JsScope;
}
export type Primitive = string | number | boolean | null | undefined;

export type JsValue =
  | Unknown
  | JsText
  | { readonly kind: "primitive"; readonly value: Exclude<Primitive, string> }
  | { readonly kind: "pattern"; readonly literal: string }
  /** An array or object. Its cell holds a `list`, a `record`, or an unknown once track of it is lost. */
  | { readonly kind: "reference"; readonly cell: JsCell }
  | { readonly kind: "list"; readonly items: readonly JsValue[] }
  | { readonly kind: "record"; readonly fields: ReadonlyMap<string, JsValue> }
  | JsFunction
  | { readonly kind: "snowflake" }
  | { readonly kind: "statement"; readonly sql: JsValue; readonly binds: readonly JsValue[] };

export const UNKNOWN: Unknown = { kind: "unknown", name: "value", options: [] };
export const UNDEFINED: JsValue = { kind: "primitive", value: undefined };

export const standingFor = (meaning: RunValue, name: string = meaning): Unknown => ({ ...UNKNOWN, name, meaning });

const MOST_TEXT_OPTIONS = 8;
const MOST_PARTS = 200_000;
const MOST_CHARACTERS = 16_000_000;

/** The code needs more steps or memory than any procedure that merely assembles SQL. */
export class TooLong extends Error {}

export function isHole(part: Piece | Hole): part is Hole {
  return "kind" in part;
}

export function valueOf(primitive: Primitive, at: number): JsValue {
  if (typeof primitive !== "string") return { kind: "primitive", value: primitive };
  return { kind: "text", parts: [{ text: primitive, at, verbatim: false }] };
}

/** The JavaScript value, boxed, if all of it is known. */
export function constantOf(value: JsValue): { readonly value: Primitive } | null {
  if (value.kind === "primitive") return value;
  if (value.kind !== "text" || value.parts.some(isHole)) return null;
  return { value: value.parts.map((part) => (isHole(part) ? "" : part.text)).join("") };
}

/** Null if only a run would tell. */
export function isTruthy(value: JsValue): boolean | null {
  const constant = constantOf(value);
  if (constant) return Boolean(constant.value);
  return value.kind === "unknown" || value.kind === "text" ? null : true;
}

/** The value as it reads inside a string. */
export function textOf(value: JsValue, at: number): JsText {
  if (value.kind === "text") return value;
  const unknown = value.kind === "unknown" ? value : UNKNOWN;
  const text = value.kind === "primitive" ? String(value.value) : unknown.printed;
  return { kind: "text", parts: [text === undefined ? { at, ...unknown } : { text, at, verbatim: false }] };
}

export function concat(texts: readonly JsText[]): JsText {
  const parts = ([] as JsText["parts"]).concat(...texts.map((text) => text.parts));
  const length = parts.reduce((sum, part) => sum + (isHole(part) ? 0 : part.text.length), 0);
  if (parts.length > MOST_PARTS || length > MOST_CHARACTERS) throw new TooLong();
  return { kind: "text", parts };
}

/** Whether it can be changed or run through another name. */
function hasIdentity(value: JsValue): boolean {
  return !["unknown", "text", "primitive", "pattern"].includes(value.kind);
}

export function anyOf(values: readonly JsValue[]): Unknown {
  const found = new Set<JsValue>();
  for (const value of values)
    for (const option of value.kind === "unknown" ? value.options : [value]) found.add(option);
  const all = [...found];
  const texts = all.filter((value) => value.kind === "text").slice(0, MOST_TEXT_OPTIONS);
  return { ...UNKNOWN, options: [...texts, ...all.filter(hasIdentity)] };
}

/** The one value that all paths give, or else an unknown. */
export function agreed(values: readonly JsValue[]): JsValue {
  const [first = UNDEFINED] = values;
  const constant = constantOf(first);
  const equals = (other: JsValue) => {
    const theirs = constantOf(other);
    return other === first || (constant !== null && theirs !== null && theirs.value === constant.value);
  };
  return values.every(equals) ? first : anyOf(values);
}

export function contentsOf(value: JsValue): JsValue {
  return value.kind === "reference" ? value.cell.value : value;
}

/** `object[key]`, where a null key is unknown. */
export function memberOf(object: JsValue, key: string | null): JsValue {
  const contents = contentsOf(object);
  if (contents.kind === "unknown" && contents.meaning === "error" && (key === "code" || key === "message"))
    return standingFor(`error-${key}`);
  if (contents.kind === "record" && key !== null) return contents.fields.get(key) ?? (key in {} ? UNKNOWN : UNDEFINED);
  if (contents.kind === "list" && key === "length") return { kind: "primitive", value: contents.items.length };
  if (contents.kind === "list" && /^\d+$/.test(key ?? "")) return contents.items[Number(key)] ?? UNDEFINED;
  const constant = key === "length" && constantOf(contents)?.value;
  if (typeof constant === "string") return { kind: "primitive", value: constant.length };
  const options = (contents.kind === "unknown" ? contents.options : [contents]).filter(hasIdentity);
  return contents.kind === "list" ? anyOf([...contents.items, contents]) : { ...UNKNOWN, options };
}
