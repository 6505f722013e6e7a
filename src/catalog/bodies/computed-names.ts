/** The tables that a name may stand for when code puts it together: `'DELETE FROM raw.' || name`. */
import { parseName, type Name } from "../../sql/names";
import { distinctBy } from "../../util/collections";
import type { Use } from "../estate";
import { noContext } from "../names/scopes";
import type { Scope } from "../types";
import { COMPUTED, GAP, matchesOf, PART, QUOTE } from "./name-patterns";

const JOIN = String.raw`\s*(?:\+|\|\|)\s*`;
/** A concatenation, an interpolation, a bind or format mark, or the end of a literal that is added to elsewhere. */
const OPENING = String.raw`"?(?:${QUOTE}${JOIN}:?|\$?\{(?!\{))|[:$?]|%s?|${QUOTE}(?=[\s,;).]|$)`;

/** The quote before a computed database, or between two literals, opens no hole. `"' || t` does, inside a quoted name. */
const NO_HOLE = String.raw`(?!\$?${COMPUTED}|(?!"'${JOIN})${GAP})`;

/** A name with a hole in its last part. The groups are the text before the hole, its variable, and the text after. */
export const HOLED_NAME = String.raw`(?=\S)(?:(?:identifier|table)\s*\(\s*'{0,2})?((?:${COMPUTED}|${PART}\.){0,2}(?:\w{1,80}_)?)${NO_HOLE}(?:${OPENING})(\w*)(?:(?:\}|${JOIN}${QUOTE})([\w.]*))?`;

const COMPUTED_PART = new RegExp(`^.*${COMPUTED}`);
/** A string that is a name or ends in one. The argument of `table("t")` has its meaning already. */
const LITERAL = new RegExp(String.raw`(?<!table\(f?)(?:${QUOTE}|\}(?=\.))(\.?[a-z_][\w$.]*)(?=${QUOTE})`, "gi");
const ONLY_LITERAL = new RegExp(
  String.raw`^(?:f?${QUOTE}|.*(?:${QUOTE}|\})\.)[a-z_][\w$.]*${QUOTE}\s*(?:#.*|//.*)?$`,
  "i",
);
const LEAD = new RegExp(String.raw`^f?${QUOTE}([a-z_][\w$.]*)(?:${QUOTE}${JOIN}|\$?\{)`, "i");

/** What is known of the values that a piece of code works with. */
export interface SurroundingCode {
  /** The whole body that it stands in. */
  readonly code: () => string;
  /** Strings, by the stored name of the variable or parameter that holds each. */
  readonly constants: ReadonlyMap<string, string>;
}

interface ComputedName {
  readonly uses: readonly Use[];
  /** Set unless `uses` are all that it can be: the schema that it is in, as far as the text says. */
  readonly openIn: Name | null;
}

export function literalsIn(code: string): string[] {
  return matchesOf(code, LITERAL).map(({ 1: value = "" }) => value);
}

/** What is assigned to the variable, as written. Null if it also gets values in another way. */
function assignedTo(variable: string, { code }: SurroundingCode): string[] | null {
  if (!/^\D/.test(variable) || new RegExp(String.raw`\b(?:into\s+:|for\s+)${variable}\b`, "i").test(code()))
    return null;
  const assignment = String.raw`(?<![\w.])${variable}\b(?:[ \t]+[\w()]+)?[ \t]*(\+)?(?::?=(?!=)|\bdefault\b)\s*([^;\n]{0,300})`;
  const given = [...code().matchAll(new RegExp(assignment, "gi"))];
  return given.some(({ 1: adds }) => adds) ? null : given.map(({ 2: value = "" }) => value);
}

/** The strings that the variable is given, or null if it may hold anything else. */
function valuesOf(variable: string, around: SurroundingCode): string[] | null {
  const given = assignedTo(variable, around);
  if (!given?.length) return given && around.constants.has(variable.toUpperCase()) ? [] : null;
  return given.every((value) => ONLY_LITERAL.test(value)) ? given.flatMap(literalsIn) : null;
}

/** The strings of the body that the variable may hold. Where it is built on a literal, as `'log_' || month`, few fit. */
function guessesFor(variable: string, around: SurroundingCode): string[] {
  const strings = literalsIn(around.code());
  const leads = (assignedTo(variable, around) ?? []).map((value) => LEAD.exec(value)?.[1]);
  if (!leads.length || leads.includes(undefined)) return strings;
  return strings.flatMap((value) => leads.map((lead = "") => (value.startsWith(lead) ? value : lead + value)));
}

/** A name that starts with a dot has a computed database or schema before it. */
export function useOf(written: string, scope: Scope): Use[] {
  const name = parseName(written.replace(/^\./, ""));
  return name ? [{ name, scope: written.startsWith(".") ? noContext(scope.file) : scope }] : [];
}

/** The names at the matches of a pattern that ends in `HOLED_NAME`. Holes with the same text around them give one. */
export function computedNames(text: string, regex: RegExp, scope: Scope, around: SurroundingCode): ComputedName[] {
  const holes = matchesOf(text, regex).map(({ 1: lead = "", 2: variable = "", 3: after = "" }) => {
    const before = lead.replace(COMPUTED_PART, ".");
    return { before, variable, after, shape: `${before} ${after}` };
  });
  return distinctBy(holes, ({ shape }) => shape).map(({ before, after, shape }) => {
    const variables = new Set(holes.flatMap((hole) => (hole.shape === shape ? hole.variable : [])));
    const given = [...variables].map((variable) => valuesOf(variable, around));
    const isOpen = given.includes(null);
    const strings = isOpen
      ? [...variables].flatMap((variable) => guessesFor(variable, around))
      : given.flatMap((values) => values ?? []);
    const uses = [...new Set([...around.constants.values(), ...strings])].flatMap((value) =>
      useOf(before + value + after, scope),
    );
    return { uses, openIn: isOpen ? (useOf(`${before}x`, scope)[0]?.name.slice(0, -1) ?? []) : null };
  });
}
