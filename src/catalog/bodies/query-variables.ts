/**
 * A variable that a query has set, and that a later statement compares rows with, as one does with a watermark. The query
 * stands in its place as long as nothing has written the tables that it reads.
 *
 *     SELECT MAX(ts) INTO :latest FROM target;  INSERT INTO target SELECT * FROM events WHERE ts > :latest;
 * becomes
 *     INSERT INTO target SELECT * FROM events WHERE ts > (SELECT MAX(ts) FROM target);
 */
import { dependence } from "../../dialect/functions";
import { parsedOrNull } from "../../sql/cursor";
import type { DataType } from "../../sql/data-types";
import { applyEdits, insertAt } from "../../sql/edits";
import { collect, columnsIn, isOperator } from "../../sql/expr/inspect";
import { sqlText } from "../../sql/expr/rewrite";
import { closed } from "../../sql/layout";
import type { Snippet } from "../../sql/location";
import { parseQuery, parseStatement } from "../../sql/parse";
import { tokenize } from "../../sql/tokens";
import type { Dml, Statement } from "../../sql/tree";
import { exprsOf, tablesRead } from "../../sql/walk";
import { placeholdersIn } from "../placeholders";
import type { Relation, Scope } from "../types";
import { fillVariables } from "./constants";
import type { Frame, Run, Variable } from "./run";

/** Variables that are made of each other could double in length at each step. */
const MOST_TEXT = 2000;

function tablesOf({ context }: Run, statement: Statement, scope: Scope): Relation[] {
  return tablesRead(statement).map(({ name }) => context.resolver.resolve({ name, scope }));
}

/** The query that stands for the variable, unless its tables have been written since. */
function freshQuery(run: Run, frame: Frame, name: string): Variable["query"] {
  const { query } = frame.variables.get(name) ?? {};
  return query?.scope === frame.session.scope && !run.writes(query.reads, query.since) ? query : undefined;
}

/** The value with the other variables in it filled in. Outside a subquery, one needs no colon. */
function expanded(run: Run, frame: Frame, value: string): string {
  const sqlOf = (name: string) => frame.variables.get(name)?.constant?.sql ?? freshQuery(run, frame, name)?.sql;
  const edits = tokenize(value).flatMap((token, at, all) => {
    const isBare = token.kind === "word" && !/^[:.]/.test(all[at - 1]?.key ?? "") && all[at + 1]?.key !== "(";
    return isBare && !/\bselect\b/i.test(value) && sqlOf(token.key) ? [insertAt(token.start, " :")] : [];
  });
  const text = applyEdits(value, edits);
  return fillVariables({ ...run.body, text }, (name) => {
    const sql = text.length < MOST_TEXT && sqlOf(name);
    return sql && sql.length < MOST_TEXT ? { sql, text: null } : null;
  }).text;
}

/** What a variable of this type holds once it is given the value, if that is a lookup in plain tables. */
export function queryOf(run: Run, frame: Frame, given: string, type: DataType | null): Variable["query"] {
  const value = expanded(run, frame, given);
  const { scope } = frame.session;
  const sql = type ? `CAST(${closed(value)} AS ${type.sql})` : value;
  const text = `SELECT ${sql}`;
  const tree = /\bselect\b/i.test(value) ? parsedOrNull(parseQuery, text) : null;
  const [item, other] = tree?.body.kind === "select" && !tree.body.from.length ? tree.body.items : [];
  // Outside a subquery, a bare name is another variable.
  if (!tree || !item || other || columnsIn(item.expr).length) return undefined;
  const reads = tablesOf(run, tree, scope);
  const isSteady = exprsOf(tree).every(
    (expr) => expr.kind !== "variable" && (expr.kind !== "call" || dependence(expr) === "arguments"),
  );
  return isSteady && reads.length && reads.every(({ kind }) => kind === "table")
    ? { sql: item.expr.kind === "operator" ? `(${closed(sql)})` : closed(sql), scope, reads, since: run.actions.length }
    : undefined;
}

/** The statement with such variables filled in. Null if it has none. */
export function withQueries(run: Run, frame: Frame, sql: Snippet, statement: Dml): Snippet | null {
  const { scope } = frame.session;
  if (frame.inHandler || ![...frame.variables.values()].some(({ query }) => query)) return null;
  const { resolver } = run.context;
  const exprs = exprsOf(statement);
  // The UPDATE of a table that the body has read is how a watermark moves on.
  const isUpdate = statement.kind === "update" || (statement.kind === "merge" && !tablesRead(statement).length);
  const updated = isUpdate && resolver.resolve({ name: statement.target.name, scope });
  const movesOn = run.actions.some(({ effects }) => effects.reads.some((use) => resolver.resolve(use) === updated));
  const uses = movesOn ? exprs : exprs.filter((expr) => isOperator(expr, ">", ">=", "<", "<="));
  const wanted = new Set(
    collect(uses, ({ kind }) => kind === "variable").flatMap((use) =>
      placeholdersIn(tokenize(sqlText(use))).map(({ key }) => key),
    ),
  );
  const needed: Relation[] = [];
  const filled = fillVariables(sql, (name) => {
    const query = wanted.has(name) && freshQuery(run, frame, name);
    if (!query) return null;
    needed.push(...query.reads);
    return { sql: query.sql, text: null };
  });
  // A CTE of the statement could hide a table of the query.
  const tree = needed.length ? parsedOrNull(parseStatement, filled.text) : null;
  return tree && needed.every((table) => tablesOf(run, tree, scope).includes(table)) ? filled : null;
}
