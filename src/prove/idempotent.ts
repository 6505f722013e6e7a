/**
 * Proves that a statement, run again on the same rows, changes nothing.
 *
 * The proof follows one source row. For each clause that it can fire, it works out the target's row afterwards, and shows
 * that any clause which the row then fires writes the values that are there. `SET n = t.n + s.n` fails it.
 */
import type { Column } from "../catalog/types";
import { asReadBack, effectOfCast, isCollated, withoutLosslessCasts } from "../ir/assignment-casts";
import { blocksBeneath, exprsOfBlock, exprsOfClause, isColumnOf, isSubquery } from "../ir/blocks";
import { withDefaults } from "../ir/insert-columns";
import { isTargetColumn, isTrueOfEveryRow, readsTarget, splitKey, type KeyPart } from "../ir/keys";
import type { Objects } from "../ir/objects";
import { findColumn } from "../ir/scope";
import type { BoundDml, Clause, FromInput, Inputs } from "../ir/tree";
import { uniqueKeys } from "../ir/unique-keys";
import { findVolatile, isRandom } from "../ir/volatile";
import type { Idempotent } from "../normalize/load";
import { and, FALSE, or } from "../sql/expr/build";
import { canonical, same } from "../sql/expr/canonical";
import { collect, conjuncts, isCall, isCoalesce, isColumn, isOperator, operand, unbracket } from "../sql/expr/inspect";
import { sqlText, substitute } from "../sql/expr/rewrite";
import { idOf } from "../sql/names";
import type { Expr } from "../sql/tree";
import { ConditionGroups } from "./condition-groups";
import { findsInserted, withBareTargetKeys, withoutStoringCast } from "./stored-keys";
import { prove, SymbolicRow, TooManyAssignments } from "./truth-assignments";

/** `why` is a clause whose subject is the second run. */
export type Repetition = Idempotent | { readonly kind: "changes"; readonly why: string };

const ALWAYS: Idempotent = { kind: "idempotent", needsKey: false, needsOneRow: false, castsKey: false };
const changes = (why: string): Repetition => ({ kind: "changes", why });

/** The condition with each `x <> x` as FALSE. Under AND and OR alone, it makes no difference that one may be NULL. */
function withoutSelfTests(condition: Expr): Expr {
  const bare = unbracket(condition);
  if (isOperator(bare, "AND", "OR")) return (isOperator(bare, "AND") ? and : or)(bare.args.map(withoutSelfTests));
  const negated = isOperator(bare, "NOT") && isCall(unbracket(operand(bare)), "EQUAL_NULL");
  const differs =
    bare.kind === "operator" &&
    !bare.negated &&
    !bare.quantifier &&
    isOperator(bare, "<>", "<", ">", "IS DISTINCT FROM");
  const test = negated ? unbracket(operand(bare)) : bare;
  return (negated || differs) && same(operand(test, 0), operand(test, 1)) ? FALSE : bare;
}

/** A form that `GREATEST(GREATEST(a, b), b)` shares with `GREATEST(a, b)`, and `COALESCE(a, a)` with `a`. */
function formOfValue(value: Expr, column: Column): string {
  const top = withoutStoringCast(value, column);
  const isFold = (expr: Expr): boolean =>
    isCoalesce(top)
      ? isCoalesce(expr)
      : isCall(top, "GREATEST", "LEAST") && top.kind === "call" && isCall(expr, top.name);
  const terms = (expr: Expr): string[] =>
    isFold(expr) ? expr.args.flatMap((arg) => terms(withoutStoringCast(arg, column))) : [canonical(expr)];
  const distinct = [...new Set(terms(top))];
  if (distinct.length === 1 || isCoalesce(top)) return distinct.join();
  return `${top.kind === "call" ? top.name : ""}(${distinct.sort().join()})`;
}

/** What the second run may do to a row for which the first has fired `first`. Null if nothing. */
function afterClause(first: Clause, clauses: readonly Clause[], columns: readonly Column[], inputs: Inputs) {
  const afterwards = (expr: Expr): Expr =>
    substitute(expr, (node) => {
      if (node.kind !== "column" || !isTargetColumn(node)) return undefined;
      const [value, column] = [first.values.get(node.name.value), findColumn(columns, node.name.value)];
      return value && column && !column.identity ? asReadBack(value, column, inputs) : node;
    });
  const effectOf = ({ action, values }: Clause): string | null => {
    if (action !== "update") return `${action}s a row that the first has ${first.action.replace(/e?$/, "ed")}`;
    const changed = columns.find((column) => {
      const value = values.get(column.name.value);
      const before = first.values.get(column.name.value);
      if (!value || !before) return value;
      const after = afterwards(value);
      if (after === before || (isColumn(after) && same(after, before))) return false;
      return formOfValue(after, column) !== formOfValue(before, column);
    });
    return changed ? `changes ${idOf([changed.name])} again` : null;
  };
  const second = clauses.filter(({ action }) => (action === "insert") === (first.action === "delete"));
  const effects = second.map(effectOf);
  const needed = second
    .slice(0, effects.findLastIndex(Boolean) + 1)
    .map(({ condition }) => withoutSelfTests(afterwards(condition)));
  if (!needed.length) return null;
  // What the first run tested of the target is left out, which only adds cases.
  const held = conjuncts(first.condition).filter((condition) => !readsTarget(condition));
  const failed = clauses
    .slice(0, clauses.indexOf(first))
    .filter(({ action, condition }) => (action === "insert") === (first.action === "insert") && !readsTarget(condition))
    .map(({ condition }) => condition);
  const groups = new ConditionGroups([...held, ...failed, ...needed]);
  let found: string | null = null;
  prove(inputs, groups, (assignment) => {
    const row = new SymbolicRow(assignment, "row");
    const holds = (condition: Expr): boolean => row.truth(condition) === true;
    if (!found && held.every(holds) && !failed.some(holds)) found = effects[needed.findIndex(holds)] ?? null;
    return true;
  });
  return found as string | null;
}

/** The first call that may give the second run other rows, or other values but for a later time. */
function volatileIn({ source, on, clauses }: BoundDml, inputs: Inputs, objects: Objects): Expr | undefined {
  const deciding = [...(on ?? []), ...clauses.map(({ condition }) => condition)];
  for (const block of blocksBeneath(inputs.filter((input) => input !== undefined)))
    deciding.push(...exprsOfBlock(block).slice(block.distinct ? 0 : block.items.length));
  const written = [
    ...clauses.filter(({ action }) => action === "update").map(exprsOfClause),
    ...blocksBeneath(source ? [source] : []).map(exprsOfBlock),
  ];
  const draws = (node: Expr): boolean => isRandom(node, objects);
  return findVolatile(deciding, objects, inputs) ?? written.map((exprs) => collect(exprs, draws)[0]).find(Boolean);
}

function isUniqueOn(source: FromInput, key: readonly KeyPart[], inputs: Inputs): boolean {
  const names = key.flatMap(({ value }) => {
    const bare = withoutLosslessCasts(value, inputs);
    return isColumnOf(source, bare) ? [bare.name.value] : [];
  });
  return uniqueKeys(source).some((unique) => unique.every((name) => names.includes(name)));
}

/** The statement is normalized, and reads its target through ON alone. */
export function repetitionOf(
  statement: BoundDml,
  columns: readonly Column[],
  inputs: Inputs,
  objects: Objects,
): Repetition {
  const { source, on } = statement;
  const volatile = volatileIn(statement, inputs, objects);
  if (volatile) return changes(`works out ${sqlText(volatile)} anew`);
  if (statement.clauses.every(({ action }) => action === "delete")) return ALWAYS;
  if ([on ?? [], ...statement.clauses.map(exprsOfClause)].some((exprs) => collect(exprs, isSubquery).length))
    return changes("runs its subquery anew");
  const clauses = statement.clauses.map((clause) =>
    clause.action === "insert" ? { ...clause, values: withDefaults(clause.values, columns) } : clause,
  );
  const { key, match } = splitKey(on ? [withBareTargetKeys(and(on), inputs)] : [], columns);
  const keepsKey = ({ values }: Clause): boolean =>
    key.every(({ column, value }) => findsInserted(value, values.get(column.name.value) ?? value, column, inputs));
  const isFound = key.length && match.every((test) => isTrueOfEveryRow(test, clauses)) && clauses.every(keepsKey);
  if (!source || !isFound || statement.testsEarly) return changes("does not find the rows that the first has written");
  try {
    for (const clause of clauses) {
      const effect = afterClause(clause, clauses, columns, inputs);
      if (effect) return changes(effect);
    }
  } catch (error) {
    if (!(error instanceof TooManyAssignments)) throw error;
    return changes("meets conditions with more combinations than task2dt's limit for one proof");
  }
  const castsKey = key.some(
    ({ column, value, standIns }) =>
      standIns || effectOfCast(value, column.type, inputs) !== "lossless" || isCollated(column, value, inputs),
  );
  const inserts = clauses.filter(({ action }) => action === "insert");
  return {
    kind: "idempotent",
    needsKey: inserts.length > 0 && key.some(({ column, nullSafe }) => !nullSafe && !column.notNull),
    needsOneRow: inserts.length < clauses.length && (castsKey || !isUniqueOn(source, key, inputs)),
    castsKey,
  };
}
