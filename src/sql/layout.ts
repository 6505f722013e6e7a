/** Indentation that never changes a value: a line break inside a string or quoted name is left alone. */
import type { Identifier } from "./names";
import { scanAll, tokenize, type Token } from "./tokens";

const OPENER = /['"{@]|<[%<]|\$\$|\/\*/;
const ENDS_ON_ITS_LINE = /'[^'\\\n]*(?:\\.[^'\\\n]*)*'|"[^"\n]*"|(?:--|\/\/).*/g;

/** The strings, quoted names and directives that hold a line break. Most text has none, and is not tokenized. */
function spanningTokens(sql: string): Token[] {
  const mayHave = OPENER.test(sql) && OPENER.test(sql.replace(ENDS_ON_ITS_LINE, " "));
  return mayHave ? tokenize(sql).filter(({ text }) => text.includes("\n")) : [];
}

function linesOf(sql: string): string[] {
  const lines: string[] = [];
  let line = "";
  let at = 0;
  const addCode = (code: string): void => {
    code.split("\n").forEach((piece, index) => {
      if (index) lines.push(line.trimEnd());
      line = index ? piece : line + piece;
    });
  };
  for (const { text, start, end } of spanningTokens(sql)) {
    addCode(sql.slice(at, start));
    line += text;
    at = end;
  }
  addCode(sql.slice(at));
  lines.push(line);
  return lines;
}

/** Tabs in a line's own indentation become spaces, since git warns of a tab after a space. */
export function indent(sql: string, by = "  "): string {
  const isTidy = sql.trim() === sql && sql && !/\s\n|\t/.test(sql);
  if (isTidy && !spanningTokens(sql).length) return by + sql.replace(/\n/g, `\n${by}`);
  const spaced = (margin: string): string => margin.replaceAll("\t", "    ");
  return linesOf(sql)
    .map((line) => (line && by ? by + line.replace(/^ *\t[ \t]*/, spaced) : line))
    .join("\n");
}

/** Moves a slice, whose first line has lost its indentation, to the left margin. */
export function dedent(sql: string): string {
  if (!sql.includes("\n")) return sql;
  const [first = "", ...rest] = linesOf(sql);
  const margin = rest.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return [first, ...rest.map((line) => line.slice(margin))].join("\n");
}

/** The text with a line break after it if it ends in a line comment, which would swallow what follows. */
export function closed(sql: string): string {
  const last = /--|\/\//.test(sql) ? scanAll(sql).at(-1) : undefined;
  return last?.kind === "comment" && /^(--|\/\/)/.test(last.text) ? `${sql}\n` : sql;
}

/** Text as `--` comment lines. No character of it can end the comment or a dollar-quoted block around it. */
export function comment(text: string): string {
  return text
    .replace(/\$(?=\$)/g, "$ ")
    .split(/\r\n|[\n\r\v\f\u0085\u2028\u2029]/)
    .map((line) => `-- ${line}`.trimEnd())
    .join("\n");
}

export const bracketed = (query: string): string => `(\n${indent(dedent(query))}\n)`;

export const columnList = (names: readonly Identifier[] | null): string =>
  names ? ` (${names.map(({ text }) => text).join(", ")})` : "";

/** The indentation before the offset. Null if something else stands there. */
export function marginAt(text: string, offset: number): string | null {
  let start = offset;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  return start === 0 || /[\r\n]/.test(text.charAt(start - 1)) ? text.slice(start, offset) : null;
}

/** The widest line that a script forms by joining shorter ones, before it is indented. */
const JOINED_WIDTH = 114;
const TOO_MANY_MARKS = new RegExp(`^(?:\\s*\\S){${JOINED_WIDTH + 1}}`);

/** Joins each part to the line before it where that fits, and else starts a line with `margin`. `mark` ends all but the last. */
export function filled(parts: readonly string[], margin = "  ", mark = ""): string {
  const joined = parts.join(`${mark} `);
  if (joined.length < JOINED_WIDTH) return joined;
  const lines: string[] = [];
  // Offsets in `joined`: of the part, of the text that is in no line yet, and of where its line's margin would start.
  let [start, from, left] = [0, 0, -1];
  let newline = joined.indexOf("\n");
  for (const part of parts) {
    const end = Math.min(start + part.length + mark.length, joined.length);
    if (start > 0 && (newline >= 0 && newline < end ? newline : end) - left > JOINED_WIDTH) {
      lines.push(joined.slice(from, start - 1));
      [from, left] = [start, start - margin.length];
    }
    for (; newline >= 0 && newline < end; newline = joined.indexOf("\n", left)) left = newline + 1;
    start = end + 1;
  }
  return [...lines, joined.slice(from)].join(`\n${margin}`);
}

/** The SQL as a paragraph without its comments, for text that a reader has in full elsewhere. */
export function reflowed(sql: string): string {
  const comments = scanAll(sql).filter(({ kind }) => kind === "comment");
  // Jinja acts on a directive inside a SQL comment too.
  if (spanningTokens(sql).length || sql.includes("{%")) return sql;
  const bare = comments.reduceRight((text, { start, end }) => `${text.slice(0, start)} ${text.slice(end)}`, sql);
  return filled(bare.replace(/(?<=\()\s*\n\s*|\s*\n\s*(?=\))/g, "").split(/\s*\n\s*/));
}

/** The SQL on one line, if it is short and has no comment or string that spans lines. */
export function oneLine(sql: string): string {
  if (!sql.includes("\n") || TOO_MANY_MARKS.test(sql)) return sql;
  const joined = sql.replace(/(?<=\()\n *|\n *(?=\))/g, "").replace(/\n */g, " ");
  return joined.length > JOINED_WIDTH || /--|\/\//.test(sql) || spanningTokens(sql).length ? sql : joined;
}
