/** Turns the outcomes of a script's statements into edits of its text. */
import type { Script } from "../../catalog/types";
import { insertAt, replace, type Edit } from "../../sql/edits";
import { indent, marginAt } from "../../sql/layout";
import type { StatementOutcome } from "../revision";
import { deletions, lineEnd } from "./deletions";

/** A statement that does nothing, for a file or a call that may not be empty. */
export const RETIRED = "SELECT 'Retired: a dynamic table does this work.'";

/** The statement is removed, and nothing is added at its place. */
export const isErased = ({ before, edits, after }: StatementOutcome): boolean =>
  !edits && !before.length && !after.length;

function editsOf(
  text: string,
  { statement, before, edits, after }: StatementOutcome,
  cut: ReadonlySet<number>,
): Edit[] {
  const { start, end } = statement.origin;
  const margin = marginAt(text, start) ?? "";
  const laidOut = (statements: readonly string[]): string => indent(statements.join("\n\n"), margin).trimStart();
  if (!edits) {
    const statements = [...before, ...after];
    const gap = (isTight: boolean): string => (isTight && statements.length > 1 && !margin ? "\n" : "");
    const above = gap(/;\r?\n$/.test(text.slice(Math.max(start - 3, 0), start)));
    const lineBreak = /^\r?\n(?=[A-Za-z-])/.exec(text.slice(end, end + 3))?.[0];
    const below = gap(lineBreak !== undefined && !cut.has(end + lineBreak.length));
    // A branch or a block may not be empty.
    return [replace({ start, end }, above + (laidOut(statements) || "NULL;") + below)];
  }
  return [
    ...(before.length ? [insertAt(start, `${laidOut(before)}\n\n${margin}`)] : []),
    ...edits.map((edit) => ({ ...edit, start: start + edit.start, end: start + edit.end })),
    ...(after.length && text[end - 1] !== ";" ? [insertAt(end, ";")] : []),
    ...(after.length ? [insertAt(lineEnd(text, end), `\n\n${margin}${laidOut(after)}`)] : []),
  ];
}

export const inOrder = (edits: readonly Edit[]): Edit[] => edits.toSorted((a, b) => a.start - b.start || a.end - b.end);

export function scriptEdits({ text }: Script, outcomes: readonly StatementOutcome[]): Edit[] {
  const isCut = (outcome: StatementOutcome): boolean => isErased(outcome) && !outcome.statement.origin.nested;
  const cuts = outcomes.filter(isCut).map(({ statement }) => statement.origin);
  cuts.sort((a, b) => a.start - b.start);
  const cut = new Set(cuts.map(({ start }) => start));
  return inOrder([
    ...deletions(text, cuts).map((range) => replace(range, "")),
    ...outcomes.filter((outcome) => !isCut(outcome)).flatMap((outcome) => editsOf(text, outcome, cut)),
  ]);
}

export function inFile(script: Script, { start, end, text }: Edit): Edit {
  return { start: script.locate(start).offset, end: script.locate(end).offset, text };
}

/** New text with the line ends of the file that it joins. */
export function withLineEnds(text: string, model: string): string {
  return text.replace(/\r?\n/g, /\r?\n/.exec(model)?.[0] ?? "\n");
}
