/** The tasks next to a task or a pipeline: along a task graph, and through the tables that they share. */
import type { TaskPlan } from "../../plan/types";
import { idOf, type Name } from "../../sql/names";
import { append } from "../../util/collections";
import { inputsOf, parentsOf } from "./flow";

export interface Neighbour {
  readonly task: TaskPlan;
  /** The table that one writes and the other reads. Null where one runs after the other. */
  readonly through: Name | null;
}

interface Side {
  readonly shown: readonly Neighbour[];
  /** Whether there are others. They are not counted, since a shared table would make that quadratic. */
  readonly hasMore: boolean;
}

export type Neighbours = Readonly<Record<"upstream" | "downstream", Side>>;

const MOST_SHOWN = 12;

const ownName = ({ name }: TaskPlan): Name[] => [name];
const outputs = ({ writes }: TaskPlan): readonly Name[] => writes;

const inputs = (task: TaskPlan): Name[] => inputsOf(task, [...task.streams.map(({ source }) => source), ...task.reads]);

function sharedFolders(a: string, b: string): number {
  const other = b.split(/[\\/]/);
  return [...a.split(/[\\/]/), null].findIndex((part, at) => part !== other[at]);
}

export function createNeighbours(all: readonly TaskPlan[]): (tasks: readonly TaskPlan[]) => Neighbours {
  type Names = (task: TaskPlan) => readonly Name[];
  const link = (ours: Names, theirs: Names, isTable: boolean) => {
    const byName = new Map<string, TaskPlan[]>();
    for (const task of all) for (const name of theirs(task)) append(byName, idOf(name), task);
    return { ours, byName, isTable };
  };
  const upstream = [link(parentsOf, ownName, false), link(inputs, outputs, true)];
  const downstream = [link(ownName, parentsOf, false), link(outputs, inputs, true)];

  function side(tasks: readonly TaskPlan[], links: typeof upstream): Side {
    // Tasks may have a copy for each environment. Of a neighbour's copies, the one in the nearest file is meant.
    const own = new Set(tasks.map(({ name }) => idOf(name)));
    const found = new Map<string, Neighbour>();
    const nearness = ({ location }: TaskPlan): number => sharedFolders(location.file, tasks[0]?.location.file ?? "");
    for (const { ours, byName, isTable } of links) {
      for (const [id, name] of new Map(tasks.flatMap(ours).map((each) => [idOf(each), each]))) {
        for (const task of byName.get(id) ?? []) {
          const key = idOf(task.name);
          const copy = found.get(key)?.task;
          if (own.has(key) || (copy && nearness(copy) >= nearness(task))) continue;
          if (!copy && found.size === MOST_SHOWN) return { shown: [...found.values()], hasMore: true };
          found.set(key, { task, through: isTable ? name : null });
        }
      }
    }
    return { shown: [...found.values()], hasMore: false };
  }
  return (tasks) => ({ upstream: side(tasks, upstream), downstream: side(tasks, downstream) });
}
