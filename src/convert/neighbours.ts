/** The blockers that other statements of the input raise, by sharing a stream or a target with the task. */
import { keyOf } from "../catalog/names/name-index";
import { taskOf } from "../catalog/objects";
import type { Access, Catalog, Relation, Stream, Task, WriteAccess } from "../catalog/types";
import { blocker } from "../findings";
import type { Blocker } from "../findings/types";
import { placeOf, type Location } from "../sql/location";
import { idOf } from "../sql/names";
import { append, memoized } from "../util/collections";
import { someOf } from "../util/wording";
import type { Context } from "./types";

/** It runs by itself, and is not one of these tasks. A policy goes with its table. */
function isRival({ by }: Access, own: readonly (Task | null)[]): boolean {
  return by.kind === "task" ? !own.includes(by.task) : ["pipe", "alert", "altered-task"].includes(by.kind);
}

/** A sentence to follow a claim about the write, where that is an inference. */
export const groundsOf = ({ guessed }: WriteAccess, claim = "That"): string =>
  guessed
    ? ` ${claim} is inferred: it computes a table's name, and a string in its code names this one. If it is wrong, leave that code out of the input.`
    : "";

/** The writes to the target by scripts, and by procedures that no task calls, under any name that it has had. */
export function manualWrites({ load: { target }, task, objects: { catalog } }: Context): WriteAccess[] {
  const former = target.kind === "table" ? target.formerNames.map((name) => catalog.resolve(name, target.scope)) : [];
  const isManual = ({ by }: WriteAccess): boolean => by.kind === "script" || by.kind === "procedure";
  const writes = (table: Relation): WriteAccess[] => catalog.writersOf(table, task).filter(isManual);
  return former.length ? [...new Set([target, ...former].flatMap(writes))] : writes(target);
}

const MOST_NAMED = 3;

export function placesOf(found: readonly { readonly location: Location }[]): string {
  return someOf([...new Set(found.map(({ location }) => placeOf(location)))], MOST_NAMED);
}

/**
 * The writes by what runs by itself, by who that is. The copies of a task in other folders are one writer. Thousands of
 * tasks may write one table, so this is worked out once for them all.
 */
const byWriter = memoized((writes: readonly WriteAccess[]) => {
  const writers = new Map<string, WriteAccess[]>();
  for (const write of writes.filter((each) => isRival(each, [])))
    append(writers, write.by.kind === "task" ? keyOf(write.by.task.name) : write.label, write);
  return writers;
});

/** One blocker for all the rivals. `folded` are the other tasks whose statements the conversion takes in. */
export function otherWriters(
  target: Relation,
  task: Task,
  folded: readonly (Task | null)[],
  catalog: Catalog,
): Blocker[] {
  const writes = catalog.writersOf(target);
  if (!writes.some((write) => isRival(write, [task]))) return [];
  const writers = byWriter(writes);
  const taken = folded.flatMap((each) => (each ? keyOf(each.name) : []));
  const own = new Set([
    keyOf(task.name),
    ...taken.filter((key) => !writers.get(key)?.some((write) => isRival(write, folded))),
  ]);
  const named: WriteAccess[] = [];
  for (const [key, [write]] of writers) if (write && !own.has(key) && named.push(write) === MOST_NAMED) break;
  if (!named[0]) return [];
  const labels = named.map(({ label }) => label);
  const rivals = someOf(labels, MOST_NAMED, writers.size - [...own].filter((key) => writers.has(key)).length);
  const guessed = named.find((write) => write.guessed);
  const grounds = guessed && named.length > 1 ? groundsOf(guessed, `That ${guessed.label} does`) : groundsOf(named[0]);
  return [blocker("other-writer", `${idOf(target.name)} is also written by ${rivals}.${grounds}`, named[0].location)];
}

const CROWD = 10;

/** More than ten tasks write the table, as they do one of errors. */
export const isCrowded = (target: Relation, catalog: Catalog): boolean =>
  byWriter(catalog.writersOf(target)).size > CROWD;

/** `duplicates` run the task's own statement, so it does not matter which of them takes a change. */
export function sharedStream(
  stream: Stream,
  task: Task,
  folded: readonly Task[],
  catalog: Catalog,
  duplicates: readonly Task[] = [],
): Blocker[] {
  const all = catalog.consumersOf(stream, task);
  if (all.length === 1 && all[0] && !isRival(all[0], [task])) return [];
  const copies = new Set([...folded, ...duplicates].map(({ name }) => keyOf(name)));
  const rival = all.find(
    (access) => isRival(access, [task]) && !taskOf(access).some(({ name }) => copies.has(keyOf(name))),
  );
  const name = idOf(stream.name);
  if (rival) {
    const message = `${name} is also consumed by ${rival.label}, so each sees only part of the changes.`;
    return [blocker("shared-stream", message, rival.location)];
  }
  const own = [task, ...folded];
  const consumers = all.filter((access) => access.by.kind === "task" && !isRival(access, own));
  const transactions = new Set(
    consumers.map(({ step, label }) =>
      step?.kind === "dml" && step.transaction ? `${label} ${step.transaction}` : step,
    ),
  );
  const message = `${transactions.size} of its statements read ${name} outside one transaction, so the first takes the changes from the rest.`;
  return transactions.size > 1 ? [blocker("shared-stream", message, consumers[1]?.location ?? task.location)] : [];
}
