/** Column definitions and constraints. */
import type { Cursor } from "../../sql/cursor";
import { readColumnType } from "../../sql/data-types";
import type { Identifier } from "../../sql/names";
import { parseExpressionAt } from "../../sql/parse";
import type { Token } from "../../sql/tokens";
import { words, type Mutable } from "../../util/collections";
import type { TableDraft } from "../estate";
import { plainColumn } from "../objects";
import type { Column, Key } from "../types";
import { attach, readGovernance } from "./governance";
import type { Reader } from "./reader";

const CONSTRAINT_STARTS = words("CONSTRAINT CHECK PRIMARY FOREIGN UNIQUE REFERENCES");
const CONSTRAINT_WORDS = words(`ENFORCED DEFERRABLE INITIALLY DEFERRED IMMEDIATE ENABLE DISABLE VALIDATE NOVALIDATE RELY
  NORELY MATCH FULL SIMPLE PARTIAL CASCADE RESTRICT NO ACTION`);

export function readColumnNames(reader: Reader): Identifier[] {
  return reader.bracketedList(() => reader.identifier());
}

export function readExpression(reader: Cursor): string {
  const { start, end } = parseExpressionAt(reader.text, reader.token.start);
  while (reader.token.start < end) reader.next();
  return reader.text.slice(start, end);
}

/** Reads a constraint's properties, and says whether RELY is among them. */
export function readRely(reader: Reader): boolean {
  let rely = false;
  for (;;) {
    if (reader.accept("REFERENCES")) {
      reader.name();
      if (reader.at("(")) reader.skip();
    } else if (reader.accept("ON", "UPDATE") || reader.accept("ON", "DELETE")) {
      if (reader.accept("SET")) reader.next();
    } else if (CONSTRAINT_WORDS.has(reader.peek(Number(reader.at("NOT"))).key)) {
      rely ||= reader.next().key === "RELY";
    } else return rely;
  }
}

export function acceptKeyKind(reader: Reader): Key["kind"] | undefined {
  if (reader.accept("PRIMARY", "KEY")) return "PRIMARY KEY";
  return reader.accept("FOREIGN", "KEY") ? "FOREIGN KEY" : reader.acceptAny("UNIQUE");
}

/** Reads a constraint if one comes next: of the given column, or else one that lists its columns. */
export function acceptConstraint(reader: Reader, table: TableDraft, column?: Identifier): boolean {
  if (!CONSTRAINT_STARTS.has(reader.token.key)) return false;
  const name = reader.accept("CONSTRAINT") ? reader.identifier().value : null;
  if (reader.accept("CHECK")) {
    table.extras = [...table.extras, `CHECK (${reader.insideBracket()})`];
    readRely(reader);
    return true;
  }
  const kind = acceptKeyKind(reader) ?? (column && reader.at("REFERENCES") ? "FOREIGN KEY" : undefined);
  if (!kind) return name !== null && !!column;
  const columns = column && !reader.at("(") ? [column] : readColumnNames(reader);
  const key = { kind, columns, rely: readRely(reader), ...(name ? { name } : {}) };
  if (!column && reader.accept("COMMENT")) reader.string();

  table.keys = [...table.keys, key];
  return true;
}

/** `(start, increment)`, or either by name. */
function readIdentityOptions(reader: Reader, column: Mutable<Column>): void {
  const number = (): number => (reader.accept("-") ? -1 : 1) * Number(reader.next().text);
  let [start = 1, increment = 1] = reader.at("(") ? reader.bracketedList(number) : [];
  for (let word; (word = reader.acceptAny("START", "INCREMENT", "ORDER", "NOORDER"));) {
    while (word !== "ORDER" && word !== "NOORDER" && reader.acceptAny("WITH", "BY", "="));
    if (word === "START") start = number();
    if (word === "INCREMENT") increment = number();
  }
  if (start !== 1 || increment !== 1) column.counting = { start, increment };
}

function readProperty(reader: Reader, table: TableDraft, column: Mutable<Column>): void {
  if (reader.accept("NOT", "NULL")) column.notNull = true;
  else if (reader.accept("COMMENT")) column.comment = (reader.accept("="), reader.string());
  else if (reader.accept("COLLATE")) column.collation = reader.string();
  else if (reader.accept("DEFAULT")) column.default = readExpression(reader);
  else if (reader.acceptAny("AUTOINCREMENT", "IDENTITY")) {
    column.identity = true;
    readIdentityOptions(reader, column);
  } else if (reader.accept("AS") || reader.accept("GENERATED", "ALWAYS", "AS"))
    column.computed = readExpression(reader);
  else if (!reader.acceptAny("NULL", "VIRTUAL") && !acceptConstraint(reader, table, column.name)) {
    const clause = readGovernance(reader) ?? reader.fail("a comma or a column's option");
    column.governance = attach(column.governance, clause);
  }
}

const endsColumn = ({ key, kind }: Token): boolean => key === "," || key === ")" || kind === "end";

export function readColumn(reader: Reader, table: TableDraft): Column {
  const name = reader.identifier();
  const column: Mutable<Column> = plainColumn(name, endsColumn(reader.token) ? null : readColumnType(reader));
  while (!endsColumn(reader.token)) readProperty(reader, table, column);
  return column;
}

/** Reads the bracket of CREATE TABLE. Its constraints go to the table. */
export function readColumns(reader: Reader, table: TableDraft): Column[] {
  const item = (): Column | null => {
    if (table.variety === "hybrid" && reader.at("INDEX") && reader.peek(2).key === "(") reader.skipToComma();
    else if (!acceptConstraint(reader, table)) return readColumn(reader, table);
    return null;
  };
  return reader.bracketedList(item).filter((column) => column !== null);
}
