import type { Expr } from "../tree";
import { call, infix } from "./build";
import { isCall } from "./inspect";

interface Branches {
  readonly cases: readonly (readonly [when: Expr, then: Expr])[];
  readonly otherwise: Expr | undefined;
}

function pairs(args: readonly Expr[], condition: (when: Expr) => Expr): Branches {
  const cases: [Expr, Expr][] = [];
  for (let index = 0; ; index += 2) {
    const [when, then] = [args[index], args[index + 1]];
    if (!when || !then) return { cases, otherwise: when };
    cases.push([condition(when), then]);
  }
}

export function resultsOf({ cases, otherwise }: Branches): Expr[] {
  return [...cases.map(([, then]) => then), ...(otherwise ? [otherwise] : [])];
}

/** CASE, IFF and DECODE as one thing. Null for any other expression. */
export function branchesOf(expr: Expr): Branches | null {
  if (expr.kind === "call" ? !isCall(expr, "IFF", "DECODE") : expr.kind !== "case") return null;
  const [first, ...rest] = expr.args;
  if (!first) return null;
  if (expr.kind === "case" && expr.hasOperand) return pairs(rest, (when) => infix("=", first, when));
  if (expr.kind === "case" || isCall(expr, "IFF")) return pairs(expr.args, (when) => when);
  return pairs(rest, (when) => call("EQUAL_NULL", first, when));
}
