/**
 * What a report says, before it has a format. Every string here is plain text, and only the renderers write markup:
 * that is why no name or comment of the user's can become markup.
 */
import type { Verdict } from "../../plan/types";
import type { Location } from "../../sql/location";
import { figure } from "../../util/wording";

/** `code` is a name or an id, and a `command` is something to type. Neither is broken across lines. */
export type Tone = Verdict | "code" | "command" | "strong" | "quiet" | "alarm";
export type TextSpan = string | { readonly tone: Tone; readonly text: string };
export type Line = readonly TextSpan[];

interface Section {
  readonly kind: "section";
  readonly title: Line;
  readonly blocks: readonly ReportBlock[];
}

export interface GridBlock {
  readonly kind: "grid";
  readonly header: readonly string[];
  readonly rows: readonly (readonly TextSpan[])[];
}

export type ReportBlock =
  | Section
  | GridBlock
  | { readonly kind: "prose"; readonly line: Line }
  | { readonly kind: "sql"; readonly sql: string }
  | { readonly kind: "excerpt"; readonly location: Location }
  | { readonly kind: "list"; readonly items: readonly (readonly ReportBlock[])[] }
  /** Side by side, where the format can. */
  | { readonly kind: "beside"; readonly blocks: readonly ReportBlock[] }
  /** Closed until asked for, where the format can. */
  | { readonly kind: "aside"; readonly title: string; readonly blocks: readonly ReportBlock[] };

export const toned = (tone: Tone, text: string): TextSpan => ({ tone, text });
export const code = (text: string): TextSpan => toned("code", text);
export const command = (text: string): TextSpan => toned("command", text);
export const isCode = (span: TextSpan): boolean => toneOf(span) === "code" || toneOf(span) === "command";
export const toneOf = (span: TextSpan): Tone | null => (typeof span === "string" ? null : span.tone);
export const textOf = (span: TextSpan): string => (typeof span === "string" ? span : span.text);

export const prose = (...line: Line): ReportBlock => ({ kind: "prose", line });
export const sql = (text: string): ReportBlock => ({ kind: "sql", sql: text });
export const excerpt = (location: Location): ReportBlock => ({ kind: "excerpt", location });
export const beside = (...blocks: ReportBlock[]): ReportBlock => ({ kind: "beside", blocks });
export const list = (items: readonly (readonly ReportBlock[])[]): ReportBlock => ({ kind: "list", items });

export const grid = (header: GridBlock["header"], rows: GridBlock["rows"]): GridBlock => ({
  kind: "grid",
  header,
  rows,
});

export function section(title: string | Line, blocks: readonly ReportBlock[]): Section {
  return { kind: "section", title: typeof title === "string" ? [title] : title, blocks };
}

/** A list under a title, or nothing if it has no items. */
export function titledList(title: string, items: readonly (readonly ReportBlock[])[]): ReportBlock[] {
  return items.length ? [section(title, [list(items)])] : [];
}

/** A message puts our commands and flags in backticks. Any other backtick belongs to a name of the user's. */
export function worded(message: string): TextSpan[] {
  return message.split(/(?<!\S)`((?:task2dt |--[a-z])[^`]*)`/).map((part, at) => (at % 2 ? command(part) : part));
}

export function sentenceItems(texts: readonly string[]): ReportBlock[][] {
  return texts.map((text) => [prose(...worded(text))]);
}

export function commaSeparated(spans: Line): TextSpan[] {
  return spans.flatMap((span, index) => (index ? [", ", span] : [span]));
}

/** The first few names, and a count of the rest. */
export function someOf(names: readonly string[], most = 3, count = names.length): TextSpan[] {
  const rest = count - Math.min(most, names.length);
  return [...commaSeparated(names.slice(0, most).map(code)), rest > 0 ? ` and ${figure(rest)} more` : ""];
}
