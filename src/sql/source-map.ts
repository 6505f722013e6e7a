/** Cuts, joins and unescapes SQL without losing where each character stood. */
import { floorIndex } from "../util/collections";
import type { Snippet } from "./location";
import { ESCAPE, stringValue } from "./strings";
import type { Range, Token } from "./tokens";

/** A part of a new text, and the offset in the source of what it came from. */
export interface Piece {
  readonly text: string;
  readonly at: number;
  /** It stands there character for character. If not, all of it counts as standing at `at`. */
  readonly verbatim: boolean;
}

export const joinedText = (pieces: readonly Piece[]): string => pieces.map(({ text }) => text).join("");

/** The text of the pieces, with the source's other fields. It keeps only numbers: an export has millions of pieces. */
export function assemble<Source extends Snippet>(source: Source, pieces: readonly Piece[]): Source {
  let length = 0;
  const starts = pieces.map(({ text }) => (length += text.length) - text.length);
  const origins = pieces.map(({ at, verbatim }) => (verbatim ? at : ~at));
  const locate = (offset: number) => {
    const index = floorIndex(starts, offset);
    const origin = origins[index] ?? 0;
    return source.locate(origin < 0 ? ~origin : origin + offset - (starts[index] ?? 0));
  };
  return { ...source, text: joinedText(pieces), locate };
}

export function sliceOf(snippet: Snippet, { start, end }: Range): Snippet {
  return { text: snippet.text.slice(start, end), locate: (offset) => snippet.locate(start + offset) };
}

export function joinSnippets(first: Snippet, second: Snippet): Snippet {
  const { length } = first.text;
  return {
    text: first.text + second.text,
    locate: (offset) => (offset < length ? first.locate(offset) : second.locate(offset - length)),
  };
}

/**
 * `raw`, which stands at `at`, with each match of the global pattern replaced. The last piece is verbatim, if need be
 * empty, so the end of the result maps to the end of `raw`.
 */
export function unescapedPieces(
  raw: string,
  at: number,
  escape: RegExp,
  valueOf: (match: RegExpExecArray) => string,
): Piece[] {
  const pieces: Piece[] = [];
  let from = 0;
  for (let match; (escape.lastIndex = from), (match = escape.exec(raw));) {
    if (match.index > from) pieces.push({ text: raw.slice(from, match.index), at: at + from, verbatim: true });
    pieces.push({ text: valueOf(match), at: at + match.index, verbatim: false });
    from = match.index + match[0].length;
  }
  pieces.push({ text: raw.slice(from), at: at + from, verbatim: true });
  return pieces;
}

/** The value of a string token. */
export function unquote<Source extends Snippet>(source: Source, { text, start }: Token): Source {
  if (text.startsWith("$$")) return assemble(source, [{ text: text.slice(2, -2), at: start + 2, verbatim: true }]);
  const pieces = unescapedPieces(text.slice(1, -1), start + 1, ESCAPE, ([escape]) => stringValue(`'${escape}'`));
  return assemble(source, pieces);
}
