/** Chooses the tasks that bear on one table, and the steps of each that do. */
import { taskOf } from "../../catalog/objects";
import type { Catalog, Task } from "../../catalog/types";
import type { AssumptionFacts } from "../../findings/types";
import { idOf } from "../../sql/names";
import type { TaskGraph } from "../graph";
import type { TaskPlan } from "../types";
import type { Names } from "./names";
import { ancestorsOf, inCycleOrder, placeFrom } from "./order";
import { feeding, only, raisesOf, reduced, waitOf, whenCheck, writesOf, type Candidate } from "./steps";
import type { ReplayTask } from "./types";

/** What the plan says of a task. */
export type TaskOutcome = Pick<TaskPlan, "fate" | "tables">;

export interface Subject {
  readonly catalog: Catalog;
  readonly graph: TaskGraph;
  readonly names: Names;
  readonly outcomeOf: (task: Task) => TaskOutcome;
  readonly task: Task;
  readonly target: string;
  /** What the new query reads. */
  readonly sources: readonly string[];
  readonly assumptions: readonly AssumptionFacts[];
  /** The assumptions that the user vouches for, which says that the statements against them do not count. */
  readonly vouched: readonly AssumptionFacts[];
  readonly lagged: boolean;
}

export interface Chosen extends Omit<ReplayTask, "steps"> {
  readonly steps: readonly Candidate[];
}

/** Of the writers of the sources, and of the consumers. Each one makes a history dearer. */
const MOST_NEIGHBOURS = 6;

const targetsOf = ({ tables }: TaskOutcome): string[] => tables.flatMap(({ target }) => (target ? [idOf(target)] : []));
const isRemoved = ({ fate }: TaskOutcome): boolean => ["retires", "trigger", "idle"].includes(fate);

function replacedSteps(task: Task, { names, target, outcomeOf }: Subject, wanted = [target]): Candidate[] {
  const all = writesOf(task, names);
  const outcome = outcomeOf(task);
  // Another table of the same task is taken to be converted rightly, so its statements stand for its refresh.
  const siblings = targetsOf(outcome).filter((id) => id !== target);
  const others = feeding(siblings, all, names);
  const stays = (each: Candidate): boolean =>
    !each.step.writes.includes(target) && (!isRemoved(outcome) || others.has(each));
  const marked = all.map((each) => ({ ...each, step: { ...each.step, stays: stays(each) } }));
  return only(feeding(wanted, marked, names), marked);
}

/**
 * The task's steps, with those of the tasks that go with it and have no table of their own, since they only fill or empty
 * its work tables. A false WHEN skips them all, so they are replayed as one task.
 */
function withWorkTables(subject: Subject, writersOf: (table: string) => Task[]): Candidate[] {
  const { task, names, graph, outcomeOf, sources, target } = subject;
  const lasting = new Set([target, ...names.tablesUnder(sources)]);
  const members = new Map([[task, replacedSteps(task, subject)]]);
  for (const steps of members.values()) {
    const work = names.tablesUnder(steps.flatMap(({ reads }) => reads)).filter((table) => !lasting.has(table));
    for (const each of work.flatMap(writersOf)) {
      if (members.has(each) || !isRemoved(outcomeOf(each)) || outcomeOf(each).tables.length) continue;
      const written = writesOf(each, names).flatMap(({ step }) => step.writes);
      members.set(each, replacedSteps(each, subject, written));
    }
  }
  let before = 0;
  return inCycleOrder(task, [...members.keys()], graph).flatMap((each) => {
    const [steps, offset] = [members.get(each) ?? [], before];
    before += Math.max(0, ...steps.map(({ step }) => step.transaction ?? 0));
    return steps.map((entry) => ({
      ...entry,
      step: { ...entry.step, transaction: entry.step.transaction && entry.step.transaction + offset },
    }));
  });
}

/** A statement runs as written if it needs no further table, or may contradict an assumption. Any other is a load. */
function neighbourSteps(
  task: Task,
  place: number,
  read: ReadonlySet<string>,
  streamed: ReadonlySet<string>,
  subject: Subject,
): Candidate[] {
  const { names, assumptions, vouched, outcomeOf, lagged } = subject;
  const about = (assumptions: readonly AssumptionFacts[], { step }: Candidate): AssumptionFacts["id"][] =>
    assumptions.flatMap(({ id, tables }) => {
      const under = names.tablesUnder(tables.map((name) => names.resolve(name, subject.task.scope)));
      return step.writes.some((written) => under.includes(written)) ? [id] : [];
    });
  const contradicts = (each: Candidate): boolean =>
    about(assumptions, each).some((id) =>
      each.verbs.some(
        (verb) =>
          verb !== "insert" && (id === "source-insert-only" || (id === "source-never-deleted" && verb !== "update")),
      ),
    );
  // A converted task's table refreshes together with this one, so it has no place of its own.
  const stays = !isRemoved(outcomeOf(task));
  const runs = (each: Candidate): boolean => {
    if (each.step.kind === "load" || about(vouched, each).some((id) => /^source-|-stable$/.test(id))) return false;
    const appends = each.verbs.includes("insert") && each.step.writes.some((id) => streamed.has(id));
    return contradicts(each) || (stays && !appends && names.tablesUnder(each.reads).every((id) => read.has(id)));
  };
  const all = writesOf(task, names);
  const writing = all.filter(({ step }) => step.writes.some((id) => read.has(id)));
  const run = writing.filter(runs);
  const work = run.flatMap(({ reads }) => names.tablesUnder(reads)).filter((id) => !read.has(id));
  const others = all.filter((each) => !writing.includes(each));
  const chosen = new Set([...run, ...feeding(work, others, names)]);
  const steps = all.flatMap((each): Candidate[] => {
    if (chosen.has(each)) return [each];
    const fills = each.step.kind !== "empty" && each.verbs.some((verb) => verb !== "delete");
    if (!writing.includes(each) || !stays || place >= 0 || !fills) return [];
    const writes = each.step.writes.filter((id) => read.has(id));
    return [reduced(each, "load", writes, [])];
  });
  const gates = lagged && ancestorsOf(subject.task).includes(task);
  return gates ? [...whenCheck(task), ...steps, ...raisesOf(task, names)] : steps;
}

export function tasksAround(subject: Subject, notModelled: string[]): Chosen[] {
  const { catalog, graph, names, task, target, outcomeOf, lagged } = subject;
  const writersOf = (id: string): Task[] => catalog.writersOf(names.object(id).relation, task).flatMap(taskOf);
  const first = (tasks: Iterable<Task>): Task[] => {
    const all = [...new Set(tasks)];
    if (all.length > MOST_NEIGHBOURS) notModelled.push(`${all.length - MOST_NEIGHBOURS} more of the tasks around it`);
    return all.slice(0, MOST_NEIGHBOURS);
  };
  const chosen = new Map<Task, Chosen>();
  const choose = (each: Task, role: Chosen["role"], steps: readonly Candidate[]): void => {
    const waitsFor = waitOf(each, ancestorsOf(each), steps, names);
    if (steps.length) chosen.set(each, { name: idOf(each.name), role, waitsFor, steps });
  };

  choose(task, "replaced", [...(lagged ? whenCheck(task) : []), ...withWorkTables(subject, writersOf)]);
  for (const each of new Set(writersOf(target)))
    if (each !== task) choose(each, "replaced", replacedSteps(each, subject));
  const own = [...chosen.values()].flatMap(({ steps }) => steps);
  const read = new Set(names.tablesUnder([...subject.sources, ...own.flatMap(({ reads }) => reads)]));
  read.delete(target);
  const streamed = new Set(names.tablesUnder(own.flatMap(({ step }) => step.streams)));

  const writers = new Set([...read].flatMap(writersOf).filter((each) => !chosen.has(each)));
  const isGate = (each: Task): boolean => whenCheck(each).length + raisesOf(each, names).length > 0;
  const gates = lagged ? ancestorsOf(task).filter((each) => !chosen.has(each) && isGate(each)) : [];
  const neighbours = new Map(
    [...gates, ...writers].map((each) => {
      const place = placeFrom(task, each, graph);
      return [each, { place, steps: neighbourSteps(each, place, read, streamed, subject) }] as const;
    }),
  );
  for (const each of first([...neighbours].flatMap(([key, { steps }]) => (steps.length ? [key] : [])))) {
    const { place = 0, steps = [] } = neighbours.get(each) ?? {};
    choose(each, place ? "ordered" : "unordered", steps);
  }
  const cycle = inCycleOrder(task, [...chosen.keys()], graph);

  // A consumer that becomes a SELECT reads the table's rows, and no longer its changes.
  const streams = catalog.streamsOn(names.object(target).relation);
  const consumers = streams
    .flatMap((stream) => catalog.consumersOf(stream, task).flatMap(taskOf))
    .filter((each) => !chosen.has(each) && !outcomeOf(each).tables.some(({ strategy }) => strategy === "declarative"));
  const onTarget = streams.map((stream) => names.idOf(stream));
  for (const each of first(consumers)) {
    const all = writesOf(each, names).filter(({ step }) => !step.writes.some((id) => read.has(id)));
    const fed = new Set(onTarget);
    for (const { reads, step } of all)
      if (names.closure(reads).some((id) => fed.has(id))) for (const id of step.writes) fed.add(id);
    choose(each, "consumer", only(feeding([...fed], all, names), all));
  }
  return [...new Set([...cycle, ...chosen.keys()])].flatMap((each) => chosen.get(each) ?? []);
}
