/** The writes and reads that a text shows when it has no tree: broken SQL, dynamic SQL, or another language. */
import { parseName, RESERVED, type Name } from "../../sql/names";
import { TEMPLATE } from "../../sql/templates";
import type { Use } from "../estate";
import { noContext } from "../names/scopes";
import type { Scope, WriteVerb } from "../types";
import { computedNames, HOLED_NAME, literalsIn, useOf, type SurroundingCode } from "./computed-names";
import { ANY_CHANGE, together, type TableEffects } from "./effects";
import { matchesOf, PART, pattern } from "./name-patterns";
import { snowparkWrites } from "./snowpark";

/** Finds the name after some words, as it is written or as it is computed. */
interface Place {
  readonly written: RegExp;
  readonly computed: RegExp;
}

/** Code may leave the rest of a statement for later, so `computed` asks for less of it. */
const place = (written: string, computed = written): Place => ({
  written: pattern(written),
  computed: pattern(computed, HOLED_NAME),
});

/** Neither the clause of a MERGE, nor the word in a message. */
const COMPUTED_UPDATE = String.raw`update(?<!then\s+update) (?=[^]{0,2000}?\bset\b)@`;
const WRITES: readonly (readonly [Place, readonly WriteVerb[] | "merge"])[] = [
  [place("(?:insert|(?:insert all|then|else)) into @"), ["insert"]],
  [place(`(?:insert|merge|delete|truncate) (?:${TEMPLATE.replaceAll(" ", "\\s")}) (?:into|from|table) @`), ["replace"]],
  [place("insert overwrite into @"), ["replace"]],
  [place("merge into @", "merge into(?: )?@"), "merge"],
  [place(String.raw`update @(?: as)?(?: \w+)? set\b`, COMPUTED_UPDATE), ["update"]],
  [place("delete from @", "delete from(?: )?@"), ["delete"]],
  [place("truncate (?:table )?(?:if exists )?@"), ["truncate"]],
  [place("copy into @"), ["load"]],
  [place("(?:create or replace (?:transient )?|drop )(?:iceberg )?table (?:if exists )?@"), ["replace"]],
  [place("alter table (?:if exists )?@ (?:swap with|rename to)"), ["replace"]],
  [place("(?:swap with|rename to) @"), ["replace"]],
];
const ALONE = place("^@");
const FURTHER_INTO = place("into @");
/** A name may hold a doubled quote, and an alias needs no space beside a quote: `"a""b"`, `"a"x`, `a"x"`. */
const JOINED_PART = String.raw`(?:"[^"\n]{1,255}"){0,2}${PART}(?:(?<!")"\w+")?`;
/** The tables that stand before another in a FROM list, with their aliases. */
const LISTED = String.raw`${JOINED_PART}(?:\.{1,2}${JOINED_PART}){0,2}(?: ${PART}){0,2}\s*,\s*`;
const read = (inList: string): Place =>
  place(String.raw`(?:(?:from|join|using|replace stream|table \S+ clone) ${inList}|table\(\s*f?['"])@`);
const [READ, READ_IN_LIST] = [read(""), read(String.raw`|(?=\S)(?<=\bfrom (?:${LISTED}){1,8})`)];
const FROM_LIST = pattern(`from ${LISTED}`);
/** Looking back from every comma is slow, and few texts list their tables so. */
const readPlaceIn = (text: string): Place => (text.search(FROM_LIST) < 0 ? READ : READ_IN_LIST);
const CALL = pattern(String.raw`call(?: |\(\s*f?['"])@`);

export function usesIn(text: string, regex: RegExp, scope: Scope): Use[] {
  return matchesOf(text, regex).flatMap(({ 1: computed, 2: written = "" }) => {
    const name: Name | null = RESERVED.has(written.toUpperCase()) ? null : parseName(written);
    return name ? [{ name, scope: computed ? noContext(scope.file) : scope }] : [];
  });
}

/** The names that stand where a text reads a table. */
export function readsIn(text: string, scope: Scope): Use[] {
  return usesIn(text, readPlaceIn(text).written, scope);
}

/** The procedures that a text calls, each with the strings that follow on its line. */
export function callsIn(text: string, scope: Scope): (Use & { readonly strings: string[] })[] {
  return matchesOf(text, CALL).flatMap(({ 0: call, index }) => {
    const [rest = ""] = text.slice(index + call.length, index + call.length + 300).split(/[;\n]/);
    // "call" is an everyday word in comments.
    if (!/^\s*\(|^['"]/.test(rest)) return [];
    return usesIn(call, CALL, scope).map((use) => ({ ...use, strings: literalsIn(rest.slice(1)) }));
  });
}

function mergeVerbs(text: string): readonly WriteVerb[] {
  const verbs = ANY_CHANGE.filter((verb) => new RegExp(`\\bthen\\W+${verb}`, "i").test(text));
  return verbs.length ? verbs : ANY_CHANGE;
}

/**
 * What any text shows, in any language. It errs towards finding a writer, since a missed one spoils a conversion.
 * Where the text computes a table's name, any string in its surroundings may be that name.
 */
export function searchText(code: string, scope: Scope, surroundings: Partial<SurroundingCode> = {}): TableEffects {
  const text = code.replaceAll('\\"', '"');
  const around = { code: () => text, constants: new Map<string, string>(), ...surroundings };
  const writesAt = (within: string, { written, computed }: Place, verbs: readonly WriteVerb[]): TableEffects => {
    const names = computedNames(within, computed, scope, around);
    const found = [{ uses: usesIn(within, written, scope), openIn: null }, ...names];
    return {
      writes: found.flatMap(({ uses, openIn }) =>
        uses.map((use) => ({ verbs, updated: null, guessed: !!openIn, ...use })),
      ),
      reads: [],
      open: names.flatMap(({ openIn }) => (openIn ? [{ verbs, container: openIn }] : [])),
    };
  };
  const multiInsert = /\binsert\s+(overwrite\s+)?(all|first)\s+(?!by\b)/i.exec(text);
  const shown = WRITES.filter(([at]) => text.search(at.written) >= 0 || text.search(at.computed) >= 0);
  const effects = together([
    ...shown.map(([at, verbs]) => writesAt(text, at, verbs === "merge" ? mergeVerbs(text) : verbs)),
    ...(multiInsert ? [writesAt(text, FURTHER_INTO, [multiInsert[1] ? "replace" : "insert"])] : []),
    ...snowparkWrites(text).map(({ target, verbs }) => writesAt(target, ALONE, verbs)),
  ]);
  if (!effects.writes.length && !effects.open?.length && !/\b(insert|merge|copy|create)\b/i.test(text)) return effects;
  // "from" is an everyday word in messages, so a mere string nearby is not taken for a stream.
  const from = readPlaceIn(text);
  const computed = computedNames(text, from.computed, scope, around).flatMap((it) => (it.openIn ? [] : it.uses));
  const given = [...around.constants.values()].flatMap((value) => useOf(value, scope));
  const isComputed = given.length > 0 && shown.some(([{ computed }]) => text.search(computed) >= 0);
  return { ...effects, reads: [...usesIn(text, from.written, scope), ...computed, ...(isComputed ? given : [])] };
}
