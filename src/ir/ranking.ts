/** "The first row of each key", in any spelling. */
import { literal, sort } from "../sql/expr/build";
import { canonical, same } from "../sql/expr/canonical";
import { compare, fold } from "../sql/expr/fold";
import { constantOf, contains, isCall, isOperator, isWindowCall, operand, unbracket } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";

export interface Ranking {
  readonly partition: readonly Expr[];
  /** `sort` nodes. */
  readonly order: readonly Expr[];
  /** ROW_NUMBER: rows that tie do not all pass. */
  readonly breaksTies: boolean;
  /** `x = MAX(x) OVER …`: a row whose x is NULL never passes. */
  readonly dropsNulls: boolean;
}

interface Test extends Ranking {
  /** What the test gives for the first row. It gives the opposite for every other. */
  readonly forFirst: boolean;
}

function asTest(expr: Expr): Test | null {
  if (expr.kind !== "operator" || !isOperator(expr, "=", "<>", "<", "<=", ">", ">=")) return null;
  if (!expr.args.some((arg) => isWindowCall(unbracket(arg)))) return null;
  const compared = expr.args.map(unbracket);
  const call = compared.find(isWindowCall);
  const other = compared.find((side) => side !== call);
  const window = call?.args.at(-1);
  if (!call || !other || window?.kind !== "window" || window.frame) return null;
  const order = window.args.filter(({ kind }) => kind === "sort");
  const partition = window.args.slice(0, window.args.length - order.length);
  if (isCall(call, "MAX", "MIN")) {
    if (!isOperator(expr, "=") || order.length || !same(operand(call), other)) return null;
    const extremeFirst = sort(other, isCall(call, "MAX"));
    return { partition, order: [extremeFirst], breaksTies: false, dropsNulls: true, forFirst: true };
  }
  const limit = constantOf(other);
  if (!isCall(call, "ROW_NUMBER", "RANK", "DENSE_RANK") || (limit !== 1 && limit !== 2) || expr.quantifier) return null;
  const passes = (rank: number) =>
    call === compared[0] ? compare(expr.operator, rank, limit) : compare(expr.operator, limit, rank);
  const first = passes(1) === true;
  if (passes(2) === first || passes(3) === first) return null;
  return { partition, order, breaksTies: isCall(call, "ROW_NUMBER"), dropsNulls: false, forFirst: first };
}

/** The condition as it reads for a key's first row, or for any other. Its tests are added to `found`. */
export function forRank(condition: Expr, first: boolean, found?: Ranking[]): Expr {
  return fold(condition, (node) => {
    const test = asTest(node);
    if (test) found?.push(test);
    return test ? literal(test.forFirst === first) : undefined;
  });
}

/** The one ranking that the conditions test. `other` if they use a window in any other way. */
export function rankingOf(conditions: readonly Expr[]): Ranking | null | "other" {
  const tests: Ranking[] = [];
  if (conditions.some((condition) => contains(forRank(condition, true, tests), isWindowCall))) return "other";
  if (tests.length < 2) return tests[0] ?? null;
  const spellings = new Set(
    tests.map((test) => [test.breaksTies, ...[...test.partition, ...test.order].map(canonical)].join()),
  );
  return spellings.size > 1 ? "other" : (tests[0] ?? null);
}

export const isDescending = (expr: Expr): boolean => expr.kind === "sort" && expr.descending;
