/**
 * Expressions such as `s.ts > t.ts` or `GREATEST(t.ts, s.ts)`, which only compare a column's stored and incoming values
 * and choose between them. Only the order of the two matters, so to try 1, 2 and NULL is to try all values.
 */
import { isTargetColumn } from "../ir/keys";
import { literal } from "../sql/expr/build";
import { same } from "../sql/expr/canonical";
import { fold } from "../sql/expr/fold";
import { constantOf, isCall, isCoalesce, unbracket, type Constant } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";

export interface Pair {
  /** The result for a stored and an incoming value. Undefined where it cannot be worked out. */
  (stored: Constant, incoming: Constant): Constant | undefined;
  /** As in `COALESCE(t.a, '')`. A real value may equal the stand-in, so results with a NULL prove nothing. */
  readonly hasNullStandIn: boolean;
}

const COMPARING = ["AND", "OR", "NOT", "=", "<>", "<", "<=", ">", ">=", "IS NULL", "IS DISTINCT FROM"];
const CHOOSING = ["IFF", "EQUAL_NULL", "LEAST", "GREATEST", "LEAST_IGNORE_NULLS", "GREATEST_IGNORE_NULLS"];

/** Null if the expression does anything with the two values but compare them and choose between them. */
export function asPair(expr: Expr, column: string, incoming: Expr): Pair | null {
  const isStored = (node: Expr): boolean =>
    isTargetColumn(node) && node.kind === "column" && node.name.value === column;
  const isSide = (node: Expr): boolean => isStored(node) || same(node, incoming);
  let hasNullStandIn = false;
  const onlyCompares = (bracketed: Expr): boolean => {
    const node = unbracket(bracketed);
    if (isSide(node) || constantOf(node) === null) return true;
    if (isCoalesce(node)) {
      const [first, ...fallbacks] = node.args;
      if (!fallbacks.every(onlyCompares)) hasNullStandIn = true;
      return first !== undefined && onlyCompares(first);
    }
    const compares = node.kind === "operator" && COMPARING.includes(node.operator);
    return (compares || node.kind === "case" || isCall(node, ...CHOOSING)) && node.args.every(onlyCompares);
  };
  if (!onlyCompares(expr)) return null;
  const result = (stored: Constant, value: Constant): Constant | undefined =>
    constantOf(fold(expr, (node) => (isSide(node) ? literal(isStored(unbracket(node)) ? stored : value) : undefined)));
  return Object.assign(result, { hasNullStandIn });
}
