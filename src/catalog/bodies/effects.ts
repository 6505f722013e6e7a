/** Which tables a statement writes and reads. */
import type { Name } from "../../sql/names";
import type { Dml } from "../../sql/tree";
import { tablesRead, targetsOf } from "../../sql/walk";
import type { Use } from "../estate";
import type { Scope, WriteAccess, WriteVerb } from "../types";

type WrittenTable = Use & Pick<WriteAccess, "verbs" | "updated" | "guessed">;

export const ANY_CHANGE: readonly WriteVerb[] = ["insert", "update", "delete"];

/** A write that the text leaves open. */
export type OpenWrite = Pick<WriteAccess, "verbs"> &
  /** To some table of a schema or database. `container` is empty if it could be anywhere. */
  (
    | { readonly container: Name; readonly isDatabase?: boolean }
    /** By a procedure with no code in the input, which is given the table's name. */
    | { readonly callee: Name; readonly table: Use }
  );

export interface TableEffects {
  readonly writes: readonly WrittenTable[];
  /** What it reads in a way that moves a stream's offset. */
  readonly reads: readonly Use[];
  readonly open?: readonly OpenWrite[];
}

export const NO_EFFECTS: TableEffects = { writes: [], reads: [] };

export function together(all: readonly TableEffects[]): TableEffects {
  return {
    writes: all.flatMap(({ writes }) => writes),
    reads: all.flatMap(({ reads }) => reads),
    open: all.flatMap(({ open = [] }) => open),
  };
}

function verbsOf(dml: Dml): WriteVerb[] {
  if (dml.kind === "merge") return [...new Set(dml.clauses.map(({ action }) => action.kind))];
  if (dml.kind === "insert" || dml.kind === "multi-insert") return [dml.overwrite ? "replace" : "insert"];
  return [dml.kind === "create-table-as" ? "replace" : dml.kind];
}

function updatedBy(dml: Dml): string[] | null {
  const updated = new Set<string>();
  for (const action of dml.kind === "merge" ? dml.clauses.map((clause) => clause.action) : [dml]) {
    if (action.kind !== "update") continue;
    if (!action.assignments.length) return null;
    for (const { column } of action.assignments) updated.add(column.value);
  }
  return updated.size ? [...updated] : null;
}

export function effectsOf(dml: Dml, scope: Scope): TableEffects {
  const [verbs, updated] = [verbsOf(dml), updatedBy(dml)];
  return {
    writes: targetsOf(dml).map(({ name }) => ({ name, scope, verbs, updated })),
    reads: tablesRead(dml).map(({ name }) => ({ name, scope })),
  };
}
