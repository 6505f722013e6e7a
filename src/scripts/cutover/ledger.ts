/** The small table in which a cutover notes how far it has come, and what it must put back. */
import { chunks, distinctBy } from "../../util/collections";
import { idOf, plainIdentifier, sqlOf, type Name } from "../../sql/names";
import { quoteString } from "../../sql/strings";
import { halt, ifThen } from "../blocks";
import { NAMES_AT_ONCE } from "../parts";
import type { Switch } from "./switch";

/**
 * Cutover goes from no step through `checking` and `switching` to `done`, and cleanup on through `cleaning` to
 * `cleaned`. Rollback goes through `undoing` back to no step, and rests at `waiting` while a stream cannot move back.
 */
type LedgerStep = "checking" | "switching" | "done" | "undoing" | "waiting" | "cleaning" | "cleaned";

type Fact = "step" | "lock" | "state" | "body" | "grant" | "resume" | "spare" | "recovery";

const LEDGER_NAME = "TASK2DT_CUTOVER";

/** A graph's tasks share a schema, so two pipelines that share a root meet in one table. */
const tableBeside = (name: Name): Name => [...name.slice(0, -1), plainIdentifier(LEDGER_NAME)];

const quoted = (name: Name): string => quoteString(idOf(name));

export function stepIs(...steps: LedgerStep[]): string {
  return steps.length > 1 ? `step IN (${steps.map(quoteString).join(", ")})` : `step = ${quoteString(steps.join())}`;
}

export function stepIsNot(...steps: LedgerStep[]): string {
  return `step IS NULL OR step NOT IN (${steps.map(quoteString).join(", ")})`;
}

/** Statements for a block that has `declarations`. */
export class Ledger {
  /** As SQL. */
  readonly table: string;
  readonly declarations: readonly string[];
  /** Each table, with the roots that are locked in it. */
  private readonly locks: readonly { readonly table: string; readonly roots: readonly string[] }[];

  constructor({ pipeline, pairs, graphs }: Switch) {
    const [task] = pipeline.tasks;
    const [pair] = pairs;
    if (!task || !pair) throw new Error("A pipeline has a task and a target");
    const tables = distinctBy(
      [task, ...graphs].map(({ name }) => tableBeside(name)),
      idOf,
    );
    this.locks = tables.map((table) => ({
      table: sqlOf(table),
      roots: graphs.filter(({ name }) => idOf(tableBeside(name)) === idOf(table)).map(({ name }) => quoted(name)),
    }));
    this.table = this.locks[0]?.table ?? LEDGER_NAME;
    // A target names the pipeline, since its folder's name can differ from one plan to the next.
    this.declarations = [`me VARCHAR DEFAULT ${quoted(pair.target)};`, "step VARCHAR;"];
  }

  /** FROM and WHERE for this pipeline's rows. */
  rows(fact: Fact, subject?: Name): string {
    return `FROM ${this.table} WHERE pipeline = :me AND fact = '${fact}'${subject ? ` AND subject = ${quoted(subject)}` : ""}`;
  }

  /** `value` is SQL, and may go on with a FROM. */
  note(fact: Fact, subject: Name | null, value: string): string {
    return `INSERT INTO ${this.table} SELECT :me, '${fact}', ${subject ? quoted(subject) : "NULL"}, ${value};`;
  }

  erase(fact: Fact, subject?: Name): string {
    return `DELETE ${this.rows(fact, subject)};`;
  }

  open(): string[] {
    const columns = "(pipeline VARCHAR, fact VARCHAR, subject VARCHAR, value VARCHAR)";
    return [...this.locks.map(({ table }) => `CREATE TABLE IF NOT EXISTS ${table} ${columns};`), this.readStep()];
  }

  readStep(): string {
    return `step := (SELECT MAX(value) ${this.rows("step")});`;
  }

  /** Saves the step before it sets the variable, so that an error handler sees only a step that was saved. */
  advance(step: LedgerStep): string[] {
    const save =
      step === "checking"
        ? this.note("step", null, "'checking'")
        : `UPDATE ${this.table} SET value = '${step}' WHERE pipeline = :me AND fact = 'step';`;
    // Only a cutover tests the variable again.
    return step === "checking" || step === "switching" ? [save, `step := '${step}';`] : [save];
  }

  /** Inserts its lock before it looks for another's, so that of two sessions that start together at least one stops. */
  lock(): string[] {
    return this.locks.flatMap(({ table, roots }) => {
      const message = `Another pipeline has paused the same tasks. Finish its cutover or rollback first: ${table} names it.`;
      return chunks(roots, NAMES_AT_ONCE).flatMap((some) => [
        `INSERT INTO ${table} VALUES ${some.map((root) => `(:me, 'lock', ${root}, NULL)`).join(",\n  ")};`,
        ifThen(
          `EXISTS (SELECT 1 FROM ${table}\n  WHERE pipeline <> :me AND fact = 'lock' AND subject IN (${some.join(", ")}))`,
          [...this.unlock(), halt(message, "locked")],
        ),
      ]);
    });
  }

  unlock(): string[] {
    return this.locks.map(({ table }) => `DELETE FROM ${table} WHERE pipeline = :me AND fact = 'lock';`);
  }

  /** Back to no step. Spare tables stay on record until cleanup drops them. */
  forget(): string[] {
    return this.locks.map(({ table }) => `DELETE FROM ${table} WHERE pipeline = :me AND fact <> 'spare';`);
  }
}
