/** New expressions around existing ones. */
import type { DataType } from "../data-types";
import type { Identifier } from "../names";
import { parseExpression } from "../parse";
import { quoteString } from "../strings";
import type { Expr, ExprOf, Operator } from "../tree";
import { isOperator, operand, unbracket, type Constant } from "./inspect";
import { node } from "./rewrite";

const between = (args: readonly Expr[], open: string, separator: string, close: string): string[] =>
  args.length ? args.map((_, index) => (index ? separator : open)).concat(close) : [open + close];

export const TRUE = parseExpression("TRUE");
export const FALSE = parseExpression("FALSE");
export const NULL = parseExpression("NULL");
export const COUNT_ROWS = parseExpression("COUNT(*)");

export function literal(value: Constant): Expr {
  if (value === null) return NULL;
  if (typeof value === "boolean") return value ? TRUE : FALSE;
  if (typeof value === "string") return node({ kind: "literal", type: "string", value }, [quoteString(value)]);
  if (value < 0) return negative(literal(-value));
  return node({ kind: "literal", type: "number", value: String(value) }, [String(value)]);
}

export function column(name: Identifier, binding?: number, qualifier?: Identifier): ExprOf<"column"> {
  const text = qualifier ? `${qualifier.text}.${name.text}` : name.text;
  return node({ kind: "column", name, qualifier: qualifier ? [qualifier] : [], binding }, [text]) as ExprOf<"column">;
}

export function call(name: string, ...args: Expr[]): Expr {
  const shape = { kind: "call", name, path: [], nameEnd: 0, distinct: false, options: "" } as const;
  return node(shape, between(args, `${name}(`, ", ", ")"), args);
}

export function infix(operator: Operator, ...args: Expr[]): Expr {
  return node({ kind: "operator", operator }, between(args, "", ` ${operator} `, ""), args);
}

export const and = (args: readonly Expr[]): Expr => (args.length > 1 ? infix("AND", ...args) : (args[0] ?? TRUE));
export const or = (args: readonly Expr[]): Expr => (args.length > 1 ? infix("OR", ...args) : (args[0] ?? FALSE));
export const not = (arg: Expr): Expr => node({ kind: "operator", operator: "NOT" }, ["NOT ", ""], [arg]);
export const negative = (arg: Expr): Expr => node({ kind: "operator", operator: "NEGATE" }, ["-", ""], [arg]);

export const isNull = (arg: Expr): Expr => node({ kind: "operator", operator: "IS NULL" }, ["", " IS NULL"], [arg]);

export const isNotNull = (arg: Expr): Expr =>
  node({ kind: "operator", operator: "IS NULL", negated: true }, ["", " IS NOT NULL"], [arg]);

/** True where the condition is false or NULL: the rows that a WHEN or a DELETE passes over. */
export function notTrue(condition: Expr): Expr {
  const bare = unbracket(condition);
  const againstLiteral = isOperator(bare, "=") && operand(bare, 1).kind === "literal";
  if (againstLiteral && bare.kind === "operator" && !bare.quantifier && !isNullLiteral(operand(bare, 1))) {
    return infix("IS DISTINCT FROM", ...bare.args);
  }
  return not(call("COALESCE", bare, FALSE));
}

const isNullLiteral = (expr: Expr): boolean => expr.kind === "literal" && expr.type === "null";

export function cast(value: Expr, type: DataType): Expr {
  // A type of several words would run into an alias after `::`.
  const simple = unbracket(value).kind !== "operator" && value.kind !== "case" && !/ [A-Za-z]/.test(type.sql);
  return simple
    ? node({ kind: "cast", type, form: "::" }, ["", `::${type.sql}`], [value])
    : node({ kind: "cast", type, form: "CAST" }, ["CAST(", ` AS ${type.sql})`], [unbracket(value)]);
}

export function sort(value: Expr, descending: boolean): Expr {
  return node({ kind: "sort", descending, nulls: null }, ["", descending ? " DESC" : ""], [value]);
}

export function window(partition: readonly Expr[], order: readonly Expr[]): Expr {
  const trivia = [...partition, ...order].map((_, index) => {
    if (index === partition.length) return `${index ? " " : "OVER ("}ORDER BY `;
    return index ? ", " : "OVER (PARTITION BY ";
  });
  return node({ kind: "window", frame: "" }, trivia.length ? [...trivia, ")"] : ["OVER ()"], [...partition, ...order]);
}

/** A call that `call` built, as a window function. */
export function over(callee: Expr, partition: readonly Expr[], order: readonly Expr[]): Expr {
  const trivia = callee.trivia ?? [];
  return node(callee, [...trivia.slice(0, -1), `${trivia.at(-1)} `, ""], [...callee.args, window(partition, order)]);
}

/** `ROW_NUMBER() OVER (…) = 1`. */
export function isFirstRow(partition: readonly Expr[], order: readonly Expr[]): Expr {
  return infix("=", over(call("ROW_NUMBER"), partition, order), literal(1));
}

export function caseOf(branches: readonly (readonly [when: Expr, then: Expr])[], otherwise: Expr | undefined): Expr {
  const trivia = branches.flatMap((_, index) => [index ? " WHEN " : "CASE WHEN ", " THEN "]);
  const shape = { kind: "case", hasOperand: false, hasElse: otherwise !== undefined } as const;
  const args = [...branches.flat(), ...(otherwise ? [otherwise] : [])];
  return node(shape, [...trivia, ...(otherwise ? [" ELSE "] : []), " END"], args);
}
