/** SELECT, WITH and set operations. */
import { words } from "../../util/collections";
import { lastPart, RESERVED, type Identifier } from "../names";
import { hasTemplate, splitTemplates } from "../templates";
import type { Range } from "../tokens";
import type { Cte, Expr, Query, QueryBody, Select, SelectItem, SetOperator, Values } from "../tree";
import { parseExpr, parseExprList, parseSort } from "./operators";
import { parseFrom } from "./sources";
import type { Parser } from "./state";

/** Words that are not reserved, and still start the next clause instead of being an alias. */
const CLAUSE_WORDS = words(
  "ASOF CROSS EXCEPT FETCH FULL INNER JOIN LATERAL LEFT LIMIT MATCH_CONDITION NATURAL OFFSET RIGHT USING",
);

export function parseAlias(p: Parser): Identifier | null {
  if (p.accept("AS")) return RESERVED.has(p.token.key) ? p.fail("an alias") : p.identifier();
  if (!p.atIdentifier()) return null;
  const { key, text } = p.token;
  // In `FROM orders ${filter}` the template may be a whole clause, which would be lost with an unused alias.
  if (hasTemplate(text) && splitTemplates(text)[1] === text)
    return p.fail("AS before a template that is an alias, or its value from --var");
  return !RESERVED.has(key) && !CLAUSE_WORDS.has(key) ? p.identifier() : null;
}

export function parseColumnList(p: Parser): Identifier[] {
  return p.bracketedList(() => lastPart(p.name()));
}

export function parseQuery(p: Parser): Query {
  return p.nested(() => {
    const { start } = p.token;
    const outerCtes = p.ctes.length;
    const ctes = p.accept("WITH") ? [cte(p)] : [];
    while (ctes.length && p.accept(",") && !p.at("SELECT")) ctes.push(cte(p));
    const body = setOperation(p);
    const orderBy = p.accept("ORDER", "BY") ? sortItems(p) : [];
    const limit = rowLimit(p);
    p.ctes.length = outerCtes;
    return { kind: "query", ctes, body, orderBy, limit, start, end: p.end };
  });
}

function bracketHoldsUnion(p: Parser): boolean {
  for (let ahead = 1, depth = 1; depth > 0 && p.peek(ahead).kind !== "end"; ahead++) {
    const { key } = p.peek(ahead);
    if (key === "UNION" && depth === 1 && !/^[.:]$/.test(p.peek(ahead - 1).key)) return true;
    depth += Number(key === "(") - Number(key === ")");
  }
  return false;
}

function cte(p: Parser): Cte {
  const declaredRecursive = p.atIdentifier(1) && p.peek(1).key !== "AS" && p.accept("RECURSIVE");
  const { start } = p.token;
  const name = p.identifier();
  const columns = p.at("(") && !p.atBracketedQuery() ? parseColumnList(p) : [];
  p.accept("AS");
  const entry = { name: name.value, read: false };
  // RECURSIVE is optional, but recursion needs a UNION ALL. Without one, the CTE's own name is an object's.
  const mayRecur = declaredRecursive || bracketHoldsUnion(p);
  if (mayRecur) p.ctes.push(entry);
  const query = p.bracketed(parseQuery);
  if (!mayRecur) p.ctes.push(entry);
  return { name, columns, query, recursive: entry.read, start, end: p.end };
}

function sortItems(p: Parser): Expr[] {
  const { start } = p.token;
  return p.accept("ALL") ? [parseSort(p, p.node(start, { kind: "keyword", word: "ALL" }))] : p.list(parseSort);
}

function rowLimit(p: Parser): Range | null {
  const { start } = p.token;
  while (p.acceptAny("LIMIT", "OFFSET", "FETCH")) {
    p.acceptAny("FIRST", "NEXT");
    parseExpr(p);
    p.acceptAny("ROW", "ROWS");
    p.accept("ONLY");
  }
  return p.end > start ? { start, end: p.end } : null;
}

function setOperation(p: Parser): QueryBody {
  const { start } = p.token;
  const first = operand(p);
  const operands = [first];
  const operators: SetOperator[] = [];
  let byName = false;
  for (let word; (word = p.acceptAny("UNION", "EXCEPT", "MINUS", "INTERSECT"));) {
    const all = p.acceptAny("ALL", "DISTINCT") === "ALL";
    operators.push(word === "MINUS" ? "EXCEPT" : word === "UNION" && all ? "UNION ALL" : word);
    if (p.accept("BY", "NAME")) byName = true;
    operands.push(operand(p));
  }
  return operators.length ? { kind: "set", operands, operators, byName, start, end: p.end } : first;
}

function operand(p: Parser): QueryBody {
  if (p.at("(")) return p.bracketed(parseQuery);
  return p.at("VALUES") ? values(p) : select(p);
}

function values(p: Parser): Values {
  const { start } = p.next();
  const rows = p.list(parseExprList);
  return { kind: "values", rows, start, end: p.end };
}

function select(p: Parser): Select {
  const { start } = p.token;
  p.expect("SELECT");
  const distinct = p.acceptAny("DISTINCT", "ALL") === "DISTINCT";
  const top = p.peek(1).kind === "number" && p.accept("TOP") ? p.next().text : null;
  const items = [selectItem(p)];
  while (p.accept(",") && !p.at("FROM")) items.push(selectItem(p));
  const into = p.accept("INTO") ? p.list(variableName) : [];
  const from = p.accept("FROM") ? parseFrom(p) : [];
  const clause = (key: string): Expr | null => (p.accept(key) ? parseExpr(p) : null);
  let where = clause("WHERE");
  const connectBy: Expr[] = [];
  while (p.accept("START", "WITH") || p.accept("CONNECT", "BY")) connectBy.push(...p.list(parseExpr));
  where ??= clause("WHERE");
  const groupBy = p.accept("GROUP", "BY") ? (p.acceptAny("ALL") ?? p.list(groupingItem)) : null;
  const having = clause("HAVING");
  const qualify = clause("QUALIFY");
  const { end } = p;
  return { kind: "select", distinct, top, items, into, from, where, connectBy, groupBy, having, qualify, start, end };
}

function variableName(p: Parser): string {
  p.accept(":");
  return p.identifier().value;
}

function selectItem(p: Parser): SelectItem {
  const expr = parseExpr(p);
  return { expr, alias: expr.kind === "star" ? null : parseAlias(p), start: expr.start, end: p.end };
}

function groupingItem(p: Parser): Expr {
  const { start } = p.token;
  if (!p.at("GROUPING", "SETS")) return parseExpr(p);
  const path = [p.identifier(), p.identifier()];
  const nameEnd = p.end;
  const sets = p.bracketedList(() => (p.accept("(", ")") ? [] : [parseExpr(p)])).flat();
  return p.node(start, { kind: "call", name: "GROUPING SETS", path, nameEnd, distinct: false, options: "" }, sets);
}
