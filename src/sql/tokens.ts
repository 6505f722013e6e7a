import { foldCase, TEMPLATE } from "./templates";

export interface Range {
  readonly start: number;
  readonly end: number;
}

type TokenKind =
  | "word" // keyword or unquoted name, templates included
  | "quoted" // "name"
  | "string" // 'text' or $$text$$
  | "number"
  | "symbol"
  | "variable" // $1, $name or ?
  | "stage" // @name/path
  | "directive" // a Jinja statement, {% … %}
  | "comment"
  | "broken" // an opening quote or comment mark that is never closed
  | "end";

export interface Token extends Range {
  readonly kind: TokenKind;
  readonly text: string;
  /** What a keyword test compares: a word in upper case, or a symbol. Empty for all other kinds. */
  readonly key: string;
}

const WORD = new RegExp(String.raw`(?:${TEMPLATE}|[\p{L}_])(?:${TEMPLATE}|[\p{L}\p{M}\p{N}_$])*`, "uy");
/** Of ASCII letters, where no template or other letter continues it. */
const PLAIN_WORD = /[A-Za-z_][\w$]*(?![\w${<&#\x80-\uffff])/y;
const SPACE = /[\s\u200b]*/y;
const REST_OF_LINE = /[^\r\n]*/y;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?/y;
const VARIABLE = /\$\w+|\?/y;
const STAGE = new RegExp(String.raw`@(?:${TEMPLATE}|"[^"\n]*"|[^\s,;()'])*`, "y");
const SYMBOL = /->>|::|:=|\|\||<=|>=|<>|!=|=>|->|[^]/uy;

/** Where the match of a sticky pattern ends, or -1. */
export function endOf(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

export const matchesAt = (pattern: RegExp, text: string, start: number): boolean => endOf(pattern, text, start) >= 0;

/** `{{ env_var('DB') }}`. Jinja runs first, so its quotes do not end the string around it. */
const JINJA_CALL = /\{\{ ?\w+\('\w+'(?:, ?'[\w.-]+')?\)[\w |]{0,40}\}\}/y;

function endOfQuoted(text: string, start: number, quote: string): number {
  for (let at = start + 1; at < text.length; at++) {
    const character = text[at];
    if (character === "\\" && quote === "'") at++;
    else if (character === "{") at = Math.max(at, endOf(JINJA_CALL, text, at) - 1);
    else if (character === quote && text[++at] !== quote) return at;
  }
  return -1;
}

function token(kind: TokenKind, text: string, start: number, end: number): Token {
  const slice = text.slice(start, end);
  const key = kind === "symbol" ? slice : kind === "word" ? foldCase(slice) : "";
  return { kind, text: slice, key, start, end };
}

/** The last search in vain for each closing mark. Without it, every later opening mark would search to the end again. */
const lacking = new Map<string, { readonly text: string; readonly from: number }>();

function lacks(closer: string, text: string, start: number): boolean {
  const known = lacking.get(closer);
  return known?.text === text && known.from <= start;
}

function unclosed(closer: string, text: string, start: number): Token {
  if (!lacks(closer, text, start)) lacking.set(closer, { text, from: start });
  return token("broken", text, start, start + closer.length);
}

function enclosed(kind: TokenKind, text: string, start: number, closer: string): Token {
  const close = lacks(closer, text, start) ? -1 : text.indexOf(closer, start + 2);
  return close < 0 ? unclosed(closer, text, start) : token(kind, text, start, close + 2);
}

function quoted(text: string, start: number, quote: string): Token {
  // After a string that is never closed, a quote with a backslash was inside that string, and fares no better.
  const end =
    quote === "'" && text[start - 1] === "\\" && lacks(quote, text, start) ? -1 : endOfQuoted(text, start, quote);
  return end < 0 ? unclosed(quote, text, start) : token(quote === "'" ? "string" : "quoted", text, start, end);
}

const isSpace = (code: number): boolean => code === 32 || (code >= 9 && code <= 13);
const isDigit = (code: number): boolean => code >= 48 && code <= 57;

/** The token or comment that starts at or after `from`. It never fails: bad text gives a `broken` token. */
export function scan(text: string, from: number): Token {
  let start = from;
  while (start < text.length && isSpace(text.charCodeAt(start))) start++;
  if (start >= text.length) return token("end", text, text.length, text.length);
  const first = text.charAt(start);
  if (first === "," || first === "(" || first === ")" || (first === "." && !isDigit(text.charCodeAt(start + 1))))
    return { kind: "symbol", text: first, key: first, start, end: start + 1 };
  if (first === ":" || first === "=" || first === ";" || first === "*" || first === "|")
    return token("symbol", text, start, endOf(SYMBOL, text, start));
  if (first === "'" || first === '"') return quoted(text, start, first);
  if (isDigit(text.charCodeAt(start))) return token("number", text, start, endOf(NUMBER, text, start));
  const end = endOf(PLAIN_WORD, text, start);
  if (end < 0) return scanRare(text, start);
  const word = text.slice(start, end);
  return { kind: "word", text: word, key: word.toUpperCase(), start, end };
}

function scanRare(text: string, start: number): Token {
  const next = endOf(SPACE, text, start);
  if (next > start) return scan(text, next);
  const pair = text.slice(start, start + 2);
  if (pair === "--" || pair === "//") return token("comment", text, start, endOf(REST_OF_LINE, text, start));
  if (pair === "/*") return enclosed("comment", text, start, "*/");
  if (pair === "{#") return enclosed("comment", text, start, "#}");
  if (pair === "{%") return enclosed("directive", text, start, "%}");
  if (pair === "$$" && text[start + 2] !== undefined) return enclosed("string", text, start, "$$");

  let end: number;
  if ((end = endOf(WORD, text, start)) > 0) return token("word", text, start, end);
  if ((end = endOf(NUMBER, text, start)) > 0) return token("number", text, start, end);
  if ((end = endOf(VARIABLE, text, start)) > 0) return token("variable", text, start, end);
  if ((end = endOf(STAGE, text, start)) > 0) return token("stage", text, start, end);
  return token("symbol", text, start, endOf(SYMBOL, text, start));
}

/** As `scan`, past any comments. */
export function nextToken(text: string, from: number): Token {
  let token = scan(text, from);
  while (token.kind === "comment") token = scan(text, token.end);
  return token;
}

/** Every token of the text, comments included, without the final `end`. */
export function scanAll(text: string): Token[] {
  const tokens: Token[] = [];
  for (let next = scan(text, 0); next.kind !== "end"; next = scan(text, next.end)) tokens.push(next);
  return tokens;
}

/** The tokens that carry meaning. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (let next = nextToken(text, 0); next.kind !== "end"; next = nextToken(text, next.end)) tokens.push(next);
  return tokens;
}

/** The keywords, names and symbols of a text, in upper case. Any other token gives an empty string. */
export const tokenKeys = (text: string): string[] => tokenize(text).map(({ key }) => key);

/** Where these keywords first stand in a row, or -1. */
export function indexOfKeys(tokens: readonly Token[], keys: readonly string[]): number {
  return tokens.findIndex((_, at) => keys.every((key, ahead) => tokens[at + ahead]?.key === key));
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
