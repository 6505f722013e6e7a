/**
 * What other choices would change, counted by deciding again. Only the tasks that the choices touch are decided again,
 * with those that share a graph, a table or a stream with them, so a large estate is not planned once for each.
 */
import type { Relation, Task } from "../../catalog/types";
import { isPort, type Conversion, type PlanOptions } from "../../convert/types";
import { feeding } from "../../ir/lineage";
import { append } from "../../util/collections";
import { reachable } from "../../util/graph";
import type { Offer } from "../alternative";
import { decide, type Decided } from "../decide";
import type { TaskGraph } from "../graph";
import type { Planning } from "../settle";
import type { Decision, TaskPlan } from "../types";

/** The plan so far. */
export interface Standing {
  readonly planning: Planning;
  readonly decided: Decided;
  /** By task, best first. */
  readonly offers: ReadonlyMap<Task, readonly Offer[]>;
  readonly plans: ReadonlyMap<Task, TaskPlan>;
}

export interface WhatIf {
  /** The tasks that it is known to touch. */
  readonly touched: readonly Task[];
  readonly options?: PlanOptions;
  readonly graph?: TaskGraph;
  /** A task as the choices would have it, or null if they take it out of the input. */
  readonly revise: (conversion: Conversion) => Conversion | null;
}

export interface Effect extends Pick<Decision, "converts" | "selects" | "retires"> {
  readonly improved: readonly Task[];
  /** The tasks that convert now, and then would not. */
  readonly lost: readonly Task[];
}

export const NO_EFFECT: Effect = { converts: 0, selects: 0, retires: 0, improved: [], lost: [] };

/** A decision, with what ranks it. */
export interface Ranked extends Pick<Decision, "flags" | "question" | "tradeoff" | "config"> {
  readonly about: readonly Task[];
  readonly effect: Effect;
  readonly worth: number;
}

/** A task that retires is the aim, and a SELECT in place of a port is the least of the three. */
export const worthOf = ({ converts, selects, retires }: Effect): number => 2 * retires + converts + selects / 4;

export function scoreOf(
  task: Task,
  { converted, fates }: Decided,
): [converts: number, selects: number, retires: number] {
  const drafts = converted.get(task);
  return [+!!drafts, +(!!drafts && !drafts.some(isPort)), +(fates.get(task)?.fate === "retires")];
}

export function whatIf({ planning, decided, offers }: Standing): (change: WhatIf) => Effect {
  const { graph, catalog } = planning;
  const open = planning.candidates.filter(
    ({ task, drafts }) => drafts.length || offers.has(task) || decided.unions.has(task),
  );
  const links = new Map<Task | Relation, (Task | Relation)[]>();
  for (const { task, body } of open) {
    const read = body.reads.flatMap((each) => feeding(each.kind === "stream" ? each.source : each, catalog));
    const targets = body.loads.map(({ target }) => target);
    for (const shared of [graph.rootOf(task) ?? task, ...task.whenStreams, ...body.reads, ...read, ...targets]) {
      append(links, task, shared);
      append(links, shared, task);
    }
  }

  return ({ touched, options = planning.options, graph: whole = graph, revise }) => {
    const near = reachable<Task | Relation>(touched, (node) => links.get(node) ?? []);
    const order = whole.order.filter((task) => near.has(graph.rootOf(task) ?? task) || !graph.rootOf(task));
    const candidates = open.flatMap((conversion) => (near.has(conversion.task) && revise(conversion)) || []);
    const after = decide({ ...planning, alone: candidates, candidates, graph: { ...whole, order }, options });
    const effect = { ...NO_EFFECT, improved: [] as Task[], lost: [] as Task[] };
    for (const task of order.filter((each) => near.has(each) || after.folded.has(each))) {
      const before = scoreOf(task, decided);
      const [converts = 0, selects = 0, retires = 0] = scoreOf(task, after).map((now, at) => now - (before[at] ?? 0));
      effect.converts += converts;
      effect.selects += selects;
      effect.retires += retires;
      if (Math.max(converts, selects, retires) > 0) effect.improved.push(task);
      if (converts < 0) effect.lost.push(task);
    }
    return effect;
  };
}
