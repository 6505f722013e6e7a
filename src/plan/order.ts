/** The tasks that read a table which another task writes. */
import type { Relation, Task } from "../catalog/types";
import type { Conversion, Drafted } from "../convert/types";
import { reachedBy } from "../ir/lineage";
import { append } from "../util/collections";
import type { TaskGraph } from "./graph";

export interface Readers {
  /** The tasks that read a draft's target. */
  of(draft: Drafted): readonly Task[];
  /** The tasks that read a table. */
  ofTable(table: Relation): readonly Task[];
  /** Those that read a draft's target in each run of its graph, before its own task has changed it. */
  early(draft: Drafted): Task[];
}

export function readersOf(conversions: readonly Conversion[], graph: TaskGraph): Readers {
  const readers = new Map<Relation, Task[]>();
  for (const { task, body } of conversions) {
    if (task.supersededAt) continue;
    const reached = body.objects.namesFunctions ? body.loads.flatMap((load) => reachedBy(load, body.objects)) : [];
    const unloaded = task.steps.flatMap((step) => (step.kind === "side-effect" ? step.reads : []));
    for (const relation of new Set([...body.reads, ...reached, ...unloaded])) append(readers, relation, task);
  }
  const ofTable = (table: Relation): readonly Task[] => readers.get(table) ?? [];
  const of = ({ load }: Drafted): readonly Task[] => ofTable(load.target);
  return { of, ofTable, early: (draft) => graph.earlier(draft.task, of(draft)) };
}
