/** A MERGE on a key, seen from one key: which clause a stream row fires, and what that does to each column. */
import type { Column } from "../catalog/types";
import { isAggregate } from "../dialect/calls";
import { effectOfCast, isCollated, withoutLosslessCasts } from "../ir/assignment-casts";
import { perBatch, unrecognised, type Blocked } from "../ir/blocked";
import { KINDS, viewOf, type Kind } from "../ir/change-kinds";
import { readsTarget, type KeyPart } from "../ir/keys";
import { forRank, rankingOf, type Ranking } from "../ir/ranking";
import type { Clause } from "../ir/tree";
import { castType, typeOf } from "../ir/types";
import { keyColumns, uniqueKeys } from "../ir/unique-keys";
import { and, NULL, TRUE } from "../sql/expr/build";
import { distinctExprs, same } from "../sql/expr/canonical";
import { conjuncts, constantOf, contains, isColumn, isWindowCall, operand, unbracket } from "../sql/expr/inspect";
import { sqlText } from "../sql/expr/rewrite";
import { idOf } from "../sql/names";
import type { Expr } from "../sql/tree";
import { ensure } from "../util/collections";
import { ConditionGroups, mayHoldGroup } from "./condition-groups";
import { hashedValues } from "./hashed-keys";
import { findsInserted, sameKey, withoutStoringCast } from "./stored-keys";
import { prove, type SymbolicRow, type TruthAssignment } from "./truth-assignments";
import { varyingKey, type Branch, type Write } from "./write";

/** Null if no clause fires. `duplicate` is an insert beside a row that has the key already. */
export type FiredClause = { readonly action: Clause["action"] | "duplicate"; readonly clause: Clause } | null;

export interface ColumnRole {
  readonly column: Column;
  /** `fixed` follows from the key alone. `kept` is left as first inserted. `combined` is anything else. */
  readonly role: "fixed" | "overwritten" | "kept" | "combined";
  readonly inserted: Expr;
  readonly updated: Expr | undefined;
}

const NO_GROUPS = new ConditionGroups([]);

export class Keyed {
  readonly branch: Branch;
  /** Rewrites an expression over the source's tables, with the metadata of a newly inserted row filled in. */
  readonly view: (expr: Expr) => Expr;
  /** The key's values, without constants. */
  readonly keyValues: Expr[];
  readonly ranking: Ranking | null | "other";
  readonly inserts: readonly Clause[];
  readonly whenMatched: readonly Clause[];
  /** What the task ranks or groups by, where the key is a hash of that. They count as the key, under `no-collisions`. */
  readonly hashed: readonly Expr[];
  /** What the task ranks or groups by. */
  private readonly partition: readonly Expr[];
  /** The values that count as the key. */
  private readonly keyParts: readonly Expr[];
  private groups: ConditionGroups | undefined;
  /** Kept because proofs ask for them again under every truth assignment. */
  private readonly readings = new Map<Expr, Expr[]>();
  private readonly knownRoles = new Map<Clause | undefined, ColumnRole[][]>();

  constructor(
    readonly write: Write,
    readonly key: readonly KeyPart[],
    /** The first clause that inserts a new row. */
    readonly insert: Clause,
  ) {
    this.branch = write.branches[0];
    this.view = viewOf(this.branch);
    this.keyValues = distinctExprs(varyingKey(write).map(this.view));
    this.inserts = write.clauses.filter(({ action }) => action === "insert");
    this.whenMatched = write.clauses.filter(({ action }) => action !== "insert");
    const conditions = [...this.branch.after, ...write.match, ...write.clauses.map(({ condition }) => condition)];
    const traced = conditions.map(this.branch.trace);
    this.ranking = rankingOf(traced);
    if (!traced.some(mayHoldGroup) && !this.branch.where.some(mayHoldGroup)) this.groups = NO_GROUPS;
    const partition = this.branch.groupBy ?? (this.ranking === "other" ? null : this.ranking?.partition);
    this.partition = partition?.map(this.view) ?? [];
    this.keyParts = this.keyValues;
    this.hashed = this.hashedPartition();
    if (this.hashed.length) this.keyParts = this.partition;
  }

  /** The parts of the partition that only a hash in the key stands for, if the key is made of nothing else. */
  private hashedPartition(): Expr[] {
    const { inputs } = this.write;
    const loose = this.partition.filter((part) => !this.isFixed(part));
    if (!loose.length) return loose;
    const hashed = this.keyValues.flatMap((value) => hashedValues(value, inputs));
    const follows = (expr: Expr): boolean =>
      this.isAmong(this.partition, expr) || (!isColumn(expr) && expr.args.every(follows));
    return loose.every((part) => this.isAmong(hashed, part)) && this.keyValues.every(follows) ? loose : [];
  }

  private isAmong(values: readonly Expr[], expr: Expr): boolean {
    return values.some((value) => sameKey(value, expr, this.write.inputs));
  }

  /** The expression is a function of the key, and so the same for all the rows of one key. */
  isFixed(expr: Expr): boolean {
    if (this.isAmong(this.keyParts, expr)) return true;
    return (
      expr.kind !== "column" && !isAggregate(expr) && !isWindowCall(expr) && expr.args.every((arg) => this.isFixed(arg))
    );
  }

  /** The part of the key that parses this JSON or text as a number, or this JSON as a text. */
  private keyParsedFrom(value: Expr): Expr | undefined {
    const { inputs } = this.write;
    return this.keyValues.find((part) => {
      const type = castType(unbracket(part));
      const parses = (type?.family === "text" || type?.family === "number") && same(operand(unbracket(part)), value);
      return parses && effectOfCast(value, type, inputs) === "merges";
    });
  }

  /** `code` in `GROUP BY code` or `PARTITION BY code`, where the key is `code::INT`: '007' and '7' are two groups. */
  unparsedKey(): Expr[] {
    return this.partition.filter((part) => !this.isFixed(part) && this.keyParsedFrom(part));
  }

  /** Rows share these values exactly if they share the key, as long as each key has one `unparsedKey`. */
  isKey(exprs: readonly Expr[]): boolean {
    const unparsed = this.unparsedKey();
    const values = exprs
      .map(this.view)
      .map((value) => (unparsed.some((other) => same(other, value)) && this.keyParsedFrom(value)) || value);
    return values.every((value) => this.isFixed(value)) && this.keyParts.every((part) => this.isAmong(values, part));
  }

  /** The keys of the table at the bottom, whether it is read through a stream or not. */
  declaredKeys(): Expr[][] {
    const { origin } = this.branch;
    const source = origin.source.kind === "table" ? { ...origin.source, stream: null } : origin.source;
    return keyColumns({ ...origin, source }, uniqueKeys);
  }

  /** Proves a claim about this MERGE's conditions. See `prove`. */
  prove(holds: (assignment: TruthAssignment) => boolean): Expr[] | null {
    return prove(this.write.inputs, (this.groups ??= new ConditionGroups(this.allConditions())), holds);
  }

  /** Each condition as it reads for each kind of row that ranks first. */
  allConditions(): Expr[] {
    const { branch, write } = this;
    const conditions = [...branch.where, ...branch.after, ...write.match, ...write.clauses.map((c) => c.condition)];
    return conditions.flatMap((condition) => KINDS.map((kind) => this.condition(condition, kind, true)));
  }

  /** What the INSERT writes into the column, over the source's tables. */
  inserted(column: string): Expr {
    return this.view(this.insert.values.get(column) ?? NULL);
  }

  /** A condition as it reads for a row of this kind and rank. `anyKey` drops the terms that test only the key. */
  condition(expr: Expr, kind: Kind, first: boolean, anyKey = false): Expr {
    if (expr === TRUE) return expr;
    const reading = 4 * KINDS.indexOf(kind) + (first ? 2 : 0) + (anyKey ? 1 : 0);
    return (ensure(this.readings, expr, () => [])[reading] ??= this.readCondition(expr, kind, first, anyKey));
  }

  private readCondition(expr: Expr, kind: Kind, first: boolean, anyKey: boolean): Expr {
    const view = viewOf(this.branch, kind);
    const traced = this.ranking ? forRank(this.branch.trace(expr), first) : this.branch.trace(expr);
    if (!anyKey) return view(traced);
    const tests = conjuncts(traced).filter((part) => constantOf(part) !== undefined || !this.isFixed(part));
    return and(tests.map(view));
  }

  /** The clause's condition. A sole INSERT's tests of the key are dropped: they only keep whole keys out. */
  when({ action, condition }: Clause, kind: Kind = "insert", first = true): Expr {
    return this.condition(condition, kind, first, action === "insert" && this.inserts.length === 1);
  }

  /** The decision table. A key that a filter keeps out is never in the target, and so needs no case of its own. */
  effect(row: SymbolicRow, kind: Kind, present: boolean, first = true): FiredClause {
    const holds = (condition: Expr): boolean => row.truth(condition) === true;
    if (!this.branch.after.every((expr) => holds(this.condition(expr, kind, first, true)))) return null;
    const matched = present && this.write.match.every((expr) => holds(this.condition(expr, kind, first)));
    const clause = (matched ? this.whenMatched : this.inserts).find((each) => holds(this.when(each, kind, first)));
    return clause ? { action: present && !matched ? "duplicate" : clause.action, clause } : null;
  }

  /** What the clause does to each column, compared with what the INSERT writes there. */
  roles(clause: Clause | undefined, kind: Kind = "insert"): readonly ColumnRole[] {
    const known = ensure(this.knownRoles, clause, () => []);
    return (known[KINDS.indexOf(kind)] ??= this.readRoles(clause, viewOf(this.branch, kind)));
  }

  /** Every column follows from the key, so all the rows of a key are alike. */
  hasOnlyKey(): boolean {
    return this.roles(undefined).every(({ role }) => role === "fixed");
  }

  private readRoles(clause: Clause | undefined, view: (expr: Expr) => Expr): ColumnRole[] {
    return this.write.columns.map((column) => {
      const inserted = this.inserted(column.name.value);
      const assigned = clause?.values.get(column.name.value);
      const seen = assigned && view(assigned);
      const selfAssigned = seen?.kind === "column" && readsTarget(seen) && seen.name.value === column.name.value;
      const updated = selfAssigned ? undefined : seen;
      const differs = updated && updated !== inserted;
      if (differs && !same(withoutStoringCast(updated, column), withoutStoringCast(inserted, column)))
        return { column, role: "combined", inserted, updated };
      const isFixed = this.key.some((part) => part.column === column) || this.isFixed(inserted);
      return { column, role: isFixed ? "fixed" : updated ? "overwritten" : "kept", inserted, updated };
    });
  }

  /** Why the stored key might not be the one that ON looks for. */
  keyBlocker(): Blocked | null {
    const { inputs, columns } = this.write;
    for (const { column, value } of this.key) {
      const sought = this.view(value);
      const name = idOf([column.name]);
      const blocker = (message: string): Blocked => unrecognised(message, value);
      if (!columns.includes(column)) return blocker(`The key column ${name} is not kept as it is.`);
      if (!findsInserted(sought, this.inserted(column.name.value), column, inputs)) {
        return blocker(`ON looks for ${name} = ${sqlText(value)}, but the INSERT stores another value there.`);
      }
      if (contains(sought, (node) => isAggregate(node) || isWindowCall(node))) {
        return perBatch(`The key ${name} is computed from the whole batch.`, value);
      }
      const source = withoutLosslessCasts(sought, inputs);
      const losesTime =
        typeOf(source, inputs)?.family === "timestamp" &&
        column.type?.family === "date" &&
        effectOfCast(source, column.type, inputs) !== "lossless";
      if (losesTime) return blocker(`ON compares the date ${name} with a timestamp, so it matches only at midnight.`);
      if (isCollated(column, source, inputs))
        return blocker(`The key ${name} has a collation, under which several spellings are one key.`);
    }
    return null;
  }
}
