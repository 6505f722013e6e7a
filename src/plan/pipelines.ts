/** Groups the tasks that must move together. */
import type { Catalog, Relation, Stream, Task } from "../catalog/types";
import type { Drafted } from "../convert/types";
import { idOf, lastPart } from "../sql/names";
import { append } from "../util/collections";
import { gainOf } from "./gain";
import { parentsOf, type TaskGraph } from "./graph";
import { tasksOf, type Tables } from "./tables";
import { consumingTasks, streamsOver } from "./target-readers";
import type { Pipeline, StreamPlan, TablePlan, TaskPlan } from "./types";

export interface PlannedEstate {
  readonly catalog: Catalog;
  readonly graph: TaskGraph;
  readonly tables: Tables;
  readonly plans: ReadonlyMap<Task, TaskPlan>;
  readonly definitions: ReadonlyMap<Drafted, readonly TablePlan[]>;
  readonly retired: ReadonlySet<Relation>;
}

/** The streams that its tasks read, drain or wait for. */
function streamsOfTask(draft: Drafted): Stream[] {
  const streams = new Set(draft.load.streams);
  for (const relations of [draft.body.reads, ...tasksOf(draft).map(({ whenStreams }) => whenStreams)])
    for (const relation of relations) if (relation.kind === "stream") streams.add(relation);
  return [...streams];
}

/** The streams that nothing reads once the converted tasks have moved. A trigger goes on testing one that it never read. */
export function retiredStreams(tables: Tables, catalog: Catalog, retires: (task: Task) => boolean): Set<Relation> {
  const converted = new Set<Task>();
  for (const draft of tables.drafts)
    for (const task of draft.trimmed ? [] : [...tasksOf(draft), ...draft.body.folded]) converted.add(task);
  const retired = new Set<Relation>();
  for (const draft of tables.drafts) {
    for (const stream of streamsOfTask(draft)) {
      const consumers = consumingTasks(stream, catalog, draft.task);
      if (consumers.length ? consumers.every((task) => converted.has(task)) : retires(draft.task)) retired.add(stream);
    }
  }
  return retired;
}

class Groups<Item> {
  private readonly parents = new Map<Item, Item>();

  find(item: Item): Item {
    let root = item;
    for (let next; (next = this.parents.get(root));) root = next;
    if (root !== item) this.parents.set(item, root);
    return root;
  }

  join(a: Item, b: Item): void {
    if (this.find(a) !== this.find(b)) this.parents.set(this.find(b), this.find(a));
  }
}

export function groupsOf(
  { graph, tables, retired }: Pick<PlannedEstate, "graph" | "tables" | "retired">,
  moves: (task: Task) => boolean,
): Groups<Task> {
  const groups = new Groups<Task>();
  for (const task of graph.order.filter(moves)) {
    for (const child of graph.childrenOf(task).filter(moves)) groups.join(task, child);
  }
  const readers = new Map<Relation, Task>();
  // An account holds one copy of a task, so its copies in other folders share no stream with it.
  const share = (a: Task, b: Task): void => {
    if (a !== b && idOf(a.name) !== idOf(b.name)) groups.join(a, b);
  };
  for (const draft of tables.drafts) {
    for (const partner of draft.partners) groups.join(draft.task, partner);
    for (const source of tables.throughViews(draft))
      groups.join(tables.replacing(source)?.task ?? draft.task, draft.task);
    for (const stream of streamsOfTask(draft).filter((entry) => retired.has(entry))) {
      share(readers.get(stream) ?? draft.task, draft.task);
      readers.set(stream, draft.task);
    }
  }
  // One WHEN is edited, and restored, by one pipeline.
  for (const task of graph.order) {
    const sharing = task.whenStreams.map((stream) => readers.get(stream)).filter((reader) => !!reader);
    if (sharing[0]) for (const other of moves(task) ? [...sharing, task] : sharing) share(sharing[0], other);
  }
  return groups;
}

/** The streams that the tasks read and those on their targets, each with a table that has to do with it. */
function streamsAround(drafts: readonly Drafted[], catalog: Catalog): Map<Stream, Drafted> {
  const streams = new Map<Stream, Drafted>();
  for (const draft of drafts)
    for (const stream of [...streamsOfTask(draft), ...streamsOver(draft.load.target, catalog)])
      streams.set(stream, draft);
  return streams;
}

/** Lower case letters, digits and underscores, so that it is the same folder on every file system. */
function folderName(drafts: readonly Drafted[], taken: Map<string, number>): string {
  const last = drafts.at(-1);
  const base = (last ? lastPart(last.load.target.name).value : "")
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, "_")
    .replace(/^_+|_+$/g, "")
    .slice(0, 60)
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)?$/, "$&_table");
  const count = (taken.get(base) ?? 0) + 1;
  taken.set(base, count);
  return count > 1 ? `${base}-${count}` : base;
}

/** All in the graphs of the `involved`, but the pipeline's own `tasks`. */
function neighboursOf(tasks: readonly Task[], involved: readonly Task[], graph: TaskGraph): Task[] {
  const around = new Set<Task>();
  for (const root of new Set(involved.map((task) => graph.rootOf(task))))
    for (const member of root ? graph.membersOf(root) : []) around.add(member);
  for (const task of involved)
    for (const each of [task, ...parentsOf(task), ...graph.childrenOf(task)]) around.add(each);
  for (const task of tasks) around.delete(task);
  return [...around];
}

export function pipelinesOf(estate: PlannedEstate): Omit<Pipeline, "wave">[] {
  const { catalog, graph, tables, plans, definitions, retired } = estate;
  const groups = groupsOf(estate, (task) => plans.get(task)?.fate !== "stays");
  const drafts = new Map<Task, Drafted[]>();
  const members = new Map<Task, Task[]>();
  for (const draft of tables.drafts) append(drafts, groups.find(draft.task), draft);
  for (const task of graph.order) if (plans.get(task)?.fate !== "stays") append(members, groups.find(task), task);
  const waiting = new Map<Relation, Task[]>();
  for (const task of graph.order) for (const stream of task.whenStreams) append(waiting, stream, task);
  const plansOf = (tasks: readonly Task[]) => tasks.map((task) => plans.get(task)).filter((plan) => !!plan);
  const taken = new Map<string, number>();
  return [...members]
    .map(([group, tasks]) => ({ tasks, moving: plansOf(tasks), own: drafts.get(group) ?? [] }))
    .sort((a, b) => (a.moving[0]?.index ?? 0) - (b.moving[0]?.index ?? 0))
    .map(({ tasks, moving, own }) => {
      const [waiters, readers, streams]: [Task[], Task[], StreamPlan[]] = [[], [], []];
      for (const [stream, { task, objects }] of streamsAround(own, catalog)) {
        const consumers = consumingTasks(stream, catalog, task);
        const { mode, showInitialRows } = stream;
        const fate = retired.has(stream) ? "retires" : tables.replacing(stream.source) ? "moves" : "stays";
        const [name, source] = [objects.nameOf(stream), objects.nameOf(stream.source)];
        streams.push({ name, source, mode, showInitialRows, fate, consumers: consumers.map((each) => each.name) });
        if (fate === "retires") waiters.push(...(waiting.get(stream) ?? []));
        if (fate === "moves") readers.push(...consumers);
      }
      return {
        name: folderName(own, taken),
        tasks: moving,
        neighbours: plansOf(neighboursOf(tasks, [...tasks, ...waiters, ...readers], graph)),
        tables: own.flatMap((draft) => definitions.get(draft) ?? []),
        streams,
        dependants: own.flatMap(({ load, objects }) =>
          catalog.dependantsOf(load.target).map(({ name, kind }) => ({
            name,
            kind: kind === "view" ? kind : ("dynamic table" as const),
            reads: objects.nameOf(load.target),
          })),
        ),
        ...gainOf(moving, streams, own),
      };
    });
}
