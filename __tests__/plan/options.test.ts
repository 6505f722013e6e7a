import { UsageError } from "../../src/util/errors";
import { idOf } from "../../src/sql/names";
import { copying, EVERY_5, planned, standing, streamed, table, task } from "../support/estates";

const CHAIN = streamed("a") + streamed("b") + table("c") + copying("a", "b") + copying("b", "c", "AFTER load_b");

test("--task leaves the other tasks as they are, and out of the report", () => {
  const { plan, load_b } = planned(CHAIN, { tasks: ["*_b"] });
  expect(plan.tasks).toEqual([load_b]);
  expect(load_b.fate).toBe("trigger");
  expect(() => planned(CHAIN, { tasks: ["load_x"] })).toThrow(UsageError);
});

test("a target's own choices win, and those that apply to nothing are named", () => {
  const targets = { c: { refreshMode: "FULL", columns: { nope: { drop: true } } }, "mart.*": { iceberg: true } };
  const { plan } = planned(CHAIN, { refreshMode: "ADAPTIVE", suffix: "_NEW", targets });
  expect(plan.pipelines[0].tables.map(({ definition }) => [idOf(definition.name), definition.refreshMode])).toEqual([
    ["B_NEW", "ADAPTIVE"],
    ["C_NEW", "FULL"],
  ]);
  expect(plan.warnings).toEqual([
    expect.stringContaining("the column nope"),
    expect.stringContaining("matches mart.*"),
  ]);
});

test("a replacement may read only the table's other columns", () => {
  expect(() => planned(CHAIN, { targets: { b: { columns: { n: { replace: "HASH(di)" } } } } })).toThrow(
    /B\.N reads di/,
  );
});

describe("logging", () => {
  const sql =
    streamed("a", "APPEND_ONLY = TRUE") +
    table("b") +
    table("runs") +
    task(
      "job",
      EVERY_5,
      "BEGIN INSERT INTO runs VALUES (1, 0); INSERT INTO b SELECT id, n FROM a_s; UPDATE runs SET n = 1; END",
    );

  test("blocks the task, and the alternative gathers every flag that a SELECT needs", () => {
    const { job } = planned(sql);
    expect(standing(job)).toEqual(["side-effect"]);
    expect(job.alternative.flags).toBe("--drop-logging RUNS --assume source-insert-only");
    expect(job.alternative.queries()).toEqual(["SELECT id, n\nFROM a"]);
  });

  test("is left out, and listed, once it is named", () => {
    const { job } = planned(sql, { targets: { b: { dropLogging: ["run?"] } } });
    expect([job.verdict, job.leftOut.length]).toEqual(["custom-incremental", 2]);
  });
});

test("there is no alternative where no flag gives a SELECT", () => {
  const { job } = planned(
    streamed("a", "APPEND_ONLY = TRUE") +
      table("b") +
      task("job", EVERY_5, "INSERT INTO b SELECT DISTINCT id, n FROM a_s"),
  );
  expect([job.verdict, job.alternative]).toEqual(["custom-incremental", null]);
});

test("a target with no DDL gets a SELECT from its column list, but no port", () => {
  const load = (options: string) =>
    planned(streamed("a", options) + task("job", EVERY_5, "INSERT INTO b (x, y) SELECT id, n FROM a_s")).job;
  expect(load("").tables[0].definition.query).toBe("SELECT id AS x, n AS y\nFROM a");
  expect(load("").warnings).toContainEqual(expect.stringContaining("does not show the columns of B"));
  expect(standing(load("APPEND_ONLY = TRUE"))).toEqual(["missing-definition", "append-only-stream"]);
});

test("a source with no DDL is read as far as the query shows its columns", () => {
  const query = (select: string) =>
    planned(`CREATE STREAM a_s ON TABLE a;${table("b")}${task("job", EVERY_5, `INSERT INTO b ${select}`)}`).job;
  expect(query("SELECT id, n FROM (SELECT * FROM a_s)").tables[0].definition.query).toBe(
    "SELECT id::INT AS id, n::INT AS n\nFROM a",
  );
  // `k` may be a column of the source, which would win over the alias.
  expect(query("SELECT id + 1 AS k, n FROM a_s WHERE k > 0").verdict).toBe("custom-incremental");
});

test("the * of a CTAS does not take in the columns that its source gained later", () => {
  const later = "ALTER TABLE a ADD COLUMN unused INT, late INT; ALTER TABLE b ADD COLUMN late INT;";
  const { job } = planned(
    `${streamed("a")}CREATE TABLE b AS SELECT * FROM a LIMIT 0;${later}${task("job", EVERY_5, "INSERT INTO b SELECT id, n, late FROM a_s")}`,
  );
  expect(job.tables[0].definition.query).toBe("SELECT id, n, late\nFROM a");
});

describe("AI functions", () => {
  const notes =
    "CREATE TABLE notes (id INT, day DATE, body STRING); CREATE STREAM s ON TABLE notes; CREATE TABLE b (day DATE, x STRING, y STRING);";
  const load = (select: string, options = {}) =>
    planned(notes + task("job", EVERY_5, `INSERT INTO b ${select}`), options).job;
  const TWICE = "SELECT day, r:a, r:b FROM (SELECT day, AI_EXTRACT(body, ['a', 'b']) AS r FROM s)";

  test("are not repeated by flattening, and are left out of parity", () => {
    const [{ definition, comparison }] = load(TWICE).tables;
    expect(definition.query.match(/AI_EXTRACT/g)).toHaveLength(1);
    expect(comparison.columns.map(({ leftOut }) => leftOut)).toEqual([null, "ai", "ai"]);
  });

  test("are paid for again unless the old rows are frozen and backfilled", () => {
    const frozenWhere = "day < '2026-01-01'";
    expect(load(TWICE).warnings).toContainEqual(expect.stringContaining("paid for again"));
    expect(load(TWICE, { frozenWhere }).warnings).toEqual([]);
    expect(load(TWICE, { frozenWhere, iceberg: true }).warnings).toContainEqual(
      expect.stringContaining("cannot be backfilled"),
    );
    expect(standing(load(TWICE, { frozenWhere: "day < (SELECT MAX(day) FROM notes)" }))).toEqual(["unsupported-query"]);
  });

  test("move from a filter to a table upstream, behind the other filters", () => {
    const { tables } = load("SELECT day, body, 'x' FROM s WHERE id > 0 AND AI_FILTER(body)");
    expect(tables.map(({ definition }) => definition.query)).toEqual([
      "SELECT day, body, AI_FILTER(body) AS ai_answer\nFROM notes\nWHERE id > 0",
      "SELECT day, body AS x, 'x' AS y\nFROM b_dt_asked\nWHERE ai_answer",
    ]);
  });
});

test.each([
  ["SELECT id, n FROM a_s WHERE n > {{ low }}", "SELECT id, n\nFROM a\nWHERE n > {{ low }}"],
  [
    "SELECT id, REDUCE([1], 0, (sum, n) -> n + x) FROM (SELECT id, n AS x FROM a_s)",
    "SELECT id, REDUCE([1], 0, (sum, n) -> n + a.n)::INT AS n\nFROM a",
  ],
])("%s keeps the meaning of its names", (select, query) => {
  const { job } = planned(streamed("a") + table("b") + task("job", EVERY_5, `INSERT INTO b ${select}`));
  expect(job.tables[0].definition.query).toBe(query);
});
