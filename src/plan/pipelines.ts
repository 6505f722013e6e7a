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
const streamsOfTask = (draft: Drafted): Stream[] => [
  ...new Set(
    [...draft.load.streams, ...draft.body.reads, ...tasksOf(draft).flatMap(({ whenStreams }) => whenStreams)].filter(
      (relation) => relation.kind === "stream",
    ),
  ),
];

/** The streams that nothing reads once the converted tasks have moved. A trigger goes on testing one that it never read. */
export function retiredStreams(tables: Tables, catalog: Catalog, retires: (task: Task) => boolean): Set<Relation> {
  const converted = new Set(
    tables.drafts.flatMap((draft) => (draft.trimmed ? [] : [...tasksOf(draft), ...draft.body.folded])),
  );
  return new Set(
    tables.drafts.flatMap((draft) =>
      streamsOfTask(draft).filter((stream) => {
        const consumers = consumingTasks(stream, catalog, draft.task);
        return consumers.length ? consumers.every((task) => converted.has(task)) : retires(draft.task);
      }),
    ),
  );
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
    if (idOf(a.name) !== idOf(b.name)) groups.join(a, b);
  };
  for (const draft of tables.drafts) {
    for (const partner of draft.partners) groups.join(draft.task, partner);
    const above = draft.sources.flatMap((source) => [source, ...tables.behind(source)]);
    for (const upstream of above.flatMap((source) => tables.replacing(source) ?? []))
      groups.join(upstream.task, draft.task);
    for (const stream of streamsOfTask(draft).filter((entry) => retired.has(entry))) {
      share(readers.get(stream) ?? draft.task, draft.task);
      readers.set(stream, draft.task);
    }
  }
  // One WHEN is edited, and restored, by one pipeline.
  for (const task of graph.order) {
    const [first, ...others] = task.whenStreams.flatMap((stream) => readers.get(stream) ?? []);
    if (first) for (const other of moves(task) ? [...others, task] : others) share(first, other);
  }
  return groups;
}

function streamPlans(
  drafts: readonly Drafted[],
  { catalog, tables, retired }: PlannedEstate,
): Map<Stream, { plan: StreamPlan; consumers: Task[] }> {
  const entries = drafts.flatMap((draft) =>
    [...streamsOfTask(draft), ...streamsOver(draft.load.target, catalog)].map((stream) => {
      const consumers = consumingTasks(stream, catalog, draft.task);
      const { mode, showInitialRows } = stream;
      const fate = retired.has(stream) ? "retires" : tables.replacing(stream.source) ? "moves" : "stays";
      const names = { name: draft.objects.nameOf(stream), source: draft.objects.nameOf(stream.source) };
      return [
        stream,
        {
          plan: { mode, showInitialRows, fate, consumers: consumers.map(({ name }) => name), ...names },
          consumers,
        },
      ] as const;
    }),
  );
  return new Map(entries);
}

/** Lower case letters, digits and underscores, so that it is the same folder on every file system. */
function folderName(drafts: readonly Drafted[], taken: Map<string, number>): string {
  const last = drafts.at(-1);
  const letters = last
    ? lastPart(last.load.target.name)
        .value.toLowerCase()
        .replace(/[^a-z0-9_]+/g, "_")
    : "";
  const base = letters
    .replace(/^_+|_+$/g, "")
    .slice(0, 60)
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)?$/, "$&_table");
  const count = (taken.get(base) ?? 0) + 1;
  taken.set(base, count);
  return count > 1 ? `${base}-${count}` : base;
}

export function pipelinesOf(estate: PlannedEstate): Omit<Pipeline, "wave">[] {
  const { catalog, graph, tables, plans, definitions } = estate;
  const groups = groupsOf(estate, (task) => plans.get(task)?.fate !== "stays");
  const drafts = new Map<Task, Drafted[]>();
  const members = new Map<Task, Task[]>();
  for (const draft of tables.drafts) append(drafts, groups.find(draft.task), draft);
  for (const task of graph.order) if (plans.get(task)?.fate !== "stays") append(members, groups.find(task), task);
  const waiting = new Map<Relation, Task[]>();
  for (const task of graph.order) for (const stream of task.whenStreams) append(waiting, stream, task);
  const planOf = (task: Task): TaskPlan[] => [plans.get(task) ?? []].flat();
  const taken = new Map<string, number>();
  return [...members]
    .sort(([, a], [, b]) => (planOf(a[0] as Task)[0]?.index ?? 0) - (planOf(b[0] as Task)[0]?.index ?? 0))
    .map(([group, tasks]) => {
      const own = drafts.get(group) ?? [];
      const byStream = streamPlans(own, estate);
      const streams = [...byStream.values()];
      const waiters = [...byStream.keys()].flatMap((stream) =>
        estate.retired.has(stream) ? (waiting.get(stream) ?? []) : [],
      );
      const involved = [
        ...tasks,
        ...waiters,
        ...streams.flatMap(({ plan, consumers }) => (plan.fate === "moves" ? consumers : [])),
      ];
      const roots = new Set(involved.flatMap((task) => graph.rootOf(task) ?? []));
      const around = new Set([
        ...[...roots].flatMap((root) => graph.membersOf(root)),
        ...involved.flatMap((task) => [task, ...parentsOf(task), ...graph.childrenOf(task)]),
      ]);
      for (const task of tasks) around.delete(task);
      return {
        name: folderName(own, taken),
        tasks: tasks.flatMap(planOf),
        neighbours: [...around].flatMap(planOf),
        tables: own.flatMap((draft) => definitions.get(draft) ?? []),
        streams: streams.map(({ plan }) => plan),
        dependants: own.flatMap(({ load, objects }) =>
          catalog.dependantsOf(load.target).map(({ name, kind }) => ({
            name,
            kind: kind === "view" ? kind : ("dynamic table" as const),
            reads: objects.nameOf(load.target),
          })),
        ),
        ...gainOf(
          tasks.flatMap(planOf),
          streams.map(({ plan }) => plan),
          own,
        ),
      };
    });
}
