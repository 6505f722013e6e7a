/**
 * Batch aggregates that the MERGE adds to the target. Each column must follow from the key, be a fold that does not
 * care where batches are cut, or be computed from such folds. The source may change as far as the deltas are signed.
 */
import { typeOf } from "../src/analysis/query/infer-types";
import { nullCauses } from "../src/analysis/query/nulls";
import type { Refusal } from "../src/analysis/query/types";
import { isFaithful } from "../src/analysis/storing";
import { readsTarget } from "../src/analysis/write/key";
import type { ColumnRole, Keyed } from "../src/analysis/write/keyed";
import { readsMetadata, viewOf } from "../src/analysis/write/kinds";
import { equal } from "../src/analysis/write/linear";
import type { Need, Shape } from "../src/analysis/write/shape";
import { KINDS, type Clause } from "../src/analysis/write/types";
import { isAggregate } from "../src/snowflake/expressions";
import { and, call, column, COUNT_ROWS, infix, literal, NULL } from "../src/sql/expr/build";
import { same } from "../src/sql/expr/canonical";
import { fold } from "../src/sql/expr/fold";
import {
  collect,
  conjuncts,
  constantOf,
  contains,
  isCall,
  isOperator,
  operand,
  unbracket,
} from "../src/sql/expr/inspect";
import { sqlText, substitute } from "../src/sql/expr/rewrite";
import { idOf } from "../src/sql/names";
import type { Expr } from "../src/sql/tree";
import { foldOf, totalOf, type Fold } from "./parts/folds";
import { historyNeeds, keyNeeds, notNullNeeds } from "./parts/needs";
import { signsOf } from "./parts/signs";

type Folded = ColumnRole & Fold & { readonly updated: Expr };

const perBatch = (message: string, at?: Refusal["at"]): Refusal => ({ id: "batch-dependent", message, at });

/** The column's value after the update, however it is spelled. */
function isTotalOf(expr: Expr, { kind, updated }: Folded): boolean {
  return (
    same(expr, updated) ||
    (kind === "sum" && isOperator(unbracket(expr), "+", "-") && equal(totalOf(expr).terms, totalOf(updated).terms))
  );
}

/** What must not be NULL for the column to be one function of the folds, in the INSERT and the UPDATE alike. */
function derivation({ inserted, updated = NULL }: ColumnRole, folds: readonly Folded[], keyed: Keyed): Expr[] | null {
  const { inputs } = keyed.write;
  const notNull: Expr[] = [];
  // The UPDATE reads the stored value, so storing must not have rounded it.
  const exact = folds.filter(
    (entry) => entry.kind === "sum" || isFaithful(typeOf(entry.inserted, inputs), entry.column.type),
  );
  const marker = (entry: Folded | undefined): Expr | undefined => entry && column(entry.column.name, -1);
  const batchFold = (expr: Expr): Expr | undefined => marker(exact.find((entry) => same(entry.inserted, expr)));
  const mean = (node: Expr): Expr | undefined => {
    if (!isCall(node, "AVG") || (node.kind === "call" && node.distinct)) return undefined;
    const [total, counted] = [batchFold(call("SUM", operand(node))), batchFold(call("COUNT", operand(node)))];
    const count = counted ?? batchFold(COUNT_ROWS);
    if (!counted) notNull.push(...(nullCauses(operand(node), inputs) ?? [operand(node)]));
    return total && count && infix("/", total, count);
  };
  const fromBatch = substitute(inserted, (node) => batchFold(node) ?? mean(node));
  const fromTotals = substitute(updated, (node) => {
    const entry = exact.find((candidate) => isTotalOf(node, candidate));
    // Spelled without the fold's care for NULL, it is the same only if there is none.
    if (entry && !same(node, entry.updated))
      notNull.push(
        ...totalOf(node).exposed.flatMap((part) =>
          isCall(part, "COUNT") ? [] : (nullCauses(operand(part), inputs) ?? [operand(part)]),
        ),
      );
    return marker(entry);
  });
  return same(fromBatch, fromTotals) && !contains(fromTotals, isAggregate) && !readsTarget(fromTotals) ? notNull : null;
}

function unfolded({ column, role, inserted, updated }: ColumnRole, clause: Clause | undefined): Refusal {
  const [name, value] = [idOf([column.name]), sqlText(inserted)];
  if (role === "kept") return perBatch(`${name} keeps ${value} of the key's first batch only.`, inserted);
  if (role === "overwritten")
    return perBatch(`${name} is overwritten with ${value} of the latest batch, so it is no total.`, inserted);
  const odd = collect([inserted], isAggregate).find(
    (node) => (node.kind === "call" && node.distinct) || !isCall(node, "SUM", "COUNT", "COUNT_IF", "MIN", "MAX"),
  );
  if (odd)
    return perBatch(
      `${name} combines ${sqlText(odd)} of each batch, and those do not add up to that of all rows.`,
      odd,
    );
  return {
    id: "unrecognised-shape",
    message: `${name} is set to ${sqlText(updated ?? NULL)}, which is no sum, extreme or ratio of them.`,
    at: clause,
  };
}

/** The clause that fires for a group with this many rows, where the conditions ask about nothing else. */
function clauseFor(
  keyed: Keyed,
  present: boolean,
  rows: number,
  counter: Folded | undefined,
): Clause | null | undefined {
  const isCount = (node: Expr): boolean =>
    counter !== undefined && (present ? isTotalOf(node, counter) : same(node, counter.inserted));
  for (const clause of keyed.write.clauses.filter(({ action }) => (action !== "insert") === present)) {
    const condition = keyed.condition(clause.condition, "insert", true, !present);
    const thresholds = collect([condition], (node) => isCount(node) || typeof constantOf(node) === "number").filter(
      (node) => !isCount(node),
    );
    const fires = constantOf(fold(condition, (node) => (isCount(node) ? literal(rows) : undefined)));
    if (fires === undefined || thresholds.some((node) => constantOf(node) !== 0 && constantOf(node) !== 1))
      return undefined;
    if (fires === true) return clause;
  }
  return null;
}

/** Outside the aggregates, every kind of stream row is treated alike. */
function ignoresKind({ branch, write, key }: Keyed): boolean {
  const outside = (expr: Expr): Expr =>
    substitute(branch.trace(expr), (node) => (isAggregate(node) ? NULL : undefined));
  const clauses = write.clauses.flatMap(({ condition, values }) => [condition, ...values.values()]);
  const filter = and(branch.where);
  return (
    KINDS.every((kind) => same(viewOf(branch, kind)(filter), viewOf(branch)(filter))) &&
    ![...(branch.groupBy ?? []), ...branch.after, ...write.match, ...key.map(({ value }) => value), ...clauses]
      .map(outside)
      .some(readsMetadata)
  );
}

function changeNeeds(
  keyed: Keyed,
  folds: readonly Folded[],
  update: Clause | undefined,
  removesEmpty: boolean,
): Need[] {
  const { branch, insert } = keyed;
  const signs = folds.map(({ kind, column }) => {
    const [inserted = NULL, updated = NULL] = [insert, update].map((clause) =>
      branch.trace(clause?.values.get(column.name.value) ?? NULL),
    );
    const addsBatch = equal(
      totalOf(updated).terms.filter(({ factors }) => !factors.some(readsTarget)),
      totalOf(inserted).terms,
    );
    return kind === "sum" && addsBatch ? signsOf(inserted, branch) : null;
  });
  const followsUpdates =
    branch.stream.mode === "standard" &&
    signs.length > 0 &&
    ignoresKind(keyed) &&
    signs.every((sign) => sign?.followsUpdates);
  if (!followsUpdates) return [{ id: "source-insert-only" }];
  const neverDeleted: Need[] =
    removesEmpty && signs.every((sign) => sign?.followsDeletes) ? [] : [{ id: "source-never-deleted" }];
  if (removesEmpty) return neverDeleted;
  // Without a DELETE, a group stays behind once its last row has left it, or left the filter.
  const filtered = branch.where.map(keyed.view).filter((filter) => !keyed.isFixed(filter));
  return filtered.length ? [{ id: "source-insert-only" }] : [...neverDeleted, { id: "key-stable" }];
}

export function additiveAggregate(keyed: Keyed): Shape | Refusal {
  const { write, branch } = keyed;
  if (!keyed.isKey(branch.groupBy ?? []))
    return perBatch("GROUP BY is not the key that ON matches.", branch.groupBy?.[0]);
  const having = branch.after.map(keyed.view).find((condition) => !keyed.isFixed(condition));
  if (having) return perBatch(`${sqlText(having)} judges each batch, not the total.`, having);
  const extra = write.match.map(keyed.view).find((condition) => constantOf(condition) !== true);
  if (extra)
    return {
      id: "unrecognised-shape",
      message: `ON also asks ${sqlText(extra)}, which is no plain equality of keys.`,
      at: extra,
    };

  const update = write.clauses.find(
    ({ action, condition }) => action === "update" && constantOf(keyed.view(condition)) !== false,
  );
  const roles = keyed.roles(update).filter(({ role }) => role !== "fixed");
  const folds = roles.flatMap((entry): Folded[] => {
    const found =
      entry.role === "combined" && entry.updated
        ? foldOf(entry.column, entry.inserted, entry.updated, write.inputs)
        : null;
    return found && entry.updated ? [{ ...entry, ...found, updated: entry.updated }] : [];
  });
  const foldedColumns = new Set(folds.map(({ column }) => column));
  const notNull: Expr[] = [];
  for (const entry of roles.filter(({ column }) => !foldedColumns.has(column))) {
    const needed = entry.role === "combined" ? derivation(entry, folds, keyed) : null;
    if (!needed) return unfolded(entry, update);
    notNull.push(...needed);
  }
  const wiped = folds.find((entry) => !entry.notNull);
  if (wiped) {
    return perBatch(
      `${sqlText(wiped.inserted)} is NULL for a batch with no row to count, and the UPDATE does not pass over that NULL as the aggregate would.`,
      wiped.inserted,
    );
  }

  const counters = folds.filter(({ kind, inserted }) => kind === "sum" && signsOf(inserted, branch).countsRows);
  const fired = [undefined, ...counters]
    .map((counter) => ({
      regular: [1, 2].every(
        (rows) =>
          clauseFor(keyed, false, rows, counter) === keyed.insert &&
          clauseFor(keyed, true, rows, counter) === (update ?? null),
      ),
      whenEmpty: clauseFor(keyed, true, 0, counter),
    }))
    .find(({ regular }) => regular);
  if (!fired)
    return perBatch("A WHEN condition decides on the values of one batch, or on a total on its way.", write.clauses[0]);

  const changes = changeNeeds(keyed, folds, update, fired.whenEmpty?.action === "delete");
  const signed = !changes.some(({ id }) => id === "source-insert-only");
  notNull.push(...folds.flatMap((entry) => [...(entry.notNull ?? []), ...(signed ? entry.nullIfEmptied : [])]));
  const fits = folds.flatMap(({ fits }): Need[] =>
    fits ? [{ id: "no-rounding", exprs: [fits.value], details: [fits.type.sql] }] : [],
  );
  return {
    transform: "additive-aggregate",
    needs: [...changes, ...keyNeeds(keyed), ...notNullNeeds(keyed, notNull), ...fits, ...historyNeeds(write)],
    // Every group of the whole table has rows, so only what the condition asks of the key remains.
    inserted: and(conjuncts(keyed.insert.condition).filter((condition) => keyed.isFixed(keyed.view(condition)))),
  };
}
