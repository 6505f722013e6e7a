/** Which tables a statement writes and reads: from its tree, or, where there is none, from what its text shows. */
import { parseName, RESERVED, type Name } from "../../sql/names";
import { scanAll } from "../../sql/tokens";
import type { Dml } from "../../sql/tree";
import { tablesRead, targetsOf } from "../../sql/walk";
import type { Use } from "../estate";
import { noContext } from "../names/scopes";
import type { Scope, Write, WriteVerb } from "../types";

export interface WrittenTable extends Use, Pick<Write, "verbs" | "updated"> {
  /** Where in the text, if it was found by a glance. */
  readonly offset?: number;
}

export interface Effects {
  readonly writes: readonly WrittenTable[];
  /** What it reads in a way that moves a stream's offset. */
  readonly reads: readonly Use[];
}

export const NO_EFFECTS: Effects = { writes: [], reads: [] };

function verbsOf(dml: Dml): WriteVerb[] {
  if (dml.kind === "merge") return [...new Set(dml.clauses.map(({ action }) => action.kind))];
  if (dml.kind === "insert" || dml.kind === "multi-insert") return [dml.overwrite ? "replace" : "insert"];
  return [dml.kind === "create-table-as" ? "replace" : dml.kind];
}

function updatedBy(dml: Dml): string[] | null {
  const actions = dml.kind === "merge" ? dml.clauses.map(({ action }) => action) : [dml];
  const updates = actions.filter((action) => action.kind === "update");
  if (!updates.length || updates.some(({ assignments }) => !assignments.length)) return null;
  return [...new Set(updates.flatMap(({ assignments }) => assignments.map(({ column }) => column.value)))];
}

export function effectsOf(dml: Dml, scope: Scope): Effects {
  const [verbs, updated] = [verbsOf(dml), updatedBy(dml)];
  return {
    writes: targetsOf(dml).map(({ name }) => ({ name, scope, verbs, updated })),
    reads: tablesRead(dml).map(({ name }) => ({ name, scope })),
  };
}

const PART = String.raw`(?:"[^"\n]{1,255}"(?!\w)|(?:[\p{L}\d_$]|\{\{[^{}\n]{1,80}\}\}|[&$]\{[^{}\n]{1,80}\}|<%[^%\n]{1,80}%>|&){1,255})`;
/** White space, or the seam between two string literals of a program. */
const GAP = String.raw`(?:\s|\\n|['"\x60]\s*(?:\+|\|\|)?\s*f?['"\x60]){1,200}`;
/** A database or schema that a program computes: `{db}.` or `' || db || '.`. */
const COMPUTED = String.raw`(?:\{[^{}\n]{1,80}\}|['"\x60]\s*(?:\+|\|\|)[^'"\x60\n]{1,80}['"\x60])\.`;
const NAME = String.raw`(?:(?:identifier|table)\s*\(\s*'{1,2})?((?:${COMPUTED}){0,2})(${PART}(?:\.{1,2}${PART}){0,2})(?![\w$.{])`;

const pattern = (source: string): RegExp =>
  new RegExp(`(?:\\b|(?<=\\\\n))${source.replaceAll(" ", GAP).replace("@", () => NAME)}`, "giu");

const ANY_CHANGE: WriteVerb[] = ["insert", "update", "delete"];
const WRITES: readonly (readonly [RegExp, readonly WriteVerb[] | "merge"])[] = [
  [pattern("(?:insert|(?:insert all|then|else)) into @"), ["insert"]],
  [pattern("insert overwrite into @"), ["replace"]],
  [pattern("merge into @"), "merge"],
  [pattern(String.raw`update @(?: as)?(?: \w+)? set\b`), ["update"]],
  [pattern("delete from @"), ["delete"]],
  [pattern("truncate (?:table )?(?:if exists )?@"), ["truncate"]],
  [pattern("copy into @"), ["load"]],
  [pattern("(?:create or replace (?:transient )?|drop )(?:iceberg )?table (?:if exists )?@"), ["replace"]],
  [pattern("alter table (?:if exists )?@ (?:swap with|rename to)"), ["replace"]],
  [pattern("(?:swap with|rename to) @"), ["replace"]],
  [pattern(String.raw`(?:save_?as_?table|copy_into_table)\(\s*f?['"]@`), ["insert", "replace"]],
  [pattern(String.raw`write_pandas\([^,()]{1,80},\s*(?:table_name\s*=\s*)?['"]@`), ["insert", "replace"]],
];
const FURTHER_INTO = pattern("into @");
const READ = pattern(String.raw`(?:(?:from|join|using) |table\(\s*f?['"])@`);
const SNOWPARK_TABLE = pattern(String.raw`table\(\s*f?['"]@`);

function usesIn(text: string, regex: RegExp, scope: Scope): (Use & { offset: number })[] {
  return [...text.matchAll(regex)].flatMap(({ 1: computed, 2: written = "", index: offset }) => {
    const name: Name | null = RESERVED.has(written.toUpperCase()) ? null : parseName(written);
    return name ? [{ name, scope: computed ? noContext(scope.file) : scope, offset }] : [];
  });
}

function mergeVerbs(text: string): WriteVerb[] {
  const verbs = ANY_CHANGE.filter((verb) => new RegExp(`\\bthen\\W+${verb}`, "i").test(text));
  return verbs.length ? verbs : ANY_CHANGE;
}

/** The same text, with its comments blanked. */
export function withoutComments(sql: string): string {
  if (!/--|\/[/*]/.test(sql)) return sql;
  let [result, at] = ["", 0];
  for (const { kind, start, end } of scanAll(sql)) {
    if (kind !== "comment") continue;
    result += sql.slice(at, start) + " ".repeat(end - start);
    at = end;
  }
  return result + sql.slice(at);
}

/** What any text shows, in any language. It errs towards finding a writer, since a missed one spoils a conversion. */
export function glance(text: string, scope: Scope): Effects {
  const writesOf = (regex: RegExp, verbs: readonly WriteVerb[] | "merge"): WrittenTable[] =>
    usesIn(text, regex, scope).map((use) => ({
      ...use,
      verbs: verbs === "merge" ? mergeVerbs(text) : verbs,
      updated: null,
    }));
  const snowparkVerbs = /\.merge\(/.test(text)
    ? ANY_CHANGE
    : ANY_CHANGE.slice(1).filter((verb) => text.includes(`.${verb}(`));
  const multiInsert = /\binsert\s+(overwrite\s+)?(all|first)\s+(?!by\b)/i.exec(text);
  const writes = [
    ...WRITES.flatMap(([regex, verbs]) => writesOf(regex, verbs)),
    ...(multiInsert ? writesOf(FURTHER_INTO, [multiInsert[1] ? "replace" : "insert"]) : []),
    ...(snowparkVerbs.length ? writesOf(SNOWPARK_TABLE, snowparkVerbs) : []),
  ];
  const changes = writes.length > 0 || /\b(insert|merge|copy|create)\b/i.test(text);
  return { writes, reads: changes ? usesIn(text, READ, scope) : [] };
}
