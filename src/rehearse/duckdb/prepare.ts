/** Turns a Snowflake statement into something that runs on the sandbox's rows. */
import { ctasHeader } from "../../sql/ctas-header";
import { SqlSyntaxError } from "../../sql/cursor";
import { slice } from "../../sql/edits";
import { bracketed, columnList } from "../../sql/layout";
import { sqlOf } from "../../sql/names";
import { parseStatement } from "../../sql/parse";
import { quoteString } from "../../sql/strings";
import type { CreateTableAs, Query, Statement } from "../../sql/tree";
import { targetsOf } from "../../sql/walk";
import { applyChange } from "./changes";
import type { Engine } from "./engine";
import { unsupported } from "./errors";
import { checkedRow, type Store, type StoredColumn } from "./store";
import { translateQuery } from "./translate/queries";
import { fieldsOf, SqlScope } from "./translate/scope";
import { translateDml } from "./translate/statements";
import { renamed } from "./translate/tables";
import { Translation, type Heading, type PrepareOptions } from "./translate/translation";
import { canonicalCell, cellOf, type Cell, type Row } from "./values/cells";
import { inSession } from "./values/timestamps";

export interface Result {
  /** As Snowflake stores them. DML gives one row with the number of rows that it changed. */
  readonly columns: string[];
  /** Canonical text: equal values are spelt alike. */
  readonly rows: Cell[][];
}

export interface Prepared {
  run(): Promise<Result>;
}

export function resultOf(columns: readonly Heading[], rows: readonly Row[]): Result {
  return {
    columns: columns.map(({ name }) => name),
    rows: rows.map((row) => columns.map(({ type }, index) => canonicalCell(row[index] ?? null, type))),
  };
}

const countOf = (count: number): Result => ({ columns: ["ROWS"], rows: [[String(count)]] });

/** A SELECT of one column, `cells`, and what to do with its rows. */
interface Program {
  readonly sql: string;
  readonly finish: (rows: readonly Row[]) => Result;
}

function selectCells(query: Query, scope: SqlScope): { sql: string; columns: readonly Heading[] } {
  const { sql, columns } = translateQuery(query, scope);
  const cells = fieldsOf(columns, "result").map(cellOf);
  return { sql: `SELECT [${cells.join(", ")}] AS cells FROM (${sql}) AS result`, columns };
}

const signature = (columns: readonly StoredColumn[]): string =>
  JSON.stringify(columns.map(({ name, type, collation }) => [name, type.kind, type.scale, collation]));

function createTableAs({ target, query, columns: names }: CreateTableAs, scope: SqlScope): Program {
  const { store } = scope.translation;
  const { sql, columns: selected } = selectCells(query, scope);
  const columns = renamed(selected, names?.map(({ value }) => value) ?? null);
  // Statements that are prepared before this one has run need the table too.
  if (!store.has(target.name)) store.define(target.name, columns);
  const table = store.table(target.name);
  return {
    sql,
    finish(rows) {
      if (signature(table.columns) !== signature(columns)) table.columns = columns;
      table.rows = rows.map((row) => checkedRow({ ...table, columns }, row));
      return countOf(rows.length);
    },
  };
}

function programOf(statement: Statement, scope: SqlScope): Program {
  if (statement.kind === "create-table-as") return createTableAs(statement, scope);
  if (statement.kind === "query") {
    const { sql, columns } = selectCells(statement, scope);
    return { sql, finish: (rows) => resultOf(columns, rows) };
  }
  const change = translateDml(statement, scope);
  return { sql: change.sql, finish: (rows) => countOf(applyChange(change, rows)) };
}

function translate(sql: string, translation: Translation): Program & { readonly statement: Statement } {
  try {
    const statement = parseStatement(sql);
    const typed = statement.kind === "create-table-as" && withCasts(sql, statement, translation.options);
    return typed
      ? translate(typed, translation)
      : { ...programOf(statement, new SqlScope(translation, sql)), statement };
  } catch (error) {
    if (error instanceof SqlSyntaxError) unsupported(error.message);
    if (error instanceof RangeError) unsupported("The statement is too large to run");
    throw error;
  }
}

const MOST_REMEMBERED = 64;

export async function compile(sql: string, options: PrepareOptions, store: Store, engine: Engine) {
  const translation = new Translation(store, options);
  const program = inSession(options.zoneOffset ?? 0, () => translate(sql, translation));
  const { ctes, parameters } = translation;
  const prefix = ctes.length ? `WITH ${ctes.join(", ")} ` : "";
  const runner = await engine.prepare(`${prefix}SELECT CAST(to_json(cells) AS VARCHAR) FROM (${program.sql})`);
  const tables = [...parameters, ...targetsOf(program.statement).map(({ name }) => store.table(name))];
  const shapes = tables.map(({ columns }) => columns);
  // Both sides of a rehearsal, and each step of shrinking, run most statements on rows that they have seen before.
  const remembered = program.sql.includes("nextval(") ? null : new Map<string, readonly Row[]>();
  return {
    isCurrent: () => tables.every(({ columns }, index) => columns === shapes[index]),
    async run(): Promise<Result> {
      const inputs = parameters.map(({ rows }) => JSON.stringify(rows));
      const key = inputs.join();
      const rows =
        remembered?.get(key) ??
        (await runner(inputs)).flatMap((text) => (text === null ? [] : [JSON.parse(text) as Row]));
      if (remembered?.size === MOST_REMEMBERED) remembered.clear();
      remembered?.set(key, rows);
      return program.finish(rows);
    },
  };
}

/** The CTAS with the types of its column list as casts in its query. Null if it declares no type. */
function withCasts(text: string, tree: CreateTableAs, { defaultCollation }: PrepareOptions): string | null {
  const { columns } = ctasHeader(text, tree);
  if (!columns?.some(({ type }) => type)) return null;
  const items = columns.map(({ name, type, collation: own }) => {
    const collation = own ?? (type?.family === "text" ? defaultCollation : null);
    const value = type ? `CAST(${name.text} AS ${type.sql})` : name.text;
    return `${collation ? `COLLATE(${value}, ${quoteString(collation)})` : value} AS ${name.text}`;
  });
  const rows = `${bracketed(slice(text, tree.query))} AS src${columnList(tree.columns)}`;
  return `CREATE OR REPLACE TABLE ${sqlOf(tree.target.name)} AS SELECT ${items.join(", ")} FROM ${rows}`;
}
