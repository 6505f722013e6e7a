/** Cuts, joins and edits SQL without losing where each character stood. */
import { SqlSyntaxError } from "../sql/cursor";
import { applyEdits, slice, type Edit } from "../sql/edits";
import type { Snippet } from "../sql/location";
import { stringValue } from "../sql/strings";
import type { Range, Token } from "../sql/tokens";
import { floorIndex } from "./collections";
import type { Problem, Script } from "./types";

const ESCAPES = /''|\\(?:x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|[0-3][0-7]{2}|[^])/g;

export function sliceOf(snippet: Snippet, range: Range): Snippet {
  const { start } = range;
  return { text: slice(snippet.text, range), locate: (offset) => snippet.locate(start + offset) };
}

export function joinSnippets(first: Snippet, second: Snippet): Snippet {
  const { length } = first.text;
  return {
    text: first.text + second.text,
    locate: (offset) => (offset < length ? first.locate(offset) : second.locate(offset - length)),
  };
}

/** Maps an offset back through edits that are in order. New text maps to the start of what it replaced. */
function offsetBefore(edits: readonly Edit[]): (offset: number) => number {
  let shift = 0;
  const starts = edits.map(({ start, end, text }) => {
    const moved = start + shift;
    shift += text.length - (end - start);
    return moved;
  });
  return (offset) => {
    const index = floorIndex(starts, offset);
    const edit = (starts[index] ?? 0) <= offset ? edits[index] : undefined;
    if (!edit) return offset;
    const past = offset - (starts[index] ?? 0) - edit.text.length;
    return past < 0 ? edit.start : edit.end + past;
  };
}

export function editSnippet(snippet: Snippet, edits: readonly Edit[]): Snippet {
  if (!edits.length) return snippet;
  const before = offsetBefore(edits);
  return { text: applyEdits(snippet.text, edits), locate: (offset) => snippet.locate(before(offset)) };
}

export function editScript(script: Script, edits: readonly Edit[]): Script {
  if (!edits.length) return script;
  const before = offsetBefore(edits);
  return { ...script, ...editSnippet(script, edits), fileOffset: (offset) => script.fileOffset(before(offset)) };
}

function insideQuotes({ text, start, end }: Token): Range {
  const quote = text.startsWith("$$") ? 2 : 1;
  return { start: start + quote, end: end - quote };
}

function unescaping({ text }: Token): Edit[] {
  return (text.startsWith("$$") ? [] : [...text.slice(1, -1).matchAll(ESCAPES)]).map(({ 0: escape, index }) => ({
    start: index,
    end: index + escape.length,
    text: stringValue(`'${escape}'`),
  }));
}

/** The value of a string token. */
export function unquote(snippet: Snippet, literal: Token): Snippet {
  return editSnippet(sliceOf(snippet, insideQuotes(literal)), unescaping(literal));
}

export function unquoteScript(script: Script, literal: Token): Script {
  const range = insideQuotes(literal);
  const inside = {
    ...script,
    ...sliceOf(script, range),
    fileOffset: (at: number) => script.fileOffset(range.start + at),
  };
  return editScript(inside, unescaping(literal));
}

/** Runs a reader, and gives the located problem if the text is at fault. `what` starts the message. */
export function attempt<Result>(
  snippet: Snippet,
  read: () => Result,
  what?: string,
): { value: Result; problem: null } | { value: null; problem: Problem } {
  try {
    return { value: read(), problem: null };
  } catch (error) {
    if (!(error instanceof SqlSyntaxError)) throw error;
    const message = what ? `${what}: ${error.message}` : error.message;
    return { value: null, problem: { message, location: snippet.locate(error.offset) } };
  }
}
