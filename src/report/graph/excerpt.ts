/** As much of a pipeline as one picture can show legibly. */
import type { TablePlan, TaskPlan } from "../../plan/types";
import { idOf, type Name } from "../../sql/names";
import { flowAfter, flowBefore, inputsOf, type FlowChart } from "./flow";

export interface FlowExcerpt {
  readonly flow: FlowChart;
  readonly tasksLeftOut: number;
  /** Tables, views and streams. */
  readonly objectsLeftOut: number;
}

export const MOST_DRAWN_TASKS = 8;
/** On each side of one task or dynamic table. */
const MOST_EDGES = 5;

const tasksIn = ({ nodes }: FlowChart): number => nodes.filter(({ kind }) => kind === "task").length;

function excerptOf(whole: FlowChart, flow: FlowChart): FlowExcerpt {
  const tasksLeftOut = tasksIn(whole) - tasksIn(flow);
  return { flow, tasksLeftOut, objectsLeftOut: whole.nodes.length - flow.nodes.length - tasksLeftOut };
}

/** `tasks` come parents first. The first are kept, with the streams and tables that join them before any lookup. */
export function flowExcerpts(
  tasks: readonly TaskPlan[],
  tables: readonly TablePlan[],
): Record<"before" | "after", FlowExcerpt> {
  const first = tasks.slice(0, MOST_DRAWN_TASKS);
  const joining = new Set(
    first
      .flatMap(({ streams, writes }) => [...writes, ...streams.flatMap(({ name, source }) => [name, source])])
      .map(idOf),
  );
  const foremost = <Item>(items: readonly Item[], nameOf: (item: Item) => Name): Item[] => {
    const rank = (item: Item): number => Number(!joining.has(idOf(nameOf(item))));
    return items.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_EDGES);
  };
  const drawnTasks = first.map((task) => {
    const reads = foremost(inputsOf(task, task.reads), (name) => name);
    const read = new Set(reads.map(idOf));
    const streams = task.streams.filter(({ name }) => read.has(idOf(name)));
    return { ...task, reads, streams, writes: task.writes.slice(0, MOST_EDGES) };
  });
  const ofFirst = new Set(first.flatMap((task) => [...task.tables, ...(task.shared ?? [])].map(({ id }) => id)));
  const drawnTables = tables
    .filter(({ id }) => ofFirst.has(id))
    .map((table) => ({ ...table, sources: foremost(table.sources, ({ name }) => name) }));
  return {
    before: excerptOf(flowBefore(tasks), flowBefore(drawnTasks)),
    after: excerptOf(
      flowAfter({ tasks, pipelines: [{ tables }] }),
      flowAfter({ tasks: drawnTasks, pipelines: [{ tables: drawnTables }] }),
    ),
  };
}
