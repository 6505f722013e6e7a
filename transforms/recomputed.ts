/**
 * A MERGE whose query gives each key's row as it is now: of a whole table, of the groups that a stream names, or of the
 * rows that were written since a watermark.
 *
 *   MERGE INTO t USING (SELECT shop, AVG(amount) AS mean FROM orders GROUP BY shop) s ON t.shop = s.shop
 *   WHEN MATCHED THEN UPDATE SET mean = s.mean
 *   WHEN NOT MATCHED THEN INSERT VALUES (s.shop, s.mean)
 * becomes
 *   SELECT shop, AVG(amount) AS mean FROM orders GROUP BY shop
 *
 * The proof shows that a row has the same result whether or not its key is in the target. The target then differs from
 * the query only by the keys that have left the query, so the assumptions are those under which none does.
 */
import { isAggregate } from "../src/dialect/calls";
import { perBatch, type Blocked } from "../src/ir/blocked";
import { inputExprs, readsInput } from "../src/ir/blocks";
import type { BoundAssumption, Derivation } from "../src/prove/derivation";
import type { Keyed } from "../src/prove/keyed";
import { SymbolicRow } from "../src/prove/truth-assignments";
import type { Write } from "../src/prove/write";
import { infix } from "../src/sql/expr/build";
import { same } from "../src/sql/expr/canonical";
import { contains, isCall, isWindowCall, operand, unbracket } from "../src/sql/expr/inspect";
import { sqlText } from "../src/sql/expr/rewrite";
import type { Expr } from "../src/sql/tree";
import { about, assumedIf, keyAssumptions, notNullAssumptions, stableAssumptions } from "./shared/assumptions";
import { insertedRows } from "./shared/select";
import { changesNothing, rowByRowBlocker, Updates, varyingParts } from "./shared/updates";

/** The rows that the query gives for one key must be all of that key's, and must come out as one. */
function keyBlocker(keyed: Keyed): Blocked | null {
  const { changes, groupBy, windowed } = keyed.branch;
  if (groupBy && !keyed.isKey(groupBy)) return perBatch("The GROUP BY is not the key that ON matches.", groupBy[0]);
  const partial = changes.kind === "table" && changes.touched?.values.find((value) => !keyed.isFixed(value));
  if (partial)
    return perBatch(
      `The stream picks rows by ${sqlText(partial)}, which is no part of the key, so a run reads part of a group.`,
      partial,
    );
  // A window over a whole table is computed anew with the rest.
  const isWhole = changes.kind === "table" && !changes.touched;
  return isWhole && windowed && !keyed.ranking && !keyed.write.match.length ? null : rowByRowBlocker(keyed);
}

/** What it takes for a key that the query has given to stay in it. */
function lastingKeys(keyed: Keyed): BoundAssumption[] {
  const { changes, where, inputs, groupBy } = keyed.branch;
  // A row only ever moves away from the floor of a watermark.
  const isFloor = (filter: Expr): boolean =>
    changes.kind === "watermark" &&
    !!changes.floor &&
    same(filter, infix(changes.inclusive ? ">=" : ">", changes.value, changes.floor));
  const joins = inputs.flatMap((input) => (input.join === "LEFT" ? [] : inputExprs(input)));
  const filtered = varyingParts(keyed, [...where.filter((filter) => !isFloor(filter)), ...joins]).filter((part) =>
    readsInput(part, keyed.branch.origin),
  );
  const mustGrow =
    (changes.kind === "table" && changes.touched?.showsUpdates === false) ||
    inputs.some(({ source }) => source.kind === "flatten") ||
    (filtered.length > 0 && (groupBy !== null || keyed.ranking !== null));
  if (mustGrow) return [{ id: "source-insert-only" }];
  return [{ id: "source-never-deleted" }, { id: "key-stable" }, ...stableAssumptions(keyed, filtered)];
}

/** What it takes for the query to give one row for each key. */
function oneRowEach(keyed: Keyed): Pick<Derivation, "assumptions" | "order"> {
  const { ranking, branch } = keyed;
  if (!ranking || ranking === "other") {
    const isUnique = branch.groupBy ?? (branch.distinct && keyed.isKey(branch.distinct));
    return { assumptions: isUnique ? [] : [{ id: "unique-key" }] };
  }
  const order = ranking.order.map(keyed.view);
  const ranked = order.map((sort) => operand(sort));
  return {
    order,
    assumptions: [...about("no-ties", order), ...notNullAssumptions(keyed, ranking.dropsNulls ? ranked : [])],
  };
}

export function recomputed(keyed: Keyed): Derivation | Blocked {
  const { write } = keyed;
  const blocker = keyBlocker(keyed);
  if (blocker) return blocker;
  const updates = new Updates(keyed);
  let lingers = false;
  const notNull = keyed.prove((assignment) => {
    const row = new SymbolicRow(assignment, "row", (condition) => updates.decide(condition, assignment));
    const [ifAbsent, ifPresent] = [keyed.effect(row, "insert", false), keyed.effect(row, "insert", true)];
    if (!ifAbsent) return !(lingers = ifPresent?.action !== "delete");
    if (!updates.writesRow(ifAbsent.clause, "insert")) return false;
    if (!ifPresent) return changesNothing(assignment) || keyed.hasOnlyKey();
    return ifPresent.action === "update" && updates.writesRow(ifPresent.clause, "insert");
  });
  if (!notNull) {
    const message = lingers
      ? `A key that no longer meets its conditions stays in ${write.target}, and a SELECT would drop it.`
      : `A key that is in ${write.target} is not always written again, so its row depends on when each run was.`;
    return updates.blocker ?? perBatch(message);
  }
  const coverage = updates.coverage();
  if (coverage.kind === "blocked") return coverage;
  const ofGroup = (node: Expr): boolean => isAggregate(node) || isWindowCall(node);
  const frozen = updates.keptValues().find((value) => contains(value, ofGroup));
  if (frozen) return perBatch(`The UPDATE leaves ${sqlText(frozen)} as the key's first run wrote it.`, frozen);
  const mustBeSet = [...notNull, ...updates.missedNulls()];
  // `t.total <> s.total` misses a change to or from NULL, and a group's value is NULL only if one of its rows' is.
  const ofRows = mustBeSet.flatMap((value) => (contains(value, ofGroup) ? nullableInputs(value) : [value]));
  if (!ofRows.every((value) => value !== null))
    return perBatch("A condition compares a value that can be NULL, and then skips the update. Use IS DISTINCT FROM.");
  const lossy = coverage.assumptions.flatMap(({ exprs = [] }) => exprs).find((value) => contains(value, ofGroup));
  if (lossy) return perBatch(`The test for changes compares ${sqlText(lossy)} with a rounded copy.`, lossy);

  const { assumptions, order } = oneRowEach(keyed);
  return {
    kind: "derived",
    transform: "recomputed",
    query: insertedRows(write),
    assumptions: [
      ...lastingKeys(keyed),
      ...assumptions,
      ...keyAssumptions(keyed),
      ...notNullAssumptions(keyed, ofRows),
      ...stableAssumptions(keyed, updates.keptValues()),
      ...coverage.assumptions,
    ],
    order,
  };
}

/** The values of the rows that must not be NULL for an aggregate never to be. Null where that is not enough. */
function nullableInputs(value: Expr): (Expr | null)[] {
  const bare = unbracket(value);
  if (isWindowCall(bare)) return [null];
  if (isCall(bare, "COUNT")) return [];
  return isCall(bare, "SUM", "MIN", "MAX", "AVG") ? [operand(bare)] : [null];
}

/** A DELETE and an INSERT of the groups that a stream names leave nothing behind, even of a group that has gone. */
export function replacedGroups(write: Write): Derivation | null {
  const { changes } = write.branches[0];
  if (!write.replacesGroups || changes.kind !== "table") return null;
  const assumptions = assumedIf(!changes.touched?.showsUpdates, "source-insert-only");
  return { kind: "derived", transform: "recomputed", query: insertedRows(write), assumptions };
}
