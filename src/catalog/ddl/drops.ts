/** In a migration a DROP is history, unless it is under a condition. Anywhere else it is most often the teardown at the end of a worksheet. */
import { placeOf } from "../../sql/location";
import { idOf } from "../../sql/names";
import type { Overloads, TaskDraft } from "../estate";
import { Container } from "../names/containers";
import type { Named, Namespace } from "../names/namespace";
import type { Head } from "../../sql/head";
import type { Reader } from "./reader";
import { readSignatureKey } from "./routines";

function drop<Value extends Named>(reader: Reader, namespace: Namespace<Value>, value: Value): void {
  if (reader.isHistory) return namespace.remove(value);
  reader.estate.tornDown.add(value);
  if (reader.session.migration) reader.note(value, `stands under a condition, so ${idOf(value.name)} counts as live.`);
}

function dropTask(reader: Reader, task: TaskDraft): void {
  const location = reader.sql.locate(0);
  drop(reader, reader.estate.tasks, task);
  if (reader.isHistory) task.supersededAt = location;
  else if (!reader.session.migration)
    task.notes.push(`The DROP at ${placeOf(location)} was taken for a teardown, so the task counts as live.`);
}

function dropRoutine<Routine>(reader: Reader, namespace: Namespace<Overloads<Routine>>): void {
  const [name, key] = [reader.name(), readSignatureKey(reader)];
  reader.change(namespace, name, (overloads) => {
    if (reader.isHistory) overloads.variants.delete(key);
    if (!reader.isHistory || !overloads.variants.size) drop(reader, namespace, overloads);
  });
}

function dropContainer(reader: Reader, container: Container): void {
  const { estate } = reader;
  for (const task of reader.inside(estate.tasks, container)) dropTask(reader, task);
  const others: Namespace<Named>[] = [estate.relations, estate.pipes, estate.procedures];
  for (const namespace of others)
    for (const value of reader.inside(namespace, container)) drop(reader, namespace, value);
}

export function readDrop(reader: Reader, { kind }: Head): void {
  const { estate, session } = reader;
  const dropFrom = <Value extends Named>(namespace: Namespace<Value>): void =>
    reader.change(namespace, reader.name(), (value) => drop(reader, namespace, value));
  if (kind === "TABLE" || kind === "VIEW" || kind === "STREAM") dropFrom(estate.relations);
  else if (kind === "TASK") reader.change(estate.tasks, reader.name(), (task) => dropTask(reader, task));
  else if (kind === "TASK GRAPH") dropFrom(estate.graphs);
  else if (kind === "PIPE") dropFrom(estate.pipes);
  else if (kind === "ALERT") dropFrom(estate.alerts);
  else if (kind === "PROCEDURE") dropRoutine(reader, estate.procedures);
  else if (kind === "FUNCTION") dropRoutine(reader, estate.functions);
  else if (session.migration && (kind === "SCHEMA" || kind === "DATABASE"))
    dropContainer(reader, new Container(kind, reader.name(), reader.scope));
}
