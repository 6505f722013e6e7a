/** From what becomes of a script's statements to edits of its text. */
import type { Script } from "../../catalog/types";
import { insertAt, replace, type Edit } from "../../sql/edits";
import { indent } from "../../sql/layout";
import type { Outcome } from "../revision";
import { deletions, lineEnd, marginAt } from "./deletions";

/** Nothing stands in the statement's place. */
export const isErased = ({ before, edits, after }: Outcome): boolean => !edits && !before.length && !after.length;

function editsOf(text: string, { statement, before, edits, after }: Outcome): Edit[] {
  const { start, end } = statement.origin;
  const margin = marginAt(text, start) ?? "";
  const laidOut = (statements: readonly string[]): string => indent(statements.join("\n\n"), margin).trimStart();
  // A branch or a block may not be empty.
  if (!edits) return [replace({ start, end }, laidOut([...before, ...after]) || "NULL;")];
  return [
    ...(before.length ? [insertAt(start, `${laidOut(before)}\n\n${margin}`)] : []),
    ...edits.map((edit) => ({ ...edit, start: start + edit.start, end: start + edit.end })),
    ...(after.length && text[end - 1] !== ";" ? [insertAt(end, ";")] : []),
    ...(after.length ? [insertAt(lineEnd(text, end), `\n\n${margin}${laidOut(after)}`)] : []),
  ];
}

export const inOrder = (edits: readonly Edit[]): Edit[] => edits.toSorted((a, b) => a.start - b.start || a.end - b.end);

export function scriptEdits({ text }: Script, outcomes: readonly Outcome[]): Edit[] {
  const isCut = (outcome: Outcome): boolean => isErased(outcome) && !outcome.statement.origin.nested;
  const cuts = outcomes.filter(isCut).map(({ statement }) => statement.origin);
  return inOrder([
    ...deletions(
      text,
      cuts.sort((a, b) => a.start - b.start),
    ).map((range) => replace(range, "")),
    ...outcomes.filter((outcome) => !isCut(outcome)).flatMap((outcome) => editsOf(text, outcome)),
  ]);
}

export function inFile(script: Script, { start, end, text }: Edit): Edit {
  return { start: script.fileOffset(start), end: script.fileOffset(end), text };
}

/** New text with the line ends of the file that it joins. */
export function withLineEnds(text: string, model: string): string {
  return text.replace(/\r?\n/g, /\r?\n/.exec(model)?.[0] ?? "\n");
}
