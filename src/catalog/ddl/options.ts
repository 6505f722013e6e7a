/** `NAME = value`, as most CREATE and ALTER statements take it. */
import type { Cursor } from "../../sql/cursor";
import { sqlOf } from "../../sql/names";
import { withoutQuotes } from "../../sql/strings";
import type { Properties } from "../types";
import { Reader } from "./reader";

export function atOption(cursor: Cursor): boolean {
  return cursor.token.kind === "word" && cursor.peek(1).key === "=";
}

function readValue(cursor: Cursor): string {
  const { start, kind, text } = cursor.token;
  if (cursor.at("IDENTIFIER", "(")) return sqlOf(cursor.name());
  if (cursor.at("REFERENCE", "(")) return cursor.next().text + cursor.since(cursor.skip().start);
  else if (cursor.atIdentifier()) cursor.name();
  else if (kind === "symbol" && !cursor.at("(") && !cursor.accept("-")) cursor.fail("a value");
  else cursor.skip();
  return (kind === "variable" && cursor instanceof Reader && cursor.variable(text)) || cursor.since(start);
}

/** As many options as follow, with or without commas. */
export function readOptions(cursor: Cursor): Record<string, string> {
  const options: Record<string, string> = {};
  for (; atOption(cursor); cursor.accept(",")) {
    const { key } = cursor.next();
    cursor.expect("=");
    options[key] = readValue(cursor);
  }
  return options;
}

/** The options that remain after an UNSET, whose list of names comes next. */
export function readUnset(cursor: Cursor, options: Properties): Record<string, string> {
  const names = cursor.list(() => cursor.next().key);
  return without(options, names);
}

export function without(options: Properties, names: readonly string[]): Record<string, string> {
  const rest: Record<string, string> = {};
  for (const name in options) if (!names.includes(name)) rest[name] = options[name] as string;
  return rest;
}

export function isTrue(sql: string | undefined): boolean {
  return withoutQuotes(sql ?? "").toUpperCase() === "TRUE";
}
