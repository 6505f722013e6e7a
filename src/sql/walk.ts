import { memoized } from "../util/collections";
import type { Expr, FromItem, Query, QueryBody, Select, Source, Statement, TableSource, Target } from "./tree";

export type ClauseName =
  "select" | "from" | "on" | "where" | "group" | "having" | "qualify" | "order" | "values" | "dml";

/** Each callback runs before the node's children, subqueries included. */
export interface Visitor {
  /** `clause` is that of the innermost query; `dml` is outside every query. */
  expr?(expr: Expr, clause: ClauseName, parent: Expr | null): void;
  source?(source: Source, item: FromItem): void;
  body?(body: QueryBody): void;
}

export function walkExpr(
  expr: Expr | null,
  visitor: Visitor,
  clause: ClauseName = "dml",
  parent: Expr | null = null,
): void {
  if (!expr) return;
  visitor.expr?.(expr, clause, parent);
  if (expr.kind === "subquery") walkBody(expr.query, visitor);
  for (let at = 0, { args } = expr; at < args.length; at++) walkExpr(args[at] as Expr, visitor, clause, expr);
}

function walkEach(exprs: readonly Expr[] | null, visitor: Visitor, clause?: ClauseName): void {
  if (exprs?.length) for (const expr of exprs) walkExpr(expr, visitor, clause);
}

function walkFrom(items: readonly FromItem[], visitor: Visitor): void {
  for (const item of items) {
    const { source } = item;
    visitor.source?.(source, item);
    if (source.kind === "subquery") walkBody(source.query, visitor);
    else if (source.kind === "function") walkExpr(source.call, visitor, "from");
    else if (source.kind === "variable") walkExpr(source.variable, visitor, "from");
    else if (source.kind === "joins") walkFrom(source.items, visitor);
    for (const modifier of source.modifiers) for (const query of modifier.queries) walkBody(query, visitor);
    walkExpr(item.matchCondition, visitor, "on");
    walkExpr(item.on, visitor, "on");
  }
}

function walkSelect(select: Select, visitor: Visitor): void {
  for (const item of select.items) walkExpr(item.expr, visitor, "select");
  walkFrom(select.from, visitor);
  walkExpr(select.where, visitor, "where");
  walkEach(select.connectBy, visitor, "where");
  if (select.groupBy !== "ALL") walkEach(select.groupBy, visitor, "group");
  walkExpr(select.having, visitor, "having");
  walkExpr(select.qualify, visitor, "qualify");
}

function walkBody(body: QueryBody, visitor: Visitor): void {
  visitor.body?.(body);
  switch (body.kind) {
    case "select":
      return walkSelect(body, visitor);
    case "set":
      return body.operands.forEach((operand) => walkBody(operand, visitor));
    case "values":
      return body.rows.forEach((row) => walkEach(row, visitor, "values"));
    case "query":
      for (const cte of body.ctes) walkBody(cte.query, visitor);
      walkBody(body.body, visitor);
      return walkEach(body.orderBy, visitor, "order");
  }
}

export function walk(statement: Statement, visitor: Visitor): void {
  switch (statement.kind) {
    case "query":
      return walkBody(statement, visitor);
    case "merge":
      walkFrom(statement.using, visitor);
      walkExpr(statement.on, visitor);
      for (const { condition, action } of statement.clauses) {
        walkExpr(condition, visitor);
        if (action.kind === "insert") walkEach(action.values, visitor);
        if (action.kind === "update") for (const { value } of action.assignments) walkExpr(value, visitor);
      }
      return;
    case "insert":
      walkExpr(statement.deleting, visitor);
      return walkBody(statement.query, visitor);
    case "multi-insert":
      for (const { condition, into } of statement.branches) {
        walkExpr(condition, visitor);
        for (const { values } of into) walkEach(values, visitor);
      }
      return walkBody(statement.query, visitor);
    case "create-table-as":
      return walkBody(statement.query, visitor);
    case "update":
    case "delete":
      if (statement.kind === "update") for (const { value } of statement.assignments) walkExpr(value, visitor);
      walkFrom(statement.from, visitor);
      return walkExpr(statement.where, visitor);
    case "truncate":
      return;
  }
}

/** Every item of every FROM, at any depth. */
export function allSources(statement: Statement): Source[] {
  const sources: Source[] = [];
  walk(statement, { source: (source) => void sources.push(source) });
  return sources;
}

export const namedSources = (statement: Statement): TableSource[] =>
  allSources(statement).filter((source) => source.kind === "table");

/** Every place where the statement reads a named object. CTEs are left out. */
export const tablesRead = memoized((statement: Statement): readonly TableSource[] => {
  const tables = namedSources(statement).filter(({ cte }) => !cte);
  return tables.slice(); // A copy has no spare room, and it is kept.
});

export const readsCte = (statement: Statement): boolean => namedSources(statement).some(({ cte }) => cte);

export function targetsOf(statement: Statement): Target[] {
  if (statement.kind === "query") return [];
  if (statement.kind !== "multi-insert") return [statement.target];
  return statement.branches.flatMap(({ into }) => into.map(({ target }) => target));
}

/** Every expression node of the statement, at any depth. */
export function exprsOf(statement: Statement): Expr[] {
  const exprs: Expr[] = [];
  walk(statement, { expr: (expr) => void exprs.push(expr) });
  return exprs;
}

/** The query inside any brackets that only wrap it. */
export function unwrapQuery(query: Query): Query {
  return query.body.kind === "query" && !query.ctes.length && !query.limit ? unwrapQuery(query.body) : query;
}
