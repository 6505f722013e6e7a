/** Sums and products in a normal form, so that `a + b - c` and `b - (c - a)` compare equal. */
import { canonical } from "../sql/expr/canonical";
import { constantOf, isOperator, operand, unbracket } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";

interface Term {
  readonly coefficient: number;
  readonly factors: readonly Expr[];
}

export type Linear = readonly Term[];

export const scaled = (terms: Linear, by: number): Linear =>
  terms.map(({ coefficient, factors }) => ({ coefficient: coefficient * by, factors }));

export function sum(...parts: Linear[]): Linear {
  const terms = new Map<string, Term>();
  for (const part of parts) {
    for (const { coefficient, factors } of part) {
      const key = factors.map(canonical).sort().join();
      terms.set(key, { coefficient: coefficient + (terms.get(key)?.coefficient ?? 0), factors });
    }
  }
  return [...terms.values()].filter(({ coefficient }) => coefficient !== 0);
}

export const equal = (a: Linear, b: Linear): boolean => sum(a, scaled(b, -1)).length === 0;

export function product(a: Linear, b: Linear): Linear {
  return sum(
    a.flatMap((x) =>
      b.map((y) => ({ coefficient: x.coefficient * y.coefficient, factors: [...x.factors, ...y.factors] })),
    ),
  );
}

export const factor = (expr: Expr): Linear => [{ coefficient: 1, factors: [expr] }];

/** Snowflake gives a quotient six more decimals, so only these divisors lose nothing. */
const EXACT_DIVISORS = [1, 10, 100, 1000, 1e4, 1e5, 1e6];

export function isInexactDivision(expr: Expr): boolean {
  return isOperator(expr, "/") && !EXACT_DIVISORS.includes(Number(constantOf(operand(expr, 1))));
}

/** The expression as a sum of terms. `special` is asked first for each node, and may give that node's terms. */
export function linear(bracketed: Expr, special: (node: Expr) => Linear | undefined): Linear {
  const expr = unbracket(bracketed);
  const own = special(expr);
  if (own) return own;
  const constant = constantOf(expr);
  if (typeof constant === "number") return sum([{ coefficient: constant, factors: [] }]);
  if (expr.kind !== "operator") return factor(expr);
  const side = (index: number): Linear => linear(operand(expr, index), special);
  if (isOperator(expr, "NEGATE", "PLUS")) return scaled(side(0), isOperator(expr, "PLUS") ? 1 : -1);
  if (isOperator(expr, "+", "-")) return sum(side(0), scaled(side(1), isOperator(expr, "+") ? 1 : -1));
  if (isOperator(expr, "*")) {
    const [a, b] = [side(0), side(1)];
    if (a.length <= 1 || b.length <= 1) return product(a, b);
  }
  const exact = isOperator(expr, "/") && !isInexactDivision(expr);
  return exact ? scaled(side(0), 1 / Number(constantOf(operand(expr, 1)))) : factor(expr);
}
