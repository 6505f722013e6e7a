/** Right conversions, which match only if the rehearsal models one detail of their pipeline. */
import { openSandbox } from "../../src/rehearse/duckdb";
import { play } from "../../src/rehearse/play";
import { setStage } from "../../src/rehearse/stage";
import { rehearseTable } from "../../src/rehearse/table";
import { tableIn } from "./support";

const task = (body) =>
  `CREATE TASK load WAREHOUSE = wh SCHEDULE = '5 MINUTE' WHEN SYSTEM$STREAM_HAS_DATA('es') AS ${body};`;
const pipeline = (rest, { status = "STRING", stream = "APPEND_ONLY = TRUE" } = {}) => `
  CREATE TABLE events (id INT, status ${status}); CREATE TABLE target (id INT, status STRING);
  CREATE STREAM es ON TABLE events ${stream}; ${rest}`;
const append = task("INSERT INTO target SELECT id, status FROM es");
function replacing(source) {
  const latest = `(SELECT * FROM ${source} QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY status DESC) = 1) s`;
  return `DELETE FROM target USING ${latest} WHERE s.id = target.id; INSERT INTO target SELECT s.id, s.status FROM ${latest}`;
}

test.each([
  [
    "a collation that passes through a temporary table",
    pipeline(
      task(`BEGIN CREATE OR REPLACE TEMP TABLE batch AS SELECT id, COALESCE(status, 'none') AS status FROM es;
        INSERT INTO target SELECT id, status FROM batch WHERE status = 'paid'; END`),
      { status: "STRING COLLATE 'en-ci'" },
    ),
  ],
  ...[
    ["a schema's collation in a temporary table", "(id INT, status STRING) AS"],
    ["the same in one that is declared first", "(id INT, status STRING); INSERT INTO batch"],
    ["a collation that a temporary table turns off", "(id INT, status STRING COLLATE '') AS"],
  ].map(([name, header]) => [
    name,
    `CREATE SCHEMA d.s DEFAULT_DDL_COLLATION = 'en-ci'; USE SCHEMA d.s; ${pipeline(
      task(`BEGIN CREATE OR REPLACE TEMP TABLE batch ${header} SELECT id, status FROM es;
        INSERT INTO target SELECT id, status FROM batch WHERE status = 'paid'; END`),
      { status: "STRING COLLATE 'en-cs'" },
    )}`,
  ]),
  [
    "a backfill by the task's own DELETE and INSERT",
    pipeline(`${replacing("events")}; ${task(`BEGIN BEGIN TRANSACTION; ${replacing("es")}; COMMIT; END`)}`, {
      status: "DATE",
      stream: "",
    }),
  ],
  [
    "a seeded row that a follow-up DELETE removes",
    pipeline(`INSERT INTO target VALUES (0, 'seed'); ${append}
      CREATE TASK purge WAREHOUSE = wh AFTER load AS DELETE FROM target WHERE id < 1;`),
  ],
  [
    "a consumer that copies row ids with a star",
    pipeline(
      `${append} CREATE STREAM ts ON TABLE target;
      CREATE TABLE log (id INT, status STRING, action STRING, is_update BOOLEAN, row_id STRING);
      CREATE TASK audit WAREHOUSE = wh AFTER load AS
        BEGIN INSERT INTO log SELECT * FROM ts; CALL SYSTEM$SEND_EMAIL('mail', 'ops@example.com', 'a', 'b'); END;`,
      { stream: "" },
    ),
  ],
  [
    "a source that is emptied between the task and its follow-up DELETE",
    pipeline(
      `${append} CREATE TASK clean WAREHOUSE = wh AFTER load AS TRUNCATE TABLE events;
      CREATE TASK purge WAREHOUSE = wh AFTER load AS DELETE FROM target WHERE id < 1;`,
      { stream: "" },
    ),
  ],
  [
    "a backfill in the time zone that the account is assumed to have",
    `CREATE TABLE events (ts TIMESTAMP_LTZ); CREATE TABLE target (ts TIMESTAMP_NTZ); CREATE STREAM es ON TABLE events;
      INSERT INTO target SELECT ts FROM events;
      ${task("BEGIN ALTER SESSION SET TIMEZONE = 'Asia/Tokyo'; INSERT INTO target SELECT ts FROM es; END")}`,
  ],
])("%s", async (_, sql) => {
  expect(await rehearseTable(tableIn(sql), { statusOnly: true, histories: 30 })).toMatchObject({ status: "matched" });
});

const insert = (batch, row) => ({
  batch,
  table: "EVENTS",
  row,
  version: { id: row, table: "EVENTS", values: ["1", "a"] },
});
const remove = (batch, row) => ({ batch, table: "EVENTS", row, version: null });
const truncate = "CREATE TASK clean WAREHOUSE = wh SCHEDULE = '5 MINUTE' AS TRUNCATE TABLE events;";

test.each([
  ["deleted", "", [remove(0, 1)]],
  ["truncated by a neighbour", truncate, []],
])("a stream whose initial rows were all %s", async (_, neighbour, removal) => {
  const table = tableIn(pipeline(append + neighbour, { stream: "APPEND_ONLY = TRUE SHOW_INITIAL_ROWS = TRUE" }));
  const history = [insert(0, 1), ...removal, insert(1, 2), remove(1, 2), insert(1, 3)];
  const sandbox = await openSandbox();
  const stage = await setStage(sandbox, table);
  // Luck decides in which cycles the neighbour runs.
  const kinds = new Set();
  for (let luck = 0; luck < 6; luck++)
    kinds.add((await play(stage, history, { reversed: false, headStart: 0, luck })).kind);
  sandbox.close();
  expect([...kinds]).toEqual(["equal"]);
});
