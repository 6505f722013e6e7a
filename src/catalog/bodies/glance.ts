/** The writes and reads that a text shows when it has no tree: broken SQL, dynamic SQL, or another language. */
import { parseName, RESERVED, type Name } from "../../sql/names";
import { scanAll } from "../../sql/tokens";
import type { Use } from "../estate";
import { noContext } from "../names/scopes";
import type { Scope, WriteVerb } from "../types";
import type { Effects, WrittenTable } from "./effects";

const PART = String.raw`(?:"[^"\n]{1,255}"(?!\w)|(?:[\w$\u00c0-\uffff]|\{\{[^{}\n]{1,80}\}\}|[&$]\{[^{}\n]{1,80}\}|<%[^%\n]{1,80}%>|&){1,255})`;
/** White space, or the seam between two string literals of a program. */
const GAP = String.raw`(?:\s|\\n|['"\x60]\s*(?:(?:\+|\|\|)\s*)?f?['"\x60])+`;
/** A database or schema that a program computes: `{db}.` or `' || db || '.`. */
const COMPUTED = String.raw`(?:\{[^{}\n]{1,80}\}|['"\x60]\s*(?:\+|\|\|)[^'"\x60\n]{1,80}['"\x60])\.`;
const NAME = String.raw`(?:(?:identifier|table)\s*\(\s*'{1,2})?((?:${COMPUTED}){0,2})(${PART}(?:\.{1,2}${PART}){0,2})(?![\w$.{])`;

const pattern = (source: string): RegExp =>
  new RegExp(`(?:\\b|(?<=\\\\n))${source.replaceAll(" ", GAP).replace("@", () => NAME)}`, "gi");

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
const computed = (lead: string): RegExp =>
  new RegExp(String.raw`\b${lead}\s*(?:['"\x60{%?]|\$\{|identifier\s*\()`, "i");
const COMPUTED_TARGETS: readonly (readonly [RegExp, readonly WriteVerb[]])[] = [
  [computed(String.raw`insert\s+into`), ["insert"]],
  [computed(String.raw`merge\s+into`), ANY_CHANGE],
  [computed("update"), ["update"]],
  [computed(String.raw`delete\s+from`), ["delete"]],
  [computed(String.raw`truncate(?:\s+table)?(?:\s+if\s+exists)?`), ["truncate"]],
  [computed(String.raw`copy\s+into`), ["load"]],
  [computed(String.raw`(?:overwrite\s+into|(?:replace|drop)\s+table(?:\s+if\s+exists)?)`), ["replace"]],
  [/save_?as_?table\(\s*\w/i, ["insert", "replace"]],
];
const FURTHER_INTO = pattern("into @");
const READ = pattern(String.raw`(?:(?:from|join|using) |table\(\s*f?['"])@`);
const SNOWPARK_TABLE = pattern(String.raw`table\(\s*f?['"]@`);

function usesIn(text: string, regex: RegExp, scope: Scope): Use[] {
  return [...text.matchAll(regex)].flatMap(({ 1: computed, 2: written = "" }) => {
    const name: Name | null = RESERVED.has(written.toUpperCase()) ? null : parseName(written);
    return name ? [{ name, scope: computed ? noContext(scope.file) : scope }] : [];
  });
}

/** The names that stand where a text reads a table. */
export function readsIn(text: string, scope: Scope): Use[] {
  return usesIn(text, READ, scope);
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

/** What a text does to a table whose name it computes. */
function computedVerbs(text: string): WriteVerb[] {
  return [...new Set(COMPUTED_TARGETS.flatMap(([regex, verbs]) => (regex.test(text) ? verbs : [])))];
}

/**
 * What any text shows, in any language. It errs towards finding a writer, since a missed one spoils a conversion.
 * Where the text computes a table's name, any of the `known` strings may be that name.
 */
export function glance(text: string, scope: Scope, known: readonly string[] = []): Effects {
  const verbs = known.length ? computedVerbs(text) : [];
  const named = verbs.length ? known.flatMap((value) => [parseName(value)].filter((name) => name !== null)) : [];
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
    ...named.map((name) => ({ name, scope, verbs, updated: null })),
    ...WRITES.flatMap(([regex, verbs]) => writesOf(regex, verbs)),
    ...(multiInsert ? writesOf(FURTHER_INTO, [multiInsert[1] ? "replace" : "insert"]) : []),
    ...(snowparkVerbs.length ? writesOf(SNOWPARK_TABLE, snowparkVerbs) : []),
  ];
  const changes = writes.length > 0 || /\b(insert|merge|copy|create)\b/i.test(text);
  return { writes, reads: changes ? [...readsIn(text, scope), ...named.map((name) => ({ name, scope }))] : [] };
}
