/** Values that are known before a body runs, and the SQL with them filled in. */
import { Cursor, SqlLimitError } from "../../sql/cursor";
import type { DataType } from "../../sql/data-types";
import { editSnippet } from "../../sql/edits";
import type { Snippet } from "../../sql/location";
import { identifierOf } from "../../sql/names";
import { joinSnippets, unquote } from "../../sql/source-map";
import { quoteString, stringValue } from "../../sql/strings";
import { tokenize, type Range } from "../../sql/tokens";
import { words } from "../../util/collections";
import { placeholdersIn } from "../placeholders";

export interface KnownValue {
  readonly sql: string;
  /** A string's value, located where it was written. */
  readonly text: Snippet | null;
  /** How many times `||` went into it. */
  readonly joins?: number;
}

/** Gives a variable's value by its stored name. A session variable's name starts with `$`. */
export type VariableLookup = (name: string) => KnownValue | null;

const CLOCKS = words("CURRENT_TIMESTAMP CURRENT_DATE SYSDATE");
const MAX_TEXT = 1_000_000;
const MAX_JOINS = 3000;
const MAX_BRACKETS = 200;

function readTerm(cursor: Cursor, snippet: Snippet, lookup: VariableLookup, depth: number): KnownValue | null {
  if (cursor.accept("(")) {
    if (depth >= MAX_BRACKETS) throw new SqlLimitError(`A value nests more than ${MAX_BRACKETS} brackets`, 0);
    cursor.accept("SELECT");
    const inner = readConstant(cursor, snippet, lookup, depth + 1);
    return cursor.accept(")") ? inner : null;
  }
  if (cursor.accept("-"))
    return cursor.token.kind === "number" ? { sql: `(-${cursor.next().text})`, text: null } : null;
  cursor.accept(":");
  const token = cursor.next();
  if (token.kind === "string") {
    const text = unquote(snippet, token);
    return { sql: token.text.startsWith("$$") ? quoteString(text.text) : token.text, text };
  }
  if (token.kind === "number" || /^(TRUE|FALSE|NULL)$/.test(token.key)) return { sql: token.text, text: null };
  // `LET now := CURRENT_TIMESTAMP()` counts as the clock wherever the variable is used.
  if (CLOCKS.has(token.key) && (cursor.accept("(", ")") || token.key !== "SYSDATE"))
    return { sql: `${token.key}()`, text: null };
  if (token.kind === "variable") return lookup(token.text.toUpperCase());
  return token.kind === "word" || token.kind === "quoted" ? lookup(identifierOf(token).value) : null;
}

/** The text that a constant gives under `||`. */
function textOf({ sql, text }: KnownValue, around: Snippet, offset: number): Snippet | null {
  if (text) return text;
  const plain = /^'[^]*'$/.test(sql) ? stringValue(sql) : /^(0|[1-9]\d*)$/.test(sql) ? sql : null;
  return plain === null ? null : { text: plain, locate: () => around.locate(offset) };
}

/** Reads literals and known variables joined by `||`. The caller checks that nothing more follows. */
export function readConstant(cursor: Cursor, snippet: Snippet, lookup: VariableLookup, depth = 0): KnownValue | null {
  const { start } = cursor.token;
  const first = readTerm(cursor, snippet, lookup, depth);
  if (!first || !cursor.at("||")) return first;
  let text = textOf(first, snippet, start);
  let joins = first.joins ?? 0;
  while (text && cursor.accept("||")) {
    const term = readTerm(cursor, snippet, lookup, depth);
    const more = term && textOf(term, snippet, start);
    joins += 1 + (term?.joins ?? 0);
    if (joins > MAX_JOINS || text.text.length > MAX_TEXT)
      throw new SqlLimitError(`A string is joined from more than ${MAX_JOINS} parts or a million characters`, 0);
    text = more && joinSnippets(text, more);
  }
  return text && { sql: quoteString(text.text), text, joins };
}

/** The constant that is all of the text, or of a range of it. */
export function constantIn(snippet: Snippet, lookup: VariableLookup, range?: Range): KnownValue | null {
  const cursor = new Cursor(snippet.text, range);
  const constant = readConstant(cursor, snippet, lookup);
  return cursor.done ? constant : null;
}

/** The value that a variable of this type holds after it is given the constant. */
export function asType(constant: KnownValue | null, type: DataType | null): KnownValue | null {
  if (!constant || !type) return constant;
  const { sql, text } = constant;
  const fits =
    (type.family === "text" && text !== null) ||
    (type.family === "number" && type.scale === 0 && /^(\d+|\(-\d+\))$/.test(sql)) ||
    (type.family === "boolean" && /^(true|false)$/i.test(sql));
  return fits ? constant : { sql: `${sql}::${type.sql}`, text: null };
}

/** Fills in each `:name` that has a constant value, and each `?` or `:1` that `binds` has one for. */
export function fillVariables(sql: Snippet, lookup: VariableLookup, binds: (KnownValue | null)[] = []): Snippet {
  const edits = placeholdersIn(tokenize(sql.text)).flatMap(({ start, end, key }) => {
    const value = typeof key === "number" ? binds[key] : lookup(key);
    return value ? [{ start, end, text: value.sql }] : [];
  });
  return editSnippet(sql, edits);
}

/** The values of the variables that hold a string. */
export function stringsAmong(variables: Iterable<[string, { constant: KnownValue | null }]>): Map<string, string> {
  const strings = new Map<string, string>();
  for (const [name, { constant }] of variables) if (constant?.text) strings.set(name, constant.text.text);
  return strings;
}
