/** From a task's steps to one load for each table that it maintains. */
import { without } from "../../catalog/ddl/options";
import type { Catalog, Problem, Properties, Relation, Step, Task } from "../../catalog/types";
import { blocker } from "../../findings";
import type { Blocker } from "../../findings/types";
import { reachedBy, transitiveSources } from "../../ir/lineage";
import { Objects } from "../../ir/objects";
import { Inliner, type Inlinable, type Scoped } from "../../normalize/inline";
import { idOf, lastPart } from "../../sql/names";
import { tablesRead, targetsOf } from "../../sql/walk";
import { matchesGlob } from "../../sql/globs";
import { chainOf, type Chain } from "./chain";
import { controlTableOf, withControlTable } from "./control-table";
import { writesNoRow } from "./drains";
import { withMetadataSelected } from "./hidden-metadata";
import { loadsOf, type Written } from "./loads";
import { insertsOneRow, readsElsewhere, rebuiltBy } from "./logging";
import { Scratch, type Declaration, type DmlStep } from "./scratch";
import { handsOnRandom } from "./shared-random";
import { blockerOfStep, leftOut, loggingBlocker, loggingProcedure, unlessFed } from "./steps";
import { changedBy, filledBy } from "./temporaries";
import type { Body, BodyWrite } from "./types";

class BodyReader {
  readonly objects: Objects;
  readonly blockers: Blocker[] = [];
  readonly leftOut: Problem[] = [];
  readonly written: Written[] = [];
  readonly statements = new Map<Step, Omit<BodyWrite, "isLog">>();
  readonly dropped = new Set<Step>();
  readonly reads = new Set<Relation>();
  readonly writes = new Set<Relation>();
  /** Those in force at the current step, as are the temporary tables. */
  private parameters: Properties = {};
  private temporaries: ReadonlyMap<Relation, Inlinable> = new Map();
  /** The tables that only a CREATE in the body defines. Its blocker says all that can be said of their loads. */
  readonly unknown = new Set<Relation>();
  /** The tables that it writes rows of its own to. */
  readonly logs = new Set<Relation>();
  /** The tables that a temporary table was filled from. */
  private readonly copied = new Set<Relation>();
  /** Those of `copied` that were written afterwards. */
  private readonly stale = new Set<Relation>();
  /** For each temporary table, what the statements that read it inherit. */
  private readonly handedOn = new Map<Relation, Pick<Written, "randomSteps" | "settings">>();
  /** The body writes more than one lasting table. */
  private readonly writesSeveral: boolean;
  /** A constant row in one of these is part of the table, and no log line. */
  private readonly rebuilt: ReadonlySet<Relation>;
  private readonly scratch: Scratch;
  derives = false;

  constructor(
    { tasks, tables }: Chain,
    readonly inliner: Inliner,
    private readonly logging: readonly string[],
  ) {
    this.objects = inliner.objects;
    const { catalog } = this.objects;
    const steps = tasks.flatMap((task) => task.steps);
    this.scratch = new Scratch(steps, tables, catalog);
    this.rebuilt = rebuiltBy(steps, catalog);
    const lasting = new Set<string>();
    for (const step of steps) {
      if (step.kind !== "dml" || this.scratch.madeBy(step)?.temporary) continue;
      for (const { name } of targetsOf(step.statement))
        if (!tables.size || !tables.has(catalog.resolve(name, step.scope))) lasting.add(lastPart(name).value);
    }
    this.writesSeveral = lasting.size > 1;
  }

  task({ properties, steps }: Task): void {
    this.parameters = properties;
    for (const step of steps) this.step(step, steps.length === 1);
  }

  private step(step: Step, isAlone: boolean): void {
    // A setting outlasts the procedure that makes it, even one that is left out as logging.
    if (step.kind === "session" && !step.inHandler)
      this.parameters = { ...without(this.parameters, step.unset), ...step.parameters };
    const procedure = loggingProcedure(step, this.logging);
    if (procedure) {
      if (step.kind !== "incidental") this.log(step, `It calls ${idOf(procedure)}.`, procedure, true);
      return;
    }
    if (step.kind === "dml" && !this.scratch.accountsFor(step)) return this.dml(step);
    if (step.kind === "incidental") this.leftOut.push(leftOut(step, "it changes no table."));
    if (this.scratch.accountsFor(step)) return;
    if (step.kind === "declare" && this.declare(step)) return;
    if (step.kind === "load") this.writes.add(step.target);
    if (step.kind === "side-effect") step.reads.forEach((read) => this.reads.add(read));
    this.derives ||=
      step.kind === "unreadable" || step.kind === "call" || (step.kind === "procedural" && !!step.derives);
    const found = blockerOfStep(step, isAlone);
    if (found) this.blockers.push(found);
  }

  /** True if it does nothing, since the table exists. Otherwise it blocks the task. */
  private declare(step: Declaration): boolean {
    const { target, temporary, ifNotExists } = step;
    if (target.kind === "undefined" || temporary) this.unknown.add(target);
    else if (ifNotExists) this.leftOut.push(leftOut(step, "the table exists."));
    return ifNotExists && !this.unknown.has(target);
  }

  private log(step: Step, message: string, name: Relation["name"], dropped: boolean): void {
    if (dropped) this.dropped.add(step);
    if (dropped) this.leftOut.push(leftOut(step, "it is logging, and --drop-logging names it."));
    if (!this.blockers.some((known) => known.message === message))
      this.blockers.push(loggingBlocker(message, step, name, dropped));
  }

  private dml(step: DmlStep): void {
    const { objects } = this;
    const { snippet, statement: tree, scope } = step;
    const sql = { snippet, tree, scope, temporaries: this.temporaries };
    const fills = this.scratch.madeBy(step)?.temporary ?? false;
    const targets = targetsOf(tree).map(({ name }) => objects.resolve(name, scope));
    const read = tablesRead(tree).map(({ name }) => objects.resolve(name, scope));
    const counts = this.writesSeveral && insertsOneRow(sql.tree);
    const derives = !counts && readsElsewhere(sql.tree, ({ name }) => targets.includes(objects.resolve(name, scope)));
    const [target] = targets;
    if (!target) return;
    const reached = read.flatMap((entry) => transitiveSources(entry, objects.catalog));
    if (!fills && this.drains(step, targets, reached)) return;
    const isOwnRow =
      tree.kind === "insert" &&
      !this.scratch.madeBy(step) &&
      !this.rebuilt.has(target) &&
      !this.temporaries.has(target);
    if (!fills && !this.temporaries.has(target)) this.statements.set(step, { sql, targets });
    const named = targets.every(({ name }) => matchesGlob(name, this.logging));
    if (named || step.inHandler || (!derives && (isOwnRow || this.logs.has(target)))) {
      this.logs.add(target);
      this.writes.add(target);
      return this.log(step, `It writes rows of its own to ${idOf(target.name)}.`, target.name, named);
    }
    this.derives ||= derives && !fills && !this.temporaries.has(target);
    for (const relation of reached) if (!this.temporaries.has(relation)) this.reads.add(relation);
    const before = fills ? undefined : this.temporaries.get(target);
    const inherited = (before ? [...read, target] : read).map((table) => this.handedOn.get(table)).filter((it) => !!it);
    const randomSteps = inherited.flatMap((entry) => entry.randomSteps);
    const settings = [...new Set([this.parameters, ...inherited.flatMap((entry) => entry.settings)])];
    const made = this.scratch.madeBy(step);
    const holds =
      made?.temporary && "query" in tree && tree.kind !== "multi-insert"
        ? filledBy({ ...sql, tree }, made)
        : before && changedBy(sql, before);
    if (
      holds ? handsOnRandom(holds.sql, this.inliner) : tree.kind === "multi-insert" && handsOnRandom(sql, this.inliner)
    )
      randomSteps.push(step);
    if (holds) {
      this.handedOn.set(target, { randomSteps, settings });
      this.temporaries = new Map([...this.temporaries, [target, holds]]);
      for (const relation of reachedBy(this.inliner.usageOf([holds.sql]), objects)) this.copied.add(relation);
    } else if (before) {
      const message = `The temporary table ${idOf(target.name)} is changed after it is filled.`;
      this.blockers.push(blocker("procedural-logic", message, step.location));
    } else {
      this.write({
        target,
        sql: tree.kind === "merge" ? withMetadataSelected({ ...sql, tree }, objects) : sql,
        step,
        randomSteps,
        settings,
      });
    }
  }

  /** The logs that some statement feeds from a stream. Their rows are data, whatever their shape. */
  fedLogs(): Relation[] {
    const { inliner, objects } = this;
    if (!this.logs.size) return [];
    const isFed = (sql: Scoped): boolean =>
      reachedBy(inliner.usageOf([sql]), objects).some(({ kind }) => kind === "stream");
    return [...this.statements.values()].flatMap(({ sql, targets }) =>
      targets.filter((target) => this.logs.has(target) && isFed(sql)),
    );
  }

  /** True if the step only moves a stream on. One that replaces its table must be alone in writing that. */
  private drains(step: DmlStep, targets: readonly Relation[], reached: readonly Relation[]): boolean {
    const streams = reached.filter(({ kind }) => kind === "stream");
    if (
      !streams.length ||
      step.inHandler ||
      !writesNoRow({ snippet: step.snippet, tree: step.statement }) ||
      step.isCheck?.()
    )
      return false;
    const writes = targets.flatMap((target) => this.objects.catalog.writersOf(target));
    const replaces = writes.some((write) => write.step === step && write.verbs.includes("replace"));
    if (replaces && writes.some((write) => write.step !== step)) return false;
    for (const stream of streams) this.reads.add(stream);
    this.leftOut.push(leftOut(step, "it writes no row, and only moves the stream on."));
    return true;
  }

  private write(whole: Written): void {
    const { sql, step } = whole;
    const reached = this.stale.size ? reachedBy(this.inliner.usageOf([sql]), this.objects) : [];
    const stale = reached.find((table) => this.stale.has(table));
    if (stale) {
      const message = `A temporary table keeps what ${idOf(stale.name)} held before the task changed it.`;
      this.blockers.push(blocker("procedural-logic", message, step.location));
    }
    const parts =
      sql.tree.kind === "multi-insert"
        ? sql.tree.branches
            .flatMap((branch) => branch.into)
            .map((into) => ({ ...whole, into, target: this.objects.resolve(into.target.name, sql.scope) }))
        : [{ created: this.scratch.madeBy(step), ...whole }];
    for (const part of parts) {
      this.writes.add(part.target);
      if (this.copied.has(part.target)) this.stale.add(part.target);
      this.written.push(part);
    }
  }
}

/** The statements on the table are those that `whole` has made a load of. */
function isSettled(target: Relation, written: readonly Written[], whole: Body): boolean {
  const own = written.filter((entry) => entry.target === target);
  return (
    whole.loads.some((load) => load.target === target) &&
    own.every(({ step, sql }) => !sql.temporaries.size && whole.statements.get(step)?.isLog === false)
  );
}

/** Where the task is a part of `whole`, only the blockers are of use: the loads that stay the same are left out. */
export function readBody(task: Task, catalog: Catalog, logging: readonly string[], whole?: Body): Body {
  const chain = chainOf(task, catalog);
  const reader = new BodyReader(chain, whole?.inliner ?? new Inliner(new Objects(catalog)), logging);
  for (const each of chain.tasks) reader.task(each);
  const { objects, inliner, unknown } = reader;
  for (const note of whole ? [] : chain.notes) objects.notes.add(note);
  const control = controlTableOf(reader.written, inliner);
  const written = reader.written.slice(0, control && -1);
  const found = loadsOf(written, inliner, (target) => !!whole && isSettled(target, reader.written, whole));
  const loads = found.loads.map((load) => withControlTable(load, control));
  // Dynamic SQL shows no table, but a task that waits for a stream surely reads it.
  const hidden = task.whenStreams.length > 0 && task.steps.some(({ kind }) => kind === "procedural");
  const fed = reader.fedLogs();
  const isLog = (table: Relation): boolean => reader.logs.has(table) && !fed.includes(table);
  return {
    objects,
    inliner,
    statements: new Map(
      [...reader.statements].map(([step, { sql, targets }]) => [step, { sql, targets, isLog: targets.every(isLog) }]),
    ),
    fedLogs: fed,
    dropped: reader.dropped,
    loads: unknown.size
      ? loads.filter((load) => ![load.target, ...load.others].some((table) => unknown.has(table)))
      : loads,
    derives: reader.derives || hidden,
    blockers: [...reader.blockers.map((each) => unlessFed(each, fed)), ...found.blockers],
    leftOut: [...reader.leftOut, ...found.leftOut],
    workTables: [...chain.tables],
    folded: chain.tasks.filter((each) => each !== task),
    reads: [...reader.reads],
    writes: [...reader.writes],
    targets: [...new Set(written.map(({ target }) => target))],
  };
}
