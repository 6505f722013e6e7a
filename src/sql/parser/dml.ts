/** The statements that write a table. */
import { words } from "../../util/collections";
import { SqlSyntaxError } from "../cursor";
import { isTemporary, readHead } from "../head";
import { lastPart, type Identifier } from "../names";
import { parseExpr, parseExprList } from "./operators";
import { parseAlias, parseColumnList, parseQuery } from "./queries";
import { parseFrom } from "./sources";
import type { Parser } from "./state";
import type * as Tree from "../tree";

const PLAIN_TABLE = words("OR REPLACE LOCAL GLOBAL TEMP TEMPORARY VOLATILE TRANSIENT");

export function parseAnyStatement(p: Parser): Tree.Statement {
  const { start } = p.token;
  if (p.accept("MERGE")) return merge(p, start);
  if (p.accept("INSERT")) return insert(p, start);
  if (p.accept("UPDATE")) return update(p, start);
  if (p.accept("DELETE")) return deleteFrom(p, start);
  if (p.accept("CREATE")) return createTableAs(p, start);
  if (!p.accept("TRUNCATE")) return parseQuery(p);
  p.accept("TABLE");
  p.accept("IF", "EXISTS");
  return { kind: "truncate", target: target(p, false), start, end: p.end };
}

function target(p: Parser, aliased: boolean): Tree.Target {
  const { start } = p.token;
  if (p.at("IDENTIFIER", "(") && p.peek(2).kind !== "string")
    p.fail("a table's name that is known before the task runs");
  const name = p.name();
  const { end } = p;
  return { name, alias: aliased ? parseAlias(p) : null, start, end };
}

function optionalColumns(p: Parser): Identifier[] | null {
  return p.at("(") && !p.atBracketedQuery() ? parseColumnList(p) : null;
}

const whereClause = (p: Parser): Tree.Expr | null => (p.accept("WHERE") ? parseExpr(p) : null);

function assignments(p: Parser): Tree.Assignment[] {
  p.expect("SET");
  return p.list(() => {
    const { start, key } = p.token;
    if (key === "WHEN" || key === "WHERE" || key === "FROM") p.fail("a column after the comma");
    const column = lastPart(p.name());
    p.expect("=");
    return { column, value: parseExpr(p), start, end: p.end };
  });
}

function merge(p: Parser, start: number): Tree.Merge {
  p.expect("INTO");
  const into = target(p, true);
  p.expect("USING");
  const using = parseFrom(p, true);
  p.expect("ON");
  const on = parseExpr(p);
  const clauses: Tree.MergeClause[] = [];
  do {
    const clause = mergeClause(p);
    if (clauses.some((earlier) => earlier.matched === clause.matched && !earlier.condition)) {
      throw new SqlSyntaxError("This WHEN can never apply: an earlier one of its kind has no condition", clause.start);
    }
    clauses.push(clause);
  } while (p.at("WHEN"));
  return { kind: "merge", target: into, using, on, clauses, start, end: p.end };
}

function mergeClause(p: Parser): Tree.MergeClause {
  const { start } = p.token;
  p.expect("WHEN");
  const matched = !p.accept("NOT");
  p.expect("MATCHED");
  const condition = p.accept("AND") ? parseExpr(p) : null;
  p.expect("THEN");
  return { matched, condition, action: matched ? matchedAction(p) : insertAction(p), start, end: p.end };
}

function matchedAction(p: Parser): Tree.MergeAction {
  const { start } = p.token;
  if (p.accept("DELETE")) return { kind: "delete", start, end: p.end };
  if (!p.accept("UPDATE")) p.fail("UPDATE or DELETE");
  const byName = p.accept("ALL", "BY", "NAME");
  return { kind: "update", byName, assignments: byName ? [] : assignments(p), start, end: p.end };
}

function insertAction(p: Parser): Tree.MergeAction {
  const { start } = p.token;
  p.expect("INSERT");
  if (p.accept("ALL", "BY", "NAME"))
    return { kind: "insert", byName: true, columns: null, values: [], start, end: p.end };
  const columns = optionalColumns(p);
  p.expect("VALUES");
  return { kind: "insert", byName: false, columns, values: parseExprList(p), start, end: p.end };
}

function insert(p: Parser, start: number): Tree.Insert | Tree.MultiInsert {
  const overwrite = p.accept("OVERWRITE");
  const multi = p.acceptAny("ALL", "FIRST");
  if (multi) {
    const branches = insertBranches(p);
    const query = parseQuery(p);
    return { kind: "multi-insert", overwrite, first: multi === "FIRST", branches, query, start, end: p.end };
  }
  p.expect("INTO");
  const named = target(p, false);
  const into = overwrite && p.at("AS") ? { ...named, alias: parseAlias(p) } : named;
  const deleting = p.accept("DELETING", "WHERE") ? p.bracketed(parseExpr) : null;
  const columns = optionalColumns(p);
  return { kind: "insert", overwrite, target: into, columns, deleting, query: parseQuery(p), start, end: p.end };
}

function insertBranches(p: Parser): Tree.MultiInsert["branches"] {
  const intoClauses = (): Tree.InsertInto[] => {
    const clauses: Tree.InsertInto[] = [];
    do {
      const { start } = p.token;
      p.expect("INTO");
      const into = target(p, false);
      const columns = optionalColumns(p);
      clauses.push({ target: into, columns, values: p.accept("VALUES") ? parseExprList(p) : null, start, end: p.end });
    } while (p.at("INTO"));
    return clauses;
  };
  const branches = [];
  while (p.accept("WHEN")) {
    const condition = parseExpr(p);
    p.expect("THEN");
    branches.push({ condition, into: intoClauses() });
  }
  if (!branches.length || p.accept("ELSE")) branches.push({ condition: null, into: intoClauses() });
  return branches;
}

function update(p: Parser, start: number): Tree.Update {
  const table = target(p, true);
  const early = p.accept("FROM") ? parseFrom(p) : null;
  const set = assignments(p);
  const from = early ?? (p.accept("FROM") ? parseFrom(p) : []);
  return { kind: "update", target: table, assignments: set, from, where: whereClause(p), start, end: p.end };
}

function deleteFrom(p: Parser, start: number): Tree.Delete {
  p.expect("FROM");
  const table = target(p, true);
  const from = p.accept("USING") ? parseFrom(p) : [];
  return { kind: "delete", target: table, from, where: whereClause(p), start, end: p.end };
}

function createTableAs(p: Parser, start: number): Tree.CreateTableAs {
  const from = p.index;
  const head = readHead(p);
  const isPlain = [...head.modifiers].every((word) => PLAIN_TABLE.has(word));
  if (head.kind !== "TABLE" || !isPlain || head.template) p.fail("a plain table", from);
  const table = target(p, false);
  const columns = p.at("(") ? p.bracketedList(() => p.columnName()) : null;
  while (!p.accept("AS")) p.skip();
  const [replace, temporary] = [head.modifiers.has("REPLACE"), isTemporary(head)];
  const query = parseQuery(p);
  return { kind: "create-table-as", replace, temporary, target: table, columns, query, start, end: p.end };
}
