/** From what becomes of the statements to what becomes of their files. */
import { append } from "../../catalog/collections";
import type { SourceFile } from "../../catalog/input/files";
import { migrationOf } from "../../catalog/migrations";
import { baseName } from "../../catalog/names/places";
import { splitStatements } from "../../catalog/statements";
import type { Script } from "../../catalog/types";
import { applyEdits, replace, type Edit } from "../../sql/edits";
import type { Outcome, Revision } from "../revision";
import type { Change, DiskFile } from "../types";
import type { Programs } from "./programs";
import { inOrder, isErased, withLineEnds } from "./script-edits";

/** `!source x.sql` and EXECUTE IMMEDIATE FROM name the files that they run. */
const FILE_NAME = /[^\s/\\'"`]+\.(?:sql|ddl)\b/gi;

function isEmptied(file: SourceFile, edits: readonly Edit[]): boolean {
  const text = applyEdits(file.text, edits);
  return !/\{%|^\s*!/m.test(text) && splitStatements(text).every(({ verb }) => verb === "USE");
}

export function changesOf(revision: Revision, files: readonly SourceFile[], programs: Programs): Change[] {
  const scripts = new Map<Script, Outcome[]>();
  for (const outcome of revision.outcomes()) append(scripts, outcome.statement.origin.script, outcome);
  const edits = new Map<string, Edit[]>();
  const emptiable = new Set<string>();
  for (const [script, outcomes] of scripts) {
    for (const edit of programs.editsOf(script, outcomes)) append(edits, script.file, edit);
    if (script.container === "sql" && outcomes.every(isErased)) emptiable.add(script.file);
  }
  const listed = new Set(
    emptiable.size
      ? files.flatMap(({ path, text }) => (text.match(FILE_NAME) ?? []).filter((name) => name !== baseName(path)))
      : [],
  );

  return files.flatMap((source): Change[] => {
    const file = source as DiskFile;
    let own = inOrder(edits.get(file.path) ?? []);
    if (own.length === 0) return [];
    if (emptiable.has(file.path) && isEmptied(file, own)) {
      // Flyway refuses to run once a script that it has applied is missing.
      if (!migrationOf(file.path) && !listed.has(baseName(file.path))) return [{ kind: "delete", file }];
      own = [
        replace({ start: 0, end: file.text.trimEnd().length }, "SELECT 'Retired: a dynamic table does this work.';"),
      ];
    }
    return [{ kind: "edit", file, edits: own.map((edit) => ({ ...edit, text: withLineEnds(edit.text, file.text) })) }];
  });
}
