import { applyEdits, insertAt, replace, type Edit } from "./edits";
import { lastPart, sqlOf, withSuffix, type Name } from "./names";
import { parseStatement } from "./parse";
import type { Cte, Statement, TableSource } from "./tree";
import { exprsOf, namedSources, tablesRead, walk } from "./walk";

/** The last parts of all the qualifiers that the statement's columns use. */
export function qualifiersOf(statement: Statement): Set<string> {
  const found = new Set<string>();
  for (const expr of exprsOf(statement))
    if ("qualifier" in expr && expr.qualifier.length) found.add(lastPart(expr.qualifier).value);
  return found;
}

/** Puts other SQL in the place of a table's name. Where columns use the old name as a qualifier, it stays as an alias. */
export function replaceTable(table: TableSource, by: Name | string, qualifiers: ReadonlySet<string>): Edit[] {
  const old = lastPart(table.name);
  const keepsName = typeof by !== "string" && lastPart(by).value === old.value;
  const edits = [replace(table.nameRange, typeof by === "string" ? by : sqlOf(by))];
  if (table.alias || keepsName || !qualifiers.has(old.value)) return edits;
  const sample = table.modifiers.find(({ keyword }) => keyword === "SAMPLE");
  return [...edits, sample ? insertAt(sample.start, `AS ${old.text} `) : insertAt(table.end, ` AS ${old.text}`)];
}

type Rename = (table: TableSource) => Name | string | null;

/** A query or DML statement that reads other objects. `rename` gives a name, raw SQL, or null for no change. */
export const renameTables = (sql: string, rename: Rename): string =>
  applyEdits(sql, renameEdits(parseStatement(sql), rename));

export function renameEdits(statement: Statement, rename: Rename): Edit[] {
  const qualifiers = qualifiersOf(statement);
  return tablesRead(statement).flatMap((table) => {
    const by = rename(table);
    return by === null ? [] : replaceTable(table, by, qualifiers);
  });
}

/** Renames each CTE that would hide one of these objects, once a rewrite makes the statement name it. */
export function unhideEdits(statement: Statement, names: readonly Name[]): Edit[] {
  const hidden = new Set(names.filter((name) => name.length === 1).map((name) => lastPart(name).value));
  if (!hidden.size) return [];
  const ctes: Cte[] = [];
  walk(statement, { body: (body) => void (body.kind === "query" && ctes.push(...body.ctes)) });
  const hiding = ctes.filter(({ name }) => hidden.has(name.value));
  if (!hiding.length) return [];
  const renamed = (name: Name): Name => withSuffix(name, "_CTE");
  const uses = namedSources(statement).filter(({ cte, name }) => cte && hidden.has(lastPart(name).value));
  const qualifiers = qualifiersOf(statement);
  return [
    ...hiding.map(({ name, start }) => replace({ start, end: start + name.text.length }, sqlOf(renamed([name])))),
    ...uses.flatMap((use) => replaceTable(use, renamed(use.name), qualifiers)),
  ];
}
