/** The task graphs of the input. A cycle, which Snowflake forbids, leaves its tasks without a root. */
import type { Task } from "../catalog/types";

export interface TaskGraph {
  /** Parents first. The members of a cycle, and all that follow them, come last. */
  readonly order: readonly Task[];
  /** Those that run after it. A finalizer counts for every task that has no other. */
  childrenOf(task: Task): readonly Task[];
  /** Null where the input lacks it, or a cycle hides it. */
  rootOf(task: Task): Task | null;
  membersOf(root: Task): readonly Task[];
  inCycle(task: Task): boolean;
}

export function pushTo<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

export const parentsOf = (task: Task): Task[] =>
  [...task.after, ...(task.finalizes ? [task.finalizes] : [])].flatMap((link) => link.task ?? []);

/** Each item after those that it depends on, and apart from them the items that a cycle holds up. */
export function topological<Item>(
  items: readonly Item[],
  dependencies: (item: Item) => readonly Item[],
): { sorted: Item[]; cyclic: Item[] } {
  const members = new Set(items);
  const dependants = new Map<Item, Item[]>();
  const waiting = new Map<Item, number>();
  for (const item of items) {
    const needed = new Set(dependencies(item).filter((other) => members.has(other)));
    waiting.set(item, needed.size);
    for (const other of needed) pushTo(dependants, other, item);
  }
  const sorted = items.filter((item) => !waiting.get(item));
  for (const item of sorted) {
    for (const next of dependants.get(item) ?? []) {
      waiting.set(next, (waiting.get(next) ?? 0) - 1);
      if (!waiting.get(next)) sorted.push(next);
    }
  }
  return { sorted, cyclic: items.filter((item) => waiting.get(item)) };
}

export function taskGraph(all: readonly Task[]): TaskGraph {
  const tasks = all.filter(({ supersededAt }) => !supersededAt);
  const { sorted, cyclic } = topological(tasks, parentsOf);
  const roots = new Map<Task, Task | null>();
  const children = new Map<Task, Task[]>();
  const members = new Map<Task, Task[]>();
  const finalizers = new Map<Task, Task>();
  for (const task of sorted) {
    const isRoot = !task.after.length && !task.finalizes;
    const root = isRoot
      ? task
      : (parentsOf(task)
          .map((parent) => roots.get(parent))
          .find(Boolean) ?? null);
    roots.set(task, root);
    if (root) pushTo(members, root, task);
    if (root && task.finalizes) finalizers.set(root, task);
  }
  for (const task of tasks) for (const parent of parentsOf(task)) pushTo(children, parent, task);
  const stuck = new Set(cyclic);
  return {
    order: [...sorted.filter(({ finalizes }) => !finalizes), ...sorted.filter(({ finalizes }) => finalizes), ...cyclic],
    childrenOf(task) {
      const root = roots.get(task);
      const finalizer = root && finalizers.get(root);
      return children.get(task) ?? (finalizer && finalizer !== task ? [finalizer] : []);
    },
    rootOf: (task) => roots.get(task) ?? null,
    membersOf: (root) => members.get(root) ?? [],
    inCycle: (task) => stuck.has(task),
  };
}
