/** Changes to an expression that keep its author's text everywhere else. */
import { idOf, sqlOf, type Name } from "../names";
import { nodeOf } from "../nodes";
import type { Expr, ExprOf, ExprShape, Operator } from "../tree";

const ATOM = 10;
const PRECEDENCE: Partial<Record<Operator, number>> = {
  OR: 1,
  AND: 2,
  NOT: 3,
  "||": 5,
  "+": 6,
  "-": 6,
  "*": 7,
  "/": 7,
  "%": 7,
  NEGATE: 8,
  PLUS: 8,
  PRIOR: 8,
  COLLATE: 8,
  EXISTS: ATOM,
};
const COMPARISON = 4;
const SUFFIX = 9;

function precedenceOf(expr: ExprShape): number {
  if (expr.kind === "operator") return PRECEDENCE[expr.operator] ?? COMPARISON;
  return expr.kind === "cast" && (expr.form === "::" || expr.form === "PREFIX") ? SUFFIX : ATOM;
}

function needsBrackets(parent: ExprShape, index: number, child: Expr): boolean {
  if (child.kind !== "operator" && child.kind !== "cast" && child.kind !== "case") return false;
  const own = precedenceOf(child);
  if (parent.kind === "cast") return parent.form === "::" && own < SUFFIX;
  if (parent.kind === "path") return index === 0 && (own < ATOM || child.kind === "case");
  if (parent.kind === "call") return parent.name === "POSITION" && own <= COMPARISON;
  if (parent.kind !== "operator" || parent.operator === "EXISTS" || (parent.operator === "IN" && index > 0))
    return false;
  const outer = precedenceOf(parent);
  // Engines rank || against + differently, and two minus signs in a row start a comment.
  if (parent.operator === "||") return own < SUFFIX && own !== outer;
  if (child.kind === "operator" && child.operator === "NEGATE" && parent.operator === "-") return index > 0;
  const mayEqual = outer <= 2 || (index === 0 && (outer === 6 || outer === 7));
  return own < outer || (own === outer && !mayEqual) || (parent.operator === "NOT" && own < SUFFIX);
}

function triviaOf({ trivia, args, text, start, end }: Expr): readonly string[] {
  if (trivia) return trivia;
  const between = new Array<string>(args.length + 1);
  for (let index = 0; index <= args.length; index++)
    between[index] = text.slice(index ? args[index - 1]?.end : start, args[index]?.start ?? end);
  return between;
}

const IN_WORD = /[\w$]/;

/** `AND(a)` and `NOT(a)` lose their only separator when the brackets go, and two minus signs start a comment. */
function wouldFuse(left: string, right: string): boolean {
  const last = left.charAt(left.length - 1);
  return last === "-" ? right.startsWith("-") : last !== " " && IN_WORD.test(last) && IN_WORD.test(right.charAt(0));
}

export function sqlText(expr: Expr): string {
  const { trivia } = expr;
  if (!trivia) return expr.text.slice(expr.start, expr.end);
  let before = trivia[0] ?? "";
  let text = before;
  for (let index = 0; index < expr.args.length; index++) {
    const next = sqlText(expr.args[index] as Expr);
    const after = trivia[index + 1] ?? "";
    text += (wouldFuse(before, next) ? " " : "") + next + (wouldFuse(next, after) ? " " : "") + after;
    before = after || next;
  }
  return text;
}

export function inBrackets(expr: Expr): Expr {
  return nodeOf({ kind: "brackets" }, expr, [expr], ["(", ")"]);
}

/** The child as an operand of the parent, bracketed where precedence asks for it. */
const safely = (parent: ExprShape, index: number, child: Expr): Expr =>
  needsBrackets(parent, index, child) ? inBrackets(child) : child;

const NOWHERE = { start: 0, end: 0, text: "" };

/** A new node, from the text around its operands. */
export function node(shape: ExprShape, trivia: readonly string[], args: readonly Expr[] = []): Expr {
  const safe = args.length ? args.map((arg, index) => safely(shape, index, arg)) : args;
  return nodeOf(shape, NOWHERE, safe, trivia);
}

/** It has the other's text, as a column has once it is bound. */
const readsAs = (a: Expr, b: Expr): boolean => !a.trivia && a.start === b.start && a.end === b.end && a.text === b.text;

/** The node with each operand put through `map`, along with `given`. It is the same node if they all stay, as most do. */
export function mapArgs(expr: Expr, map: (arg: Expr) => Expr): Expr;
export function mapArgs<Given>(expr: Expr, map: (arg: Expr, given: Given) => Expr, given: Given): Expr;
export function mapArgs(expr: Expr, map: (arg: Expr, given: unknown) => Expr, given?: unknown): Expr {
  const { args } = expr;
  let changed: Expr[] | undefined;
  let keepsText = true;
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] as Expr;
    const mapped = map(arg, given);
    if (mapped === arg) continue;
    const safe = safely(expr, index, mapped);
    (changed ??= args.slice())[index] = safe;
    keepsText &&= readsAs(safe, arg);
  }
  return changed ? nodeOf(expr, expr, changed, keepsText ? expr.trivia : triviaOf(expr)) : expr;
}

/** Replaces the outermost nodes for which `replacement` gives something. */
export function substitute(expr: Expr, replacement: (node: Expr) => Expr | undefined): Expr {
  return replacement(expr) ?? mapArgs(expr, substitute, replacement);
}

/** A call as it was parsed, of the function by another name. */
export function withName(call: ExprOf<"call">, path: Name): Expr {
  const [head = "", ...rest] = triviaOf(call);
  const trivia = [sqlOf(path) + head.slice(call.nameEnd - call.start), ...rest];
  return { ...call, name: idOf(path), path, trivia };
}
