/** Reads the saved results of GET_DDL, SHOW TASKS and SHOW STREAMS. */
import type { InputFile } from "../../catalog/types";
import { parseName, sqlOf } from "../../sql/names";
import { CREATE, GET_DDL_START, isBoxed } from "../formats";
import { Reading } from "../reading";
import { csvRows } from "./csv-rows";
import { jsonRows } from "./json-rows";
import { isDdlColumn, isListing, type ResultCell, type ExportRow } from "./rows";
import { RowError, schemaOf, streamStatement, taskStatements, valueIn, type RestatedSql } from "./statements";

const STARTS_WITH_DDL = new RegExp(String.raw`^\s*(?:${CREATE}|${GET_DDL_START})`, "i");
const FROM_GET_DDL = new RegExp(String.raw`^\s*${GET_DDL_START}`, "i");
/** A quoted value as GET_DDL prints one. */
const QUOTED_DDL = new RegExp(String.raw`"\s*(?=${GET_DDL_START})${CREATE}`, "i");
const QUERY_HISTORY = /\bquery[_ ]text\b/i;
const JSON_START = /^[ \t]*(?:\[\s*[[{\]]|\{\s*")/m;
const SPREADSHEET_CELL_LIMIT = 32_767;
export const HOW_TO_EXPORT =
  "Save the result as CSV or JSON: `snow sql --format json`, `snowsql -o output_format=csv`, or Download in Snowsight.";

/** GET_DDL leaves names unqualified by default. The header of its column still tells where they belong. */
function contextOf(column: string, row: ExportRow): string {
  if (valueIn(row, "database_name") && valueIn(row, "schema_name")) return `USE SCHEMA ${schemaOf(row)};\n`;
  const [, kind = "", argument = ""] = /get_ddl\(\s*'([^']*)'\s*,\s*'([^'(]*)/i.exec(column) ?? [];
  const container = parseName(argument)?.slice(0, -1) ?? [];
  if (container.length === 0) return "";
  return `USE ${kind.toUpperCase() === "SCHEMA" ? "DATABASE" : "SCHEMA"} ${sqlOf(container)};\n`;
}

function uncut(cell: ResultCell | null | undefined): void {
  if (cell?.text.length === SPREADSHEET_CELL_LIMIT && !cell.text.trimEnd().endsWith(";")) {
    throw new RowError("its SQL ends at the 32,767 characters that a spreadsheet keeps of a cell");
  }
}

function ddlIn(row: ExportRow, column: string, cell: ResultCell): RestatedSql[] {
  if (column === "text" && isListing((name) => row.cells.has(name))) {
    return STARTS_WITH_DDL.test(cell.text) ? [[contextOf(column, row), cell]] : [];
  }
  const holdsDdl = isDdlColumn(column)
    ? STARTS_WITH_DDL.test(cell.text)
    : row.cells.size === 1 && FROM_GET_DDL.test(cell.text);
  if (!holdsDdl) return [];
  // A task that lost its last lines would still parse, and be converted wrongly.
  if (!cell.text.trimEnd().endsWith(";"))
    throw new RowError("its DDL does not end in a semicolon, so it was cut short");
  return [[contextOf(column, row), cell]];
}

function restated(row: ExportRow): RestatedSql[] {
  const has = (column: string) => row.cells.has(column);
  if (!["database_name", "schema_name"].some(has)) return [];
  if (has("predecessors") || (has("schedule") && (has("definition") || has("kind")))) return taskStatements(row);
  if (has("tableon") || (has("table_name") && has("source_type"))) return [streamStatement(row)];
  return [];
}

/** Where DDL starts that a client printed as it is, under a header at most. */
function plainDdlStart(text: string): number {
  const start = text.search(new RegExp(`^${GET_DDL_START}`, "im"));
  const before = text.slice(0, start);
  return start >= 0 && before.split('"').length % 2 === 1 && !/database_name|create\s/i.test(before) ? start : -1;
}

export function isJsonResult({ path, text }: InputFile): boolean {
  const json = text.search(JSON_START);
  return json >= 0 && (/\.(?:nd)?jsonl?$/i.test(path) || !/[",]/.test(text.slice(0, json)));
}

export function readExport(file: InputFile): Reading {
  const reading = new Reading(file, "export");
  const { text } = file;
  if (isBoxed(text)) {
    return reading.problem(
      `This result is drawn as a table, which wraps and cuts SQL, so it was not read. ${HOW_TO_EXPORT}`,
      0,
    );
  }
  const isJson = isJsonResult(file);
  const plain = isJson ? -1 : plainDdlStart(text);
  if (plain >= 0) return reading.script([{ text: text.slice(plain), at: plain, verbatim: true }]);

  const { rows, faults } = isJson ? jsonRows(text) : csvRows(text);
  for (const row of rows) {
    try {
      row.cells.forEach(uncut);
      const ddl = [...row.cells].flatMap(([column, cell]) => (cell ? ddlIn(row, column, cell) : []));
      for (const statement of ddl.length ? ddl : restated(row)) {
        const pieces = statement.flatMap((part) =>
          typeof part === "string" ? { text: part, at: row.at, verbatim: false } : part.pieces(),
        );
        reading.script(pieces, !ddl.length);
      }
    } catch (error) {
      if (!(error instanceof RowError)) throw error;
      const subject = valueIn(row, "name") ? `The row for ${valueIn(row, "name")}` : "This row";
      reading.problem(
        `${subject} was not read: ${error.message}. Save the whole result, unedited and without TERSE.`,
        row.at,
      );
    }
  }
  for (const { message, at } of faults) reading.problem(message, at);
  const missed = reading.scripts.length || reading.problems.length ? -1 : text.search(QUOTED_DDL);
  if (missed >= 0 && !QUERY_HISTORY.test(text.slice(0, missed))) {
    const message =
      "This file holds DDL under a header that is not known, and was not read. If it is a result of GET_DDL, name that column DDL.";
    reading.problem(message, missed);
  }
  return reading;
}
