/**
 * An upsert over a source that only grows.
 *
 *   MERGE INTO t USING (SELECT * FROM stream QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) = 1) s
 *   ON t.id = s.id
 *   WHEN MATCHED THEN UPDATE SET v = s.v, ts = s.ts
 *   WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.v, s.ts)
 * becomes
 *   SELECT id, v, ts FROM source QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) = 1
 *
 * The proof shows that a row has the same result whether or not its key is in the target: it is stored, or the key is
 * gone. It may also do nothing, unless a ranking has dropped other rows in its favour. The key's last row then decides
 * what the target holds. That row ranks first if rows arrive in order, or if a guard turns late rows away.
 */
import { perBatch, type Blocked } from "../../src/ir/blocked";
import { readsTarget } from "../../src/ir/keys";
import { isDescending } from "../../src/ir/ranking";
import type { Derivation } from "../../src/prove/derivation";
import type { Keyed } from "../../src/prove/keyed";
import { SymbolicRow, type TruthAssignment } from "../../src/prove/truth-assignments";
import { or, TRUE } from "../../src/sql/expr/build";
import { contains, isColumn, operand } from "../../src/sql/expr/inspect";
import { sqlText } from "../../src/sql/expr/rewrite";
import type { Expr } from "../../src/sql/tree";
import { about, assumedIf, keyAssumptions, notNullAssumptions, stableAssumptions } from "../shared/assumptions";
import type { RowOrder } from "../shared/row-order";
import { firstRows, insertedRows, isInserted } from "../shared/select";
import { changesNothing, overlap, Updates, varyingParts } from "../shared/updates";
import { Guard } from "./guard";
import { listedValues } from "./known-values";
import { undecided, type RowOutcomes } from "./reasons";

/** What the clauses were found to do, over all the rows that can arrive. */
interface Proof {
  readonly updates: Updates;
  readonly guard: Guard;
  /** How many of the sorts the guard was taken to compare. */
  readonly depth: number;
  readonly inOrder: boolean;
  /** What must not be NULL. Null if the proof failed. */
  readonly notNull: Expr[] | null;
  /** What the row for which it failed does. */
  readonly failed: RowOutcomes | null;
  /** Some rows delete their key. */
  readonly removes: boolean;
  /** Some rows fire no clause. */
  readonly ignores: boolean;
}

/** The values of the incoming row that decide which clause fires. */
function branchedOn(keyed: Keyed): Expr[] {
  const conditions = keyed.write.clauses.map(({ condition }) => keyed.condition(condition, "insert", true));
  return varyingParts(keyed, conditions);
}

/** `depth` is how many of the sorts the task's guard compares. `given` is assumed of every row. */
function attempt(keyed: Keyed, sorts: readonly Expr[], depth: number, inOrder: boolean, given = TRUE): Proof {
  const updates = new Updates(keyed);
  const guard = new Guard(keyed, sorts);
  const seen = { removes: false, ignores: false };
  // A row that the filter keeps out never reaches the clauses.
  const filters = keyed.branch.where
    .map(keyed.view)
    .filter((filter) => contains(filter, isColumn) && overlap([filter], branchedOn(keyed)));
  const decides = ({ ifAbsent, ifPresent }: RowOutcomes, late: boolean, assignment: TruthAssignment): boolean => {
    if (ifAbsent) {
      if (!updates.writesRow(ifAbsent.clause, "insert")) return false;
      if (!ifPresent) return late || changesNothing(assignment);
      return !late && ifPresent.action === "update" && updates.writesRow(ifPresent.clause, "insert");
    }
    seen[ifPresent ? "removes" : "ignores"] = true;
    // A DELETE also removes the timestamp that the guard compares, so a late row would be inserted again.
    return ifPresent ? ifPresent.action === "delete" && inOrder : !keyed.ranking && !changesNothing(assignment);
  };
  let failed: RowOutcomes | null = null;
  const notNull = keyed.prove((assignment) => {
    failed = null;
    const lead = depth ? guard.overall(assignment, depth) : 1;
    const late = lead < 0;
    if (lead === 0 || (late && inOrder)) return true;
    const row = new SymbolicRow(assignment, "row", (condition) => {
      const guarded = readsTarget(condition) ? guard.decide(condition, assignment) : undefined;
      return guarded === undefined ? updates.decide(condition, assignment) : guarded;
    });
    if (row.truth(given) !== true || filters.some((filter) => row.truth(filter) !== true)) return true;
    const effects = { ifAbsent: keyed.effect(row, "insert", false), ifPresent: keyed.effect(row, "insert", true) };
    if (!decides(effects, late, assignment)) failed = effects;
    return !failed;
  });
  return { updates, guard, depth, inOrder, notNull, failed, removes: seen.removes, ignores: seen.ignores };
}

/** The proof that needs no `in-order`, if a guard makes one possible, or else the one that assumes it. */
function bestProof(keyed: Keyed, sorts: readonly Expr[], given?: Expr): Proof {
  // The first attempts only find out how many of the sorts the guard compares.
  const first = attempt(keyed, sorts, 0, true, given);
  if (!first.guard.depth) return first;
  const deepest = first.guard.depth < sorts.length ? attempt(keyed, sorts, sorts.length, true, given) : first;
  const depth = Math.max(first.guard.depth, deepest.guard.depth);
  const guarded = attempt(keyed, sorts, depth, false, given);
  return guarded.notNull ? guarded : attempt(keyed, sorts, depth, true, given);
}

/** Where a ranking lets a row through that fires no clause, it may be assumed that none has an unlisted operation. */
function proofWithKnownValues(keyed: Keyed, sorts: readonly Expr[]) {
  const plain = bestProof(keyed, sorts);
  for (const { condition, assumption } of plain.notNull || !keyed.ranking ? [] : listedValues(keyed)) {
    const proof = bestProof(keyed, sorts, condition);
    // Without a value that deletes, the list is a filter, and other values are to be expected.
    if (proof.notNull && proof.removes) return { proof, known: [assumption] };
  }
  return { proof: plain, known: [] };
}

/** The UPDATE leaves out a column that rows are ranked or told apart by, which cannot be assumed to be stable. */
function staleColumn(keyed: Keyed, sorts: readonly Expr[], updates: Updates): Blocked | null {
  const stale = updates.keptValues().find((value) => overlap([value], [...sorts, ...branchedOn(keyed)]));
  return stale ? perBatch(`The UPDATE leaves ${sqlText(stale)} as the key's first batch wrote it.`, stale) : null;
}

export function latestPerKey(keyed: Keyed, order: RowOrder | Blocked): Derivation | Blocked {
  if (order.kind === "blocked") return attempt(keyed, [], 0, true).updates.blocker ?? order;
  const { write } = keyed;
  const { sorts, added } = order;
  const { proof, known } = proofWithKnownValues(keyed, sorts);
  const { updates, guard, depth, inOrder, notNull, failed, removes, ignores } = proof;
  if (!notNull || guard.depth > depth)
    return guard.blocker ?? updates.blocker ?? undecided(failed, Boolean(keyed.ranking));
  const latest = sorts[0] !== undefined && isDescending(sorts[0]);
  if (inOrder && !latest)
    return perBatch("It keeps the earliest row of the last batch in which a key appears.", sorts[0]);
  const coverage = staleColumn(keyed, sorts, updates) ?? updates.coverage();
  if (coverage.kind === "blocked") return coverage;

  // A ranking that we add must filter out the rows that fire no clause, and a SELECT has no stored row to test.
  const acting = write.clauses.filter(({ action }) => action === "insert" || (removes && action === "delete"));
  const needsTarget = write.match.length > 0 || acting.some(({ condition }) => readsTarget(condition));
  if (ignores && removes && needsTarget)
    return perBatch(
      "Some rows delete their key and others do nothing, and it takes ON or the stored row to tell which.",
    );

  const compared = depth ? sorts.slice(0, depth) : sorts;
  const guardValues = inOrder ? [] : compared.map((item) => operand(item));
  // A row that deletes its key must be ranked with the others, and only then be left out.
  const among = ignores ? or(acting.map(({ condition }) => condition)) : removes ? TRUE : isInserted(write);
  const reranks = added || order.shortened;
  return {
    kind: "derived",
    transform: latest ? "latest-per-key" : "first-per-key",
    query: reranks ? firstRows(write, sorts, among, removes ? isInserted(write) : TRUE) : insertedRows(write),
    assumptions: [
      { id: "source-insert-only" },
      ...keyAssumptions(keyed),
      ...notNullAssumptions(keyed, [...notNull, ...updates.missedNulls(), ...guardValues]),
      ...(inOrder ? about("in-order", sorts) : []),
      ...about("no-ties", compared),
      ...assumedIf(added, "one-change-per-batch"),
      ...stableAssumptions(keyed, updates.keptValues()),
      ...known,
      ...coverage.assumptions,
      ...[...guard.assumptions.values()].flat(),
    ],
    order: sorts,
    lifted: order.lifted,
  };
}
