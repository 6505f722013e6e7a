/** The FROM clause. */
import { parseName, RESERVED, type Identifier, type Name } from "../names";
import type { FromItem, Query, Source, SourceModifier, SourceShape } from "../tree";
import { parseCall } from "./calls";
import { parseExpr } from "./operators";
import { parseAlias, parseColumnList, parseQuery } from "./queries";
import type { Parser } from "./state";
import { words } from "../../util/collections";

/** A FROM clause may end in a comma. */
const AFTER_FROM = words(") ; WHERE GROUP HAVING QUALIFY ORDER LIMIT UNION EXCEPT MINUS INTERSECT");
const MODIFIERS = new Set(["CHANGES", "AT", "BEFORE", "END", "PIVOT", "UNPIVOT", "MATCH_RECOGNIZE"]);

/** The first item of a FROM, or one after a comma. */
function commaItem(source: Source): FromItem {
  const { start, end } = source;
  return { join: ",", natural: false, source, matchCondition: null, on: null, using: [], start, end };
}

/** In a MERGE, an ON that no join takes is the statement's own. */
export function parseFrom(p: Parser, inMerge = false): FromItem[] {
  const items: FromItem[] = [];
  do {
    items.push(commaItem(source(p)));
    do for (let item; (item = join(p));) items.push(item);
    while (!inMerge && closeNestedJoin(p, items));
  } while (p.accept(",") && !p.done && !AFTER_FROM.has(p.token.key));
  return items;
}

/** Reads the last ON of `a JOIN b JOIN c ON x ON y`, which means `a JOIN (b JOIN c ON x) ON y`. */
function closeNestedJoin(p: Parser, items: FromItem[]): boolean {
  const index = p.at("ON") ? items.findLastIndex(({ on, using, natural }) => !on && !using.length && !natural) : -1;
  const open = items[index];
  if (!open || open.join === "," || open.join === "CROSS" || open.join === "ASOF") return false;
  const { start } = open.source;
  const inner = [{ ...open, join: "," as const, start }, ...items.splice(index).slice(1)];
  const bare = { alias: null, columnAliases: [], modifiers: [] };
  const source: Source = { kind: "joins", items: inner, start, end: p.end, ...bare };
  p.expect("ON");
  items.push({ ...open, source, on: parseExpr(p), end: p.end });
  return true;
}

function join(p: Parser): FromItem | null {
  const { start } = p.token;
  const natural = p.accept("NATURAL");
  const kind = p.acceptAny("INNER", "LEFT", "RIGHT", "FULL", "CROSS", "ASOF");
  if (!natural && !kind && !p.at("JOIN")) return null;
  p.accept("OUTER");
  p.accept("DIRECTED");
  p.expect("JOIN");
  const joined = source(p);
  const matchCondition = p.accept("MATCH_CONDITION") ? p.bracketed(parseExpr) : null;
  const on = kind !== "CROSS" && p.accept("ON") ? parseExpr(p) : null;
  const using = !on && p.accept("USING") ? parseColumnList(p) : [];
  return { join: kind ?? "INNER", natural, source: joined, matchCondition, on, using, start, end: p.end };
}

function source(p: Parser): Source {
  const { start } = p.token;
  const shape = p.nested(sourceShape);
  const modifiers: SourceModifier[] = [];
  let alias: Identifier | null = null;
  let columnAliases: Identifier[] = [];
  for (;;) {
    const found = modifier(p);
    if (found) {
      modifiers.push(found);
      continue;
    }
    // A PIVOT or MATCH_RECOGNIZE makes a new relation, which may have an alias of its own.
    const next: Identifier | null = !alias || modifiers.at(-1)?.end === p.end ? parseAlias(p) : null;
    if (!next) return Object.assign(shape, { alias, columnAliases, modifiers, start, end: p.end });
    alias = next;
    if (p.at("(")) columnAliases = parseColumnList(p);
  }
}

function table(p: Parser, read: () => Name, boundary = false): SourceShape {
  const { start } = p.token;
  const name = read();
  const cte = name.length === 1 ? p.ctes.findLast((entry) => entry.name === name[0]?.value) : undefined;
  if (cte) cte.read = true;
  return { kind: "table", name, nameRange: { start, end: p.end }, cte: cte !== undefined, boundary };
}

function sourceShape(p: Parser): SourceShape {
  const lateral = p.accept("LATERAL");
  if (p.atBracketedQuery()) return { kind: "subquery", query: p.bracketed(parseQuery), lateral };
  if (p.at("VALUES")) return { kind: "subquery", query: parseQuery(p), lateral };
  if (p.at("(")) return { kind: "joins", items: p.bracketed(parseFrom) };
  if (p.token.kind === "stage" || p.token.kind === "string" || p.at("DIRECTORY", "(")) {
    p.next();
    if (p.at("(")) p.skip();
    return { kind: "stage" };
  }
  if (p.accept("DYNAMIC_TABLE_REFRESH_BOUNDARY")) return p.bracketed(() => table(p, () => p.name(), true));
  if (p.at("TABLE", "(") && p.peek(2).kind === "string") {
    return table(p, () => (p.next(), p.bracketed(() => parseName(p.string()) ?? p.fail("a table's name"))));
  }
  if (p.at("TABLE", "(") || (p.at("IDENTIFIER", "(") && p.peek(2).kind !== "string")) {
    p.next();
    const inner = p.bracketed(parseExpr);
    return inner.kind === "call" ? { kind: "function", call: inner } : { kind: "variable", variable: inner };
  }
  if (RESERVED.has(p.token.key) || !p.atIdentifier()) p.fail("a table or subquery");
  const { start } = p.token;
  const named = table(p, () => p.name());
  return p.at("(") && named.kind === "table" ? { kind: "function", call: parseCall(p, start, named.name) } : named;
}

function modifier(p: Parser): SourceModifier | null {
  const { start, key } = p.token;
  if (p.acceptAny("SAMPLE", "TABLESAMPLE")) {
    p.acceptAny("BERNOULLI", "ROW", "SYSTEM", "BLOCK");
    p.skip();
    if (p.acceptAny("REPEATABLE", "SEED")) p.skip();
    return { keyword: "SAMPLE", queries: [], start, end: p.end };
  }
  if (!MODIFIERS.has(key) || !["(", "INCLUDE", "EXCLUDE"].includes(p.peek(1).key)) return null;
  p.next();
  if (p.acceptAny("INCLUDE", "EXCLUDE")) p.expect("NULLS");
  const queries: Query[] = [];
  p.expect("(");
  for (let depth = 1; depth > 0;) {
    if (p.done) p.fail(")");
    if (p.atQuery()) queries.push(parseQuery(p));
    else depth += p.at("(") ? (p.next(), 1) : p.next().key === ")" ? -1 : 0;
  }
  return { keyword: key as SourceModifier["keyword"], queries, start, end: p.end };
}
