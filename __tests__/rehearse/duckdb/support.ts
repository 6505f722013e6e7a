import { openSandbox, type Sandbox } from "../../../src/rehearse/duckdb";
import { Cursor } from "../../../src/sql/cursor";
import { readDataType } from "../../../src/sql/data-types";
import { parseName } from "../../../src/sql/names";

export const name = (text: string) => parseName(text)!;

/** `name [type] [NOT NULL | AUTOINCREMENT | DEFAULT x | AS x | COLLATE 'x']`. */
function readColumn(cursor: Cursor) {
  const atEnd = () => cursor.at(",") || cursor.at(")");
  const rest = (keyword: string) => {
    if (!cursor.accept(keyword)) return null;
    const { start } = cursor.peek();
    while (!atEnd()) cursor.skip();
    return cursor.since(start);
  };
  return {
    name: cursor.identifier(),
    type: atEnd() ? null : readDataType(cursor),
    notNull: cursor.accept("NOT", "NULL"),
    identity: cursor.accept("AUTOINCREMENT"),
    default: rest("DEFAULT"),
    computed: rest("AS"),
    collation: rest("COLLATE"),
    comment: null,
    governance: [],
  };
}

/** One sandbox for a test file, with shorthands. */
export function useSandbox() {
  let sandbox: Sandbox;
  beforeAll(async () => void (sandbox = await openSandbox()));
  afterAll(() => sandbox.close());

  const run = async (sql: string, options?: Parameters<Sandbox["prepare"]>[1]) =>
    (await sandbox.prepare(sql, options)).run();
  const lines = (rows: (string | null)[][]) => rows.map((row) => row.map((cell) => cell ?? "NULL").join("|"));
  return {
    sandbox: () => sandbox,
    run,
    value: async (expr: string) => (await run(`SELECT ${expr}`)).rows[0][0],
    /** The query's rows in order, each as `a|b|NULL`. */
    rows: async (sql: string) => lines((await run(sql)).rows),
    contents: (table: string) => lines(sandbox.read(name(table)).rows).sort(),
    /** `definition` is what follows CREATE TABLE. */
    async table(definition: string, rows: (string | number | null)[][] = []) {
      const cursor = new Cursor(definition);
      const table = cursor.name();
      await sandbox.createTable(
        table,
        cursor.bracketed(() => cursor.list(() => readColumn(cursor))),
      );
      const cells = rows.map((row) => row.map((cell) => (cell === null ? null : String(cell))));
      await sandbox.load(table, cells);
    },
  };
}
