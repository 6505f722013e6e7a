import type { Range } from "./tokens";

export interface Edit extends Range {
  readonly text: string;
}

/** The text, or one range of it, with the edits made. An edit inside a wider one gives way to it. */
export function applyEdits(
  text: string,
  edits: readonly Edit[],
  range: Range = { start: 0, end: text.length },
): string {
  const isInsertion = (edit: Edit): number => Number(edit.start === edit.end);
  const ordered = edits
    .filter((edit) => edit.start >= range.start && edit.end <= range.end)
    .sort((a, b) => a.start - b.start || isInsertion(b) - isInsertion(a) || b.end - a.end);
  let result = "";
  let at = range.start;
  for (const edit of ordered) {
    if (edit.start < at) {
      if (edit.end > at) throw new Error("Two edits overlap");
      continue;
    }
    result += text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  return result + text.slice(at, range.end);
}

export const replace = ({ start, end }: Range, text: string): Edit => ({ start, end, text });
export const insertAt = (offset: number, text: string): Edit => ({ start: offset, end: offset, text });
export const slice = (text: string, { start, end }: Range): string => text.slice(start, end);
