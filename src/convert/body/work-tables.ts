/**
 * Finds the lasting tables that only carry a batch from one statement to the next. They are inlined as temporary ones are.
 *
 *     TRUNCATE TABLE tray;  INSERT INTO tray SELECT … FROM orders_stream;  MERGE INTO target USING tray …;
 *
 * Each read must see the rows of the same run alone, and nothing else may read or write the table.
 */
import { keyOf } from "../../catalog/names/name-index";
import { taskOf } from "../../catalog/objects";
import type { Access, Catalog, Column, Relation, Step, Task } from "../../catalog/types";
import { dependence } from "../../dialect/functions";
import { columnsOf } from "../../ir/columns";
import { readsStream } from "../../ir/lineage";
import { empties } from "../../normalize/load";
import { contains } from "../../sql/expr/inspect";
import { idOf } from "../../sql/names";
import { parseExpression } from "../../sql/parse";
import type { Dml, Expr } from "../../sql/tree";
import { tablesRead, targetsOf } from "../../sql/walk";
import { append } from "../../util/collections";

/** What a step does to one table. `other` is whatever no query could stand for. */
interface TableUse {
  readonly kind: "empty" | "fill" | "change" | "read" | "other";
  readonly step: Step;
  /** What a `fill` reads. */
  readonly from?: readonly Relation[];
}

export interface WorkTables {
  readonly tables: ReadonlySet<Relation>;
  /** For each table that looks like one, a sentence on why it is none. */
  readonly notes: readonly string[];
}

/** An UPDATE or DELETE that looks at each row by itself. */
export const changesOwnRows = (tree: Dml): boolean =>
  (tree.kind === "update" || tree.kind === "delete") && !tree.from.length && !tablesRead(tree).length;

function writesOf(tree: Dml): TableUse["kind"][] {
  if (empties(tree)) return ["empty"];
  if (tree.kind === "create-table-as") return tree.replace ? ["empty", "fill"] : ["fill"];
  if (tree.kind === "insert" && !tree.deleting) return tree.overwrite ? ["empty", "fill"] : ["fill"];
  return [changesOwnRows(tree) ? "change" : "other"];
}

const emptiesDeclared = (step: Step): boolean => step.kind === "drop" || (step.kind === "declare" && !step.ifNotExists);

/** Most bodies empty no table, and so have no work table and no rebuild. */
export const emptiesAny = (steps: readonly Step[]): boolean =>
  steps.some((step) => (step.kind === "dml" ? writesOf(step.statement).includes("empty") : emptiesDeclared(step)));

export function tableUses(steps: readonly Step[], catalog: Catalog): Map<Relation, TableUse[]> {
  const uses = new Map<Relation, TableUse[]>();
  for (const step of steps) {
    if (step.kind === "load") append(uses, step.target, { kind: "other", step });
    if (step.kind === "side-effect") for (const read of step.reads) append(uses, read, { kind: "other", step });
    if (step.inHandler) continue;
    if ("target" in step && emptiesDeclared(step)) append(uses, step.target, { kind: "empty", step });
    if (step.kind !== "dml") continue;
    // AT, SAMPLE and the like need a real table.
    const from = tablesRead(step.statement).map(({ name, modifiers, columnAliases }) => {
      const read = catalog.resolve(name, step.scope);
      append(uses, read, { kind: modifiers.length || columnAliases.length ? "other" : "read", step });
      return read;
    });
    for (const { name } of targetsOf(step.statement))
      for (const kind of writesOf(step.statement))
        append(uses, catalog.resolve(name, step.scope), { kind, step, from });
  }
  return uses;
}

/** Why a read may see rows of an earlier run, or a filled batch may go unread. */
function whyMistimed(table: Relation, uses: readonly TableUse[]): string | null {
  const other = uses.find(({ kind }) => kind === "other");
  if (other) return `no query can stand for what ${other.step.summary} does with it`;
  const skipped = uses.find(({ kind, step }) => kind === "empty" && step.guard && !step.guard.subjects.includes(table));
  if (skipped && uses.some(({ step }) => step.guard !== skipped.step.guard))
    return "an IF can skip the statement that empties it, and not all that use it";
  let state = uses.at(-1)?.kind === "empty" ? "empty" : "stale";
  for (const { kind, step } of uses) {
    const at = `${step.summary} on line ${step.location.line}`;
    if (kind === "empty" && state === "filled") return `${at} empties it before anything has read the batch`;
    if (kind !== "empty" && state === "stale") return `${at} meets the rows of earlier runs in it`;
    if ((kind === "read" || kind === "change") && state === "empty") return `${at} finds it empty`;
    state = kind === "empty" || kind === "read" ? kind : "filled";
  }
  return state === "filled" ? "its last rows are read by nothing in the same run" : null;
}

/** A SELECT can give the column its value: it is no identity, and its default is a constant or the time. */
function hasPlainDefault({ identity, default: fallback }: Column): boolean {
  const varies = (node: Expr): boolean =>
    node.kind === "column" || (node.kind === "call" && (dependence(node) ?? "random") === "random");
  return !identity && (fallback === null || !contains(parseExpression(fallback), varies));
}

/** Why its rows are more than what the INSERTs' queries give. */
function whyNotPlain(table: Relation, uses: readonly TableUse[], catalog: Catalog): string | null {
  if (table.kind === "table" && (table.variety !== "plain" || table.governance.length))
    return "it is no plain table, or has a policy or tag";
  const columns = columnsOf(table, catalog);
  const governed = columns?.find(({ governance }) => governance.length);
  if (governed) return `its column ${idOf([governed.name])} has a policy or tag`;
  if (uses.some(({ step }) => isDdl(step))) return null;
  if (table.kind !== "table" || !columns?.every(({ type }) => type)) return "the input does not show its columns";
  const lists = uses.flatMap(({ step }) =>
    step.kind === "dml" && step.statement.kind === "insert" ? [step.statement.columns] : [],
  );
  const isOmitted = ({ name }: Column): boolean =>
    lists.some((list) => list?.every(({ value }) => value !== name.value));
  const own = columns.find((column) => column.computed !== null || (isOmitted(column) && !hasPlainDefault(column)));
  return own ? `it works out ${idOf([own.name])} itself` : null;
}

/** The task makes the table itself, and so decides its columns. */
export const isDdl = (step: Step): boolean => step.kind !== "dml" || step.statement.kind === "create-table-as";

function whyShared(
  table: Relation,
  uses: readonly TableUse[],
  tasks: readonly Task[],
  catalog: Catalog,
): string | null {
  const own = new Set(tasks.map(({ name }) => keyOf(name)));
  const isForeign = (access: Access): boolean => !taskOf(access).some(({ name }) => own.has(keyOf(name)));
  const [dependant] = [...catalog.dependantsOf(table), ...catalog.streamsOn(table)];
  if (dependant) return `${idOf(dependant.name)} reads it too`;
  const reader = catalog.readersOf(table).find((access) => isForeign(access) && access.by.kind !== "script");
  if (reader) return `${reader.label} reads it too`;
  // Rows that were put there by hand are gone before the first read only if the run starts by emptying it.
  const startsEmpty = uses[0]?.kind === "empty";
  const writer = catalog
    .writersOf(table)
    .find(
      (access) =>
        isForeign(access) && (access.by.kind !== "script" || (!startsEmpty && access.verbs.includes("insert"))),
    );
  if (writer) return `${writer.label} writes it too`;
  return !startsEmpty && table.kind === "table" && table.filled ? "it was created with rows" : null;
}

/** `tasks` run one after the other. */
export function workTablesOf(tasks: readonly Task[], catalog: Catalog): WorkTables {
  const steps = tasks.flatMap((task) => task.steps);
  const tables = new Set<Relation>();
  const notes: string[] = [];
  if (!emptiesAny(steps)) return { tables, notes };
  const all = tableUses(steps, catalog);
  const has = (uses: readonly TableUse[] | undefined, kind: TableUse["kind"]): boolean =>
    !!uses?.some((use) => use.kind === kind);
  const candidates = [...all].filter(([, uses]) => has(uses, "empty") && has(uses, "fill") && has(uses, "read"));
  const filledAt = (uses: readonly TableUse[]): number =>
    steps.indexOf(uses.find(({ kind }) => kind === "fill")?.step as Step);
  const isPassing = (table: Relation): boolean => has(all.get(table), "empty");
  for (const [table, uses] of candidates) {
    // `Scratch` deals with those that live for one run, which nothing else can see.
    if (uses.some(({ step }) => isTemporary(step)) || uses.at(-1)?.step.kind === "drop") continue;
    // A table that is rebuilt from whole tables is a result of its own, and becomes a dynamic table.
    const isWrittenLater = (read: Relation): boolean =>
      tasks.length === 1 &&
      !!all.get(read)?.some(({ kind, step }) => kind !== "read" && steps.indexOf(step) > filledAt(uses));
    const holdsBatch = (each: Relation, seen = new Set<Relation>()): boolean =>
      !seen.has(each) &&
      !!all
        .get(each)
        ?.some(({ from = [] }) =>
          from.some((read) => readsStream(read, catalog) || (isPassing(read) && holdsBatch(read, seen.add(each)))),
        );
    const readsEarly = uses.some(({ from = [] }) => from.some(isWrittenLater));
    if (!holdsBatch(table) && !readsEarly && uses.at(-1)?.kind !== "empty") continue;
    const why = whyMistimed(table, uses) ?? whyShared(table, uses, tasks, catalog) ?? whyNotPlain(table, uses, catalog);
    if (why) notes.push(`${idOf(table.name)} cannot be left out as a work table: ${why}.`);
    else tables.add(table);
  }
  return { tables, notes };
}

const isTemporary = (step: Step): boolean =>
  step.kind === "declare"
    ? step.temporary
    : step.kind === "dml" && step.statement.kind === "create-table-as" && step.statement.temporary;
