/**
 * A ranking that is spelled as a GROUP BY. The same holds for MIN_BY and MIN.
 *
 *   MERGE INTO t USING (SELECT id, MAX_BY(v, ts) AS v, MAX(ts) AS ts FROM stream GROUP BY id) s ON t.id = s.id
 *   WHEN MATCHED AND s.ts > t.ts THEN UPDATE SET v = s.v, ts = s.ts
 *   WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.v, s.ts)
 * becomes
 *   SELECT id, MAX_BY(v, ts) AS v, MAX(ts) AS ts FROM source GROUP BY id
 */
import { isAggregate } from "../../src/dialect/calls";
import { whyIncomparable } from "../../src/ir/assignment-casts";
import { unrecognised, type Blocked } from "../../src/ir/blocked";
import { nullCauses } from "../../src/ir/nulls";
import type { Derivation } from "../../src/prove/derivation";
import type { ColumnRole, Keyed } from "../../src/prove/keyed";
import { asPair } from "../../src/prove/pairs";
import { call, sort } from "../../src/sql/expr/build";
import { same } from "../../src/sql/expr/canonical";
import { collect, isCall, operand } from "../../src/sql/expr/inspect";
import type { Expr } from "../../src/sql/tree";
import { about, comparisonAssumptions, keyAssumptions, notNullAssumptions } from "../shared/assumptions";
import { mayGrow } from "../shared/plausible-order";
import { insertedRows } from "../shared/select";
import { clauseFor } from "./groups";

/** The column that holds the extreme, if the only clause for a present key updates exactly when the batch's is ahead. */
function guardedColumn(keyed: Keyed, roles: readonly ColumnRole[], extreme: Expr): ColumnRole | undefined {
  const [clause, other] = keyed.whenMatched;
  if (clause?.action !== "update" || other) return undefined;
  const [behind, ahead] = isCall(extreme, "MAX") ? [1, 2] : [2, 1];
  return roles.find(({ column, inserted }) => {
    const fires = same(inserted, extreme) && asPair(keyed.when(clause), column.name.value, inserted);
    return fires && fires(behind, ahead) === true && fires(ahead, behind) === false;
  });
}

/** `roles` are those of the columns that do not follow from the key. Null where the GROUP BY is no ranking. */
export function byExtreme(keyed: Keyed, roles: readonly ColumnRole[]): Derivation | Blocked | null {
  const { inputs } = keyed.write;
  const values = roles.map(({ inserted }) => inserted);
  const aggregates = collect(values, isAggregate);
  const [first] = aggregates;
  if (!first || !isCall(first, "MAX", "MAX_BY", "MIN", "MIN_BY")) return null;
  const latest = isCall(first, "MAX", "MAX_BY");
  const order = operand(first, first.args.length - 1);
  const extreme = call(latest ? "MAX" : "MIN", order);
  const picks = aggregates.filter((aggregate) => !same(aggregate, extreme));
  const byOrder = (pick: Expr): boolean =>
    isCall(pick, latest ? "MAX_BY" : "MIN_BY") && pick.args.length === 2 && same(operand(pick, 1), order);
  if (!picks.every(byOrder) || clauseFor(keyed, false, 1, undefined) !== keyed.insert) return null;
  // A value that is written to be NULL for some rows cannot be assumed never to be.
  if (!nullCauses(order, inputs)) return null;

  const overwrites = roles.every(({ role }) => role === "overwritten");
  const guard = overwrites ? guardedColumn(keyed, roles, extreme) : undefined;
  const blocker = guard && whyIncomparable(guard.column, order, inputs);
  if (blocker) return unrecognised(blocker, guard.inserted);
  // Without a guard, the last batch of a key wins, or the first. A lone MAX of a quantity is no ranking at all.
  const ifPresent = clauseFor(keyed, true, 1, undefined);
  const byArrival = latest ? overwrites && ifPresent?.action === "update" : ifPresent === null;
  if (!guard && !(byArrival && (picks.length || mayGrow(order, inputs)))) return null;
  const sorts = [sort(order, latest)];
  return {
    kind: "derived",
    transform: latest ? "latest-per-key" : "first-per-key",
    query: insertedRows(keyed.write),
    assumptions: [
      { id: "source-insert-only" },
      ...keyAssumptions(keyed),
      ...notNullAssumptions(keyed, [order]),
      ...(guard ? comparisonAssumptions(guard.column, order, inputs) : []),
      ...about("in-order", guard ? [] : sorts),
      ...about("no-ties", picks.length ? sorts : []),
    ],
    order: sorts,
  };
}
