/** What writes tables and is no task: pipes, alerts, and the statements at the top level of a script. */
import { editSnippet, replace } from "../../sql/edits";
import type { Head } from "../../sql/head";
import type { Snippet } from "../../sql/location";
import { idOf } from "../../sql/names";
import { tokenize } from "../../sql/tokens";
import type { Reader } from "./reader";

/** The statement with the session's constants filled in, since `IDENTIFIER($name)` may be its target. */
function withVariables(reader: Reader): Snippet {
  const { sql, session } = reader;
  if (!session.variables.size || !sql.text.includes("$")) return sql;
  const edits = tokenize(sql.text).flatMap((token) => {
    const value = token.kind === "variable" && reader.variable(token.text);
    return value ? [replace(token, value)] : [];
  });
  return editSnippet(sql, edits);
}

export function noteStatement(reader: Reader): void {
  const { estate, scope } = reader;
  estate.statements.push({ name: [], kind: "script", label: "a statement", sql: withVariables(reader), scope });
}

/** The alert without its `IF (EXISTS (SELECT …))`, since a SELECT does not consume a stream. */
function withoutQuery(reader: Reader): Snippet {
  while (!reader.done && !reader.at("IF", "(", "EXISTS")) reader.next();
  if (!reader.accept("IF") || reader.peek(3).key === "CALL") return reader.sql;
  return editSnippet(reader.sql, [replace(reader.skip(), "")]);
}

export function createOtherWriter(reader: Reader, head: Head): void {
  const { name, scope } = reader.defined();
  const isPipe = head.kind === "PIPE";
  const namespace = isPipe ? reader.estate.pipes : reader.estate.alerts;
  if (reader.keepsExisting(head, namespace, name)) return;
  const label = `${head.kind.toLowerCase()} ${idOf(name)}`;
  const sql = isPipe ? reader.sql : withoutQuery(reader);
  namespace.define({ name, kind: isPipe ? "pipe" : "alert", label, sql, whole: reader.sql, scope }, scope.file);
}
