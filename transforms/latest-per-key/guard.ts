/**
 * A guard is a condition such as `WHEN MATCHED AND s.ts > t.ts`, where the ranking sorts by `ts`. Its value depends only
 * on whether the incoming row ranks ahead of the stored one, level with it or behind it, so the proof tries those three.
 */
import type { Column } from "../../src/catalog/types";
import { whyIncomparable } from "../../src/ir/assignment-casts";
import { unrecognised, type Blocked } from "../../src/ir/blocked";
import { isTargetColumn } from "../../src/ir/keys";
import { isDescending } from "../../src/ir/ranking";
import type { BoundAssumption } from "../../src/prove/derivation";
import type { Keyed } from "../../src/prove/keyed";
import { asPair } from "../../src/prove/pairs";
import type { Truth, TruthAssignment } from "../../src/prove/truth-assignments";
import { same } from "../../src/sql/expr/canonical";
import { findNode, operand } from "../../src/sql/expr/inspect";
import type { Expr } from "../../src/sql/tree";
import { comparisonAssumptions } from "../shared/assumptions";

/** Compares the incoming row with the stored one along the ranking. */
export class Guard {
  /** How many of the sorts the task's conditions compare. */
  depth = 0;
  /** Why a condition that has the form of a guard is none. */
  blocker: Blocked | null = null;
  /** What comparing each column needs, where the input lacks a type. */
  readonly assumptions = new Map<Column, BoundAssumption[]>();

  constructor(
    private readonly keyed: Keyed,
    private readonly sorts: readonly Expr[],
  ) {}

  /** 1 if the incoming row ranks ahead of the stored one on this sort, -1 if behind, 0 if they are level. */
  private lead(assignment: TruthAssignment, index: number): number {
    return assignment.ask(`level on ${index}`) ? 0 : assignment.ask(`behind on ${index}`) ? -1 : 1;
  }

  /** The lead on the first `depth` sorts together. */
  overall(assignment: TruthAssignment, depth: number): number {
    for (let index = 0; index < depth; index++) if (this.lead(assignment, index)) return this.lead(assignment, index);
    return 0;
  }

  decide(condition: Expr, assignment: TruthAssignment): Truth | undefined {
    const stored = findNode(condition, isTargetColumn);
    const column =
      stored?.kind === "column" && this.keyed.write.columns.find(({ name }) => name.value === stored.name.value);
    if (!column) return undefined;
    const incoming = this.keyed.inserted(column.name.value);
    const index = this.sorts.findIndex((item) => same(operand(item), incoming));
    const pair = index < 0 ? null : asPair(condition, column.name.value, incoming);
    const sort = this.sorts[index];
    if (!pair || !sort) return undefined;
    // `t.ts <> s.ts` is a change test, not a guard.
    if (pair(2, 1) === true && pair(1, 2) === true) return undefined;
    const blocker = whyIncomparable(column, incoming, this.keyed.write.inputs);
    if (blocker) {
      this.blocker = unrecognised(blocker, condition);
      return undefined;
    }
    this.assumptions.set(column, comparisonAssumptions(column, incoming, this.keyed.write.inputs));
    this.depth = Math.max(this.depth, index + 1);
    const result = pair(2, 2 + this.lead(assignment, index) * (isDescending(sort) ? 1 : -1));
    return typeof result === "boolean" || result === null ? result : undefined;
  }
}
