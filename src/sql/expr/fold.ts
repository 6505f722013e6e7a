/**
 * Substitution with constant folding. With 'INSERT' for METADATA$ACTION, `IFF(METADATA$ACTION = 'INSERT', v, -v)` becomes
 * `v`. Whatever the substitution does not touch keeps its author's text.
 */
import { hasTemplate } from "../templates";
import type { Expr, ExprOf } from "../tree";
import { branchesOf } from "./branches";
import { and, caseOf, COUNT_ROWS, infix, literal, negative, NULL, or, window } from "./build";
import { constantOf, isCall, isCoalesce, isOperator, operand, unbracket, type Constant } from "./inspect";
import { mapArgs } from "./rewrite";

/** A template in a string may come to be any text. */
const isUnfilled = (value: Constant): boolean => typeof value === "string" && hasTemplate(value);

const isConstant = (expr: Expr): boolean => constantOf(expr) !== undefined;
const constantAt = ({ args }: Expr, index: number): Constant | undefined => args[index] && constantOf(args[index]);

/** Only within one type: how Snowflake would coerce `'1' = 1` is left to Snowflake. */
export function compare(operator: string, a: Constant, b: Constant): boolean | null | undefined {
  if (a === null || b === null) return operator === "IS DISTINCT FROM" ? a !== b : null;
  if (a !== b && (isUnfilled(a) || isUnfilled(b))) return undefined;
  // METADATA$ISUPDATE is often compared with 'TRUE', or with 1.
  if (typeof b === "boolean" && typeof a !== "boolean")
    return /^(=|<>)$/.test(operator) ? compare(operator, b, a) : undefined;
  if (typeof a === "boolean" && typeof b !== "boolean" && /^(true|false|0|1)$/i.test(String(b)))
    b = /^(true|1)$/i.test(String(b));
  if (typeof a !== typeof b) return undefined;
  if (operator === "<>" || operator === "IS DISTINCT FROM") return a !== b;
  return operator === "=" ? a === b : { "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b }[operator];
}

function connective(expr: Expr, decisive: boolean, join: (args: Expr[]) => Expr): Expr {
  if (expr.args.some((arg) => constantOf(arg) === decisive)) return literal(decisive);
  const open = expr.args.filter((arg) => constantOf(arg) !== !decisive);
  if (open.length && open.every((arg) => constantOf(arg) === null)) return NULL;
  return open.length === expr.args.length ? expr : join(open.map(unbracket));
}

function arithmetic(expr: ExprOf<"operator">, a: Constant | undefined, b: Constant | undefined): Expr {
  const { operator } = expr;
  if (a === null || b === null) return NULL;
  if (Number.isInteger(a) && Number.isInteger(b)) {
    const [x, y] = [Number(a), Number(b)];
    const result = operator === "+" ? x + y : operator === "-" ? x - y : x * y;
    if (Number.isSafeInteger(result)) return literal(result);
  }
  const neutral = operator === "*" ? 1 : 0;
  if (b === neutral) return operand(expr, 0);
  if (a === neutral) return operator === "-" ? negative(operand(expr, 1)) : operand(expr, 1);
  return expr;
}

function operator(expr: ExprOf<"operator">): Expr {
  if (expr.operator === "AND") return connective(expr, false, and);
  if (expr.operator === "OR") return connective(expr, true, or);
  const a = constantAt(expr, 0);
  const b = constantAt(expr, 1);
  if (isOperator(expr, "+", "-", "*")) return arithmetic(expr, a, b);
  if (a === undefined || expr.quantifier || !expr.args.every(isConstant)) return expr;
  const truth = (value: Constant | undefined): Expr =>
    value === undefined ? expr : literal(expr.negated && value !== null ? !value : value);
  switch (expr.operator) {
    case "NOT":
      return truth(a === null ? null : typeof a === "boolean" ? !a : undefined);
    case "IS NULL":
      return truth(a === null);
    case "IN": {
      const equalities = expr.args.slice(1).map((item) => simplify(infix("=", operand(expr), item)));
      return truth(constantOf(simplify(or(equalities))));
    }
    case "LIKE":
    case "ILIKE": {
      if (typeof a !== "string" || typeof b !== "string" || /[%_]/.test(b) || isUnfilled(a) || isUnfilled(b))
        return expr;
      return truth(expr.operator === "LIKE" ? a === b : a.toUpperCase() === b.toUpperCase());
    }
    default:
      return truth(b === undefined || expr.args.length !== 2 ? undefined : compare(expr.operator, a, b));
  }
}

function choice(expr: Expr): Expr | null {
  const branches = branchesOf(expr);
  if (!branches) return null;
  const open: [Expr, Expr][] = [];
  let { otherwise } = branches;
  for (const [when, then] of branches.cases) {
    const decided = constantOf(simplify(when));
    if (decided === true) {
      otherwise = then;
      break;
    }
    if (decided !== false && decided !== null) open.push([when, then]);
  }
  if (open.length === branches.cases.length) return expr;
  return open.length ? caseOf(open, otherwise) : unbracket(otherwise ?? NULL);
}

function callOf(expr: ExprOf<"call">): Expr {
  // Each rule below needs a constant in the first place.
  if (expr.args[0] && !isConstant(expr.args[0])) return expr;
  const values = expr.args.map(constantOf);
  const [a, b] = values;
  if (isCoalesce(expr)) {
    const first = values.findIndex((value) => value !== null);
    return first < 0 ? NULL : values[first] !== undefined ? operand(expr, first) : expr;
  }
  if (a === undefined || values.includes(undefined) || expr.distinct) return expr;
  if (isCall(expr, "UPPER", "LOWER", "TRIM") && typeof a === "string" && values.length === 1 && /^\w*$/.test(a)) {
    return literal(expr.name === "UPPER" ? a.toUpperCase() : expr.name === "LOWER" ? a.toLowerCase() : a);
  }
  if (isCall(expr, "EQUAL_NULL") && b !== undefined) {
    const distinct = compare("IS DISTINCT FROM", a, b);
    return distinct === undefined ? expr : literal(!distinct);
  }
  const extreme = /^(LEAST|GREATEST)(_IGNORE_NULLS)?$/.exec(expr.name);
  const numbers = values.filter((value) => typeof value === "number");
  if (extreme && values.every((value) => value === null || typeof value === "number")) {
    if (!numbers.length || (numbers.length < values.length && !extreme[2])) return NULL;
    return literal(extreme[1] === "LEAST" ? Math.min(...numbers) : Math.max(...numbers));
  }
  // A group is never empty, so these hold under GROUP BY, which is the only place where they are folded.
  if ((isCall(expr, "SUM") && a === 1) || (isCall(expr, "COUNT_IF") && a === true)) return COUNT_ROWS;
  if (isCall(expr, "SUM") && a === null) return NULL;
  if (isCall(expr, "ZEROIFNULL")) return literal(a ?? 0);
  if (isCall(expr, "COUNT")) return a === null ? literal(0) : COUNT_ROWS;
  return (isCall(expr, "SUM") && a === 0) || (isCall(expr, "COUNT_IF") && a === false) ? literal(0) : expr;
}

/** A constant neither splits nor orders rows, and as a bare number it would be read as a position. */
function windowOf(expr: ExprOf<"window">): Expr {
  const kept = expr.args.filter((arg) => !isConstant(arg.kind === "sort" ? operand(arg) : arg));
  if (kept.length === expr.args.length || expr.frame) return expr;
  const order = kept.filter((arg) => arg.kind === "sort");
  const lostOrder = !order.length && expr.args.some((arg) => arg.kind === "sort");
  return lostOrder ? expr : window(kept.slice(0, kept.length - order.length), order);
}

/** One step, at the top of the expression. */
function simplify(expr: Expr): Expr {
  if (expr.kind === "brackets") return constantOf(expr) === undefined ? expr : unbracket(expr);
  if (expr.kind === "operator") return operator(expr);
  if (expr.kind === "window") return windowOf(expr);
  const flag = expr.kind === "cast" ? constantOf(operand(expr)) : undefined;
  if (expr.kind === "cast" && typeof flag === "boolean") {
    const { family, precision } = expr.type;
    return family === "boolean" ? literal(flag) : family === "text" && !precision ? literal(String(flag)) : expr;
  }
  return choice(expr) ?? (expr.kind === "call" ? callOf(expr) : expr);
}

export function fold(expr: Expr, replacement: (node: Expr) => Expr | undefined): Expr {
  const replaced = replacement(expr);
  if (replaced) return replaced;
  const changed = mapArgs(expr, fold, replacement);
  return changed === expr ? expr : simplify(changed);
}

const workedOut = (expr: Expr): Expr =>
  expr.args.length && !isConstant(expr) ? simplify(mapArgs(expr, workedOut)) : expr;

/** The value of an expression of literals, such as `1 = 1`. */
export const evaluate = (expr: Expr): Constant | undefined => constantOf(workedOut(expr));
