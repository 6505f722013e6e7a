import type { Snippet } from "./location";
import type { Range } from "./tokens";

export interface Edit extends Range {
  readonly text: string;
}

/** In the order of the text. An edit inside a wider one gives way to it. */
function effective(edits: readonly Edit[], range: Range): Edit[] {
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

/** The text, or one range of it, with the edits made. */
export function applyEdits(
  text: string,
  edits: readonly Edit[],
  range: Range = { start: 0, end: text.length },
): string {
  let result = "";
  let at = range.start;
  for (const edit of effective(edits, range)) {
    result += text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  return result + text.slice(at, range.end);
}

/** As `applyEdits`, for text that must still be found in its file. New text stands where the old did. */
export function editSnippet(snippet: Snippet, edits: readonly Edit[], range: Range): Snippet {
  return {
    text: applyEdits(snippet.text, edits, range),
    locate(offset) {
      let shift = range.start;
      for (const edit of effective(edits, range)) {
        if (offset + shift < edit.start) break;
        if (offset + shift < edit.start + edit.text.length) return snippet.locate(edit.start);
        shift += edit.end - edit.start - edit.text.length;
      }
      return snippet.locate(offset + shift);
    },
  };
}

export const replace = ({ start, end }: Range, text: string): Edit => ({ start, end, text });
export const insertAt = (offset: number, text: string): Edit => ({ start: offset, end: offset, text });
export const slice = (text: string, { start, end }: Range): string => text.slice(start, end);
