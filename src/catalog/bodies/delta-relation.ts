/**
 * Writes out the relation that a conditional overwrite names with USING, wherever the statement reads it.
 *
 *     INSERT OVERWRITE INTO t USING (SELECT * FROM s) d DELETING WHERE (id IN (SELECT id FROM d)) SELECT * FROM d
 * becomes
 *     INSERT OVERWRITE INTO t DELETING WHERE (id IN (SELECT id FROM (SELECT * FROM s) AS d)) SELECT * FROM (SELECT * FROM s) AS d
 */
import { dependence } from "../../dialect/functions";
import { Cursor } from "../../sql/cursor";
import { editSnippet, replace, slice } from "../../sql/edits";
import type { Snippet } from "../../sql/location";
import { idOf } from "../../sql/names";
import { parseQuery, parseStatement } from "../../sql/parse";
import { exprsOf, tablesRead } from "../../sql/walk";
import { attempt } from "../attempt";

function inlined(sql: Snippet): Snippet {
  const cursor = new Cursor(sql.text);
  if (!cursor.accept("INSERT", "OVERWRITE", "INTO")) return sql;
  cursor.name();
  if (cursor.accept("AS")) cursor.identifier();
  const { start } = cursor.token;
  if (!cursor.accept("USING") || !cursor.at("(")) return sql;
  const query = slice(sql.text, cursor.skip());
  cursor.accept("AS");
  const name = cursor.identifier();
  // Two copies of a random value would differ.
  if (exprsOf(parseQuery(query)).some((expr) => expr.kind === "call" && dependence(expr) === "random")) return sql;
  const rest = editSnippet(sql, [{ start, end: cursor.token.start, text: "" }]);
  const reads = tablesRead(parseStatement(rest.text)).filter((read) => idOf(read.name) === idOf([name]));
  if (reads.some(({ modifiers, columnAliases }) => modifiers.length + columnAliases.length)) return sql;
  const edits = reads.map((read) => replace(read, `${query} AS ${(read.alias ?? name).text}`));
  return editSnippet(rest, edits);
}

/** A statement that cannot be rewritten stays as it is, for the parser to report. */
export const withDeltaInlined = (sql: Snippet): Snippet =>
  /\bdeleting\b/i.test(sql.text) ? (attempt(sql, () => inlined(sql)).value ?? sql) : sql;
