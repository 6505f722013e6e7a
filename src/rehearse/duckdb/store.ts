/** The sandbox's tables and views. Rows stay here, and go to DuckDB as the parameters of each statement. */
import type { Column } from "../../catalog/types";
import type { DataType } from "../../sql/data-types";
import { idOf, quoteIdentifier, type Name } from "../../sql/names";
import { StatementFailed, unsupported } from "./errors";
import { storedCell, type Cell, type Row } from "./values/cells";
import { typeOf, type Type } from "./values/types";

export interface StoredColumn extends Partial<Pick<Column, "notNull" | "default" | "computed" | "collation">> {
  /** As Snowflake stores it. */
  readonly name: string;
  readonly type: Type;
  /** An identity, or a sequence as the default. */
  readonly counts?: boolean;
}

export interface StoredTable {
  readonly kind: "table";
  readonly id: string;
  columns: readonly StoredColumn[];
  rows: readonly Row[];
  /** The highest number that an identity column has given out since the last load. */
  counter: number;
}

export interface StoredView {
  readonly kind: "view";
  readonly id: string;
  readonly columnNames: readonly string[] | null;
  readonly query: string;
}

/** A scalar function in SQL. */
interface StoredFunction {
  readonly parameters: readonly string[];
  readonly returns: DataType;
  readonly body: string;
}

/** Each row's METADATA$ROW_ID. An UPDATE keeps it, and a newly inserted row has none yet. */
export const rowIds = new WeakMap<Row, number>();

function storedColumn(column: Column): StoredColumn {
  const counts = column.identity || /\.\s*NEXTVAL\s*$/i.test(column.default ?? "");
  return { ...column, name: column.name.value, type: typeOf(column.type), counts };
}

/** A row as the table keeps it. It fails as Snowflake does on a NULL in a NOT NULL column. */
export function checkedRow({ id, columns }: StoredTable, cells: Row): Row {
  if (cells.length !== columns.length) unsupported(`${id} has ${columns.length} columns, not ${cells.length}`);
  return columns.map(({ name, type, notNull }, index): Cell => {
    const cell = cells[index] ?? null;
    if (cell !== null || !notNull) return storedCell(cell, type);
    throw new StatementFailed(`NULL result in the non-nullable column ${quoteIdentifier(name)} of ${id}`);
  });
}

/** Names are found by `idOf`. */
export class Store {
  private readonly relations = new Map<string, StoredTable | StoredView>();
  readonly functions = new Map<string, StoredFunction>();
  /** The functions and variables that got a deterministic stand-in so far. */
  readonly standIns = new Set<string>();

  /** Gives the function that puts all tables back as they are now. No array of rows is ever changed in place. */
  save(): () => void {
    const tables = [...this.relations.values()].filter((relation) => relation.kind === "table");
    const saved = tables.map((table) => ({ ...table }));
    return () => tables.forEach((table, index) => Object.assign(table, saved[index]));
  }

  has(name: Name): boolean {
    return this.relations.has(idOf(name));
  }

  relation(name: Name): StoredTable | StoredView {
    return this.relations.get(idOf(name)) ?? unsupported(`There is no definition of ${idOf(name)}`);
  }

  table(name: Name): StoredTable {
    const relation = this.relation(name);
    return relation.kind === "table" ? relation : unsupported(`${relation.id} is a view, not a table`);
  }

  /** An empty table. One that exists is changed in place, so that its aliases and statements follow. */
  define(name: Name, columns: readonly StoredColumn[]): void {
    const existing = this.relations.get(idOf(name));
    const empty = { columns, rows: [], counter: 0 };
    if (existing?.kind === "table") Object.assign(existing, empty);
    else this.relations.set(idOf(name), { kind: "table", id: idOf(name), ...empty });
  }

  /** It honours DEFAULT, identity and NOT NULL, and has no keys. A stream is a table with the METADATA$ columns. */
  createTable(name: Name, columns: readonly Column[]): void {
    this.define(name, columns.map(storedColumn));
  }

  /** The query is translated when a statement reads the view. */
  createView(name: Name, columnNames: readonly string[] | null, query: string): void {
    this.relations.set(idOf(name), { kind: "view", id: idOf(name), columnNames, query });
  }

  /** A second name for a table or view. */
  alias(name: Name, existing: Name): void {
    this.relations.set(idOf(name), this.relation(existing));
  }

  /** Replaces the rows. Values are text: JSON for a VARIANT, hexadecimal for a BINARY. */
  load(name: Name, rows: readonly Row[]): void {
    const table = this.table(name);
    table.rows = rows.map((row) => checkedRow(table, row));
    const counting = table.columns.findIndex(({ counts }) => counts);
    table.counter = rows.reduce((highest, row) => Math.max(highest, Number(row[counting]) || 0), 0);
  }

  /** Each column with no type takes that of the model's column of its name. The table is emptied. */
  borrowTypes(name: Name, model: Name): void {
    const known = this.table(model).columns.filter(({ type }) => type.kind !== "null" && type.kind !== "stand-in");
    const types = new Map(known.map((column) => [column.name, column.type]));
    const typed = (column: StoredColumn): StoredColumn =>
      column.type.kind === "untyped" ? { ...column, type: types.get(column.name) ?? column.type } : column;
    this.define(name, this.table(name).columns.map(typed));
  }
}
