/** Which clause a group fires, and which changes of the source its totals follow. */
import { isAggregate } from "../../src/dialect/calls";
import { exprsOfClause } from "../../src/ir/blocks";
import { joinsByKind, KINDS, readsMetadata, viewOf } from "../../src/ir/change-kinds";
import { isFilteredByJoin } from "../../src/ir/flows";
import { readsTarget } from "../../src/ir/keys";
import type { Clause } from "../../src/ir/tree";
import { showsEveryChange } from "../../src/prove/change-source";
import type { BoundAssumption } from "../../src/prove/derivation";
import type { Keyed } from "../../src/prove/keyed";
import { equal } from "../../src/prove/linear";
import { and, literal, NULL, TRUE } from "../../src/sql/expr/build";
import { same } from "../../src/sql/expr/canonical";
import { fold } from "../../src/sql/expr/fold";
import { collect, constantOf } from "../../src/sql/expr/inspect";
import { substitute } from "../../src/sql/expr/rewrite";
import type { Expr } from "../../src/sql/tree";
import { assumedIf } from "../shared/assumptions";
import { isTotalOf, type Folded } from "./derived-columns";
import { totalOf } from "./folds";
import { signsOf, signsWithin } from "./signs";

/**
 * The clause that fires for a group whose `counter` column comes to `rows`. Null if none does. Undefined if a condition
 * tests anything but whether that count is zero.
 */
export function clauseFor(
  keyed: Keyed,
  present: boolean,
  rows: number,
  counter: Folded | undefined,
): Clause | null | undefined {
  const isCount = (node: Expr): boolean =>
    counter !== undefined && (present ? isTotalOf(node, counter, keyed.write.inputs) : same(node, counter.inserted));
  for (const clause of present ? keyed.whenMatched : keyed.inserts) {
    const condition = keyed.when(clause);
    if (condition === TRUE) return clause;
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
  const clauses = write.clauses.flatMap(exprsOfClause);
  const filter = and(branch.where);
  return (
    !joinsByKind(branch) &&
    KINDS.every((kind) => same(viewOf(branch, kind)(filter), viewOf(branch)(filter))) &&
    !branch.after.some(readsMetadata) &&
    ![...(branch.groupBy ?? []), ...write.match, ...key.map(({ value }) => value), ...clauses]
      .map(outside)
      .some(readsMetadata)
  );
}

/** An absent key has only rows that it gains, new ones and updated ones. The INSERT must not tell those apart. */
function insertsAlike({ branch, inserts, view }: Keyed): boolean {
  return collect(inserts.flatMap(exprsOfClause).map(branch.trace), isAggregate).every((aggregate) =>
    same(view(aggregate), viewOf(branch, "update-new")(aggregate)),
  );
}

/** Rules out the updates and deletes of source rows that the totals do not follow. */
export function changeAssumptions(
  keyed: Keyed,
  folds: readonly Folded[],
  update: Clause | undefined,
  removesEmpty: boolean,
): BoundAssumption[] {
  const { branch, insert } = keyed;
  const valueIn = (clause: Clause | undefined, { column }: Folded): Expr =>
    branch.trace(clause?.values.get(column.name.value) ?? NULL);
  const signsOfFold = (entry: Folded) => signsOf(valueIn(insert, entry), branch);
  const addsBatch = (entry: Folded): boolean =>
    equal(
      totalOf(valueIn(update, entry)).terms.filter(({ factors }) => !factors.some(readsTarget)),
      totalOf(valueIn(insert, entry)).terms,
    );
  const sums = showsEveryChange(branch.changes) && folds.length > 0 && folds.every(({ kind }) => kind === "sum");
  const signed = sums && folds.every((entry) => signsOfFold(entry).followsUpdates && addsBatch(entry));
  if (!signed || keyed.write.parts.length > 1 || !ignoresKind(keyed) || !insertsAlike(keyed))
    return [{ id: "source-insert-only" }];
  // The conditions and ratios were proved for inserted rows. That carries over if every sum in them subtracts too.
  const read = [...keyed.write.match, ...keyed.whenMatched.flatMap(exprsOfClause)];
  const signs = [...folds.map(signsOfFold), ...read.flatMap((expr) => signsWithin(branch.trace(expr), branch))];
  if (!signs.every((sign) => sign.followsUpdates)) return [{ id: "source-insert-only" }];
  const neverDeleted = assumedIf(!removesEmpty || !signs.every((sign) => sign.followsDeletes), "source-never-deleted");
  if (removesEmpty) return neverDeleted;
  // Without a DELETE, a group stays behind once its last row has left it, or left the filter.
  const filtered = branch.where.map(keyed.view).filter((filter) => !keyed.isFixed(filter));
  return filtered.length || isFilteredByJoin(branch)
    ? [{ id: "source-insert-only" }]
    : [...neverDeleted, { id: "key-stable" }];
}
