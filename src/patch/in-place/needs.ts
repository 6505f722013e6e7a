/** What must have run before a new table can be created. A task needed none of it until its first run. */
import { noContext } from "../../catalog/names/scopes";
import type { Scope } from "../../catalog/types";
import { Cursor } from "../../sql/cursor";
import { parseName, type Name } from "../../sql/names";
import type { PatchContext } from "../context";
import type { PatchTarget } from "../repository/members";
import type { References, Thing } from "../repository/references";
import { creates, isInTerraform, type FileStatement } from "../repository/statements";

/** The functions, policies and tags that a text names. */
function attachments(sql: string, scope: Scope, references: References): Thing[] {
  const found: Thing[] = [];
  const cursor = new Cursor(sql);
  while (!cursor.done) {
    const start = cursor.peek().start;
    if (cursor.next().kind === "symbol") continue;
    while (cursor.at(".") && cursor.atIdentifier(1)) cursor.index += 2;
    const kind = cursor.at("(") ? "FUNCTION" : cursor.at("=") ? "TAG" : "POLICY";
    const name = parseName(cursor.since(start));
    const thing = name && references.find(kind, name, scope);
    if (thing) found.push(thing);
  }
  return found;
}

function find(kind: string, name: Name | null, { task }: PatchTarget, references: References): Thing[] {
  return name?.length ? [references.find(kind, name, noContext(task.scope.file)) ?? []].flat() : [];
}

export function containersOf(target: PatchTarget, references: References): Thing[] {
  const { name } = target;
  return [
    ...find("DATABASE", name.slice(0, -2), target, references),
    ...find("SCHEMA", name.slice(0, -1), target, references),
  ];
}

/** The objects that the new tables name. */
export function thingsNamed(target: PatchTarget, references: References): Thing[] {
  const { task, tables, sources } = target;
  const things = [
    ...tables.flatMap(({ definition }) => find("WAREHOUSE", parseName(definition.warehouse), target, references)),
    ...tables.flatMap(({ ddl }) => attachments(ddl, task.scope, references)),
    ...sources,
  ];
  return [...new Set(things)];
}

export function thingsNeeded(target: PatchTarget, references: References): Thing[] {
  return [...containersOf(target, references), ...thingsNamed(target, references)];
}

/** An ALTER may add a column that the query reads, and a GRANT may be what lets its role read at all. */
export function statementsNeeded(
  thing: Thing,
  role: string | null,
  { references, revision }: PatchContext,
): FileStatement[] {
  const statements = references.about(thing).filter((each) => revision.isOpen(each) && !isInTerraform(each));
  const prepares = ({ verb, text, head }: FileStatement): boolean =>
    verb === "ALTER"
      ? thing.kind !== "other" &&
        /^\s*(add|rename|set\s+(change_tracking|row_timestamp))\b/i.test(text.slice(head?.nameRange.end))
      : verb === "GRANT" && role !== null && text.toUpperCase().trimEnd().endsWith(` ${role.toUpperCase()}`);
  const created = statements.filter(creates);
  // Many files may create one schema or warehouse IF NOT EXISTS. The first is enough.
  return [...(thing.kind === "other" ? created.slice(0, 1) : created), ...statements.filter(prepares)];
}
