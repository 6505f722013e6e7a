/** What reads a target's changes must see after the cutover what it saw before, or it blocks the conversion. */
import { isDynamic, taskOf } from "../catalog/objects";
import type { Catalog, Relation, Stream, Task } from "../catalog/types";
import { isPort, type Drafted } from "../convert/types";
import { blocker } from "../findings";
import type { Blocker } from "../findings/types";
import { slice } from "../sql/edits";
import type { Location } from "../sql/location";
import { idOf } from "../sql/names";
import { tablesRead } from "../sql/walk";
import { append, memoized } from "../util/collections";
import { reachable } from "../util/graph";

type Placed = Pick<Drafted, "load" | "task" | "objects">;
/** The tasks that convert, or that an earlier migration has cut over. */
export type Converted = Pick<ReadonlyMap<Task, readonly Drafted[]>, "get">;

/** The streams on a table, and on the views over it. */
export function streamsOver(relation: Relation, catalog: Catalog): readonly Stream[] {
  if (!catalog.dependantsOf(relation).length) return catalog.streamsOn(relation);
  const above = reachable([relation], (each) => catalog.dependantsOf(each).filter(({ kind }) => kind === "view"));
  return [...above].flatMap((each) => catalog.streamsOn(each));
}

export function consumingTasks(stream: Stream, catalog: Catalog, asking: Task): Task[] {
  const tasks = new Set<Task>();
  for (const { by } of catalog.consumersOf(stream, asking)) if (by.kind === "task") tasks.add(by.task);
  return [...tasks];
}

/** It converts, and is not trimmed. */
export const stopsConsuming = (task: Task, converted: Converted): boolean =>
  converted.get(task)?.every(({ trimmed }) => !trimmed) ?? false;

/** The task deletes rows and inserts them again, which a stream shows even if their values are the same. */
function reinserts({ load, task, objects }: Placed): boolean {
  const own = objects.catalog.writersOf(load.target, task).filter((write) => taskOf(write)[0] === task);
  const firstDelete = own.findIndex(({ verbs }) => verbs.join() === "delete");
  const overwrites = load.rebuild || own.some(({ verbs }) => verbs.includes("replace"));
  return overwrites || (firstDelete >= 0 && own.slice(firstDelete).some(({ verbs }) => verbs.includes("insert")));
}

/** Why the stream can neither retire nor move. `full` says that the new table would need full refreshes. */
function whyStranded(stream: Stream, placed: Placed, full: boolean, converted: Converted): string | null {
  const { load, task, objects } = placed;
  const consumers = consumingTasks(stream, objects.catalog, task);
  const porting = consumers.find((consumer) =>
    converted.get(consumer)?.some((reader) => isPort(reader) && reader.load.streams.includes(stream)),
  );
  if (porting)
    return `the custom incremental table of ${idOf(porting.name)} must start from it, and goes on reading the old table's changes after the stream is dropped`;
  if (consumers.length && consumers.every((consumer) => stopsConsuming(consumer, converted))) return null;
  const trimmed = consumers.find((consumer) =>
    converted.get(consumer)?.some((reader) => reader.load.streams.includes(stream)),
  );
  if (trimmed && !stopsConsuming(trimmed, converted))
    return `${idOf(trimmed.name)} is split, and its rollback needs a clone of that stream on the same table`;
  if (stream.source.kind === "view")
    return `it is on the view ${idOf(stream.source.name)}, which would read a dynamic table`;
  if (stream.source !== load.target)
    return `it is on ${idOf(stream.source.name)}, which would reinitialize and show every row again`;
  if (stream.mode !== "standard") return "it is append-only, and a dynamic table allows no such stream";
  if (full) return "the table needs full refreshes, and a stream needs incremental ones";
  return reinserts(placed)
    ? "today it shows each row that the task deletes and inserts again, and a refresh shows only the rows that differ"
    : null;
}

function dependantBlockers(reader: Relation, target: string): Blocker[] {
  const name = idOf(reader.name);
  if (reader.kind === "view" && reader.materialized) {
    const message = `The materialized view ${name} reads ${target}. The cutover's rename would suspend it, and none can be made on a dynamic table.`;
    const help = `Replace ${name} with a dynamic table or a plain view first, or keep the task.`;
    return [blocker("target-stream", message, reader.location, help)];
  }
  if (!isDynamic(reader) || reader.refreshUsing === null) return [];
  const message = `The custom incremental table ${name} depends on ${target}, and cannot go on from another table of that name.`;
  const help = `Keep the task. Creating ${name} again would lose the rows that it cannot recompute.`;
  return [blocker("target-stream", message, reader.location, help)];
}

interface ChangeRead {
  readonly task: Task;
  readonly location: Location;
  readonly appendOnly: boolean;
}

/** The tasks that read a table's CHANGES() with no stream, by table. */
const changeReadsIn = memoized((catalog: Catalog) => {
  const found = new Map<Relation, ChangeRead[]>();
  for (const task of catalog.tasks.filter(({ supersededAt }) => !supersededAt)) {
    for (const step of task.steps) {
      if (step.kind !== "dml" || !/\bCHANGES\b/i.test(step.snippet.text)) continue;
      for (const { name, modifiers } of tablesRead(step.statement)) {
        const clause = modifiers.map((range) => slice(step.snippet.text, range)).find((sql) => /^CHANGES/i.test(sql));
        if (!clause) continue;
        const read = { task, location: step.location, appendOnly: /APPEND_ONLY/i.test(clause) };
        append(found, catalog.resolve(name, step.scope), read);
      }
    }
  }
  return found;
});

/** CHANGES() is a stream without a name, so the same tables show it other rows or none. */
function changeReadBlockers(relation: Relation, placed: Placed, full: boolean): Blocker[] {
  return (changeReadsIn(placed.objects.catalog).get(relation) ?? [])
    .filter(({ appendOnly }) => appendOnly || full || reinserts(placed))
    .map(({ task, location }) => {
      const message = `Task ${idOf(task.name)} reads the CHANGES of ${idOf(relation.name)}, and would not get the same rows once ${idOf(placed.load.target.name)} is a dynamic table.`;
      return blocker("target-stream", message, location);
    });
}

export function readerBlockers(placed: Placed, full: boolean, converted: Converted): Blocker[] {
  const { load, objects } = placed;
  const { catalog } = objects;
  const isRead = catalog.dependantsOf(load.target).length || catalog.streamsOn(load.target).length;
  if (!isRead && !changeReadsIn(catalog).has(load.target)) return [];
  const target = idOf(load.target.name);
  return [...reachable<Relation>([load.target], (each) => catalog.dependantsOf(each))].flatMap((relation) => [
    ...(relation === load.target ? [] : dependantBlockers(relation, target)),
    ...changeReadBlockers(relation, placed, full),
    ...catalog.streamsOn(relation).flatMap((stream) => {
      const why = whyStranded(stream, placed, full, converted);
      const message = `The stream ${idOf(stream.name)} could not move to the new ${target}: ${why}.`;
      return why ? [blocker("target-stream", message, stream.location)] : [];
    }),
  ]);
}
