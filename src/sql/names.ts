import { words } from "../util/collections";
import { foldCase, withoutTemplates } from "./templates";
import { tokenize, type Token } from "./tokens";

export interface Identifier {
  /** As its author wrote it, quotes included. */
  readonly text: string;
  /** As Snowflake stores it. */
  readonly value: string;
}

/** An object's name: database, schema and name, as far as they are known. */
export type Name = readonly Identifier[];

/** The words that Snowflake does not accept as unquoted names. */
export const RESERVED =
  words(`ALL ALTER AND ANY AS BETWEEN BY CASE CAST CHECK COLUMN CONNECT CREATE CURRENT DELETE DISTINCT DROP ELSE EXISTS FALSE
  FOLLOWING FOR FROM GRANT GROUP HAVING ILIKE IN INCREMENT INSERT INTERSECT INTO IS LIKE MINUS NOT NULL OF ON OR ORDER
  QUALIFY REGEXP REVOKE RLIKE ROW ROWS SAMPLE SELECT SET SOME START TABLE TABLESAMPLE THEN TO TRIGGER TRUE TRY_CAST UNION
  UNIQUE UPDATE VALUES WHEN WHENEVER WHERE WITH`);

export function identifierOf({ kind, text, key }: Token): Identifier {
  return { text, value: kind === "quoted" ? text.slice(1, -1).replaceAll('""', '"') : key };
}

const BARE = /^[A-Z_][A-Z0-9_$]*$/;

/** A stored name as SQL, quoted only where it has to be. */
export function quoteIdentifier(value: string): string {
  const isBare = BARE.test(value) ? !RESERVED.has(value) : BARE.test(withoutTemplates(value, "_"));
  return isBare ? value : `"${value.replaceAll('"', '""')}"`;
}

/** The identifier for a name as Snowflake stores it. */
export function storedIdentifier(value: string): Identifier {
  return { text: quoteIdentifier(value), value };
}

/** The identifier for an unquoted word of our own. */
export function plainIdentifier(text: string): Identifier {
  return { text, value: foldCase(text) };
}

/** The name in its authors' spelling, for SQL. */
export function sqlOf(name: Name): string {
  let sql = name[0]?.text ?? "";
  for (let at = 1; at < name.length; at++) sql += `.${name[at]?.text}`;
  return sql;
}

/** The one spelling of a name, for comparing and for reports. It is valid SQL too. */
export function idOf(name: Name): string {
  let id = "";
  for (const { value } of name) id += id ? `.${quoteIdentifier(value)}` : quoteIdentifier(value);
  return id;
}

export function lastPart(name: Name): Identifier {
  const last = name[name.length - 1];
  if (!last) throw new Error("A name has at least one part");
  return last;
}

/** A sibling of the object, such as `orders_dt` for `orders`. The suffix is letters, digits and underscores. */
export function withSuffix(name: Name, suffix: string): Name {
  const { text, value } = lastPart(name);
  const upper = suffix.toUpperCase();
  const written = text.startsWith('"')
    ? `${text.slice(0, -1)}${upper}"`
    : // `&x` would swallow the suffix into the variable's name.
      text.replace(/&(\w+)$/, "&{$1}") + (text === foldCase(text) ? upper : suffix.toLowerCase());
  return name.with(-1, { text: written, value: text.startsWith('"') ? value + upper : foldCase(written) });
}

/** Reads a whole text such as `db."My Schema".t` or `db..t` as a name. */
export function parseName(text: string): Name | null {
  const parts: Identifier[] = [];
  let expectsPart = true;
  for (const token of tokenize(text)) {
    if (token.key === ".") {
      if (expectsPart && parts.length !== 1) return null;
      if (expectsPart) parts.push(plainIdentifier("PUBLIC"));
      expectsPart = true;
    } else if (expectsPart && (token.kind === "word" || token.kind === "quoted")) {
      parts.push(identifierOf(token));
      expectsPart = false;
    } else return null;
  }
  return expectsPart || parts.length > 3 ? null : parts;
}
