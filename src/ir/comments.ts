import { scan, type Range } from "../sql/tokens";

interface Comments {
  readonly above: string[];
  readonly beside: string[];
}

/** The comments around the items of a list that starts after `from`, by position. One on an item's own line is beside it. */
export function commentsAround(text: string, from: number, items: readonly Range[]): (Comments | undefined)[] {
  const found: Comments[] = [];
  const around = (index: number): Comments => (found[index] ??= { above: [], beside: [] });
  const hasMarks = /--|\/[/*]|\{#/.test(text.slice(from, items.at(-1)?.start));
  for (let index = hasMarks ? 0 : items.length; index <= items.length; index++) {
    const [before, next] = [items[index - 1], items[index]];
    const gap = before?.end ?? from;
    for (let token = scan(text, gap); token.kind !== "end"; token = scan(text, token.end)) {
      if (next ? token.start >= next.start : token.kind !== "comment" && token.key !== ",") break;
      if (token.kind !== "comment") continue;
      const sameLine = before && !text.slice(gap, token.start).includes("\n");
      (sameLine ? around(index - 1).beside : around(index).above).push(token.text.trimEnd());
    }
  }
  return found;
}
