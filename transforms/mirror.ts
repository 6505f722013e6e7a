/**
 * A MERGE that keeps a copy of a table with one row for each key.
 *
 *   MERGE INTO t USING stream s ON t.id = s.id
 *   WHEN MATCHED AND s.METADATA$ACTION = 'DELETE' AND NOT s.METADATA$ISUPDATE THEN DELETE
 *   WHEN MATCHED AND s.METADATA$ACTION = 'INSERT' THEN UPDATE SET v = s.v
 *   WHEN NOT MATCHED AND s.METADATA$ACTION = 'INSERT' THEN INSERT VALUES (s.id, s.v)
 * becomes
 *   SELECT id, v FROM source
 *
 * For one key, a batch holds at most one DELETE row and one INSERT row. The proof takes a target that equals the SELECT,
 * runs each such pair through the clauses, and checks that it still does. A kind of change for which that fails is
 * ruled out by an assumption, such as `source-never-deleted`.
 */
import { unrecognised, type Blocked } from "../src/ir/blocked";
import { joinsByKind, readsMetadata, viewOf, type Kind } from "../src/ir/change-kinds";
import { isFilteredByJoin } from "../src/ir/flows";
import { isDescending, type Ranking } from "../src/ir/ranking";
import { showsEveryChange } from "../src/prove/change-source";
import type { Choices } from "../src/prove/choices";
import type { BoundAssumption, Derivation } from "../src/prove/derivation";
import type { Keyed } from "../src/prove/keyed";
import { SymbolicRow, type TruthAssignment } from "../src/prove/truth-assignments";
import { mayFire } from "../src/prove/write";
import { canonical } from "../src/sql/expr/canonical";
import { constantOf, operand } from "../src/sql/expr/inspect";
import type { Expr } from "../src/sql/tree";
import { assumedIf, keyAssumptions, notNullAssumptions, stableAssumptions } from "./shared/assumptions";
import { noRowOrder } from "./shared/row-order";
import { unrankedRows } from "./shared/select";
import { changesNothing, Updates, varyingParts } from "./shared/updates";

/** The stream rows of one key in one batch: its DELETE row, with the old values, and its INSERT row, with the new. */
type KeyChange = readonly [removed: "delete" | "update-old" | null, added: "insert" | "update-new" | null];

const INSERTS: KeyChange[] = [[null, "insert"]];
const UPDATES: KeyChange[] = [["update-old", "update-new"]];
const DELETES: KeyChange[] = [["delete", null]];
/** An UPDATE of the key column, as the old key and the new key each see it. */
const KEY_MOVES: KeyChange[] = [
  ["update-old", null],
  [null, "update-new"],
];
/** One source row gives the key up, and another gets it in the same batch. */
const KEY_REUSE: KeyChange[] = [
  ["delete", "insert"],
  ["update-old", "insert"],
  ["delete", "update-new"],
];

/** Whether each of two rows ranks first. Null if that cannot be told. */
function ranksFirst(
  keyed: Keyed,
  ranking: Ranking,
  kinds: readonly [Kind, Kind],
  assignment: TruthAssignment,
): boolean[] | null {
  const seen = (expr: Expr): Expr[] => kinds.map((kind) => viewOf(keyed.branch, kind)(expr));
  if (ranking.partition.some((part) => new Set(seen(part).map(canonical)).size > 1)) return [true, true];
  for (const sort of ranking.order) {
    const [a, b] = seen(operand(sort)).map(constantOf);
    if (a === undefined || b === undefined || a === null || b === null) break;
    if (a !== b) return [a < b !== isDescending(sort), a < b === isDescending(sort)];
  }
  return ranking.breaksTies ? [assignment.ask("old row first"), !assignment.ask("old row first")] : null;
}

class MirrorProof {
  readonly updates: Updates;
  readonly notNull: Expr[] = [];

  constructor(private readonly keyed: Keyed) {
    this.updates = new Updates(keyed);
  }

  /** The MERGE handles all these changes. `stable` assumes that an update leaves the columns of its conditions alone. */
  follows(changes: readonly KeyChange[], stable = false): boolean {
    const found = changes.map((change) =>
      this.keyed.prove((assignment) => this.leavesCopyEqual(change, stable, assignment)),
    );
    if (found.includes(null)) return false;
    for (const exprs of found) this.notNull.push(...(exprs ?? []));
    return true;
  }

  /** The row gets through the WHERE and the joins of the USING query. */
  private passes(row: SymbolicRow, name: string, kind: Kind, assignment: TruthAssignment): boolean {
    const { keyed } = this;
    // Only whether the row passes matters, so all the filters on its data are one question.
    if (isFilteredByJoin(keyed.branch) && !assignment.ask(`${name} passes`)) return false;
    return keyed.branch.where.every((filter) =>
      readsMetadata(filter)
        ? row.truth(keyed.condition(filter, kind, true, true))
        : keyed.isFixed(filter) || assignment.ask(`${name} passes`),
    );
  }

  /** After this change the target has the key's new row if the SELECT has it (`belongs`), and otherwise none. */
  private leavesCopyEqual([removed, added]: KeyChange, stable: boolean, assignment: TruthAssignment): boolean {
    const { keyed, updates } = this;
    const side = (kind: Kind | null, name: string) => {
      if (!kind) return null;
      const row = new SymbolicRow(assignment, name, (condition) =>
        kind === added ? updates.decide(condition, assignment) : updates.decideOld(condition, assignment),
      );
      const belongs = this.passes(row, name, "insert", assignment) && keyed.effect(row, "insert", false) !== null;
      return { kind, row, belongs, passes: this.passes(row, name, kind, assignment) };
    };
    const old = side(removed, stable ? "row" : "old");
    const fresh = side(added, stable ? "row" : "new");
    const present = old?.belongs ?? false;
    const rows = [old, fresh].filter((entry) => entry !== null).filter(({ passes }) => passes);
    const ranking = keyed.ranking === "other" ? null : keyed.ranking;
    const first =
      ranking && rows[0] && rows[1]
        ? ranksFirst(keyed, ranking, [rows[0].kind, rows[1].kind], assignment)
        : [true, true];
    if (!first) return false;
    const fired = rows
      .map(({ row, kind }, index) => ({ kind, effect: keyed.effect(row, kind, present, first[index]) }))
      .filter(({ effect }) => effect);
    if (!fresh?.belongs)
      return present ? fired.length > 0 && fired.every(({ effect }) => effect?.action === "delete") : !fired.length;
    const { kind, effect } = fired[0] ?? {};
    if (!effect) return present && (changesNothing(assignment) || keyed.hasOnlyKey());
    const writes = effect.action === (present ? "update" : "insert") && kind === added;
    return writes && fired.length === 1 && updates.writesRow(effect.clause, kind);
  }
}

/** A clause deletes the target's row because the source's row was deleted. */
export function deletesRows({ write, branch }: Keyed): boolean {
  return write.clauses.some(
    (clause) =>
      clause.action === "delete" &&
      mayFire(clause, branch, "delete") &&
      (!mayFire(clause, branch, "insert") || readsMetadata(branch.trace(clause.condition))),
  );
}

const mishandles = (target: string): string =>
  `The MERGE follows deletes, but an update of a source row can lose that row in ${target}, leave it stale or fail the task. If the source is updated, the old table is wrong today and the new one is right.`;

/** Why the source may be taken to hold one row for each key. */
function uniquenessOfKey(keyed: Keyed, choices: Choices): "shown" | "vouched" | null {
  const { branch } = keyed;
  const keys = keyed.declaredKeys();
  if (branch.inputs.length === 1 && keys.some((key) => key.every((part) => keyed.isFixed(part)))) return "shown";
  // To delete by key is right only if it is unique. DISTINCT, or another declared key, suggests that it is not.
  if (showsEveryChange(branch.changes) && deletesRows(keyed) && !branch.distinct && !keys.length) return "shown";
  // With no stream, the first run reads the whole table, and would have inserted every row of a key.
  if (branch.changes.kind !== "stream" && !keyed.ranking && !branch.distinct) return "shown";
  return choices.assume?.includes("unique-key") ? "vouched" : null;
}

/** Null where nothing suggests that the key is unique. */
export function mirror(keyed: Keyed, choices: Choices): Derivation | Blocked | null {
  const { branch, write, ranking } = keyed;
  const basis = uniquenessOfKey(keyed, choices);
  if (!basis || ranking === "other" || ranking?.dropsNulls) return null;
  const proof = new MirrorProof(keyed);
  if (!proof.follows(INSERTS))
    return proof.updates.blocker ?? unrecognised("Its clauses insert a new row in different ways.");

  // An update can take an element out of an array, which no kind of stream row reports.
  const changes =
    showsEveryChange(branch.changes) &&
    !joinsByKind(branch) &&
    !keyed.key.some(({ value }) => readsMetadata(branch.trace(value))) &&
    !branch.inputs.some(({ source }) => source.kind === "flatten");
  const followsAll = changes && proof.follows(UPDATES);
  const followsUpdates = followsAll || (changes && !isFilteredByJoin(branch) && proof.follows(UPDATES, true));
  const assumptions: BoundAssumption[] = [
    { id: "unique-key" },
    ...keyAssumptions(keyed, followsUpdates || write.nullKeyActs),
  ];
  if (followsUpdates) {
    const coverage = proof.updates.coverage();
    if (coverage.kind === "blocked") return coverage;
    const followsDeletes = proof.follows(DELETES);
    // These reach clauses that the changes above do not, and so maybe more change tests.
    const withMoves = proof.follows(KEY_MOVES) && proof.follows(KEY_REUSE, !followsAll) && proof.updates.coverage();
    const keyMayChange = withMoves && withMoves.kind === "covered";
    const read = followsAll ? [] : varyingParts(keyed, keyed.allConditions());
    assumptions.push(
      ...assumedIf(!followsDeletes, "source-never-deleted"),
      ...assumedIf(!keyMayChange, "key-stable"),
      ...stableAssumptions(keyed, [...read, ...proof.updates.keptValues()]),
      ...(keyMayChange ? withMoves : coverage).assumptions,
    );
  } else if (proof.updates.blocker) return proof.updates.blocker;
  else assumptions.unshift({ id: "source-insert-only" });
  const notNull = [...proof.notNull, ...(followsUpdates ? proof.updates.missedNulls() : [])];

  return {
    kind: "derived",
    transform: keyed.whenMatched.length ? "mirror" : "first-per-key",
    query: unrankedRows(write),
    assumptions: [...assumptions, ...notNullAssumptions(keyed, notNull)],
    warnings:
      changes && !followsUpdates && deletesRows(keyed) && branch.inputs.length === 1 ? [mishandles(write.target)] : [],
    lifted: basis === "vouched" ? { ...noRowOrder(keyed), by: "--assume unique-key" } : undefined,
  };
}
