import type { InputFile } from "../catalog/types";
import type { Location } from "../sql/location";
import { endOf } from "../sql/tokens";
import { floorIndex } from "../util/collections";

const EXCERPT_LENGTH = 160;
const LINE_BREAK = /\r\n?|\n/g;

function excerptOf(text: string, start: number, end: number, offset: number): string {
  const from = Math.max(start, Math.min(offset - EXCERPT_LENGTH / 2, end - EXCERPT_LENGTH));
  const to = Math.min(end, from + EXCERPT_LENGTH);
  // A cut must not leave half of a surrogate pair behind.
  const shown = text.slice(from, to).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  return `${from > start ? "…" : ""}${shown}${to < end ? "…" : ""}`;
}

/** Turns offsets in the file into locations. LF, CRLF and a lone CR each end a line. */
export function locator({ path, text }: InputFile): (offset: number) => Location {
  // Lines are counted only as far as they are asked for. The last start lies past that, or past the text.
  const starts = [0];
  return (wanted) => {
    const offset = Math.max(0, Math.min(wanted, text.length));
    for (let last = starts.at(-1) ?? 0; last <= offset; starts.push(last)) {
      const next = endOf(LINE_BREAK, text, last);
      last = next < 0 ? text.length + 1 : next;
    }
    const index = floorIndex(starts, offset);
    const start = starts[index] ?? 0;
    let end = Math.min(starts[index + 1] ?? 0, text.length);
    while (end > start && "\r\n".includes(text.charAt(end - 1))) end--;
    const excerpt = excerptOf(text, start, end, offset);
    return { file: path, line: index + 1, column: offset - start + 1, offset, excerpt };
  };
}
