/** The tasks around one that only fill or empty its work tables. Their statements are read as part of its body. */
import { taskOf } from "../../catalog/objects";
import type { Catalog, Task } from "../../catalog/types";
import { memoized } from "../../util/collections";
import { reachable } from "../../util/graph";
import { tableUses, workTablesOf, type WorkTables } from "./work-tables";

export interface Chain extends WorkTables {
  /** In the order in which they run, the task itself among them. */
  readonly tasks: readonly Task[];
}

/** A longer chain is not looked for, since every task of a deep graph would walk all of it. */
const MOST_BEFORE = 5;

/** The task runs exactly once after each run of its parent, and before the next. */
export function parentOf({ after, when, state }: Task): Task | null {
  const parent = after.length === 1 && when === null ? after[0]?.task : null;
  return parent && (state !== "suspended" || parent.state === "suspended") ? parent : null;
}

const parents = memoized(({ tasks }: Catalog) => new Set(tasks.map(parentOf)));
export const hasFollowers = (task: Task, catalog: Catalog): boolean => parents(catalog).has(task);

/** Two runs of the graph may be under way at once, and would share a work table. */
function overlaps(task: Task): boolean {
  return [...reachable([task], ({ after }) => after.flatMap((link) => link.task ?? []))].some(
    ({ properties: { ALLOW_OVERLAPPING_EXECUTION = "", OVERLAP_POLICY = "" } }) =>
      /TRUE/i.test(ALLOW_OVERLAPPING_EXECUTION) || /ALLOW/i.test(OVERLAP_POLICY),
  );
}

/** The tables that it writes, if it does nothing else. */
function tablesOf({ steps, supersededAt }: Task, catalog: Catalog) {
  const isPlain = steps.every(
    ({ kind, inHandler }) => kind === "incidental" || (!inHandler && ["dml", "declare", "drop"].includes(kind)),
  );
  const uses =
    isPlain && !supersededAt && !steps.some((step) => step.kind === "dml" && step.isCheck?.())
      ? [...tableUses(steps, catalog)]
      : [];
  return uses.flatMap(([table, own]) => {
    const writes = own.filter(({ kind }) => kind !== "read");
    return writes.length ? [{ table, kinds: writes.map(({ kind }) => kind) }] : [];
  });
}

/** The children that do nothing but empty a table that the tasks read. */
function cleanersAfter(task: Task, tasks: readonly Task[], catalog: Catalog): Task[] {
  if (!hasFollowers(task, catalog)) return [];
  const steps = tasks.flatMap((each) => each.steps);
  const filled = [...tableUses(steps, catalog)].filter(
    ([, uses]) => uses.some(({ kind }) => kind === "fill") && uses.some(({ kind }) => kind === "read"),
  );
  const writers = new Set(filled.flatMap(([table]) => catalog.writersOf(table).flatMap(taskOf)));
  return [...writers].filter((child) => {
    const written = parentOf(child) === task ? tablesOf(child, catalog) : [];
    return written.length > 0 && written.every(({ kinds }) => kinds.every((kind) => kind === "empty"));
  });
}

export function chainOf(task: Task, catalog: Catalog): Chain {
  if (!parentOf(task) && !hasFollowers(task, catalog)) return { tasks: [task], ...workTablesOf([task], catalog) };
  const before: Task[] = [];
  for (let parent = parentOf(task); parent && before.length < MOST_BEFORE; parent = parentOf(parent)) {
    const written = tablesOf(parent, catalog);
    if (parent === task || !written.length || written.some(({ kinds }) => kinds.includes("other"))) break;
    // Snowflake passes over a suspended child as if it had run, and the last batch would be read again.
    if (parent.state === "suspended" && parent.after.length && task.state !== "suspended") break;
    before.unshift(parent);
  }
  const notes: string[] = [];
  for (let from = 0; from <= before.length; from++) {
    const upTo = [...before.slice(from), task];
    const tasks = [...upTo, ...cleanersAfter(task, upTo, catalog)];
    if (tasks.length === 1) break;
    const found = workTablesOf(tasks, catalog);
    const servesOnly = (other: Task): boolean => tablesOf(other, catalog).every(({ table }) => found.tables.has(table));
    if (!tasks.every((other) => other === task || servesOnly(other))) notes.push(...found.notes);
    else if (!overlaps(task)) return { ...found, tasks };
    else
      notes.push("Runs of its graph may overlap, so a work table that its tasks share may hold two batches, or none.");
  }
  const alone = workTablesOf([task], catalog);
  return { tables: alone.tables, notes: [...new Set([...notes, ...alone.notes])], tasks: [task] };
}
