/**
 * A watermark that is kept in a table of its own.
 *
 *     INSERT INTO target SELECT id, ts FROM events WHERE ts > (SELECT reached FROM control WHERE job = 'events');
 *     UPDATE control SET reached = (SELECT MAX(ts) FROM target) WHERE job = 'events';
 */
import { taskOf } from "../catalog/objects";
import type { Relation, Step, WriteAccess } from "../catalog/types";
import { whyIncomparable } from "../ir/assignment-casts";
import { Binder } from "../ir/bind";
import { DmlBinder } from "../ir/bind-dml";
import { blocked, perBatch, type Blocked } from "../ir/blocked";
import { blocksOf, isColumnOf, valuesOfColumn } from "../ir/blocks";
import { columnsOf } from "../ir/columns";
import { withDefaults } from "../ir/insert-columns";
import { constantsOf, markIn, markOf, type Mark } from "../ir/marks";
import type { Objects } from "../ir/objects";
import { findColumn } from "../ir/scope";
import { TARGET } from "../ir/tree";
import { findVolatile } from "../ir/volatile";
import { Inliner, type Scoped } from "../normalize/inline";
import { bindStatement, type ControlTable, type Load } from "../normalize/load";
import type { WithoutWatermark } from "../normalize/without-watermark";
import { parsedOrNull } from "../sql/cursor";
import { column, NULL } from "../sql/expr/build";
import { same } from "../sql/expr/canonical";
import { conjuncts, constantOf } from "../sql/expr/inspect";
import { sqlText, substitute } from "../sql/expr/rewrite";
import { idOf, lastPart, type Name } from "../sql/names";
import { parseStatement } from "../sql/parse";
import type { Dml, Expr } from "../sql/tree";
import { tablesRead, targetsOf, walk } from "../sql/walk";
import type { Progress } from "./change-source";

export const notAWatermark = ({ table, sql }: ControlTable): Blocked =>
  blocked(
    "procedural-logic",
    `It also updates ${idOf(table.name)}, which it reads, and not as a watermark: \`column > (SELECT … FROM ${idOf(table.name)})\`.`,
    { ...sql.tree, text: sql.snippet.text },
  );

function bound(sql: Scoped<Dml>, table: Relation, objects: Objects) {
  const binder = new Binder(new Inliner(objects).lookupFor(sql));
  const target = new DmlBinder(binder, {
    relation: table,
    name: table.name,
    columns: columnsOf(table, objects.catalog),
  });
  const statement = bindStatement({ sql }, binder, target);
  return { statement: binder.gaps.length ? null : statement, inputs: binder.inputs };
}

/** The rows of constants that a script inserts. Null if it does anything else. */
function seededRows({ seed, step }: WriteAccess, table: Relation, objects: Objects): Map<string, Expr>[] | null {
  const { snippet, scope } = seed ? { snippet: seed.sql, scope: seed.scope } : step?.kind === "dml" ? step : {};
  const tree = step?.kind === "dml" ? step.statement : snippet && parsedOrNull(parseStatement, snippet.text);
  if (!snippet || !scope || tree?.kind !== "insert") return null;
  const { source, clauses } = bound({ snippet, tree, scope, temporaries: new Map() }, table, objects).statement ?? {};
  if (!source || blocksOf(source).some(({ inputs, where }) => inputs.length + where.length)) return null;
  const values = [...withDefaults(clauses?.[0]?.values ?? new Map(), columnsOf(table, objects.catalog) ?? [])];
  const inRow = (value: Expr, row: number): Expr =>
    isColumnOf(source, value) ? (valuesOfColumn(source, value.name.value)[row] ?? NULL) : value;
  return blocksOf(source).map((_, row) => new Map(values.map(([name, value]) => [name, inRow(value, row)])));
}

/** Each time that the step names the table, a constant of its own keeps it from the watermark's row. */
function usesOtherRows(step: Step | null, { table, among }: Mark): boolean {
  // Of `LET n := (SELECT …)`, the value.
  const text = step?.text?.replace(/^[^(]*?(:=|\bDEFAULT\b)/i, "SELECT ") ?? "";
  const tree = step?.kind === "dml" ? step.statement : text && parsedOrNull(parseStatement, text);
  if (!tree) return false;
  const isNamed = ({ name }: { name: Name }): boolean => lastPart(name).value === lastPart(table.name).value;
  const isApart = (where: Expr | null): boolean =>
    [...(constantsOf(conjuncts(where)) ?? [])].some(([key, value]) => {
      const [own, other] = [among?.get(key) ?? NULL, value].map(constantOf);
      return typeof own === typeof other && String(own).trim().toUpperCase() !== String(other).trim().toUpperCase();
    });
  let open = [...tablesRead(tree), ...targetsOf(tree)].filter(isNamed).length;
  if (!open) return false;
  if (tree.kind === "update" && isNamed(tree.target) && !tree.from.length && isApart(tree.where))
    open -= Number(tree.assignments.every(({ column }) => !among?.has(column.value)));
  walk(tree, {
    body: (body) => {
      const [{ source } = {}, joined] = body.kind === "select" && isApart(body.where) ? body.from : [];
      if (!joined && source?.kind === "table" && !source.cte && isNamed(source)) open--;
    },
  });
  return !open;
}

/** What else reads or changes the watermark's row, if anything does. */
function otherUser({ table, step }: ControlTable, mark: Mark, { catalog }: Objects): string | undefined {
  const writers = catalog.writersOf(table);
  const own = writers.flatMap((write) => (write.step === step ? taskOf(write) : []).map(({ name }) => idOf(name)));
  const readers = catalog.readersOf(table).filter((read) => !taskOf(read).some(({ name }) => own.includes(idOf(name))));
  const user = [...writers, ...readers].find(
    (use) => use.step !== step && use.by.kind !== "script" && !usesOtherRows(use.step, mark),
  );
  const [object] = [...catalog.dependantsOf(table), ...catalog.streamsOn(table)];
  return user?.label ?? (object && idOf(object.name));
}

/** The value that the watermark's row was given, before any run. */
function firstValue(mark: Mark, { table, step }: ControlTable, objects: Objects): Expr | null {
  const { column, among } = mark;
  const writes = objects.catalog.writersOf(table).filter((it) => it.step !== step && !usesOtherRows(it.step, mark));
  const rows = writes.map((write) => seededRows(write, table, objects));
  if (!rows.every((each) => each !== null) || (table.kind === "table" && table.filled)) return null;
  const [row, other] = rows
    .flat()
    .filter((each) => [...(among ?? [])].every(([name, value]) => same(each.get(name) ?? NULL, value)));
  return row && !other ? (row.get(column.value) ?? NULL) : null;
}

export function inControlTable(
  test: WithoutWatermark,
  { target, binder }: Load,
  control: ControlTable,
  objects: Objects,
): Progress | Blocked {
  const { mark, value, at } = test;
  const [name, cell] = [idOf(control.table.name), idOf([mark.column])];
  const user = otherUser(control, mark, objects);
  if (user)
    return blocked("procedural-logic", `${name} would no longer be kept up to date, and ${user} uses it too.`, at);

  const { statement, inputs } = bound(control.sql, control.table, objects);
  const { source, on, clauses = [] } = statement ?? {};
  // Its row is there, so a MERGE inserts none.
  const set = clauses.find(({ action }) => action !== "insert");
  const assigned = set?.action === "update" && constantOf(set.condition) === true ? set.values : undefined;
  const given = assigned?.get(mark.column.value);
  const overValues = (test: Expr): Expr =>
    substitute(test, (node) =>
      source && isColumnOf(source, node) ? valuesOfColumn(source, node.name.value)[0] : undefined,
    );
  const row = constantsOf((on ?? []).map(overValues));
  const isSameRow =
    row?.size === mark.among?.size &&
    [...(row ?? [])].every(([key, constant]) => !assigned?.has(key) && same(mark.among?.get(key) ?? NULL, constant));
  if (!given || !row || !isSameRow) return perBatch(`The UPDATE of ${name} does not set the ${cell} that is read.`, at);
  const isOneRow =
    source?.source.kind !== "table" &&
    (source ? blocksOf(source) : []).every(
      (block, index) =>
        !index && (block.inputs.length ? block.groupBy?.length === 0 && !block.having.length : !block.where.length),
    );
  const next = isOneRow ? (markOf(overValues(given), inputs) ?? (source && markIn(source, given, inputs))) : null;
  const ofSource =
    next?.table === test.table &&
    next.among?.size === 0 &&
    value.kind === "column" &&
    value.name.value === next.column.value;
  if (!next?.isMax || next.looksBack || !(ofSource || next.table === target)) {
    const message = `${cell} is set to ${sqlText(given)}, which is not the greatest ${sqlText(value)} that was read, so a row can be missed or read again.`;
    return perBatch(message, at);
  }
  const stored = findColumn(columnsOf(control.table, objects.catalog), mark.column.value);
  const lossy = stored?.type
    ? whyIncomparable(stored, value, binder.inputs)
    : `The input does not show the type of ${cell}.`;
  if (lossy) return perBatch(lossy, at);

  const first = firstValue(mark, control, objects);
  const floor = first && constantOf(first) === null ? mark.fallback : first;
  const keepsValue = (fallback: Expr): boolean =>
    same(fallback, floor ?? NULL) ||
    same(fallback, column(mark.column, TARGET)) ||
    markOf(fallback, inputs)?.table === control.table;
  if (!floor || findVolatile([floor], objects) || (next.fallback && !keepsValue(next.fallback))) {
    const message = `The input does not show one constant from which ${cell} started. Add the INSERT that first filled ${name}.`;
    return perBatch(message, at);
  }
  // Without COALESCE, the MAX of no rows sets it to NULL.
  if (!next.fallback && mark.fallback && !same(mark.fallback, floor))
    return perBatch(
      `${cell} starts from ${sqlText(floor)}, and from ${sqlText(mark.fallback)} after a run with no rows.`,
      at,
    );
  // The MAX of a source with no row past the floor moves it back.
  const needsFirstRow = ofSource || (!next.fallback && !mark.fallback);
  return { kind: "watermark", column: ofSource ? null : next.column, among: next.among, floor, needsFirstRow };
}
