/** Passes over the stretches of SQL that a reader has no use for, many times faster than token by token. */

const WORD_END = String.raw`(?![\w$\{<&#\x80-\uffff])`;
const QUOTES = String.raw`(?<![\w\\])'(?:[^'\\{\n]|\\.){0,200}'(?!')|"[^"{\n]*"(?!")`;
const SIGNS = String.raw`[\s,.:=*+|>]{0,200}`;

/**
 * A sticky pattern for plain words other than the given ones, whole numbers, quotes on one line and brackets of all
 * these, with signs between them. It starts and ends where tokens do, never ends in a sign, and may match nothing.
 */
export function allBut(noted: readonly string[]): RegExp {
  const token = String.raw`(?:(?!(?:${noted.join("|")})\b)[a-z_][\w$]*|\d+(?!\.))${WORD_END}|${QUOTES}`;
  const run = (depth: number): string =>
    `(?:${SIGNS}(?:${token}${depth ? String.raw`|\(${run(depth - 1)}${SIGNS}\)` : ""})){0,60}`;
  return new RegExp(run(3), "iy");
}
