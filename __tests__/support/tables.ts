/** Small tables on the DuckDB sandbox, written as `id INT, name STRING`. */
import { plainColumn } from "../../src/catalog/objects";
import type { Column } from "../../src/catalog/types";
import type { Result, Sandbox } from "../../src/rehearse/duckdb";
import { Cursor } from "../../src/sql/cursor";
import { readDataType } from "../../src/sql/data-types";
import { parseName } from "../../src/sql/names";

export type Cell = string | number | null;

export function columnsOf(definition: string): Column[] {
  const cursor = new Cursor(definition);
  const columns: Column[] = [];
  do columns.push(plainColumn(cursor.identifier(), readDataType(cursor)));
  while (cursor.accept(","));
  return columns;
}

export async function fill(sandbox: Sandbox, name: string, definition: string, rows: Cell[][]) {
  await sandbox.createTable(parseName(name), columnsOf(definition));
  await sandbox.load(
    parseName(name),
    rows.map((row) => row.map((cell) => (cell === null ? null : String(cell)))),
  );
}

export function recordsOf({ columns, rows }: Result): Record<string, string | null>[] {
  return rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])));
}

export async function select(sandbox: Sandbox, sql: string) {
  return recordsOf(await (await sandbox.prepare(sql)).run());
}
