import type { Piece } from "../../sql/source-map";

export interface ResultCell {
  readonly text: string;
  /** Its offset in the file. */
  readonly at: number;
  /** The same text, with the place of each part. */
  pieces(): Piece[];
}

/** One row of a saved result. A NULL has no cell, though its column is listed. */
export interface ExportRow {
  readonly at: number;
  /** By `columnName`. */
  readonly cells: ReadonlyMap<string, ResultCell | null>;
}

export interface Results {
  readonly rows: readonly ExportRow[];
  readonly faults: { readonly message: string; readonly at: number }[];
}

/** A header in one spelling. That of an unaliased GET_DDL is the call, whose arguments tell the database. */
export function columnName(header: string): string {
  const name = header.trim();
  return name.includes("(") ? name : name.toLowerCase().replace(/[\s-]+/g, "_");
}

export function isDdlColumn(name: string): boolean {
  return /(?:^|_)ddl(?:$|[_(])/i.test(name);
}

/** What SHOW prints about an object in a schema. */
export function isListing(has: (column: string) => boolean): boolean {
  return has("database_name") && has("schema_name");
}
