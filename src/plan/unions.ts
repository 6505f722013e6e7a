/**
 * Several tasks on one table become one dynamic table in two cases: each only appends a stream of its own, which is a
 * UNION ALL, or all run the same statement on the same stream. The task that runs most often leads: the table takes its
 * warehouse and its period, and is judged as if that task did the work of all.
 */
import type { Catalog, Relation, Task } from "../catalog/types";
import { differingSetting } from "../convert/body/loads";
import { isSameLoad } from "../convert/body/repeats";
import { liftedIf, stands, type Conversion, type PlanOptions } from "../convert/types";
import { sessionEffect } from "../dialect/parameters";
import type { Blocker } from "../findings/types";
import type { Load } from "../normalize/load";
import { idOf } from "../sql/names";
import { append } from "../util/collections";
import type { TaskGraph } from "./graph";
import { convertTask } from "./limits";
import { periodOf } from "./timing";

export interface Union {
  /** The lead's. It has a draft only if the union can be made. */
  readonly conversion: Conversion;
  readonly partners: readonly Task[];
}

const UNITED = "one table for all its writers";

interface Writer extends Conversion {
  readonly load: Load;
}

/** The task's write from a stream, if that is all that it does. */
function soleLoad({ task, body }: Conversion): Load | null {
  const [load, other] = body.loads;
  if (!load || other || body.targets.length > 1 || task.steps.some(({ kind }) => kind === "session")) return null;
  if (body.folded.length || body.workTables.length) return null;
  return load.streams.length && !load.rebuild && !load.followUpDeletes.length ? load : null;
}

/** A watermark or a test for absent keys would see the other tasks' rows. */
function appendOwnStreams(group: readonly Writer[]): boolean {
  const streams = group.flatMap(({ load }) => load.streams);
  return (
    new Set(streams).size === streams.length &&
    group.every(({ load }) => load.appends && !load.others.includes(load.target))
  );
}

function areDuplicates(lead: Writer, others: readonly Writer[]): boolean {
  const isSame = ({ body, load }: Writer): boolean =>
    !body.blockers.some(stands) &&
    body.reads.every((read) => lead.body.reads.includes(read)) &&
    !load.repeated === !lead.load.repeated &&
    !differingSetting([load.parameters, lead.load.parameters]) &&
    isSameLoad(load, lead.load);
  return others.every(isSame);
}

/** What one dynamic table has only one of. */
function settingsOf({ owner, state, properties }: Task): string {
  const settings = Object.entries(properties).filter(
    ([name]) => name === "EXECUTE_AS_USER" || sessionEffect(name) === "settings",
  );
  return JSON.stringify([owner, state === "suspended", settings.sort()]);
}

/** By each task that is part of one. */
export function unionsOf(
  candidates: readonly Conversion[],
  graph: TaskGraph,
  catalog: Catalog,
  options: PlanOptions,
): Map<Task, Union> {
  const byTarget = new Map<Relation, Writer[]>();
  for (const conversion of candidates) {
    const load = soleLoad(conversion);
    if (load) append(byTarget, load.target, { load, ...conversion });
  }
  const unions = new Map<Task, Union>();
  for (const group of byTarget.values()) {
    if (group.length < 2) continue;
    const period = ({ task }: Writer): number => periodOf(graph.rootOf(task)) ?? Number.MAX_VALUE;
    const [lead, ...others] = group.sort((a, b) => period(a) - period(b));
    const tasks = group.map(({ task }) => task);
    const partners = tasks.slice(1);
    // The copies of a task in several folders are one writer.
    const differ = new Set(tasks.map(({ name }) => idOf(name))).size === tasks.length;
    if (!lead || !differ || new Set(tasks.map(settingsOf)).size > 1) continue;
    const appends = appendOwnStreams(group);
    if (!appends && !areDuplicates(lead, others)) continue;

    const united = convertTask(lead.task, catalog, options, undefined, {
      partners,
      duplicates: appends ? [] : partners,
    });
    if (united.drafts.some(({ transform, load }) => (appends && transform !== "append") || load.followUpDeletes.length))
      continue;
    const holds = appends
      ? `Its table holds the rows of ${tasks.length} tasks, which`
      : `${tasks.length} tasks run this statement on the same stream. They become one table, and`;
    const note = `${holds} retire together. It takes the warehouse and the period of this one.`;
    const leftOut = [united, ...(appends ? [] : others)].flatMap(({ body }) => body.leftOut);
    const conversion = {
      ...united,
      body: { ...lead.body, leftOut },
      blockers: [...(united.drafts.length ? liftedRivals(lead) : []), ...united.blockers],
      warnings: [note, ...united.warnings],
    };
    for (const task of tasks) unions.set(task, { conversion, partners });
  }
  return unions;
}

export const liftedRivals = ({ blockers }: Conversion): Blocker[] =>
  blockers
    .filter(({ id, remedy }) => (id === "other-writer" || id === "shared-stream") && !remedy)
    .map((found) => liftedIf(found, UNITED));
