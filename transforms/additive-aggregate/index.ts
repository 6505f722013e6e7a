/**
 * A MERGE that adds each batch's aggregates to the target.
 *
 *   MERGE INTO t USING (SELECT k, SUM(v) AS total, MAX(ts) AS seen FROM stream GROUP BY k) s ON t.k = s.k
 *   WHEN MATCHED THEN UPDATE SET total = t.total + s.total, seen = GREATEST(t.seen, s.seen)
 *   WHEN NOT MATCHED THEN INSERT VALUES (s.k, s.total, s.seen)
 * becomes
 *   SELECT k, SUM(v) AS total, MAX(ts) AS seen FROM source GROUP BY k
 *
 * Each column must be a function of the key, a fold (a sum or extreme that is the same wherever batches are cut), or
 * computed from folds. The source may be updated or deleted from only if the sums subtract its DELETE rows.
 */
import { isAggregate } from "../../src/dialect/calls";
import { whyIncomparable } from "../../src/ir/assignment-casts";
import { perBatch, unrecognised, type Blocked } from "../../src/ir/blocked";
import type { Clause } from "../../src/ir/tree";
import { typeOf } from "../../src/ir/types";
import type { Derivation } from "../../src/prove/derivation";
import type { ColumnRole, Keyed } from "../../src/prove/keyed";
import { isInexactDivision } from "../../src/prove/linear";
import { asPair } from "../../src/prove/pairs";
import { and, NULL } from "../../src/sql/expr/build";
import { same } from "../../src/sql/expr/canonical";
import { collect, conjuncts, constantOf, contains, isCall, operand, unbracket } from "../../src/sql/expr/inspect";
import { sqlText } from "../../src/sql/expr/rewrite";
import { idOf } from "../../src/sql/names";
import { parseExpression } from "../../src/sql/parse";
import type { Expr } from "../../src/sql/tree";
import { fitsAssumption, keyAssumptions, notNullAssumptions, stableAssumptions } from "../shared/assumptions";
import { insertedRows } from "../shared/select";
import { asDerivedColumn, dividesOtherwise, type Folded } from "./derived-columns";
import { foldOf } from "./folds";
import { changeAssumptions, clauseFor } from "./groups";
import { byExtreme } from "./max-by";
import { signsOf } from "./signs";

const hasRows = (condition: Expr): boolean =>
  ["COUNT(*) > 0", "COUNT(*) >= 1"].some((sql) => same(condition, parseExpression(sql)));

/** `MAX(store_name)`, which the UPDATE leaves out: a text that is only carried along with its key. */
function isLabel({ role, inserted }: ColumnRole, { write }: Keyed): boolean {
  return (
    role === "kept" && isCall(unbracket(inserted), "MIN", "MAX") && typeOf(inserted, write.inputs)?.family === "text"
  );
}

/** Which batch's value an UPDATE that overwrites leaves behind. */
function lastBatch(clause: Clause | undefined, keyed: Keyed): string {
  const guard = clause && keyed.when(clause);
  return guard && constantOf(guard) === undefined
    ? `the latest batch that meets ${sqlText(guard)}`
    : "the latest batch";
}

function unfolded({ column, role, inserted, updated }: ColumnRole, clause: Clause | undefined, keyed: Keyed): Blocked {
  const [name, value] = [idOf([column.name]), sqlText(inserted)];
  if (isCall(unbracket(inserted), "ANY_VALUE") && role !== "combined")
    return perBatch(
      `${name} takes ${value} from one batch, and a SELECT with ANY_VALUE cannot refresh incrementally. A text that is the same for all rows of a key can be inserted as its MAX, and left out of the UPDATE.`,
      inserted,
    );
  if (role === "kept") return perBatch(`${name} keeps ${value} of the key's first batch only.`, inserted);
  if (role === "overwritten")
    return perBatch(
      `${name} is overwritten with ${value} of ${lastBatch(clause, keyed)}, so it is no total.`,
      inserted,
    );
  const odd = collect([inserted], isAggregate).find(
    (node) => (node.kind === "call" && node.distinct) || !isCall(node, "SUM", "COUNT", "COUNT_IF", "MIN", "MAX"),
  );
  if (!contains(updated ?? NULL, isAggregate))
    return perBatch(
      `${name} is set to ${sqlText(updated ?? NULL)} once for each batch, whatever is in that batch.`,
      clause,
    );
  if (odd)
    return perBatch(
      `${name} combines ${sqlText(odd)} of each batch, and those do not add up to that of all rows.`,
      odd,
    );
  const picks = isCall(unbracket(inserted), "MIN", "MAX") && asPair(updated ?? NULL, column.name.value, inserted);
  return unrecognised(
    (picks && whyIncomparable(column, operand(unbracket(inserted)), keyed.write.inputs)) ||
      `${name} starts as ${value} and is then set to ${sqlText(updated ?? NULL)}, which adds up to no sum, extreme or ratio of all rows.`,
    clause,
  );
}

export function additiveAggregate(keyed: Keyed): Derivation | Blocked {
  const { write, branch } = keyed;
  if (!keyed.isKey(branch.groupBy ?? []))
    return perBatch("GROUP BY is not the key that ON matches.", branch.groupBy?.[0]);
  const having = branch.after.map(keyed.view).find((condition) => !keyed.isFixed(condition) && !hasRows(condition));
  if (having) return perBatch(`${sqlText(having)} judges each batch, not the total.`, having);
  const extra = write.match.map(keyed.view).find((condition) => constantOf(condition) !== true);
  if (extra) return unrecognised(`ON also asks ${sqlText(extra)}, which is no plain equality of keys.`, extra);
  const choice = keyed.inserts
    .flatMap((clause) => conjuncts(keyed.when(clause)))
    .find((condition) => constantOf(condition) === undefined && keyed.isFixed(condition));
  if (choice)
    return unrecognised(
      `${sqlText(choice)} chooses between several INSERT clauses. Only a single INSERT, with CASE in its values, is rewritten.`,
      choice,
    );

  const update = write.clauses.find(
    ({ action, condition }) => action === "update" && constantOf(keyed.view(condition)) !== false,
  );
  const varying = keyed.roles(update).filter(({ role }) => role !== "fixed");
  const labels = varying.filter((entry) => update && isLabel(entry, keyed));
  const roles = varying.filter((entry) => !labels.includes(entry));
  const ranked = byExtreme(keyed, varying);
  if (ranked) return ranked;
  const folds: Folded[] = [];
  for (const { column, role, inserted, updated } of roles) {
    const found = role === "combined" && updated && foldOf(column, inserted, updated, write.inputs);
    if (found) folds.push({ column, role, inserted, updated, ...found });
  }
  const notNull: Expr[] = [];
  for (const entry of roles.filter(({ column }) => !folds.some((fold) => fold.column === column))) {
    const needed = entry.role === "combined" ? asDerivedColumn(entry, folds, keyed) : null;
    if (!needed) return unfolded(entry, update, keyed);
    if (dividesOtherwise(entry, write.inputs))
      return perBatch(
        `${idOf([entry.column.name])} is divided to one number of decimals by the INSERT and to another by the UPDATE, since the total is stored in another type than it is summed in.`,
        entry.inserted,
      );
    notNull.push(...needed);
  }
  const wiped = folds.find((entry) => !entry.notNull);
  if (wiped) {
    return perBatch(
      `${sqlText(wiped.inserted)} is NULL for a batch with no row to count, and the UPDATE does not pass over that NULL as the aggregate would.`,
      wiped.inserted,
    );
  }

  const divided = folds.find(({ fits }) => fits.some(({ value, type }) => type && contains(value, isInexactDivision)));
  if (divided)
    return perBatch(
      `${sqlText(divided.inserted)} has more decimals than ${idOf([divided.column.name])}, and is rounded after each batch.`,
      divided.inserted,
    );

  const firesRegularly = (counter?: Folded): boolean =>
    [1, 2].every(
      (rows) =>
        clauseFor(keyed, false, rows, counter) === keyed.insert &&
        clauseFor(keyed, true, rows, counter) === (update ?? null),
    );
  const isCounter = (entry: Folded): boolean =>
    entry.kind === "sum" && signsOf(entry.inserted, branch).countsRows && firesRegularly(entry);
  const isUnconditional = firesRegularly();
  const counter = isUnconditional ? undefined : folds.find(isCounter);
  if (!isUnconditional && !counter)
    return perBatch("A WHEN condition decides on the values of one batch, or on a total on its way.", write.clauses[0]);

  const changes = changeAssumptions(keyed, folds, update, clauseFor(keyed, true, 0, counter)?.action === "delete");
  const signed = !changes.some(({ id }) => id === "source-insert-only");
  for (const entry of folds) notNull.push(...(entry.notNull ?? []), ...(signed ? entry.nullIfEmptied : []));
  const labelled = labels.map(({ inserted }) => operand(unbracket(inserted)));
  // Every group of the whole table has rows, so only what the INSERT's condition asks of the key remains.
  const onKey = conjuncts(keyed.insert.condition).filter((condition) => keyed.isFixed(keyed.view(condition)));
  return {
    kind: "derived",
    transform: "additive-aggregate",
    query: insertedRows(write, and(onKey)),
    assumptions: [
      ...changes,
      ...keyAssumptions(keyed),
      ...notNullAssumptions(keyed, notNull),
      ...folds.flatMap(({ fits }) => fits.map(({ value, type }) => fitsAssumption(value, type))),
      ...stableAssumptions(keyed, labelled),
    ],
  };
}
