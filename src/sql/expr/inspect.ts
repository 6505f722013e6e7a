/** Questions about one expression. None of them looks inside a subquery. */
import type { Expr, ExprOf, Operator } from "../tree";

export function unbracket(expr: Expr): Expr {
  return expr.kind === "brackets" && expr.args[0] ? unbracket(expr.args[0]) : expr;
}

/** An operand that the grammar guarantees, without its brackets. */
export function operand(expr: Expr, index = 0): Expr {
  const arg = expr.args[index];
  if (!arg) throw new Error(`A ${expr.kind} has no operand ${index}`);
  return unbracket(arg);
}

export function findNode(expr: Expr, test: (node: Expr) => boolean): Expr | undefined {
  if (test(expr)) return expr;
  const { args } = expr;
  for (let index = 0; index < args.length; index++) {
    const found = findNode(args[index] as Expr, test);
    if (found) return found;
  }
  return undefined;
}

export function contains(expr: Expr, test: (node: Expr) => boolean): boolean {
  return findNode(expr, test) !== undefined;
}

/** The outermost nodes that pass the test. */
export function collect<Node extends Expr>(exprs: readonly Expr[], test: (node: Expr) => node is Node): Node[];
export function collect(exprs: readonly Expr[], test: (node: Expr) => boolean, found?: Expr[]): Expr[];
export function collect(exprs: readonly Expr[], test: (node: Expr) => boolean, found: Expr[] = []): Expr[] {
  for (let index = 0; index < exprs.length; index++) {
    const node = exprs[index] as Expr;
    if (test(node)) found.push(node);
    else collect(node.args, test, found);
  }
  return found;
}

export const isColumn = (expr: Expr): expr is ExprOf<"column"> => expr.kind === "column";
export const columnsIn = (...exprs: Expr[]): ExprOf<"column">[] => collect(exprs, isColumn);

export function isOperator(expr: Expr, ...operators: Operator[]): boolean {
  return expr.kind === "operator" && operators.includes(expr.operator);
}

export function isCall(expr: Expr, ...names: string[]): boolean {
  return expr.kind === "call" && names.includes(expr.name);
}

export const isCoalesce = (expr: Expr): boolean => isCall(expr, "COALESCE", "NVL", "IFNULL");
export const isWindowCall = (expr: Expr): boolean => expr.kind === "call" && expr.args.at(-1)?.kind === "window";

function operandsOf(operator: Operator, expr: Expr | null): Expr[] {
  if (!expr) return [];
  const bare = unbracket(expr);
  if (!isOperator(bare, operator)) return [bare];
  return collect(bare.args, (node) => !isOperator(unbracket(node), operator)).map(unbracket);
}

export const conjuncts = (expr: Expr | null): Expr[] => operandsOf("AND", expr);
export const disjuncts = (expr: Expr | null): Expr[] => operandsOf("OR", expr);

export type Constant = string | number | boolean | null;

/** The value of a literal, with its sign. Undefined for anything else, and for a number that a double cannot hold. */
export function constantOf(expr: Expr): Constant | undefined {
  const bare = unbracket(expr);
  if (bare.kind === "operator" && (bare.operator === "NEGATE" || bare.operator === "PLUS")) {
    const value = constantOf(operand(bare));
    return typeof value !== "number" ? undefined : bare.operator === "NEGATE" ? 0 - value : value;
  }
  if (bare.kind !== "literal" || bare.type === "binary") return undefined;
  if (bare.type === "number") return bare.value.length <= 15 ? Number(bare.value) : undefined;
  return bare.type === "string" ? bare.value : bare.type === "null" ? null : bare.value === "TRUE";
}
