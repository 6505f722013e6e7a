/** The small facts about columns, tables and tasks that every later layer needs. */
import type { DataType } from "../sql/data-types";
import type { Identifier } from "../sql/names";
import type { Access, Column, Relation, Table, Task } from "./types";

const UNGOVERNED: readonly string[] = [];

/** A column with no constraint and no default. */
export function plainColumn(name: Identifier, type: DataType | null): Column {
  return {
    name,
    type,
    notNull: false,
    identity: false,
    governance: UNGOVERNED,
    default: null,
    computed: null,
    collation: null,
    comment: null,
  };
}

export const isDynamic = (relation: Relation): relation is Table =>
  relation.kind === "table" && relation.variety === "dynamic";

/** For a task, or its plan. */
export function isRoot(task: { readonly after: readonly unknown[]; readonly finalizes: unknown }): boolean {
  return !task.after.length && !task.finalizes;
}

/** The task that runs the statement, if one does. */
export const taskOf = ({ by }: Access): Task[] => (by.kind === "task" ? [by.task] : []);
