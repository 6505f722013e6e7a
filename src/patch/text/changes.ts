/** Turns the outcome of each statement into changes of files. */
import type { SourceFile } from "../../input/files";
import { migrationOf } from "../../catalog/migrations";
import { splitStatements } from "../../catalog/statements";
import type { Script } from "../../catalog/types";
import { append, groupBy } from "../../util/collections";
import { applyEdits, type Edit } from "../../sql/edits";
import type { PatchContext } from "../context";
import type { Revision } from "../revision";
import type { PatchChange, DiskFile } from "../types";
import { inOrder, isErased, RETIRED, withLineEnds } from "./script-edits";

function isEmptied(file: SourceFile, edits: readonly Edit[]): boolean {
  const text = applyEdits(file.text, edits);
  return !/\{%|^\s*!/m.test(text) && splitStatements(text).every(({ verb }) => verb === "USE");
}

export function changesOf(
  revision: Revision,
  files: readonly SourceFile[],
  { programs, order }: Pick<PatchContext, "programs" | "order">,
): PatchChange[] {
  const scripts = groupBy(revision.outcomes(), ({ statement }) => statement.origin.script);
  const edits = new Map<string, Edit[]>();
  const emptiable = new Map<string, Script>();
  for (const [script, outcomes] of scripts) {
    if (script.container === "terraform") continue;
    for (const edit of programs.editsOf(script, outcomes)) append(edits, script.file, edit);
    if (script.container === "sql" && outcomes.every(isErased)) emptiable.set(script.file, script);
  }

  return files.flatMap((source): PatchChange[] => {
    const file = source as DiskFile;
    let own = inOrder(edits.get(file.path) ?? []);
    if (own.length === 0) return [];
    const script = emptiable.get(file.path);
    if (script && isEmptied(file, own)) {
      // Flyway refuses to run once a script that it has applied is missing.
      if (!migrationOf(file.path) && !order.isIncluded(file)) return [{ kind: "delete", file }];
      const outcomes = (scripts.get(script) ?? []).map((each, at) => (at ? each : { ...each, after: [`${RETIRED};`] }));
      own = programs.editsOf(script, outcomes);
    }
    return [{ kind: "edit", file, edits: own.map((edit) => ({ ...edit, text: withLineEnds(edit.text, file.text) })) }];
  });
}
