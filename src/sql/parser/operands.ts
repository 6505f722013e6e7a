/** The expressions that operators join: literals, columns, brackets, CASE and stars. */
import { words } from "../../util/collections";
import { readDataType, type DataType } from "../data-types";
import { identifierOf, lastPart, plainIdentifier, RESERVED, type Identifier, type Name } from "../names";
import { stringValue } from "../strings";
import type { Expr } from "../tree";
import { DATE_PARTS, parseCall } from "./calls";
import { parseExpr, parseExprList } from "./operators";
import { parseQuery } from "./queries";
import { NONE, type Parser } from "./state";

const BRACKETLESS_CALLS = words("CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME LOCALTIMESTAMP");
const RESERVED_FUNCTIONS = new Set(["INSERT", "LIKE", "ILIKE", "RLIKE", "REGEXP"]);
/** Any other word starts a name, unless it is a lambda's parameter or a string follows it. */
const KEYWORDS = new Set([...RESERVED, ...BRACKETLESS_CALLS, "DEFAULT"]);
const TYPED_LITERALS = /^(DATE|TIME|TIMESTAMP(_[NL]?TZ)?)$/;

export function parseOperand(p: Parser): Expr {
  const { kind, start, text } = p.token;
  switch (kind) {
    case "word":
      return plainColumn(p) ?? keywordOperand(p) ?? named(p);
    case "quoted":
      return named(p);
    case "string":
    case "stage":
      p.next();
      return p.node(start, { kind: "literal", type: "string", value: kind === "stage" ? text : stringValue(text) });
    case "number":
      p.next();
      // Read as a number and an alias, `0x1F` or `1_000` would silently take another value.
      if (p.token.start === p.end && /^(X[\dA-F]+$|_\d)/.test(p.token.key)) p.fail("a number in decimal digits");
      return p.node(start, { kind: "literal", type: "number", value: text });
    case "variable":
      p.next();
      return /^\$\d+$/.test(text)
        ? column(p, start, plainIdentifier(text), NONE)
        : p.node(start, { kind: "variable", name: text });
    default:
      return symbolOperand(p);
  }
}

export function parseSubquery(p: Parser): Expr {
  const { start } = p.token;
  return p.node(start, { kind: "subquery", query: p.bracketed(parseQuery) });
}

function symbolOperand(p: Parser): Expr {
  const { start } = p.token;
  if (p.atBracketedQuery()) return parseSubquery(p);
  if (p.at("(")) {
    const args = parseExprList(p);
    return p.node(start, { kind: args.length > 1 ? "tuple" : "brackets" }, args);
  }
  if (p.accept("[")) {
    const args = p.at("]") ? [] : p.list(parseExpr);
    p.expect("]");
    return p.node(start, { kind: "array" }, args);
  }
  // The ODBC escape, `{fn CONCAT(a, b)}`.
  if (p.at("{", "FN") && p.peek(3).key === "(") {
    p.index += 2;
    const call = p.nested(() => parseCall(p, start, [p.identifier()]));
    p.expect("}");
    return p.node(start, call, call.args);
  }
  if (p.accept("{")) {
    const args = p.at("}") ? [] : p.list(objectEntry).flat();
    p.expect("}");
    return p.node(start, { kind: "object" }, args);
  }
  if (p.at(":") && (p.atIdentifier(1) || p.peek(1).kind === "number")) {
    return p.node(start, { kind: "variable", name: p.next().text + p.next().text });
  }
  return p.at("*") ? star(p, start, []) : p.fail("an expression");
}

function objectEntry(p: Parser): Expr[] {
  const key = parseOperand(p);
  if (key.kind === "star") return [key];
  p.expect(":");
  return [key, parseExpr(p)];
}

function keywordOperand(p: Parser): Expr | null {
  const { key, start, end } = p.token;
  const after = p.peek(1);
  if (!KEYWORDS.has(key) && after.kind !== "string" && !p.lambdaParameters.length) return null;
  if (key === "NULL" || key === "TRUE" || key === "FALSE") {
    p.next();
    return p.node(start, { kind: "literal", type: key === "NULL" ? "null" : "boolean", value: key });
  }
  if (key === "CASE") return caseExpr(p);
  if (after.key === "(" && (key === "CAST" || key === "TRY_CAST")) {
    p.index += 2;
    const value = parseExpr(p);
    p.expect("AS");
    const type = castType(p);
    p.expect(")");
    return p.node(start, { kind: "cast", type, form: key }, [value]);
  }
  if (after.key === "(" && key === "EXISTS") {
    p.next();
    return p.node(start, { kind: "operator", operator: "EXISTS" }, [parseSubquery(p)]);
  }
  if (after.kind === "string") {
    if (TYPED_LITERALS.test(key)) {
      return p.node(start, { kind: "cast", type: readDataType(p), form: "PREFIX" }, [parseOperand(p)]);
    }
    if (key === "INTERVAL") return interval(p);
    if (key === "X" && after.start === end) {
      p.next();
      return p.node(start, { kind: "literal", type: "binary", value: p.string() });
    }
  }
  if (BRACKETLESS_CALLS.has(key) && after.key !== "(") {
    const path = [p.identifier()];
    return p.node(start, { kind: "call", name: key, path, nameEnd: end, distinct: false, options: "" });
  }
  if (p.lambdaParameters.includes(key) || (key === "DEFAULT" && after.key !== ".")) {
    p.next();
    return p.node(start, { kind: "keyword", word: key });
  }
  return RESERVED.has(key) && !(after.key === "(" && RESERVED_FUNCTIONS.has(key)) ? p.fail("an expression") : null;
}

function interval(p: Parser): Expr {
  const { start } = p.next();
  const parts = [p.string()];
  while (DATE_PARTS.test(p.token.key)) {
    parts.push(p.next().key + (p.at("(") ? `(${p.bracketedList(() => p.next().text).join()})` : ""));
    if (!p.accept("TO")) break;
    parts.push("TO");
  }
  return p.node(start, { kind: "interval", value: parts.join(" ") });
}

/** RENAME FIELDS and ADD FIELDS change what the cast gives, so they count as part of its type. */
function castType(p: Parser): DataType {
  const { start } = p.token;
  const type = readDataType(p);
  return p.accept("RENAME", "FIELDS") || p.accept("ADD", "FIELDS") ? { ...type, sql: p.since(start) } : type;
}

const column = (p: Parser, start: number, name: Identifier, qualifier: Name): Expr =>
  p.node(start, { kind: "column", name, qualifier });

/** `a` or `t.a`, which most operands are. Null wherever it may be something else. */
function plainColumn(p: Parser): Expr | null {
  const first = p.token;
  const isQualified = p.peek(1).key === ".";
  const last = isQualified ? p.peek(2) : first;
  const { key, kind } = p.peek(isQualified ? 3 : 1);
  if (last.kind !== "word" || key === "(" || key === "." || key === "!" || kind === "string") return null;
  if (KEYWORDS.has(first.key) || p.lambdaParameters.length) return null;
  p.index += isQualified ? 3 : 1;
  return column(p, first.start, identifierOf(last), isQualified ? [identifierOf(first)] : NONE);
}

function named(p: Parser): Expr {
  const { start } = p.token;
  if (p.at("MODEL", "(")) {
    const from = p.index;
    p.next();
    p.skip();
    // The model and its version are part of the method's name, and no arguments.
    if (p.accept("!") && p.identifier()) return parseCall(p, start, [plainIdentifier(p.since(start))]);
    p.index = from;
  }
  const parts = p.name();
  if (p.accept(".")) return p.at("*") ? star(p, start, parts) : column(p, start, plainIdentifier(p.next().text), parts);
  // `model!PREDICT(…)` calls a method of a model.
  if (p.accept("!")) return parseCall(p, start, [...parts, p.identifier()]);
  if (p.at("(") && !p.at("(", "+", ")")) return parseCall(p, start, parts);
  return column(p, start, lastPart(parts), parts.slice(0, -1));
}

function caseExpr(p: Parser): Expr {
  const { start } = p.next();
  const hasOperand = !p.at("WHEN");
  const args = hasOperand ? [parseExpr(p)] : [];
  do {
    p.expect("WHEN");
    args.push(parseExpr(p));
    p.expect("THEN");
    args.push(parseExpr(p));
  } while (p.at("WHEN"));
  const hasElse = p.accept("ELSE");
  if (hasElse) args.push(parseExpr(p));
  p.expect("END");
  return p.node(start, { kind: "case", hasOperand, hasElse }, args);
}

function star(p: Parser, start: number, qualifier: Name): Expr {
  p.expect("*");
  const oneOrMany = <Item>(item: () => Item): Item[] => (p.at("(") ? p.bracketedList(item) : [item()]);
  const ilike = p.accept("ILIKE") ? p.string() : null;
  const beforeExclude = p.end;
  const exclude = p.accept("EXCLUDE") ? oneOrMany(() => p.identifier()) : [];
  const excludeRange = exclude.length ? { start: beforeExclude, end: p.end } : null;
  const args: Expr[] = [];
  const afterAs = (): Identifier => {
    p.accept("AS");
    return p.identifier();
  };
  const replacement = (): Identifier => {
    args.push(parseExpr(p));
    return afterAs();
  };
  const replace = p.accept("REPLACE") ? oneOrMany(replacement) : [];
  const rename = p.accept("RENAME") ? oneOrMany(() => ({ from: p.identifier(), to: afterAs() })) : [];
  return p.node(start, { kind: "star", qualifier, ilike, exclude, excludeRange, replace, rename }, args);
}
