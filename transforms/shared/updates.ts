/**
 * The checks shared by the transforms that keep one source row for each key: that the ranking picks one row for each
 * key, that an UPDATE writes what the INSERT would, and that a change test skips only updates which change nothing.
 */
import { effectOfCast, isCollated, keepsDistinct } from "../../src/ir/assignment-casts";
import { perBatch, unrecognised, type Blocked } from "../../src/ir/blocked";
import type { Kind } from "../../src/ir/change-kinds";
import { readsTarget } from "../../src/ir/keys";
import type { Clause } from "../../src/ir/tree";
import { asChangeTest, type ChangeTest } from "../../src/prove/change-test";
import type { BoundAssumption } from "../../src/prove/derivation";
import type { ColumnRole, Keyed } from "../../src/prove/keyed";
import { SymbolicRow, type Truth, type TruthAssignment } from "../../src/prove/truth-assignments";
import { canonical } from "../../src/sql/expr/canonical";
import { collect, columnsIn, contains, findNode, isCall, isOperator, isWindowCall } from "../../src/sql/expr/inspect";
import { sqlText } from "../../src/sql/expr/rewrite";
import { idOf } from "../../src/sql/names";
import type { Expr } from "../../src/sql/tree";
import { ensure } from "../../src/util/collections";
import { fitsAssumption } from "./assumptions";

/** A window function sees one batch, so the only one allowed picks one row for each key, and only that is written. */
export function rowByRowBlocker(keyed: Keyed): Blocked | null {
  const { write, ranking } = keyed;
  for (const { values } of write.clauses) {
    for (const value of values.values()) {
      const window = findNode(keyed.view(value), isWindowCall);
      if (!window) continue;
      const picks = isCall(window, "FIRST_VALUE", "LAST_VALUE");
      const instead = picks ? " If it picks one row for each key, QUALIFY ROW_NUMBER() in its place is rewritten." : "";
      return perBatch(`It stores ${sqlText(window)}, which sees one batch at a time.${instead}`, window);
    }
  }
  if (ranking === "other") return perBatch("It filters on a window that does not just pick one row for each key.");
  const onTarget = write.match.find(readsTarget);
  if (onTarget) return unrecognised(`ON also asks ${sqlText(onTarget)}, which is no plain equality of keys.`, onTarget);
  if (!ranking) return null;
  if (!keyed.isKey(ranking.partition)) {
    return perBatch("The ranking's PARTITION BY is not the key that ON matches.", ranking.partition[0]);
  }
  const onlyFirst = (assignment: TruthAssignment): boolean =>
    [false, true].every((present) => !keyed.effect(new SymbolicRow(assignment, "row"), "insert", present, false));
  return keyed.prove(onlyFirst)?.length === 0 ? null : perBatch("Rows that do not rank first are written too.");
}

/** Collects, during one proof, what the clauses that fire do to each column, and the change tests that they make. */
export class Updates {
  /** The columns that an UPDATE leaves as they were first inserted. */
  readonly kept = new Map<string, ColumnRole>();
  readonly overwritten = new Map<string, ColumnRole>();
  /** The last value or condition that could not be proved, to report if the proof fails. */
  blocker: Blocked | null = null;
  private readonly tests = new Map<string, ChangeTest | null>();
  private readonly verdicts = new Map<readonly ColumnRole[], boolean>();

  constructor(private readonly keyed: Keyed) {}

  /** The clause leaves the row as the INSERT would have written it, `kept` columns aside. */
  writesRow(clause: Clause, kind: Kind): boolean {
    const roles = this.keyed.roles(clause, kind);
    return ensure(this.verdicts, roles, () => roles.every((role) => this.account(role, clause)));
  }

  private account(entry: ColumnRole, clause: Clause): boolean {
    const { column, role, updated } = entry;
    if (role === "kept") this.kept.set(column.name.value, entry);
    if (role === "overwritten" && clause.action === "update") this.overwritten.set(column.name.value, entry);
    if (role !== "combined" || !updated) return true;
    const name = idOf([column.name]);
    this.blocker = readsTarget(updated)
      ? perBatch(`${name} builds on its earlier value (${sqlText(updated)}), with one row of each batch.`, clause)
      : unrecognised(
          `${name} is given ${sqlText(updated)} by one clause and ${sqlText(entry.inserted)} by another.`,
          clause,
        );
    return false;
  }

  /** The value of a condition that reads the stored row. Undefined where its parts are to be evaluated one by one. */
  decide(condition: Expr, assignment: TruthAssignment): Truth | undefined {
    if (!readsTarget(condition)) return undefined;
    const form = canonical(condition);
    if (!this.tests.has(form)) {
      const incoming = (name: string): Expr | undefined =>
        this.keyed.insert.values.has(name) ? this.keyed.inserted(name) : undefined;
      this.tests.set(form, asChangeTest(condition, incoming));
    }
    const test = this.tests.get(form);
    const collated = test && this.collationBlocker(test, condition);
    // A change test is true for a changed row. For an unchanged one it may be either, as `t.a <> s.a` is if A rounds.
    if (test && !collated) return changed(assignment) || assignment.ask(form);
    if (isOperator(condition, "AND", "OR", "NOT")) return undefined;
    this.blocker =
      collated ??
      unrecognised(
        `${sqlText(condition)} reads the stored row, and is neither a test for changes nor a guard on the ranking.`,
        condition,
      );
    return assignment.ask(`unknown ${form}`);
  }

  private collationBlocker({ covers }: ChangeTest, condition: Expr): Blocked | null {
    const { keyed } = this;
    const collated = keyed.write.columns.find(
      (column) =>
        covers.has(column.name.value) && isCollated(column, keyed.inserted(column.name.value), keyed.write.inputs),
    );
    if (!collated) return null;
    return unrecognised(
      `${idOf([collated.name])} is compared under a collation, so the update skips a change of spelling that a SELECT would show.`,
      condition,
    );
  }

  /** As `decide`, for a DELETE row of the stream. Its comparisons with the stored row may have any value. */
  decideOld(condition: Expr, assignment: TruthAssignment): Truth | undefined {
    return readsTarget(condition) && !isOperator(condition, "AND", "OR", "NOT")
      ? assignment.ask(`old ${canonical(condition)}`)
      : undefined;
  }

  /**
   * A change test must notice a change in every column that the UPDATE writes. With `t.amount <> s.amount` it notices
   * one in `s.amount * 100` only if AMOUNT stores its value without loss, which is then assumed.
   */
  coverage(): Blocked | { readonly kind: "covered"; readonly assumptions: BoundAssumption[] } {
    const { keyed } = this;
    const { columns, inputs } = keyed.write;
    const assumptions: BoundAssumption[] = [];
    for (const test of this.tests.values()) {
      if (!test) continue;
      const noticed = new Map<string, BoundAssumption[]>();
      for (const { name, type } of columns.filter(({ name }) => test.covers.has(name.value))) {
        const value = keyed.inserted(name.value);
        const effect = effectOfCast(value, type, inputs);
        // That every time is midnight would be no fair assumption.
        if (effect === "merges" || (effect === "rounds" && type?.family === "date")) continue;
        const needed = keepsDistinct(effect) ? [] : [fitsAssumption(value, type)];
        for (const part of isCall(value, "HASH") ? [value, ...value.args] : [value])
          if (!needed.length || !noticed.has(canonical(part))) noticed.set(canonical(part), needed);
      }
      const follows = (expr: Expr): boolean => {
        if (keyed.isFixed(expr)) return true;
        const needed = noticed.get(canonical(expr));
        assumptions.push(...(needed ?? []));
        return needed !== undefined || (expr.kind !== "column" && expr.args.every(follows));
      };
      const missed = [...this.overwritten.values()].find(
        ({ column, inserted }) => !test.covers.has(column.name.value) && !follows(inserted),
      );
      if (missed) {
        const message = `The update is skipped when only ${idOf([missed.column.name])} changes, so that column shows an earlier row.`;
        return perBatch(message);
      }
    }
    return { kind: "covered", assumptions: [...new Set(assumptions)] };
  }

  missedNulls(): Expr[] {
    return [...this.tests.values()].flatMap((test) => test?.missedNulls ?? []);
  }

  keptValues(): Expr[] {
    return [...this.kept.values()].map(({ inserted }) => inserted);
  }
}

/** The incoming row differs from the stored one. Only a change test asks, so without one no row is unchanged. */
const changed = (assignment: TruthAssignment): boolean => !assignment.ask("unchanged");
export const changesNothing = (assignment: TruthAssignment): boolean => assignment.answers.get("unchanged") === true;

/** The parts of the conditions that read the source row and do not follow from its key. */
export function varyingParts(keyed: Keyed, conditions: readonly Expr[]): Expr[] {
  const outsideKey = (expr: Expr): Expr[] =>
    keyed.isFixed(expr) ? [] : expr.kind === "column" || expr.kind === "path" ? [expr] : expr.args.flatMap(outsideKey);
  const sourceOnly = (expr: Expr): Expr[] =>
    !readsTarget(expr)
      ? [expr]
      : isOperator(expr, "AND", "OR", "NOT") || expr.kind === "brackets"
        ? expr.args.flatMap(sourceOnly)
        : [];
  return conditions.flatMap(sourceOnly).flatMap(outsideKey);
}

/** They read a column, or a path into one, in common. */
export function overlap(a: readonly Expr[], b: readonly Expr[]): boolean {
  const leaves = (exprs: readonly Expr[]): Expr[] =>
    collect(exprs, (node) => node.kind === "path" || node.kind === "column");
  const theirs = new Set(leaves(b).map(canonical));
  return leaves(a).some((leaf) => contains(leaf, (node) => theirs.has(canonical(node))) && columnsIn(leaf).length > 0);
}
