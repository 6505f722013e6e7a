/** The parameters that a table inherits from its schema, database or account. */
import type { CtasHeader } from "../../sql/ctas-header";
import type { Name } from "../../sql/names";
import { withoutQuotes } from "../../sql/strings";
import type { EstateDraft, TableDraft } from "../estate";
import type { Container } from "../names/containers";
import { plainColumn } from "../objects";
import type { Column, Table } from "../types";
import type { Reader } from "./reader";

const COLLATION = "DEFAULT_DDL_COLLATION";
const RETENTION = "DATA_RETENTION_TIME_IN_DAYS";

/** The nearest setting wins: the schema's, then the database's, then the account's. */
function inherited({ parameters }: EstateDraft, name: Name, parameter: string): string | undefined {
  if (!parameters.length) return undefined;
  const settings = parameters.filter(({ key, container }) => key === parameter && (container?.holds({ name }) ?? true));
  const at = (depth?: number) => settings.findLast(({ container }) => container?.depth === depth)?.sql;
  return at(1) ?? at(2) ?? at(undefined);
}

/** A table that sets none follows its containers, also when they change later. */
export function retentionOf(estate: EstateDraft, { name, properties }: Table): number | null {
  const days = withoutQuotes(properties[RETENTION] ?? inherited(estate, name, RETENTION) ?? "");
  return /^\d+$/.test(days) ? Number(days) : null;
}

/** What the text columns of a table take that a task makes under this name. */
export const collationAt = (estate: EstateDraft, name: Name): string | null =>
  withoutQuotes(inherited(estate, name, COLLATION) ?? "") || null;

/** Snowflake applies no default to a dynamic or an Iceberg table, and GET_DDL prints every column's own collation. */
export function defaultCollation(estate: EstateDraft, table: Table): string | null {
  const { name, variety, iceberg, origin, properties } = table;
  if (variety === "dynamic" || iceberg) return null;
  const outer = origin.script.container === "export" ? undefined : inherited(estate, name, COLLATION);
  return withoutQuotes(properties[COLLATION] ?? outer ?? "") || null;
}

/** A text column takes the default that is in force when it is made, and keeps it. */
export function collated(column: Column, collation: string | null): Column {
  return collation && column.type?.family === "text" && column.collation === null ? { ...column, collation } : column;
}

/** The columns that a task's CREATE TABLE lists, under the default collation `fallback`. Null where it lists none. */
export function listedColumns({ columns }: CtasHeader, fallback: string | null): Column[] | null {
  return (
    columns?.map(({ name, type, collation }) => collated({ ...plainColumn(name, type), collation }, fallback)) ?? null
  );
}

export function collateColumns(estate: EstateDraft, table: TableDraft): void {
  const collation = defaultCollation(estate, table);
  if (!collation) return;
  table.defaultCollation ??= collation;
  table.columns &&= table.columns.map((column) => collated(column, collation));
}

/** Reads them from the rest of a CREATE or ALTER of a container, or of the account. */
export function readParameters(reader: Reader, container: Container | null): void {
  const { estate, scope, session } = reader;
  while (!reader.done) {
    const { key } = reader.next();
    if (key !== COLLATION && key !== RETENTION) continue;
    estate.parameters.push({ container, key, sql: reader.accept("=") ? reader.next().text : undefined });
    // Plain files have no order among them, and a schema is made before its tables.
    for (const table of key === COLLATION && !session.migration ? estate.relations.values() : [])
      if (table.kind === "table" && table.origin.script.file !== scope.file && (container?.holds(table) ?? true))
        session.postponed.push(() => collateColumns(estate, table));
  }
}
