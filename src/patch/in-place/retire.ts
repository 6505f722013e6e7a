/** Removes the tasks that retire, and then whatever only they used. */
import { withoutLayout } from "../../catalog/notes";
import { isRoot } from "../../catalog/objects";
import type { Task } from "../../catalog/types";
import { idOf } from "../../sql/names";
import { reachable } from "../../util/graph";
import type { PatchContext } from "../context";
import type { Thing } from "../repository/references";
import { creates, isQuery, where, type FileStatement } from "../repository/statements";
import { LeftOut } from "../types";

function removeWithQueries(thing: Thing, { references, revision }: PatchContext): void {
  for (const statement of [...references.about(thing), ...references.using(thing).filter(isQuery)]) {
    revision.remove(statement);
  }
}

/** An overloaded procedure stays, since calls are matched by name and another caller may mean another overload. */
function isOverloaded(thing: Thing, { references }: PatchContext): boolean {
  const signature = ({ text, head }: FileStatement): string =>
    withoutLayout(/^[^)]*/.exec(text.slice(head?.nameRange.end))?.[0] ?? "");
  return thing.kind === "other" && new Set(references.about(thing).filter(creates).map(signature)).size > 1;
}

/** The procedures that the tasks ran, the streams that retire, and the views that stood between those and the tasks. */
function leftovers(tasks: readonly Task[], context: PatchContext): Set<Thing> {
  const { references, streams } = context;
  const procedures = references.calledBy(tasks);
  const reached = references.withViews([...tasks, ...procedures]);
  const retiring = [...streams].flatMap(([stream, { fate }]) => (fate === "retires" ? [stream] : []));
  const found = reachable<Thing>(retiring, (thing) =>
    references
      .using(thing)
      .flatMap((statement) => references.subjectOf(statement) ?? [])
      .filter((reader) => reader.kind === "view" && reached.has(reader)),
  );
  return new Set([...found, ...procedures.filter((procedure) => !isOverloaded(procedure, context))]);
}

function removeLeftovers(context: PatchContext): void {
  const { references, revision, converted, pipeline } = context;
  const tasks = [...context.tasks.keys()].filter((task) => converted.has(task));
  const going = leftovers(tasks, context);
  const bodies = new Set(tasks.map(({ body }) => withoutLayout(body)));
  const runsByHand = ({ verb, text }: FileStatement): boolean =>
    verb === "CALL" && (/\(\s*\)\s*$/.test(text) || bodies.has(withoutLayout(text)));
  const graphs = new Set(pipeline.tasks.flatMap(({ graphObject }) => (graphObject ? [idOf(graphObject)] : [])));
  const keeps = (thing: Thing) => (statement: FileStatement) => {
    if (!revision.isOpen(statement) || isQuery(statement)) return false;
    const user = references.subjectOf(statement);
    if (!user) return !runsByHand(statement);
    // A task that stays, or its graph, names a retired stream only in the WHEN that it loses.
    const waited =
      thing.kind === "stream" && (user.kind === "task" ? context.tasks.has(user) : graphs.has(idOf(user.name)));
    return !going.has(user) && !waited && !(user.kind === "task" && converted.has(user));
  };

  for (let size = -1; size !== going.size;) {
    size = going.size;
    for (const thing of going) {
      const user = references.using(thing).find(keeps(thing));
      if (!user) continue;
      going.delete(thing);
      if (thing.kind !== "stream") continue;
      revision.warnings.add(
        `${idOf(thing.name)} stays, since ${where(user)} uses it. No task reads it any more, and 5_cleanup.sql would drop it.`,
      );
    }
  }
  for (const thing of going) {
    removeWithQueries(thing, context);
    for (const call of references.using(thing).filter(runsByHand)) revision.remove(call);
  }
}

export function retire(context: PatchContext): void {
  const { references, revision, tasks, converted } = context;
  const retiring = [...tasks].filter(([, { fate }]) => fate === "retires").map(([task]) => task);
  for (const task of retiring) {
    const graph = isRoot(task) && task.graphObject && references.find("TASK GRAPH", task.graphObject, task.scope);
    for (const thing of graph ? [task, graph] : [task]) removeWithQueries(thing, context);
  }
  removeLeftovers(context);

  for (const task of retiring) {
    for (const statement of references.using(task)) {
      const user = references.subjectOf(statement);
      if (!revision.isOpen(statement) || (user?.kind === "task" && converted.has(user))) continue;
      if (statement.verb === "CALL" && /^call\s+system\$/i.test(statement.text)) revision.remove(statement);
      else {
        throw new LeftOut(
          `The statement at ${where(statement)} needs the task ${idOf(task.name)}, which would retire. Change it first.`,
        );
      }
    }
  }
}
