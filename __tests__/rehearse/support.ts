import { fixturesIn } from "../support/fixtures";
import { planOf } from "../support/plan";

export const fixture = fixturesIn("rehearsal", ".sql");

export function tableIn(sql: string, options = {}) {
  const tables = planOf(sql, options).tasks.flatMap((task) => task.tables);
  expect(tables).toHaveLength(1);
  return tables[0];
}

export const withQuery = (table, query: string) => ({ ...table, definition: { ...table.definition, query } });

export const withStatements = (table, ...statements: string[]) => ({
  ...table,
  replay: { ...table.replay, statements },
});

/** The table with a fault planted in its query. */
export function spoilt(table, from: string | RegExp, to: string) {
  const query = table.definition.query.replace(from, to);
  expect(query).not.toBe(table.definition.query);
  return withQuery(table, query);
}
