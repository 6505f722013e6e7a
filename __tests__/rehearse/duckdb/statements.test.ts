import { StatementFailed, Unsupported } from "../../../src/rehearse/duckdb";
import { name, useSandbox } from "./support";

const { sandbox, run, rows, contents, table } = useSandbox();

const tables = async (source: (string | number | null)[][]) => {
  await table("t (id INT, v VARCHAR)", [
    [1, "old"],
    [2, "kept"],
  ]);
  await table("s (id INT, v VARCHAR)", source);
};
const merge = (clauses: string) => `MERGE INTO t USING s ON t.id = s.id ${clauses}`;
const UPSERT = merge(
  "WHEN MATCHED THEN UPDATE SET t.v = s.v WHEN NOT MATCHED THEN INSERT (t.id, t.v) VALUES (id, s.v)",
);

describe("MERGE", () => {
  test("updates and inserts, with qualified target columns", async () => {
    await tables([
      [1, "new"],
      [3, "added"],
      [null, "no key"],
    ]);
    expect((await run(UPSERT)).rows).toEqual([["3"]]);
    expect(contents("t")).toEqual(["1|new", "2|kept", "3|added", "NULL|no key"]);
  });

  test("takes the first clause that applies", async () => {
    await tables([
      [1, "gone"],
      [2, null],
      [3, "gone"],
    ]);
    await run(
      merge(`WHEN MATCHED AND s.v = 'gone' THEN DELETE WHEN MATCHED THEN UPDATE SET v = t.v || '!'
        WHEN NOT MATCHED AND v <> 'gone' THEN INSERT VALUES (id, v)`),
    );
    expect(contents("t")).toEqual(["2|kept!"]);
  });

  test.each([
    ["two updates", UPSERT],
    ["an update and a delete", merge("WHEN MATCHED AND s.v = 'a' THEN DELETE WHEN MATCHED THEN UPDATE SET v = s.v")],
  ])("fails on %s of one row, and changes nothing", async (_, sql) => {
    await tables([
      [3, "c"],
      [1, "a"],
      [1, "b"],
    ]);
    await expect(run(sql)).rejects.toThrow(StatementFailed);
    expect(contents("t")).toEqual(["1|old", "2|kept"]);
  });

  test.each([
    ["all delete", merge("WHEN MATCHED THEN DELETE"), ["2|kept"]],
    ["have one that acts", merge("WHEN MATCHED AND s.v = 'b' THEN UPDATE SET v = s.v"), ["1|b", "2|kept"]],
  ])("accepts duplicates that %s", async (_, sql, expected) => {
    await tables([
      [1, "a"],
      [1, "b"],
    ]);
    await run(sql);
    expect(contents("t")).toEqual(expected);
  });

  test("inserts every unmatched duplicate", async () => {
    await tables([
      [3, "a"],
      [3, "b"],
    ]);
    await run(UPSERT);
    expect(contents("t")).toEqual(["1|old", "2|kept", "3|a", "3|b"]);
  });

  test("picks one duplicate with ERROR_ON_NONDETERMINISTIC_MERGE = FALSE", async () => {
    await tables([
      [1, "a"],
      [1, "b"],
    ]);
    await run(UPSERT, { errorOnNondeterministicMerge: false });
    expect(contents("t")).toEqual([expect.stringMatching(/^1\|[ab]$/), "2|kept"]);
  });

  test("ALL BY NAME ignores the order of the columns", async () => {
    await tables([
      [1, "new"],
      [3, "added"],
    ]);
    await run(`MERGE INTO t USING (SELECT v, id FROM s) x ON t.id = x.id
      WHEN MATCHED THEN UPDATE ALL BY NAME WHEN NOT MATCHED THEN INSERT ALL BY NAME`);
    expect(contents("t")).toEqual(["1|new", "2|kept", "3|added"]);
  });

  test("takes subqueries in its clauses", async () => {
    await tables([
      [1, "a"],
      [3, "b"],
    ]);
    await run(
      merge(`AND s.id IN (SELECT id FROM s) WHEN MATCHED THEN UPDATE SET v = (SELECT MAX(v) FROM s)
        WHEN NOT MATCHED AND NOT EXISTS (SELECT 1 FROM t x WHERE x.v = s.v) THEN INSERT (id) VALUES (s.id)`),
    );
    expect(contents("t")).toEqual(["1|b", "2|kept", "3|NULL"]);
  });

  test("reads a stream's metadata through a subquery that does not select it", async () => {
    await tables([]);
    await table("changes (id INT, METADATA$ACTION VARCHAR)", [
      [1, "DELETE"],
      [2, "INSERT"],
    ]);
    await run(`MERGE INTO t USING (SELECT id FROM changes) c ON t.id = c.id
      WHEN MATCHED AND METADATA$ACTION = 'DELETE' THEN DELETE`);
    expect(contents("t")).toEqual(["2|kept"]);
    expect(await rows("SELECT * FROM (SELECT id FROM changes) WHERE METADATA$ACTION = 'INSERT'")).toEqual(["2"]);
  });

  test("SELF and CHANGES stand for other tables", async () => {
    await tables([]);
    await table("all_changes (id INT, METADATA$ACTION VARCHAR)", [[1, "DELETE"]]);
    await table("appends (id INT, METADATA$ACTION VARCHAR)", [[2, "INSERT"]]);
    await sandbox().alias(name("SELF"), name("t"));
    const changes = (_: unknown, appendOnly: boolean) => name(appendOnly ? "appends" : "all_changes");
    const port = (clause: string) => `MERGE INTO SELF USING (SELECT s.* FROM s CHANGES(${clause})) c ON SELF.id = c.id
      WHEN MATCHED THEN UPDATE SET v = c.METADATA$ACTION`;
    await run(port(""), { changes });
    await run(port("INFORMATION => APPEND_ONLY"), { changes });
    expect(contents("t")).toEqual(["1|DELETE", "2|INSERT"]);
  });

  test("shreds JSON into 600 columns", async () => {
    const types = ["VARCHAR(50)", "NUMBER(10,2)", "TIMESTAMP_NTZ", "BOOLEAN"];
    const columns = Array.from({ length: 600 }, (_, i) => ({ id: `c${i}`, type: types[i % 4] }));
    const samples = ["x", "1.5", "2024-01-02 03:04:05", "true"];
    const document = Object.fromEntries(columns.map(({ id }, i) => [id, samples[i % 4]]));
    await table("docs (v VARIANT)", [[JSON.stringify(document)]]);
    await table(`wide (${columns.map(({ id, type }) => `${id} ${type}`)})`);
    await run(`MERGE INTO wide USING (SELECT ${columns.map(({ id, type }) => `v:${id}::${type} ${id}`)} FROM docs) s
      ON wide.c0 = s.c0 WHEN MATCHED THEN UPDATE ALL BY NAME WHEN NOT MATCHED THEN INSERT ALL BY NAME`);
    expect(contents("wide")).toEqual([Object.values(document).join("|")]);
  });
});

describe("writing a column", () => {
  test("fills in defaults and identities", async () => {
    await table(
      "t (n INT AUTOINCREMENT, k INT DEFAULT seq.NEXTVAL, v VARCHAR DEFAULT 'none', at DATE DEFAULT CURRENT_DATE)",
    );
    await run("INSERT INTO t (v) VALUES ('a'), (NULL), (DEFAULT)");
    expect(contents("t")).toEqual(["1|1|a|2024-06-15", "2|2|NULL|2024-06-15", "3|3|none|2024-06-15"]);
  });

  test("computes a virtual column", async () => {
    await table("t (a INT, twice INT AS (a * 2))");
    await run("INSERT INTO t SELECT 4");
    expect(await rows("SELECT * FROM t")).toEqual(["4|8"]);
  });

  test("casts to its type on INSERT and on UPDATE", async () => {
    await table("t (i INT, d NUMBER(5,1), s VARCHAR, day DATE)");
    await run("INSERT INTO t SELECT 2.5::FLOAT, 1.25, PARSE_JSON('\"x\"'), '2024-01-02 23:00:00'::TIMESTAMP");
    expect(contents("t")).toEqual(["3|1.3|x|2024-01-02"]);
    await run("UPDATE t SET i = -0.5, d = d + 0.04, s = d * 1.5");
    expect(contents("t")).toEqual(["-1|1.3|1.95|2024-01-02"]);
  });

  test.each([
    ["NULL, 'a', 1", "non-nullable column ID"],
    ["1, 'abc', 1", "too long for VARCHAR(2)"],
    ["1, 'a', 100", "100"],
    ["'x', 'a', 1", '"x"'],
    ["1 / 0, 'a', 1", "Division by zero"],
  ])("fails on %s", async (values, message) => {
    await table("t (id INT NOT NULL, v VARCHAR(2), n NUMBER(3,1))");
    const failure = run(`INSERT INTO t VALUES (0, 'ok', 0), (${values})`);
    await expect(failure).rejects.toThrow(StatementFailed);
    await expect(failure).rejects.toThrow(message);
    expect(contents("t")).toEqual([]);
  });

  test("a column with no declared type takes part in arithmetic", async () => {
    await table("t (total)");
    await table("u (total NUMBER(9,2))");
    await run("INSERT ALL INTO t INTO u SELECT 9.50");
    await run("UPDATE t SET total = GREATEST(total + 1, 2)");
    expect([contents("t"), contents("u")]).toEqual([["10.5"], ["9.5"]]);
  });
});

describe("other statements", () => {
  test.each([
    ["INSERT OVERWRITE INTO t SELECT id + 1, v FROM t", ["2|old", "3|kept"]],
    ["INSERT OVERWRITE INTO t DELETING WHERE (id = 1) SELECT 5, 'x'", ["2|kept", "5|x"]],
    ["INSERT INTO t (v, id) (WITH c AS (SELECT 'x', 7) SELECT * FROM c)", ["1|old", "2|kept", "7|x"]],
    ["UPDATE t SET v = s.v FROM s WHERE s.id = t.id AND s.v = 'b'", ["1|b", "2|kept"]],
    ["UPDATE t x SET v = 'any' FROM s WHERE s.id = x.id", ["1|any", "2|kept"]],
    ["DELETE FROM t USING s WHERE s.id = t.id", ["2|kept"]],
    ["DELETE FROM t WHERE id NOT IN (SELECT id FROM s)", ["1|old"]],
    ["TRUNCATE TABLE t", []],
    ["CREATE OR REPLACE TABLE t AS SELECT v, COUNT(*) n FROM t GROUP BY v", ["kept|1", "old|1"]],
  ])("%s", async (sql, expected) => {
    await tables([
      [1, "a"],
      [1, "b"],
    ]);
    await run(sql);
    expect(contents("t")).toEqual(expected);
  });

  test.each([
    ["FIRST", ["3"], ["2"]],
    ["ALL", ["3"], ["2", "3"]],
  ])("INSERT %s", async (word, big, medium) => {
    for (const target of ["big", "medium", "other"]) await table(`${target} (n INT)`);
    await run(`INSERT ${word} WHEN n > 2 THEN INTO big WHEN n > 1 THEN INTO medium (n) VALUES (n) ELSE INTO other
      SELECT $1 AS n FROM VALUES (1), (2), (3), (NULL)`);
    expect(["big", "medium", "other"].map(contents)).toEqual([big, medium, ["1", "NULL"]]);
  });

  test("a temporary table is there for statements prepared before it is filled", async () => {
    await tables([[7, "a"]]);
    const create = await sandbox().prepare("CREATE OR REPLACE TEMP TABLE batch AS SELECT id * 2 AS id, v FROM s");
    const insert = await sandbox().prepare("INSERT INTO t SELECT * FROM batch");
    for (const step of [create, insert, create, insert]) await step.run();
    expect(contents("t")).toEqual(["14|a", "14|a", "1|old", "2|kept"]);
  });

  test("a sum may be wider than its column", async () => {
    await table("digits (n NUMBER(1))", [[9], [9]]);
    await run("CREATE TEMP TABLE total AS SELECT SUM(n) n FROM digits ORDER BY SUM(n)");
    expect(await rows("SELECT MAX(n) FROM total")).toEqual(["18"]);
  });

  test("a prepared query follows a table that is replaced with other columns", async () => {
    await tables([]);
    const read = await sandbox().prepare("SELECT * FROM t");
    await run("CREATE OR REPLACE TABLE t (x) AS SELECT 1.50");
    expect(await read.run()).toEqual({ columns: ["X"], rows: [["1.5"]] });
  });

  test.each([
    ["INSERT INTO t SELECT 1", "1 values are written to 2 columns of T"],
    ["INSERT INTO t (nope) SELECT 1", "There is no column NOPE in T"],
    ["INSERT INTO absent SELECT 1", "There is no definition of ABSENT"],
    [merge("WHEN MATCHED THEN UPDATE SET v = v"), "The column name V is ambiguous"],
    ["GRANT ALL", "Expected SELECT"],
  ])("%s is unsupported", async (sql, reason) => {
    await tables([]);
    await expect(run(sql)).rejects.toThrow(Unsupported);
    await expect(run(sql)).rejects.toThrow(reason);
  });
});
