/**
 * Whether a converted task gives way to a target lag. A lag refreshes at any moment, so the answer is no unless all
 * that surrounds the task is on the lists here of what is harmless. Otherwise the task stays, and starts the refresh.
 */
import { isDynamic, taskOf } from "../catalog/objects";
import type { Catalog, Relation, Task, WriteAccess } from "../catalog/types";
import { isPort, type Conversion, type Drafted } from "../convert/types";
import { feeding } from "../ir/lineage";
import { lookedUp } from "../ir/volatile";
import { MIN_LAG_SECONDS } from "../snowflake/lag";
import { idOf, lastPart } from "../sql/names";
import { listOf } from "../util/wording";
import { taskControls } from "./controls";
import { gatesOf, signalOf } from "./gates";
import { parentsOf, type TaskGraph } from "./graph";
import type { Readers } from "./order";
import { isView } from "./tables";
import { stopsConsuming } from "./target-readers";
import { chosenLag, isTriggered, periodOf } from "./timing";
import type { TaskPlan } from "./types";

export interface Fate {
  readonly fate: TaskPlan["fate"];
  /** Why a trigger stays, worded to follow "because". */
  readonly reason: string | null;
}

const TRIMMED: Fate = { fate: "trimmed", reason: "it keeps statements that no dynamic table can run" };

interface Surroundings {
  readonly catalog: Catalog;
  readonly graph: TaskGraph;
  readonly readers: Readers;
  readonly conversions: ReadonlyMap<Task, Conversion>;
  readonly converted: ReadonlyMap<Task, readonly Drafted[]>;
  /** The tasks whose DELETE has become part of another task's table. */
  readonly folded: ReadonlyMap<Task, Task>;
}

const onlyAppends = ({ verbs }: WriteAccess): boolean => verbs.every((verb) => verb === "insert" || verb === "load");

/** One statement or transaction of one task brings the table up to date, so no refresh can see it half done. */
function isOneLoad(writes: readonly WriteAccess[]): boolean {
  const units = new Set(writes.map(({ step }) => (step?.kind === "dml" ? (step.transaction ?? step) : step)));
  const fills = writes.some(
    ({ step, verbs }) => step?.kind === "dml" && (verbs.includes("insert") || verbs.includes("replace")),
  );
  return fills && units.size === 1 && new Set(writes.flatMap(taskOf)).size === 1;
}

class Fates {
  readonly fates = new Map<Task, Fate>();
  private readonly gates: ReadonlyMap<Task, string>;
  private readonly controls: ReturnType<typeof taskControls>;

  constructor(private readonly around: Surroundings) {
    const { graph, converted, folded } = around;
    const isTrimmed = (task: Task): boolean => converted.get(task)?.[0]?.trimmed ?? false;
    this.gates = gatesOf(graph, (task) => stopsConsuming(task, converted));
    this.controls = taskControls(around.catalog);
    for (const task of graph.order) {
      const moves = converted.has(task) || folded.has(task);
      this.fates.set(task, isTrimmed(task) ? TRIMMED : { fate: moves ? "retires" : "stays", reason: null });
    }
    // A task that stays keeps those before it, and may keep those that read its table. So go both ways until none is new.
    for (let order = graph.order.toReversed(); order.filter((task) => this.keep(task)).length;)
      order = order.toReversed();
  }

  private retires(task: Task): boolean {
    return this.fates.get(task)?.fate === "retires";
  }

  private keep(task: Task): boolean {
    const reason = this.retires(task) ? this.reasonToStay(task) : null;
    if (reason) this.fates.set(task, { fate: this.around.folded.has(task) ? "idle" : "trigger", reason });
    return reason !== null;
  }

  /** The one decision. Null if a refresh at any moment gives a result that the old graph could have given. */
  private reasonToStay(task: Task): string | null {
    const { graph, converted } = this.around;
    const later = graph.childrenOf(task).filter((child) => !this.retires(child));
    if (later.length) return `${listOf(later.map(({ name }) => idOf(name)))} must still run after it`;
    const drafts = converted.get(task);
    if (!drafts) return null;
    const root = graph.rootOf(task);
    if (!root || graph.inCycle(task)) return "the input does not show the root of its graph";
    for (const controlled of [task, root]) {
      const control = this.controls.get(lastPart(controlled.name).value)?.[0];
      if (!control) continue;
      const doing = `${control.verb === "ALTER" ? "controls" : "starts"} ${controlled === task ? "it" : "its graph"}`;
      return `${control.by} ${doing} with ${control.verb} TASK`;
    }
    for (const draft of drafts) {
      const reason =
        this.gateOf(draft) ??
        this.readerToWaitFor(draft, root) ??
        this.writerToWaitFor(draft, root) ??
        this.inspectorOf(draft) ??
        this.batchesToKeep(draft, root);
      if (reason) return reason;
    }
    // Only this is a matter of freshness, which --target-lag can answer.
    if (periodOf(root) !== null || drafts.every((draft) => chosenLag(draft) !== null)) return null;
    return root.schedule ? `no lag can keep the timetable ${root.schedule.text}` : "its graph has no schedule";
  }

  private gateOf(draft: Drafted): string | null {
    const gate = this.gates.get(draft.task);
    const signal = gate ? null : signalOf(draft);
    if (!signal) return gate ?? null;
    const streams = listOf(signal.streams.map(({ name }) => idOf(name)));
    return `the WHEN of ${idOf(signal.task.name)} waits for ${streams}, which this table does not read`;
  }

  /** An earlier task that copies a source's bad rows into a NOT NULL column is a check, and looks like any load. */
  private inspectorOf(draft: Drafted): string | null {
    const { graph, readers, converted } = this.around;
    if (!parentsOf(draft.task).length && !draft.task.finalizes) return null;
    const { catalog } = draft.objects;
    const read = draft.sources.flatMap((source) => [source, ...feeding(source, catalog)]);
    const loaders = new Set(read.flatMap((table) => catalog.writersOf(table, draft.task)).flatMap(taskOf));
    for (const table of read) {
      const others = readers.ofTable(table).filter((other) => !stopsConsuming(other, converted) && !loaders.has(other));
      const [earlier] = graph.earlier(draft.task, others);
      if (earlier) return `the earlier task ${idOf(earlier.name)} reads ${idOf(table.name)}, and may check it`;
    }
    return null;
  }

  /** Two graphs run in a fixed order if both go by the clock. An interval or a stream fixes no minute. */
  private isOrderedByCron(root: Task, other: Task): boolean {
    const otherRoot = this.around.graph.rootOf(other);
    const drifts = otherRoot && (otherRoot.schedule?.kind === "interval" || isTriggered(otherRoot));
    return goesByClock(root) && otherRoot !== root && !drifts && (periodOf(otherRoot) ?? Infinity) > MIN_LAG_SECONDS;
  }

  private readerToWaitFor(draft: Drafted, root: Task): string | null {
    const { readers, converted } = this.around;
    if (!readers.of(draft).length) return null;
    const target = idOf(draft.load.target.name);
    const [early] = readers.early(draft);
    if (early) return `${idOf(early.name)} must read ${target} before it changes`;
    // How fresh another graph finds the table is the user's to choose.
    if (chosenLag(draft) !== null) return null;
    const timed = readers
      .of(draft)
      .find((other) => !stopsConsuming(other, converted) && this.isOrderedByCron(root, other));
    return timed ? `its cron sets what ${idOf(timed.name)} finds in ${target}, and a lag has no fixed minute` : null;
  }

  /** The writes to a table that have a fixed place before or after this task, and would not around a refresh. */
  private orderedWrites(table: Relation, draft: Drafted, root: Task): WriteAccess[] {
    const { graph, folded } = this.around;
    // Tables that read each other by name refresh from one snapshot.
    const inStep = (writer: Task): boolean => this.retires(writer) && draft.sources.includes(table);
    const { catalog } = draft.objects;
    const suspected = catalog.doubtsAbout(table).map((doubt) => ({ ...doubt, updated: null, guessed: true }));
    return [...catalog.writersOf(table, draft.task), ...suspected].filter((write) => {
      const [writer] = taskOf(write);
      // These have a schedule that is not read, and it may be a cron.
      if (!writer) return goesByClock(root) && ["alert", "altered-task"].includes(write.by.kind);
      if (writer === draft.task || folded.has(writer) || inStep(writer)) return false;
      return graph.rootOf(writer) === root || this.isOrderedByCron(root, writer);
    });
  }

  private writerToWaitFor(draft: Drafted, root: Task): string | null {
    const { graph, converted } = this.around;
    const { task, load, objects } = draft;
    const { catalog } = objects;
    const isUnwritten = (table: Relation): boolean =>
      !isView(table) && !isDynamic(table) && !catalog.writersOf(table).length && !catalog.doubtsAbout(table).length;
    if (!objects.namesFunctions && draft.sources.every(isUnwritten)) return null;
    const under = (relations: readonly Relation[]): Relation[] => [
      ...new Set(relations.flatMap((each) => (each === load.target ? [] : feeding(each, catalog)))),
    ];
    const joined = [...load.others, ...(objects.namesFunctions ? lookedUp(load.calls, objects) : [])];
    const where = (write: WriteAccess): string =>
      taskOf(write).some((writer) => graph.rootOf(writer) === root) ? "in the same graph" : "at another minute";

    // A port looks each row up once, so a row that comes before its match is lost or wrong for good.
    for (const table of isPort(draft) ? under(joined) : []) {
      const write = this.orderedWrites(table, draft, root).find((each) =>
        taskOf(each).every((writer) => graph.rootOf(writer) !== root || graph.earlier(task, [writer]).length),
      );
      if (write)
        return `${write.label} ${write.guessed ? "may change" : "changes"} ${idOf(table.name)} ${where(write)}, and a refresh on a lag could look rows up there too soon`;
    }

    // An append-only stream shows a port nothing but appends.
    const shown = load.streams.filter(({ mode }) => !isPort(draft) || mode === "standard").map(({ source }) => source);
    const changed = under([...shown, ...joined]).flatMap((table) => {
      const writes = this.orderedWrites(table, draft, root);
      const change = writes.find((write) => !onlyAppends(write));
      if (!change) return [];
      const isWhole =
        writes.every((write) => taskOf(write).some((writer) => stopsConsuming(writer, converted))) || isOneLoad(writes);
      return [{ table, change, isWhole }];
    });
    // Between the loads of two tables, a refresh would see one new and one old.
    const unsafe = changed.find(({ isWhole }) => !isWhole) ?? changed[1];
    if (!unsafe) return null;
    const { table, change } = unsafe;
    const doing = change.guessed
      ? "may change"
      : change.verbs.includes("update")
        ? "changes rows of"
        : "removes rows from";
    return `${change.label} ${doing} ${idOf(table.name)} ${where(change)}, and a refresh on a lag could see rows that this task never does`;
  }

  private batchesToKeep(draft: Drafted, root: Task): string | null {
    const conversion = this.around.conversions.get(draft.task);
    const clock = goesByClock(root) && chosenLag(draft) === null && draft.refreshing.clock;
    if (clock) return `its query filters by ${clock}, which ${root.schedule?.text ?? ""} fixes and a lag does not`;
    if (!draft.batches || !conversion) return null;
    if (draft.batches.writesWhenEmpty) return "each run writes rows, even when its stream is empty";
    // A remedy marks a ranking, which agrees across batches as long as rows arrive in order.
    const isBlocked = conversion.blockers.some(({ id, remedy }) => id === "batch-dependent" && !remedy);
    return goesByClock(root) && (isBlocked || draft.batches.dependsOnCuts)
      ? `its rows depend on where ${root.schedule?.text ?? ""} cuts the batches`
      : null;
  }
}

/** It runs at set minutes, and not at all of them. A schedule that cannot be read may be a cron. */
export function goesByClock(root: Task): boolean {
  return !!root.schedule && root.schedule.kind !== "interval" && (periodOf(root) ?? Infinity) > MIN_LAG_SECONDS;
}

export const fatesOf = (around: Surroundings): ReadonlyMap<Task, Fate> => new Fates(around).fates;
