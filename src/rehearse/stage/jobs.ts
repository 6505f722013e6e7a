/** Prepares the statements of the replay's tasks, each under the session settings that are in force for it. */
import type { Properties } from "../../catalog/types";
import type { Replay, ReplayStep, ReplayTask } from "../../plan/replay/types";
import { sessionEffect } from "../../dialect/parameters";
import { idOf } from "../../sql/names";
import { stringValue } from "../../sql/strings";
import { offsetOfZone, Unsupported, type Prepared, type Sandbox, type StoredTable } from "../duckdb";
import type { Feed } from "./feeds";

export interface JobStep extends Pick<ReplayStep, "kind" | "summary" | "writes" | "stays"> {
  readonly cleans: boolean;
  readonly prepared: Prepared | null;
  readonly feeds: readonly Feed[];
  readonly tables: readonly StoredTable[];
}

export interface Job extends Omit<ReplayTask, "steps"> {
  /** A statement outside a transaction is one of its own. */
  readonly transactions: readonly (readonly JobStep[])[];
  readonly feeds: readonly Feed[];
}

/** Starts the message of an `Unsupported` with `what`, such as "The new query". */
export async function naming<Outcome>(what: string, work: Promise<Outcome>): Promise<Outcome> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof Unsupported ? new Unsupported(`${what} cannot be run here. ${error.message}`) : error;
  }
}

/** Gives null for SQL that cannot be run here. */
export function ifSupported<Outcome>(work: Promise<Outcome>): Promise<Outcome | null> {
  return work.catch((error: unknown) => (error instanceof Unsupported ? null : Promise.reject(error as Error)));
}

export class Preparer {
  constructor(
    private readonly sandbox: Sandbox,
    private readonly tables: Replay["tables"],
    private readonly feeds: readonly Feed[],
    private readonly notModelled: Set<string>,
  ) {}

  /** The account is taken to be on UTC. */
  session(settings: Properties): { zoneOffset: number; errorOnNondeterministicMerge: boolean } {
    const { TIMEZONE: zone = "'UTC'", ERROR_ON_NONDETERMINISTIC_MERGE: strict = "" } = settings;
    const zoneOffset = zone.startsWith("'") ? offsetOfZone(stringValue(zone)) : null;
    for (const name of Object.keys(settings)) {
      const applied = name === "TIMEZONE" && zoneOffset !== null;
      if (!applied && sessionEffect(name) === "settings") this.notModelled.add(`the setting ${name}`);
    }
    return { zoneOffset: zoneOffset ?? 0, errorOnNondeterministicMerge: !/false/i.test(strict) };
  }

  /** Those that can be run. The others are named. */
  async statements(steps: readonly ReplayStep[], settings: Properties): Promise<JobStep[]> {
    const prepared: JobStep[] = [];
    for (const step of steps) {
      const ready = await ifSupported(this.step(step.kind === "dml" ? { ...step, settings } : step));
      if (ready) prepared.push(ready);
      else this.notModelled.add(step.summary);
    }
    return prepared;
  }

  /** A replaced task must run. A neighbour that cannot is listed as not modelled, and keeps only its loads and checks. */
  async job(task: ReplayTask): Promise<Job> {
    if (task.role === "replaced") return naming("The task's SQL", this.whole(task));
    // Each world generates its own sequence numbers and row ids, so a consumer that stores them would always differ.
    const draws =
      task.role === "consumer" &&
      task.steps.some((step) => step.kind === "dml" && /NEXTVAL|METADATA\$ROW_ID/i.test(step.sql));
    const job = draws ? null : await ifSupported(this.whole(task));
    if (job) return job;
    this.notModelled.add(`the statements of ${task.name}`);
    const steps = task.steps.filter(({ kind }) => kind === "load" || kind === "check");
    return this.whole({ ...task, waitsFor: true, steps });
  }

  private async whole({ steps, ...task }: ReplayTask): Promise<Job> {
    const transactions: JobStep[][] = [];
    for (const [at, step] of steps.entries()) {
      if (step.transaction === null || step.transaction !== steps[at - 1]?.transaction) transactions.push([]);
      transactions.at(-1)?.push(await this.step(step));
    }
    return { ...task, transactions, feeds: [...new Set(transactions.flat().flatMap(({ feeds }) => feeds))] };
  }

  private async step(step: ReplayStep): Promise<JobStep> {
    const { sandbox } = this;
    const { kind, summary, writes, stays, streams } = step;
    const written = this.tables.filter(({ name }) => writes.includes(idOf(name)));
    const defaultCollation = written[0]?.defaultCollation;
    let prepared: Prepared | null = null;
    if (step.kind === "dml")
      prepared = await sandbox.prepare(step.sql, { ...this.session(step.settings), defaultCollation });
    if (step.kind === "check" && step.query) prepared = await ifSupported(sandbox.prepare(step.query));
    const feeds = this.feeds.filter(({ name }) => streams.includes(idOf(name)));
    // A table that a later CTAS creates has nothing to drop before it.
    const tables = written.filter(({ name }) => sandbox.has(name)).map(({ name }) => sandbox.table(name));
    return { kind, summary, writes, stays, cleans: step.kind === "dml" && step.cleans, prepared, feeds, tables };
  }
}
