/** The parts of ALTER TABLE that change columns. Each throws rather than leave a wrong list of columns. */
import { SqlSyntaxError } from "../../sql/cursor";
import { readDataType } from "../../sql/data-types";
import type { Identifier } from "../../sql/names";
import type { TableDraft } from "../estate";
import type { Column } from "../types";
import { readColumn, readExpression } from "./columns";
import { attach, detach, readGovernance } from "./governance";
import { collated, defaultCollation } from "./parameters";
import type { Reader } from "./reader";

const columnsOf = (table: TableDraft): readonly Column[] => table.columns ?? table.addedColumns;

function setColumns(table: TableDraft, columns: readonly Column[]): void {
  if (table.columns) table.columns = columns;
  else table.addedColumns = columns;
}

const named = (columns: readonly Column[], { value }: Identifier): Column | undefined =>
  columns.find(({ name }) => name.value === value);

/** A column that a query made, or one that the input never defined, cannot be changed in the list. */
function requireListed(reader: Reader, table: TableDraft, name: Identifier): void {
  const fromQuery = table.query && (!table.columns || table.columns.some(({ type }) => !type));
  if (fromQuery && !named(table.addedColumns, name)) {
    throw new SqlSyntaxError(`${name.text} comes from a query. Export the table with GET_DDL`, reader.end - 1);
  }
}

export function editColumn(table: TableDraft, name: Identifier, edit: (column: Column) => Partial<Column>): void {
  const edited = (column: Column): Column =>
    column.name.value === name.value ? { ...column, ...edit(column) } : column;
  setColumns(table, columnsOf(table).map(edited));
}

/** Reads the list after ADD, DROP or MODIFY. Each item may repeat the verb and the word COLUMN. */
function eachColumn(reader: Reader, verbs: string[], read: () => void): void {
  const item = (): void => {
    reader.acceptAny(...verbs);
    reader.accept("COLUMN");
    read();
  };
  if (reader.at("(")) reader.bracketedList(item);
  else reader.list(item);
}

export function addColumns(reader: Reader, table: TableDraft): void {
  reader.accept("COLUMN");
  eachColumn(reader, ["ADD"], () => {
    reader.accept("IF", "NOT", "EXISTS");
    const read = collated(readColumn(reader, table), defaultCollation(reader.estate, table));
    const column = { ...read, addedAt: reader.estate.mentions.length };
    if (!named(columnsOf(table), column.name)) setColumns(table, [...columnsOf(table), column]);
  });
}

export function dropColumns(reader: Reader, table: TableDraft): void {
  reader.accept("COLUMN");
  eachColumn(reader, ["DROP"], () => {
    reader.accept("IF", "EXISTS");
    const name = reader.identifier();
    requireListed(reader, table, name);
    const isOther = (other: Identifier): boolean => other.value !== name.value;
    const remaining = columnsOf(table).filter((column) => isOther(column.name));
    setColumns(table, remaining);
    table.keys = table.keys.filter(({ columns }) => columns.every(isOther));
  });
}

export function renameColumn(reader: Reader, table: TableDraft): void {
  const from = reader.identifier();
  requireListed(reader, table, from);
  reader.expect("TO");
  const to = reader.identifier();
  if (named(columnsOf(table), to)) return;
  editColumn(table, from, () => ({ name: to }));
  const renamed = (name: Identifier): Identifier => (name.value === from.value ? to : name);
  table.keys = table.keys.map((key) => ({ ...key, columns: key.columns.map(renamed) }));
}

function readChange(reader: Reader, governance: readonly string[]): Partial<Column> {
  if (reader.accept("DROP", "DEFAULT")) return { default: null, identity: false };
  if (reader.accept("DROP", "NOT", "NULL")) return { notNull: false };
  if (reader.accept("UNSET", "COMMENT")) return { comment: null };
  if (reader.accept("UNSET")) return { governance: detach(reader, governance) ?? reader.fail("a policy or tag") };
  reader.accept("SET");
  if (reader.accept("DEFAULT")) return { default: readExpression(reader) };
  if (reader.accept("NOT", "NULL")) return { notNull: true };
  if (reader.accept("COMMENT")) return { comment: reader.string() };
  if (reader.acceptAny("ORDER", "NOORDER")) return {};
  const clause = readGovernance(reader);
  if (clause) return { governance: attach(governance, clause) };
  reader.accept("DATA");
  reader.accept("TYPE");
  const from = reader.index;
  const type = readDataType(reader);
  if (type.family === "other") reader.fail("a change to the column", from);
  return reader.accept("COLLATE") ? { type, collation: reader.string() } : { type };
}

export function alterColumns(reader: Reader, table: TableDraft): void {
  eachColumn(reader, ["ALTER", "MODIFY"], () => {
    const name = reader.identifier();
    const column = named(columnsOf(table), name);
    const change = readChange(reader, column?.governance ?? []);
    if (!column && (change.type || change.default || change.governance?.length)) requireListed(reader, table, name);
    editColumn(table, name, () => change);
  });
}
