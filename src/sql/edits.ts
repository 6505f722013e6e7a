import type { Snippet } from "./location";
import { assemble, joinedText, type Piece } from "./source-map";
import type { Range } from "./tokens";

export interface Edit extends Range {
  readonly text: string;
}

export const whole = (text: string): Range => ({ start: 0, end: text.length });

/** In the order of the text. An edit inside a wider one gives way to it. */
export function effective(edits: readonly Edit[], range: Range = { start: 0, end: Infinity }): Edit[] {
  const isInsertion = (edit: Edit): number => Number(edit.start === edit.end);
  let at = range.start;
  return edits
    .filter((edit) => edit.start >= range.start && edit.end <= range.end)
    .sort((a, b) => a.start - b.start || isInsertion(b) - isInsertion(a) || b.end - a.end)
    .filter((edit) => {
      if (edit.start < at && edit.end > at) throw new Error("Two edits overlap");
      return edit.start >= at && (at = edit.end) >= 0;
    });
}

function piecesOf(text: string, edits: readonly Edit[], range: Range): Piece[] {
  const pieces: Piece[] = [];
  let at = range.start;
  for (const edit of effective(edits, range)) {
    pieces.push({ text: text.slice(at, edit.start), at, verbatim: true });
    pieces.push({ text: edit.text, at: edit.start, verbatim: false });
    at = edit.end;
  }
  pieces.push({ text: text.slice(at, range.end), at, verbatim: true });
  return pieces;
}

/** The text, or one range of it, with the edits made. */
export function applyEdits(text: string, edits: readonly Edit[], range = whole(text)): string {
  return edits.length ? joinedText(piecesOf(text, edits, range)) : slice(text, range);
}

/** As `applyEdits`, for text that must still be found in its file. New text stands where the old started. */
export function editSnippet<Source extends Snippet>(
  source: Source,
  edits: readonly Edit[],
  range = whole(source.text),
): Source {
  const isUnchanged = !edits.length && range.end - range.start === source.text.length;
  return isUnchanged ? source : assemble(source, piecesOf(source.text, edits, range));
}

export const replace = ({ start, end }: Range, text: string): Edit => ({ start, end, text });
export const insertAt = (offset: number, text: string): Edit => ({ start: offset, end: offset, text });
export const slice = (text: string, { start, end }: Range): string => text.slice(start, end);
