/** Stored tables and views, as CTEs. */
import { parseExpression, parseQuery } from "../../../sql/parse";
import { unsupported } from "../errors";
import type { StoredTable, StoredView } from "../store";
import { cast } from "../values/casts";
import { fromCell } from "../values/cells";
import { collated } from "../values/sql";
import { translateExpr } from "./expressions";
import { translateQuery } from "./queries";
import { FieldList, SqlScope } from "./scope";
import type { Translation, Heading, RowSet } from "./translation";

export function renamed(columns: readonly Heading[], names: readonly string[] | null): Heading[] {
  if (names && names.length > columns.length)
    unsupported(`${names.length} names are given to ${columns.length} columns`);
  return columns.map((column, index) => ({ ...column, name: names?.[index] ?? column.name }));
}

/** It has the extra column `place`: the row's index in the table. */
function tableRows(table: StoredTable, translation: Translation): RowSet {
  const rows = `from_json(CAST($${translation.parameters.push(table)} AS VARCHAR), '[["VARCHAR"]]')`;
  const scope = new SqlScope(translation, "");
  scope.fields = new FieldList(
    table.columns.map(({ name, type, collation }, index) => {
      const sql = fromCell(`cells[${index + 1}]`, type);
      return { name, type, sql: collation && type.kind === "text" ? collated(sql, collation) : sql };
    }),
  );
  const items = table.columns.map(({ type, computed }, index) => {
    const value = computed ? translateExpr(parseExpression(computed), scope) : null;
    return `${value ? cast(value, type).sql : scope.fields.all[index]?.sql} AS c${index}`;
  });
  const unnested = `SELECT unnest(list) AS cells, unnest(range(len(list))) AS place FROM (SELECT ${rows} AS list)`;
  return { sql: `SELECT ${["place", ...items].join(", ")} FROM (${unnested})`, columns: table.columns };
}

function viewRows(view: StoredView, translation: Translation): RowSet {
  const { sql, columns } = translateQuery(parseQuery(view.query), new SqlScope(translation, view.query));
  return { sql, columns: renamed(columns, view.columnNames) };
}

export function storedRelation(stored: StoredTable | StoredView, translation: Translation): RowSet {
  const known = translation.hoisted.get(stored);
  if (known !== undefined) return known ?? unsupported(`The view ${stored.id} reads itself`);
  translation.hoisted.set(stored, null);
  const { sql, columns } = stored.kind === "table" ? tableRows(stored, translation) : viewRows(stored, translation);
  const relation = { sql: translation.newName(), columns };
  translation.ctes.push(`${relation.sql} AS (${sql})`);
  translation.hoisted.set(stored, relation);
  return relation;
}
