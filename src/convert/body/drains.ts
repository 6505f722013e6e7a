/** A statement that writes no row, and is there only to move a stream on: `INSERT INTO t SELECT * FROM s WHERE 0 = 1`. */
import { isAggregate } from "../../dialect/calls";
import { builtin } from "../../dialect/functions";
import { textOf, type Sql } from "../../ir/statement-text";
import { evaluate } from "../../sql/expr/fold";
import { conjuncts, contains } from "../../sql/expr/inspect";
import { lastPart } from "../../sql/names";
import type { Cte, Dml, Expr, QueryBody } from "../../sql/tree";

const isNever = (where: Expr | null): boolean =>
  conjuncts(where)
    .map(evaluate)
    .some((value) => value === false || value === null);

/** An aggregate, which a user's function may be, gives one row for none. */
const mayAggregate = (node: Expr): boolean => isAggregate(node) || (node.kind === "call" && !builtin(node.name));

/** No drain has more, and each can take a few frames of the stack. */
const MOST_CTES = 20;

function hasNoRows(body: QueryBody, sql: Sql, ctes: readonly Cte[] = []): boolean {
  if (ctes.length > MOST_CTES) return false;
  switch (body.kind) {
    case "values":
      return false;
    case "set":
      return body.operands.every((each) => hasNoRows(each, sql, ctes));
    case "query":
      return (
        (!!body.limit && /^LIMIT\s+0$/i.test(textOf(sql, body.limit))) ||
        hasNoRows(body.body, sql, [...ctes, ...body.ctes])
      );
    case "select": {
      if (body.top && /^SELECT\s+TOP\s+0\s/i.test(textOf(sql, body))) return true;
      const [{ source } = {}, joined] = body.from;
      const named = source?.kind === "table" && source.cte && lastPart(source.name).value;
      const at = ctes.findLastIndex(({ name }) => name.value === named);
      const inner = source?.kind === "subquery" ? source.query : ctes[at]?.query;
      const isEmpty =
        isNever(body.where) ||
        (!joined && !!inner && !source?.modifiers.length && hasNoRows(inner, sql, at < 0 ? ctes : ctes.slice(0, at)));
      return isEmpty && !body.groupBy && !body.having && !body.items.some(({ expr }) => contains(expr, mayAggregate));
    }
  }
}

export function writesNoRow(sql: Sql<Dml>): boolean {
  const { tree } = sql;
  if (tree.kind === "update" || tree.kind === "delete") return isNever(tree.where);
  if (tree.kind !== "merge")
    return "query" in tree && !("deleting" in tree && tree.deleting) && hasNoRows(tree.query, sql);
  const [only, joined] = tree.using;
  return !joined && only?.source.kind === "subquery" && hasNoRows(only.source.query, sql);
}
