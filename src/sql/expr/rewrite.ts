/** Changes to an expression that keep its author's text everywhere else. */
import type { Expr, Operator } from "../tree";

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

function precedenceOf(expr: Expr): number {
  if (expr.kind === "operator") return PRECEDENCE[expr.operator] ?? COMPARISON;
  return expr.kind === "cast" && (expr.form === "::" || expr.form === "PREFIX") ? SUFFIX : ATOM;
}

function needsBrackets(parent: Expr, index: number, child: Expr): boolean {
  const own = precedenceOf(child);
  if (parent.kind === "cast") return parent.form === "::" && own < SUFFIX;
  if (parent.kind === "path") return index === 0 && (own < ATOM || child.kind === "case");
  if (parent.kind === "call") return parent.name === "POSITION" && own <= COMPARISON;
  if (parent.kind !== "operator" || (parent.operator === "IN" && index > 0)) return false;
  const outer = precedenceOf(parent);
  // Engines rank || against + differently, and two minus signs in a row start a comment.
  if (parent.operator === "||") return own < SUFFIX && own !== outer;
  if (child.kind === "operator" && child.operator === "NEGATE" && parent.operator === "-") return index > 0;
  const mayEqual = outer <= 2 || (index === 0 && (outer === 6 || outer === 7));
  return own < outer || (own === outer && !mayEqual) || (parent.operator === "NOT" && own < SUFFIX);
}

function glueOf(expr: Expr): readonly string[] {
  if (expr.glue) return expr.glue;
  const ends = [expr.start, ...expr.args.map((arg) => arg.end)];
  return ends.map((from, index) => expr.text.slice(from, expr.args[index]?.start ?? expr.end));
}

export function sqlText(expr: Expr): string {
  if (!expr.glue) return expr.text.slice(expr.start, expr.end);
  let before = expr.glue[0] ?? "";
  let text = before;
  for (const [index, arg] of expr.args.entries()) {
    const next = sqlText(arg);
    // `AND(a)` and `NOT(a)` lose their only separator when the brackets go.
    text += (/[\w$]/.test(before.slice(-1)) && /[\w$]/.test(next.charAt(0)) ? " " : "") + next;
    const after = expr.glue[index + 1] ?? "";
    text += (/[\w$]/.test(next.slice(-1)) && /\w/.test(after.charAt(0)) ? " " : "") + after;
    before = after || next;
  }
  return text;
}

function bracketed(expr: Expr): Expr {
  return { kind: "brackets", args: [expr], glue: ["(", ")"], text: expr.text, start: expr.start, end: expr.end };
}

/** The node with other operands, bracketed where precedence asks for it. A new count of them needs new `glue`. */
export function withArgs<Node extends Expr>(expr: Node, args: readonly Expr[], glue?: readonly string[]): Node {
  if (!glue && args.every((arg, index) => arg === expr.args[index])) return expr;
  const safe = args.map((arg, index) => {
    const untouched = !glue && arg === expr.args[index];
    return !untouched && needsBrackets(expr, index, arg) ? bracketed(arg) : arg;
  });
  return { ...expr, args: safe, glue: glue ?? glueOf(expr) };
}

/** Replaces the outermost nodes for which `replacement` gives something. */
export function substitute(expr: Expr, replacement: (node: Expr) => Expr | undefined): Expr {
  return (
    replacement(expr) ??
    (expr.args.length
      ? withArgs(
          expr,
          expr.args.map((arg) => substitute(arg, replacement)),
        )
      : expr)
  );
}
