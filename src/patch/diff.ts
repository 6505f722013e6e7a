/** The patch in the form that `git apply` takes. */
import { statSync } from "node:fs";
import { diffArrays, formatPatch, type StructuredPatchHunk } from "diff";
import { encode } from "../input/encoding";
import { floorIndex } from "../util/collections";
import { applyEdits, replace, type Edit } from "../sql/edits";
import { UsageError } from "../util/errors";
import { pathFrom } from "../input/paths";
import { pathOf } from "./contents";
import type { Patch, PatchChange } from "./types";

const CONTEXT = 3;

interface Line {
  readonly mark: " " | "-" | "+";
  /** With its line end, if it has one. */
  readonly text: string;
}

const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Only the lines around each edit are compared, since comparing is quadratic in the number of changes. */
function comparedLines(text: string, edits: readonly Edit[]): Line[] {
  const lines = linesOf(text);
  let length = 0;
  const starts = lines.map((line) => (length += line.length) - line.length);
  const windows: { first: number; last: number; edits: Edit[] }[] = [];
  for (const edit of edits) {
    const [first, last] = [floorIndex(starts, edit.start), floorIndex(starts, edit.end)];
    const open = windows.at(-1);
    if (open && first <= open.last) {
      open.last = last;
      open.edits.push(edit);
    } else windows.push({ first, last, edits: [edit] });
  }
  const marked = (mark: Line["mark"], texts: readonly string[]): Line[] => texts.map((each) => ({ mark, text: each }));
  let next = 0;
  const compared = windows.flatMap(({ first, last, edits: own }) => {
    const range = { start: starts[first] ?? 0, end: starts[last + 1] ?? text.length };
    const parts = diffArrays(lines.slice(first, last + 1), linesOf(applyEdits(text, own, range)));
    const unchanged = lines.slice(next, first);
    next = last + 1;
    return [
      ...marked(" ", unchanged),
      ...parts.flatMap(({ added, removed, value }) => marked(added ? "+" : removed ? "-" : " ", value)),
    ];
  });
  return [...compared, ...marked(" ", lines.slice(next))];
}

function hunksOf(lines: readonly Line[]): StructuredPatchHunk[] {
  const hunks: StructuredPatchHunk[] = [];
  let [oldStart, newStart] = [1, 1];
  let open: StructuredPatchHunk | null = null;
  for (const [index, { mark, text }] of lines.entries()) {
    const [inOld, inNew] = [Number(mark !== "+"), Number(mark !== "-")];
    if (lines.slice(Math.max(index - CONTEXT, 0), index + CONTEXT + 1).every((line) => line.mark === " ")) open = null;
    else {
      if (!open) hunks.push((open = { oldStart, oldLines: 0, newStart, newLines: 0, lines: [] }));
      open.lines.push(
        ...(text.endsWith("\n") ? [mark + text.slice(0, -1)] : [mark + text, "\\ No newline at end of file"]),
      );
      open.oldLines += inOld;
      open.newLines += inNew;
    }
    oldStart += inOld;
    newStart += inNew;
  }
  return hunks;
}

function fileDiff(change: PatchChange, root: string): Buffer {
  const path = pathFrom(root, pathOf(change));
  const format = (text: string, edits: readonly Edit[]): string =>
    formatPatch({
      isGit: true,
      isCreate: change.kind === "add",
      isDelete: change.kind === "delete",
      oldMode: change.kind === "delete" && statSync(change.file.real).mode & 0o100 ? "100755" : undefined,
      oldFileName: change.kind === "add" ? "/dev/null" : `a/${path}`,
      newFileName: change.kind === "delete" ? "/dev/null" : `b/${path}`,
      oldHeader: undefined,
      newHeader: undefined,
      hunks: hunksOf(comparedLines(text, edits)),
    });
  if (change.kind === "add") return Buffer.from(format("", [replace({ start: 0, end: 0 }, change.text)]));

  const { name, bom } = change.file.encoding;
  if (name.startsWith("utf-16")) {
    throw new UsageError(
      `${change.file.path} is UTF-16, which git takes for binary. Use --write, which keeps its encoding.`,
    );
  }
  const text = (bom ? "\ufeff" : "") + change.file.text;
  const shifted = (edit: Edit): Edit => ({ ...edit, start: edit.start + Number(bom), end: edit.end + Number(bom) });
  const edits = change.kind === "edit" ? change.edits.map(shifted) : [replace({ start: 0, end: text.length }, "")];
  // The headers are ASCII, and the lines are the file's own bytes.
  return encode(format(text, edits), { name, bom: false });
}

export function unifiedDiff({ changes, root }: Patch): Buffer {
  return Buffer.concat(changes.map((change) => fileDiff(change, root)));
}
