/** The top-level statements of the input, each with its file and the session that runs it. */
import type { SourceFile } from "../../input/files";
import { qualify } from "../../catalog/names/scopes";
import type { Mention } from "../../catalog/types";
import { words } from "../../util/collections";
import { slice } from "../../sql/edits";
import { placeOf } from "../../sql/location";
import { sqlOf, type Name } from "../../sql/names";
import { headOf, type ObjectHead } from "../../sql/head";

export interface FileStatement extends Mention {
  readonly file: SourceFile;
  /** Without the closing semicolon. The ranges of `head` refer to it. */
  readonly text: string;
  readonly head: ObjectHead | null;
  /** The object that it acts on, qualified as far as the session allows. */
  readonly subject: Name | null;
  /** What the last USE ROLE of its file named, as SQL. */
  readonly role: string | null;
}

const QUERIES = words("SELECT WITH ( SHOW DESC DESCRIBE EXPLAIN");

export const creates = ({ verb }: FileStatement): boolean => verb === "CREATE" || verb === "DEFINE";

export const isDefinition = (statement: FileStatement): boolean => creates(statement) || statement.verb === "ALTER";

export const isInTerraform = ({ origin }: Pick<Mention, "origin">): boolean => origin.script.container === "terraform";

/** A read-only statement, such as the SELECT that a worksheet uses to look at a result. */
export const isQuery = ({ verb }: FileStatement): boolean => QUERIES.has(verb);

export const where = ({ origin }: FileStatement): string => placeOf(origin.script.locate(origin.start));

function subjectOf(head: ObjectHead, { names, scope }: Mention): Name | null {
  // Only the catalog knows the value of a session variable.
  if (sqlOf(head.name).toUpperCase() === "IDENTIFIER") return names[0] ?? null;
  if (["DATABASE", "WAREHOUSE", "ROLE"].includes(head.kind)) return head.name;
  if (head.kind === "SCHEMA") return qualify(head.name, { ...scope, schema: scope.database, database: null });
  return qualify(head.kind === "COLUMN" && head.name.length > 1 ? head.name.slice(0, -1) : head.name, scope);
}

export function statementsOf(mentions: readonly Mention[], files: readonly SourceFile[]): FileStatement[] {
  const byPath = new Map(files.map((file) => [file.path, file]));
  const roles = new Map<SourceFile, string>();
  return mentions.flatMap((mention) => {
    const { verb, origin, scope, names } = mention;
    const file = byPath.get(origin.script.file);
    if (!file) return [];
    const text = slice(origin.script.text, origin).replace(/;$/, "");
    const head = headOf(text);
    if (verb === "USE" && head?.kind === "ROLE") roles.set(file, slice(text, head.nameRange));
    const subject = head && subjectOf(head, mention);
    return [{ verb, origin, scope, names, file, text, head, subject, role: roles.get(file) ?? null }];
  });
}
