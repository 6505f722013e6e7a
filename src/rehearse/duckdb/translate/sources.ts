/** The FROM clause. */
import { slice } from "../../../sql/edits";
import { conjuncts, isColumn, isOperator } from "../../../sql/expr/inspect";
import { lastPart, quoteIdentifier, type Name } from "../../../sql/names";
import { tokenize } from "../../../sql/tokens";
import type { Expr, FromItem, Source, TableSource } from "../../../sql/tree";
import { unsupported } from "../errors";
import { comparable, unify } from "../values/coercion";
import { translateCondition } from "./expressions";
import { pivoted } from "./pivots";
import { translateQuery } from "./queries";
import { FieldList, fieldsOf, type Field, type SqlScope } from "./scope";
import type { RowSet } from "./translation";
import { tableFunction } from "./table-functions";
import { renamed, storedRelation } from "./tables";

function namedRelation(source: TableSource, scope: SqlScope): RowSet {
  const { translation } = scope;
  const cte = source.cte ? scope.cte(lastPart(source.name).value) : undefined;
  if (cte) return cte;
  const clause = source.modifiers.find(({ keyword }) => keyword === "CHANGES");
  if (!clause) return storedRelation(translation.store.relation(source.name), translation);
  const changes = translation.options.changes ?? unsupported("A CHANGES clause cannot be replayed here");
  const appendOnly = tokenize(slice(scope.text, clause)).some(({ key }) => key === "APPEND_ONLY");
  return storedRelation(translation.store.relation(changes(source.name, appendOnly)), translation);
}

/** Its `sql` can stand after FROM or JOIN. */
function sourceRelation(source: Exclude<Source, { kind: "joins" }>, scope: SqlScope): RowSet {
  switch (source.kind) {
    case "table":
      return namedRelation(source, scope);
    case "subquery": {
      const { sql, columns } = translateQuery(source.query, source.lateral ? scope : (scope.outer ?? scope), true);
      return { sql: `${source.lateral ? "LATERAL " : ""}(${sql})`, columns };
    }
    case "function":
      return tableFunction(source.call, scope);
    case "stage":
      return unsupported("It reads a stage");
    case "variable":
      return unsupported("It reads a table whose name is known only at run time");
  }
}

function modified(relation: RowSet, source: Source, scope: SqlScope): RowSet {
  const readsChanges = source.modifiers.some(({ keyword }) => keyword === "CHANGES");
  return source.modifiers.reduce((rows, modifier) => {
    const { keyword } = modifier;
    if (keyword === "PIVOT" || keyword === "UNPIVOT") return pivoted(rows, modifier, scope);
    if (keyword === "SAMPLE" || keyword === "MATCH_RECOGNIZE") unsupported(`${keyword} is not emulated`);
    return readsChanges ? rows : unsupported(`Time travel with ${keyword} is not emulated`);
  }, relation);
}

export interface Joined {
  readonly sql: string;
  readonly fields: readonly Field[];
}

/** Gives the rows an alias, and makes their columns known to the scope under `name`. */
export function addSource(relation: RowSet, name: Name, scope: SqlScope): Joined & { readonly alias: string } {
  const alias = scope.translation.newName();
  const fields = fieldsOf(relation.columns, alias);
  scope.sources.push({ name, fields: new FieldList(fields) });
  return { sql: `${relation.sql} AS ${alias}`, fields, alias };
}

function translateSource(source: Source, scope: SqlScope): Joined {
  if (source.kind === "joins") {
    const { sql, fields } = joinAll(source.items, scope);
    if (source.alias) scope.sources.push({ name: [source.alias], fields: new FieldList(fields) });
    return { sql: source.items.length > 1 ? `(${sql})` : sql, fields };
  }
  const { sql, columns } = modified(sourceRelation(source, scope), source, scope);
  const names = source.columnAliases.map(({ value }) => value);
  const name = source.alias ? [source.alias] : source.kind === "table" ? source.name : [];
  return addSource({ sql, columns: renamed(columns, names) }, name, scope);
}

/** The columns of USING or NATURAL appear once, before all others. */
function joinOnNames(item: FromItem, left: Joined, right: Joined): { on: string[]; fields: Field[] } {
  const sides = [new FieldList(left.fields), new FieldList(right.fields)];
  const names = item.natural
    ? left.fields
        .filter(({ name, hidden }) => !hidden && sides[1]?.all.some((other) => other.name === name))
        .map(({ name }) => name)
    : item.using.map(({ value }) => value);
  const on: string[] = [];
  const shared = names.map((name): Field => {
    const pair = sides.map((side) => side.find(name) ?? unsupported(`There is no column ${quoteIdentifier(name)}`));
    on.push(comparable(pair).join(" = "));
    const { sqls, type } = unify(pair);
    const kept = item.join === "FULL" ? undefined : pair[item.join === "RIGHT" ? 1 : 0];
    return kept ?? { name, type, sql: `coalesce(${sqls.join(", ")})` };
  });
  return { on, fields: [...shared, ...[...left.fields, ...right.fields].filter(({ name }) => !names.includes(name))] };
}

/** DuckDB's time for a chain of hash joins grows with the square of its length, however few the rows. */
const MOST_HASH_JOINS = 4;

/** Nothing in such an ON guards another part of it, so it may be evaluated whole for every pair of rows. */
function isLookup({ join, source, on }: FromItem): boolean {
  const isKey = (test: Expr): boolean => isOperator(test, "=") && test.args.every(isColumn);
  return join === "LEFT" && source.kind === "table" && on !== null && conjuncts(on).every(isKey);
}

function joinAll(items: readonly FromItem[], scope: SqlScope): Joined {
  let left: Joined = { sql: "", fields: [] };
  for (const item of items) {
    const right = translateSource(item.source, scope);
    const { on, fields } = joinOnNames(item, left, right);
    scope.fields = new FieldList(fields);
    if (item.join === "ASOF" && item.matchCondition) on.push(translateCondition(item.matchCondition, scope));
    // IS TRUE makes it a nested loop.
    const suffix = items.length - 1 > MOST_HASH_JOINS && isLookup(item) ? " IS TRUE" : "";
    if (item.on) on.push(translateCondition(item.on, scope) + suffix);
    const join = item.join === "ASOF" ? "ASOF LEFT" : item.join === "," || item.join === "CROSS" ? "INNER" : item.join;
    const sql = left.sql ? `${left.sql} ${join} JOIN ${right.sql} ON ${on.join(" AND ") || "true"}` : right.sql;
    left = { sql, fields };
  }
  return left;
}

/** The SQL after FROM. The scope gains the sources' columns. */
export function translateFrom(items: readonly FromItem[], scope: SqlScope): string {
  return joinAll(items, scope).sql || "(SELECT 1)";
}
