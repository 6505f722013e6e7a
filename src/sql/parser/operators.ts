/** Expressions, by precedence climbing. */
import { words } from "../../util/collections";
import { SqlLimitError } from "../cursor";
import { readDataType } from "../data-types";
import type { Expr, Operator } from "../tree";
import { parseOperand, parseSubquery } from "./operands";
import type { Parser } from "./state";

/** A chain such as `a + b + …` nests to the left, so its length is a depth too. OR, AND and || are flat. */
const MAX_CHAIN = 1000;

/** How tightly operators bind. */
const [OR, AND, NOT, COMPARISON, CONCAT, SUM, PRODUCT, SUFFIX] = [1, 2, 3, 4, 5, 6, 7, 8];

const PREDICATES = words("IN BETWEEN LIKE ILIKE RLIKE REGEXP");

/** The level of each token that may follow an operand as an operator. */
const LEVELS = new Map<string, number>(
  Object.entries({
    OR,
    AND,
    "= <> != < <= > >= IS NOT IN BETWEEN LIKE ILIKE RLIKE REGEXP": COMPARISON,
    "||": CONCAT,
    "+ -": SUM,
    "* / %": PRODUCT,
    ":: : [ ( COLLATE": SUFFIX,
  }).flatMap(([keys, level]) => keys.split(" ").map((key) => [key, level])),
);

export function parseExpr(p: Parser): Expr {
  return atLoneName(p) ? parseOperand(p) : p.nested(disjunction);
}

/** `(a, b + 1)`. */
export const parseExprList = (p: Parser): Expr[] => p.bracketedList(parseExpr);

/** Most expressions are a column in a list, and need not be tried against every operator. */
function atLoneName(p: Parser): boolean {
  const { key } = p.peek(p.peek(1).key === "." ? 3 : 1);
  return (key === "," || key === ")") && p.atIdentifier() && !p.at("NOT");
}

const disjunction = (p: Parser): Expr => climb(p, OR);
const negation = (p: Parser): Expr => climb(p, NOT);
const signed = (p: Parser): Expr => climb(p, SUFFIX);

/** An expression that stops before any comparison, as the bounds of BETWEEN do. */
export const parseValue = (p: Parser): Expr => climb(p, CONCAT);

/** An operand, and the operators after it that bind at least as tightly as `least`. */
function climb(p: Parser, least: number): Expr {
  const beside = p.chained;
  p.chained = 0;
  const isNegated = least <= NOT && p.token.key === "NOT";
  let left = isNegated ? prefixed(p, "NOT", negation) : operand(p);
  // No operator binds more tightly than the one before it: `a IS NULL + 1` ends at the plus.
  for (let most = isNegated ? NOT : SUFFIX; ;) {
    const level = LEVELS.get(p.token.key) ?? 0;
    const longer = level >= least && level <= most ? extended(p, left, level) : null;
    if (!longer) break;
    if (!isFlat(level) && ++p.chained > MAX_CHAIN)
      throw new SqlLimitError(`An expression chains more than ${MAX_CHAIN} operators`, left.start);
    left = longer;
    most = level;
  }
  p.chained = Math.max(beside, p.chained);
  return left;
}

const isFlat = (level: number): boolean => level <= AND || level === CONCAT;

function extended(p: Parser, left: Expr, level: number): Expr | null {
  if (level === SUFFIX) return suffix(p, left);
  if (level === COMPARISON) return comparison(p, left);
  const operator = p.next().key as Operator;
  const args = [left, climb(p, level + 1)];
  while (isFlat(level) && p.accept(operator)) args.push(climb(p, level + 1));
  return p.node(left.start, { kind: "operator", operator }, args);
}

function operand(p: Parser): Expr {
  const { key } = p.token;
  if (key === "-" || key === "+") return prefixed(p, key === "-" ? "NEGATE" : "PLUS", signed);
  const isPrior = (key === "PRIOR" || key === "CONNECT_BY_ROOT") && p.atIdentifier(1) && p.peek(1).key !== "FROM";
  return isPrior ? prefixed(p, "PRIOR", signed) : parseOperand(p);
}

function prefixed(p: Parser, operator: Operator, parse: (p: Parser) => Expr): Expr {
  return p.node(p.next().start, { kind: "operator", operator }, [p.nested(parse)]);
}

function quantifierAt(p: Parser): "ANY" | "ALL" | undefined {
  const word = p.peek(1).key === "(" ? p.acceptAny("ANY", "SOME", "ALL") : undefined;
  return word === "SOME" ? "ANY" : word;
}

function comparison(p: Parser, left: Expr): Expr | null {
  const { key } = p.token;
  if (key === "IS") {
    p.next();
    const negated = p.accept("NOT");
    if (p.accept("NULL")) return p.node(left.start, { kind: "operator", operator: "IS NULL", negated }, [left]);
    if (!p.accept("DISTINCT", "FROM")) p.fail("NULL or DISTINCT FROM");
    return p.node(left.start, { kind: "operator", operator: "IS DISTINCT FROM", negated }, [left, parseValue(p)]);
  }
  if (PREDICATES.has(key === "NOT" ? p.peek(1).key : key)) return predicate(p, left);
  if (key === "NOT") return null;
  p.next();
  const operator = (key === "!=" ? "<>" : key) as Operator;
  const quantifier = quantifierAt(p);
  const right = p.at("NOT") ? p.nested(negation) : parseValue(p);
  return p.node(left.start, { kind: "operator", operator, quantifier }, [left, right]);
}

function predicate(p: Parser, left: Expr): Expr {
  const negated = p.accept("NOT");
  const { key } = p.next();
  const operator = (key === "REGEXP" ? "RLIKE" : key) as Operator;
  if (operator === "IN") {
    const items = p.atBracketedQuery() ? [parseSubquery(p)] : parseExprList(p);
    return p.node(left.start, { kind: "operator", operator, negated }, [left].concat(items));
  }
  const quantifier = quantifierAt(p);
  const args = [left, parseValue(p)];
  if (operator === "BETWEEN") p.expect("AND");
  if (operator === "BETWEEN" || p.accept("ESCAPE")) args.push(parseValue(p));
  return p.node(left.start, { kind: "operator", operator, negated, quantifier }, args);
}

function suffix(p: Parser, left: Expr): Expr | null {
  const { key } = p.token;
  if (key === "::") {
    p.next();
    return p.node(left.start, { kind: "cast", type: readDataType(p), form: "::" }, [left]);
  }
  if (key === ":" || key === "[") return path(p, left);
  if (key === "COLLATE" && p.peek(1).kind === "string") {
    p.next();
    return p.node(left.start, { kind: "operator", operator: "COLLATE" }, [left, parseOperand(p)]);
  }
  return p.accept("(", "+", ")") ? p.node(left.start, { kind: "operator", operator: "OUTER" }, [left]) : null;
}

function path(p: Parser, base: Expr): Expr {
  const steps: (string | null)[] = [];
  const args = [base];
  for (;;) {
    let step = null;
    if (p.accept("[")) {
      args.push(parseExpr(p));
      p.expect("]");
    } else if (!p.accept(":") && !p.accept(".")) return p.node(base.start, { kind: "path", steps }, args);
    else if (p.at("[")) continue;
    else if (p.token.kind === "variable") step = p.next().text;
    else step = p.token.kind === "quoted" ? p.identifier().value : p.identifier().text;
    steps.push(step);
  }
}

/** An item of ORDER BY. */
export function parseSort(p: Parser, value = parseExpr(p)): Expr {
  const descending = p.acceptAny("ASC", "DESC") === "DESC";
  const nulls = p.accept("NULLS") ? (p.acceptAny("FIRST", "LAST") ?? p.fail("FIRST or LAST")) : null;
  return p.node(value.start, { kind: "sort", descending, nulls }, [value]);
}
