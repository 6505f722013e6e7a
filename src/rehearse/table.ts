/** Rehearses one table in this process. Only a child process has hard caps, so users' SQL goes through `index.ts`. */
import { isClock } from "../dialect/functions";
import { parityQuery } from "../emit/parity";
import type { Counterexample, Rehearsal, TablePlan } from "../plan/types";
import { applyEdits, replace, slice } from "../sql/edits";
import { idOf } from "../sql/names";
import { parseQuery } from "../sql/parse";
import { exprsOf } from "../sql/walk";
import { listOf } from "../util/wording";
import { SqlSyntaxError } from "../sql/cursor";
import { compareOnHistories, type Tally } from "./compare";
import { counterexampleFor } from "./counterexamples";
import { display } from "./counterexamples/display";
import { openSandbox, StatementFailed, Unsupported } from "./duckdb";
import { failureOf } from "./duckdb/errors";
import { DEFAULT_HISTORIES, DEFAULT_SEED, notRehearsed, type RehearsalOptions } from "./options";
import { parityFault } from "./parity";
import { play } from "./play";
import { newRowsOf, sameRows } from "./play/results";
import { canBreak } from "./rules";
import { setStage, type Stage } from "./stage";

interface TableOptions extends RehearsalOptions {
  /** Gives the status alone: it looks for no counterexamples to the assumptions, and leaves the parity query untried. */
  readonly statusOnly?: boolean;
}

type Findings = Pick<Rehearsal, "status" | "reason" | "histories" | "counterexamples">;

const FEWEST_HISTORIES = 6;
/** Longer SQL than this takes longer to run, and gets fewer histories. */
const ORDINARY_LENGTH = 10_000;
/** The parity query of a table with more columns would bring DuckDB near the memory cap. */
const WIDEST_PARITY = 500;

function defaultHistories({ replay, definition }: TablePlan): number {
  const statements = replay?.tasks.flatMap(({ steps }) => steps.map((step) => (step.kind === "dml" ? step.sql : "")));
  const length = (statements?.join().length ?? 0) + definition.query.length;
  const affordable = Math.floor((DEFAULT_HISTORIES * ORDINARY_LENGTH) / length);
  return Math.max(FEWEST_HISTORIES, Math.min(DEFAULT_HISTORIES, affordable));
}

function whyTooFew({ matched, attempts, failures }: Tally, standIns: readonly string[]): string {
  const counted = `${matched ? `Only ${matched}` : "None"} of ${attempts} generated histories counted.`;
  if (failures.length * 2 < attempts - matched)
    return `${counted} Most left the old table empty.${standIns.length ? ` A filter may never pass the one digit that stands in for ${listOf(standIns)}.` : ""}`;
  return `${counted} The task failed on ${failures.length}, the last time with: ${failures.at(-1)}`;
}

/** Beyond any usual window of recent rows, and on another day of the week, month and year. */
const DAYS_LATER = 4000;

/**
 * Refreshes the new table years after the last batch, since the clock stands still within a history.
 * A stream task's target does not change while the source does not, so neither may the SELECT's rows. A
 * rebuild and a port read the clock just as the task did.
 */
async function driftsWithClock(stage: Stage, query: string, { fullest }: Tally): Promise<boolean> {
  const { sandbox, comparison } = stage;
  if (!fullest || comparison.port || !stage.ownFeeds.length || stage.transform === "rebuild") return false;
  const clocks = exprsOf(parseQuery(query)).filter(isClock);
  if (!clocks.length) return false;
  const edits = clocks.map((clock) => replace(clock, `DATEADD(day, ${DAYS_LATER}, ${slice(query, clock)})`));
  const later = await sandbox.prepare(
    `INSERT OVERWRITE INTO ${idOf(comparison.newTable)}\n${applyEdits(query, edits)}`,
    { zoneOffset: stage.zoneOffset },
  );
  const { newRows } = await play(stage, fullest.history, fullest.manner);
  if ((await failureOf(() => later.run())) !== null) return false;
  return !sameRows(newRows.rows, newRowsOf(stage).rows);
}

/** A parity query that only DuckDB cannot run says nothing about the conversion. */
async function tryParity(stage: Stage, { fullest }: Tally, { comparison }: TablePlan): Promise<string | null> {
  if (!fullest || !comparison || stage.comparison.columns.length > WIDEST_PARITY) return null;
  await play(stage, fullest.history, fullest.manner);
  try {
    return await parityFault(stage, parityQuery(comparison));
  } catch (error) {
    if (error instanceof StatementFailed) return `The parity query fails: ${error.message}`;
    if (error instanceof Unsupported) return null;
    throw error;
  }
}

async function examine(stage: Stage, table: TablePlan, seed: number, options: TableOptions): Promise<Findings> {
  const wanted = options.histories ?? defaultHistories(table);
  const tally = await compareOnHistories(stage, seed, wanted);
  const { matched: histories, difference } = tally;
  if (difference) {
    const reason = difference.error && `The new query fails where the task ran: ${difference.error}`;
    return { status: "differs", reason, histories, counterexamples: [display(stage, difference, null)] };
  }
  if (histories < Math.max(1, wanted / 4)) {
    return { ...notRehearsed("histories", whyTooFew(tally, [...stage.sandbox.standIns].sort()), options), histories };
  }
  if (await driftsWithClock(stage, table.definition.query, tally)) {
    const reason =
      "The new query reads the clock, so its rows change as time passes, while the task's stay as written.";
    return { status: "differs", reason, histories, counterexamples: [] };
  }
  if (options.statusOnly) return { status: "matched", reason: null, histories, counterexamples: [] };

  const fault = await tryParity(stage, tally, table);
  if (fault) return { status: "differs", reason: fault, histories, counterexamples: [] };
  const counterexamples: Counterexample[] = [];
  for (const id of new Set(table.assumptions.map((assumption) => assumption.id).filter(canBreak))) {
    const example = await counterexampleFor(stage, id, seed, defaultHistories(table));
    if (example) counterexamples.push(example);
  }
  return { status: "matched", reason: null, histories, counterexamples };
}

export async function rehearseTable(table: TablePlan, options: TableOptions = {}): Promise<Rehearsal> {
  const seed = options.seed ?? DEFAULT_SEED;
  const sandbox = await openSandbox();
  try {
    const stage = await setStage(sandbox, table);
    const { status, reason, histories, counterexamples } = await examine(stage, table, seed, options);
    const [standIns, notModelled] = [[...sandbox.standIns].sort(), [...stage.notModelled]];
    return { status, reason, seed, histories, counterexamples, standIns, notModelled };
  } catch (error) {
    if (!(error instanceof Unsupported || error instanceof SqlSyntaxError)) throw error;
    return notRehearsed("sql", error.message, options);
  } finally {
    sandbox.close();
  }
}
