/** The task graphs of the input. A cycle, which Snowflake forbids, leaves its tasks without a root. */
import { isRoot } from "../catalog/objects";
import type { Task } from "../catalog/types";
import { append } from "../util/collections";
import { topological } from "../util/graph";

export interface TaskGraph {
  /** Parents first. The members of a cycle, and all that follow them, come last. */
  readonly order: readonly Task[];
  /** Those that run after it. A finalizer counts for every task that has no other. */
  childrenOf(task: Task): readonly Task[];
  /** Null where the input lacks it, or a cycle hides it. */
  rootOf(task: Task): Task | null;
  membersOf(root: Task): readonly Task[];
  /** Those of the candidates that have finished, in each run of the graph, before it starts. */
  earlier(task: Task, candidates: readonly Task[]): Task[];
  inCycle(task: Task): boolean;
}

export function parentsOf({ after, finalizes }: Task): Task[] {
  const links = finalizes ? [...after, finalizes] : after;
  return links.map(({ task }) => task).filter((task) => !!task);
}

export function taskGraph(all: readonly Task[]): TaskGraph {
  const tasks = all.filter(({ supersededAt }) => !supersededAt);
  const { sorted, cyclic } = topological(tasks, parentsOf);
  const roots = new Map<Task, Task | null>();
  const children = new Map<Task, Task[]>();
  const members = new Map<Task, Task[]>();
  const finalizers = new Map<Task, Task>();
  for (const task of sorted) {
    const above = parentsOf(task).map((parent) => roots.get(parent));
    const root = isRoot(task) ? task : (above.find(Boolean) ?? null);
    roots.set(task, root);
    if (root) append(members, root, task);
    if (root && task.finalizes) finalizers.set(root, task);
  }
  for (const task of tasks) for (const parent of parentsOf(task)) append(children, parent, task);
  const stuck = new Set(cyclic);
  const positions = new Map(sorted.map((task, index) => [task, index]));
  const positionOf = (task: Task): number => positions.get(task) ?? Infinity;
  return {
    order: [...sorted.filter(({ finalizes }) => !finalizes), ...sorted.filter(({ finalizes }) => finalizes), ...cyclic],
    childrenOf(task) {
      const root = roots.get(task);
      const finalizer = root && finalizers.get(root);
      return children.get(task) ?? (finalizer && finalizer !== task ? [finalizer] : []);
    },
    rootOf: (task) => roots.get(task) ?? null,
    membersOf: (root) => members.get(root) ?? [],
    earlier(task, candidates) {
      if (task.finalizes)
        return candidates.filter((other) => other !== task && roots.get(other) === task.finalizes?.task);
      // Parents come first in `sorted`, so the way up ends at the first candidate. Most often there is none.
      const first = candidates.reduce((least, other) => Math.min(least, positionOf(other)), Infinity);
      if (first >= positionOf(task)) return [];
      const above = new Set(parentsOf(task));
      for (const next of above) if (positionOf(next) > first) for (const parent of parentsOf(next)) above.add(parent);
      return candidates.filter((other) => above.has(other));
    },
    inCycle: (task) => stuck.has(task),
  };
}
