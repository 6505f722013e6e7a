/**
 * The plan holds the values that variables have by default. This puts the variables back, so that the patch fixes no
 * environment's values: each word of the new SQL is spelled as the old SQL and the old names spelled it.
 */
import type { Terraform } from "../../input/terraform";
import type { Part } from "../../input/terraform/values";
import { whole } from "../../sql/edits";
import type { Name } from "../../sql/names";
import { placeOf } from "../../sql/location";
import { joinedText } from "../../sql/source-map";
import type { Range } from "../../sql/tokens";
import { LeftOut } from "../types";
import type { Segment } from "./text";

/** Whole words of the old text, of which some part depends on a variable. */
interface Phrase extends Range {
  readonly text: string;
  /** Null if the root module has no expression for it. */
  readonly segments: readonly Segment[] | null;
  readonly at: number;
}

interface Source {
  readonly text: string;
  readonly phrases: readonly Phrase[];
  /** Where the SQL starts that the user wrote. Of what precedes it, only names count. */
  readonly body: number;
}

const isWord = (character = ""): boolean => /[\p{L}\d_$]/u.test(character);

/** A statement that defines an object. Unless it `isCopied`, the new SQL repeats only its names. */
interface Original {
  readonly parts: readonly Part[];
  readonly isCopied: boolean;
}

function sourceOf({ parts, isCopied }: Original): Source {
  const text = joinedText(parts);
  let offset = 0;
  const placed = parts.map((part) => ({ ...part, start: offset, end: (offset += part.text.length) }));
  const ranges: { start: number; end: number; members: typeof placed }[] = [];
  for (const part of placed.filter(({ code }) => code !== undefined)) {
    let { start, end } = part;
    while (isWord(text[start - 1]) && text[start - 1] !== "$") start--;
    while (isWord(text[end]) && text[end] !== "$") end++;
    const last = ranges.at(-1);
    if (last && start <= last.end) Object.assign(last, { end, members: [...last.members, part] });
    else ranges.push({ start, end, members: [part] });
  }
  const phrases = ranges.map(({ start, end, members }) => {
    const segments = members.flatMap((part, index) => [
      text.slice(members[index - 1]?.end ?? start, part.start),
      { code: part.code ?? "" },
    ]);
    return {
      start,
      end,
      text: text.slice(start, end),
      at: members[0]?.at ?? 0,
      segments: members.some(({ code }) => code === null)
        ? null
        : [...segments, text.slice(members.at(-1)?.end, end)].filter(Boolean),
    };
  });
  const body = text.search(/\sAS\s(?!(?:USER|CALLER|OWNER)\b)/i);
  return { text, phrases, body: body < 0 || !isCopied ? text.length : body };
}

function occurrences(text: string, phrase: string): Range[] {
  const found: Range[] = [];
  for (let start = phrase ? text.indexOf(phrase) : -1; start >= 0; start = text.indexOf(phrase, start + 1)) {
    const end = start + phrase.length;
    const isCut = (at: number) => isWord(text[at - 1]) && isWord(text[at]) && !text.startsWith("$$", at - 2);
    if (!isCut(start) && !isCut(end)) found.push({ start, end });
  }
  return found;
}

/** What stands around a phrase, from the most telling to the least: its whole name, its place in a name, its neighbour. */
function contextsOf(text: string, { start, end }: Range): (string | null)[] {
  const folded = (from: number, to: number): string => text.slice(from, to).replaceAll('"', "").toUpperCase();
  const [before, after] = [folded(Math.max(start - 300, 0), start), folded(end, end + 300)];
  const [lead, tail] = [/(?:[\w${}]+\.)*$/.exec(before)?.[0] ?? "", /^(?:\.[\w${}]+)*/.exec(after)?.[0] ?? ""];
  if (lead || tail || /^[^\s']+\.[^\s']*\D[^\s']*$/.test(text.slice(start, end)))
    return [`${lead} ${tail}`, `${tail.split(".").length} parts from the end`, "name"];
  return [null, /\w*[^\w\s]?\s*[^\w\s]?\s*$/.exec(before)?.[0].replace(/\s/g, "") ?? "", "value"];
}

export class Spelling {
  private readonly sources: readonly Source[];

  constructor(
    originals: readonly Original[],
    private readonly texts: Terraform["texts"],
  ) {
    this.sources = originals.map(sourceOf);
  }

  /** The variables whose values the rollout scripts hold. */
  get variables(): string[] {
    const codes = this.sources.flatMap(({ phrases }) =>
      phrases.filter(({ text }) => !text.includes("${")).flatMap(({ segments }) => segments ?? []),
    );
    const names = codes.flatMap((segment) =>
      typeof segment === "string" ? [] : (segment.code.match(/\b(?:var|local)\.[\w-]+/g) ?? segment.code),
    );
    return [...new Set(names)];
  }

  private refuse({ at }: Phrase): never {
    throw new LeftOut(
      `Its SQL depends on a variable at ${placeOf(this.texts.locate(at))}, and the patch cannot tell where the new query ` +
        "needs that variable. It would fix one environment's value. Use `task2dt migrate`, and write the resource by hand.",
    );
  }

  /** A value that is in none of the new queries has shaped them, or has been rewritten. */
  requireKept(queries: readonly string[]): void {
    for (const { text, phrases, body } of this.sources) {
      for (const phrase of phrases.filter(({ start }) => start > body)) {
        const isName = /^(?:[A-Za-z_"][^\s']*|\$\{\S+)$/.test(phrase.text) && text[phrase.start - 1] !== "'";
        if (!isName && !queries.some((query) => occurrences(query, phrase.text).length)) this.refuse(phrase);
      }
    }
  }

  /** Null where the old text has the same words as a constant. */
  private spelled(sql: string, range: Range): readonly Segment[] | null {
    const words = sql.slice(range.start, range.end);
    const own = contextsOf(sql, range);
    const uses = this.sources.flatMap(({ text, phrases, body }) =>
      occurrences(text, words).flatMap((use) => {
        const contexts = contextsOf(text, use);
        const around = phrases.find(({ start, end }) => start <= use.start && use.end <= end);
        const counts = (contexts[0] !== null || use.start > body) && (!around || around.text === words);
        return counts ? { contexts, phrase: around } : [];
      }),
    );
    const levels = own.map((context, level) =>
      uses.filter(({ contexts }) => context !== null && contexts[level] === context),
    );
    const level = levels.findIndex(({ length }) => length > 0);
    // Where one object is named with a variable and without, the variable is what follows the environment.
    const alike = (levels[level] ?? []).filter(({ phrase }) => phrase || level > 0);
    const phrase = alike.find((use) => use.phrase)?.phrase;
    if (!phrase) return null;
    const isSame = (other?: Phrase) => JSON.stringify(other?.segments) === JSON.stringify(phrase.segments);
    const isGuess = level === 2 && own[2] === "value" && /^\d/.test(words);
    if (!phrase.segments || isGuess || (level > 0 && !alike.every((use) => isSame(use.phrase)))) this.refuse(phrase);
    return phrase.segments;
  }

  /** One part of a name. Its place tells a database from a schema that is called the same. */
  partOf(name: Name, index: number): Segment[] {
    const values = name.map(({ value }) => value);
    const start = values.slice(0, index).reduce((sum, { length }) => sum + length + 1, 0);
    return this.of(values.join("."), { start, end: start + (values[index]?.length ?? 0) });
  }

  of(sql: string, { start, end } = whole(sql)): Segment[] {
    const words = new Set(this.sources.flatMap(({ phrases }) => phrases.map(({ text }) => text)));
    const ranges = [...words]
      .flatMap((text) => occurrences(sql, text))
      .sort((a, b) => a.start - b.start || b.end - a.end);
    const segments: Segment[] = [];
    let at = start;
    for (const range of ranges) {
      const spelled = range.end > at && range.start < end && this.spelled(sql, range);
      if (!spelled) continue;
      if (range.start < at || range.end > end)
        throw new LeftOut(
          `A variable gives only a part of ${sql.slice(range.start, range.end)}, or several parts of a name. Use \`task2dt migrate\`.`,
        );
      segments.push(sql.slice(at, range.start), ...spelled);
      at = range.end;
    }
    return [...segments, sql.slice(at, end)].filter(Boolean);
  }
}
