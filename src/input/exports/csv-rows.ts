import { CsvError, parse } from "csv-parse/sync";
import { unescapedPieces } from "../../sql/source-map";
import { columnName, isDdlColumn, isListing, type ResultCell, type ExportRow, type Results } from "./rows";

const SEPARATORS = [",", "\t", ";", "|"];
const NULL = /^(?:|NULL|null|None|\\N)$/;
const UNCUT_COLUMNS = ["definition", "condition", "text", "mode"];

/** The one that cuts a line near the top into the widest header. */
function separatorOf(text: string): string {
  const lines = text
    .slice(0, 100_000)
    .replaceAll('"', "")
    .split(/[\r\n]+/, 50);
  const width = (separator: string) => Math.max(...lines.map((line) => headerOf(line.split(separator))?.length ?? 0));
  return SEPARATORS.reduce((best, next) => (width(next) > width(best) ? next : best));
}

class StrayQuote extends Error {}

function recordsOf(text: string): { records: ResultCell[][]; faults: Results["faults"] } {
  const records: ResultCell[][] = [];
  let cursor = 0;
  // The parser does not say where a value stood, so each is written out again and measured.
  const cellOf = (value: string): ResultCell => {
    const quoted = text[cursor] === '"';
    const raw = quoted ? value.replaceAll('"', '""') : value;
    if (quoted && !text.startsWith(`"${raw}"`, cursor)) throw new StrayQuote();
    const at = cursor + Number(quoted);
    cursor = at + raw.length + Number(quoted);
    cursor += text.startsWith("\r\n", cursor) ? 2 : 1;
    const pieces = () => (quoted ? unescapedPieces(raw, at, /""/g, () => '"') : [{ text: raw, at, verbatim: true }]);
    return { text: value, at, pieces };
  };
  try {
    parse(text, {
      delimiter: separatorOf(text),
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
      on_record: (values: string[]) => void records.push(values.map(cellOf)),
    });
    return { records, faults: [] };
  } catch (error) {
    if (!(error instanceof CsvError || error instanceof StrayQuote)) throw error;
    const cause = error instanceof CsvError ? "is never closed" : "holds a double quote that is not doubled";
    const message = `A quoted value ${cause}, so the rest of the file was not read. Export it again.`;
    return { records, faults: [{ message, at: cursor }] };
  }
}

function headerOf(values: readonly string[]): string[] | null {
  const names = values.map((value) => (value.length < 1000 ? columnName(value) : "?"));
  const [first = ""] = names;
  // An unquoted GET_DDL call falls apart at its commas.
  if (/^get_ddl\([^)]*$/i.test(first)) return [values.join(",")];
  const isName = (name: string) => /^(?:\w{0,40}|get_ddl\(.*\))$/i.test(name);
  const namesDdl = names.some(isDdlColumn) && names.every(isName);
  const has = (name: string): boolean => names.includes(name);
  return namesDdl || has("task2dt_survey") || has("task2dt_subject") || isListing(has) ? names : null;
}

/** A row may lack empty values at its end, but not stop at a value that a line break could have cut. */
function fits(record: readonly ResultCell[], header: readonly string[]): boolean {
  if (record.length >= header.length)
    return !header.length || record.slice(header.length).every((cell) => !cell.text.trim());
  return !header.slice(record.length - 1).some((name) => UNCUT_COLUMNS.includes(name) || isDdlColumn(name));
}

/** Results may follow one another, each under its own header. Titles before a header and lone footers are passed over. */
export function csvRows(text: string): Results {
  const { records, faults } = recordsOf(text);
  const rows: ExportRow[] = [];
  const unended = /[\r\n]/.test(text.slice(-1)) ? undefined : records.at(-1);
  let header: string[] = [];
  for (const record of records) {
    const filled = record.filter((cell) => cell.text.trim() !== "");
    const [first] = filled;
    if (!first) continue;
    const next = headerOf(record.map((cell) => cell.text));
    if (next) header = next;
    else if (filled.length === 1) {
      const name = header[record.indexOf(first)] ?? "";
      rows.push({ at: first.at, cells: new Map([[isDdlColumn(name) ? name : "", first]]) });
    } else if (!fits(record, header) || (record === unended && record.length < header.length)) {
      const message = `This row has ${record.length} values under ${header.length} headers, and was not read. Export it again, with values in double quotes.`;
      faults.push({ message, at: first.at });
    } else {
      const cellAt = (index: number, cell = record[index]) => (cell && !NULL.test(cell.text.trim()) ? cell : null);
      rows.push({ at: first.at, cells: new Map(header.map((name, index) => [name, cellAt(index)])) });
    }
  }
  return { rows, faults };
}
