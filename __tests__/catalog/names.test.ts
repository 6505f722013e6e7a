import { idOf, parseName } from "../../src/sql/names";
import { catalogOf } from "../support/catalog";
import { columnsOf, fixture, ids, relationIn, streamIn, tableIn, taskIn, writers } from "./support";

const targetOf = (catalog, task = catalog.tasks[0]) =>
  catalog.resolve(task.steps[0].statement.target.name, task.steps[0].scope);

describe("context", () => {
  test.each([
    ["USE DATABASE d; CREATE TABLE t (x INT)", "D.PUBLIC.T"],
    ["USE d; USE SCHEMA s; CREATE TABLE t (x INT)", "D.S.T"],
    ['CREATE DATABASE d; CREATE SCHEMA "s"; CREATE TABLE t (x INT)', 'D."s".T'],
    ["USE SCHEMA d.s; CREATE TABLE e..t (x INT)", "E.PUBLIC.T"],
    ["SET (a, b) = ('d', 's'); SET c = $a || '.' || $b; USE SCHEMA IDENTIFIER($c); CREATE TABLE t (x INT)", "D.S.T"],
    ["USE DATABASE IDENTIFIER($db); CREATE TABLE s.t (x INT)", "<% db %>.S.T"],
    ["CREATE DATABASE ROLE r; CREATE TABLE t (x INT)", "T"],
  ])("%s", (sql, name) => expect(ids(catalogOf(sql).relations)).toEqual([name]));

  test("starts from the options in each file", () => {
    const files = { "a.sql": "USE SCHEMA x; CREATE TABLE t (x INT)", "b.sql": "CREATE TABLE t (x INT)" };
    expect(ids(catalogOf(files, { database: "d", schema: "s" }).relations)).toEqual(["D.X.T", "D.S.T"]);
    expect(() => catalogOf("", { schema: "a b" })).toThrow("--schema takes one name");
  });
});

describe("binding", () => {
  test.each([
    ["CREATE TABLE t (x INT)", "d.s.t", "table D.S.T"],
    ["CREATE TABLE d.s.t (x INT)", "t", "table D.S.T"],
    ["CREATE TABLE d.s.t (x INT); CREATE TABLE d.r.t (x INT)", "t", "undefined T"],
    ["CREATE TABLE d.s.t (x INT); CREATE TABLE d.r.t (x INT)", "r.t", "table D.R.T"],
    ["CREATE TABLE d.public.t (x INT); USE SCHEMA d.s", "t", "table D.PUBLIC.T"],
    ["CREATE TABLE d.r.t (x INT); USE SCHEMA d.s", "t", "undefined D.S.T"],
    ['CREATE TABLE "t" (x INT)', "t", "undefined T"],
    ["CREATE TABLE {{ db }}.s.t (x INT)", "{{db}}.s.t", "table {{ db }}.S.T"],
    ["CREATE TABLE {{ db }}.s.t (x INT)", "prod.s.t", "table {{ db }}.S.T"],
    ["CREATE TABLE t_&{env} (x INT)", "t_prod", "table T_&{env}"],
    ["CREATE TABLE {{ a }}.s.t (x INT); CREATE TABLE {{ b }}.s.t (x INT)", "prod.s.t", "undefined PROD.S.T"],
    ["CREATE TABLE {{ raw }}.t (x INT)", "{{ mart }}.t", "undefined {{ mart }}.T"],
    ["CREATE TABLE {{ name }} (x INT)", "t", "undefined T"],
  ])("%s, then %s", (before, name, expected) => {
    const target = targetOf(catalogOf(`${before}; CREATE TASK k AS DELETE FROM ${name}`));
    expect(`${target.kind} ${idOf(target.name)}`).toBe(expected);
  });

  test("two names never bind to one definition", () => {
    const catalog = catalogOf("CREATE TABLE t (x INT); CREATE TASK k AS INSERT INTO mart.t SELECT * FROM raw.t");
    expect([relationIn(catalog, "mart.t").kind, relationIn(catalog, "raw.t").kind]).toEqual(["undefined", "undefined"]);
  });

  test("a definition that took a full name fits no other", () => {
    const catalog = catalogOf("CREATE TABLE t (x INT); CREATE TASK k AS DELETE FROM d.mart.t");
    expect(relationIn(catalog, "d.raw.t").kind).toBe("undefined");
  });

  test("a templated binding is noted", () => {
    const catalog = catalogOf("CREATE TABLE {{ db }}.s.t (x INT); CREATE TASK k AS DELETE FROM prod.s.t");
    const note = "PROD.S.T has no definition of its own, and was taken to be {{ db }}.S.T.";
    expect(catalog.tasks[0].notes).toEqual([note]);
    const notes = new Set<string>();
    catalog.resolve(parseName("prod.s.t"), catalog.tasks[0].scope, notes);
    expect([...notes]).toEqual([note]);
  });

  test.each(["snowflake.account_usage.usage", "prod.information_schema.usage"])(
    "%s is Snowflake's own, and no table of the input",
    (name) => {
      for (const defined of ["&{db}.&{s}.usage", "usage"]) {
        const catalog = catalogOf(`CREATE TABLE ${defined} (x INT);
          CREATE TASK k AS INSERT INTO ${defined} SELECT x FROM ${name};
          CREATE TASK purge AS DELETE FROM {{ other }}.{{ place }}.usage`);
        expect(relationIn(catalog, name).kind).toBe("undefined");
        expect(writers(catalog, relationIn(catalog, name))).toEqual([]);
        expect(catalog.tasks[0].notes).toEqual([]);
      }
    },
  );

  test("a name finds the one template that fits among thousands", () => {
    const tables = Array.from({ length: 3000 }, (_, i) => `CREATE TABLE d.s.{{ env }}_t${i}_{{ v }} (x INT);`);
    const catalog = catalogOf(tables.join("\n"));
    expect(idOf(relationIn(catalog, "d.s.prod_t1234_v2").name)).toBe("D.S.{{ env }}_T1234_{{ v }}");
    expect(relationIn(catalog, "d.s.prod_t3000_v2").kind).toBe("undefined");
  });

  test("vars fill templates, and locations stay true", () => {
    const sql = "USE SCHEMA {{ db }}.&s; CREATE TASK k_<% other %> SCHEDULE = $every AS SELECT 1";
    const [task] = catalogOf(sql, { vars: { DB: "production", s: "raw", every: "2 M" } }).tasks;
    expect([idOf(task.name), task.schedule.seconds]).toEqual(["PRODUCTION.RAW.K_<% other %>", 120]);
    expect(task.location.column).toBe(sql.indexOf("CREATE") + 1);
  });

  test("GET_DDL's stream sources", () => {
    const dump = fixture("dump.sql");
    const sources = (sql) => ids(catalogOf(sql).relations.flatMap(({ source }) => source ?? []));
    expect(sources(dump)).toEqual(["SHOP.RAW.REFUNDS", "SHOP.RAW.ORDERS"]);
    for (const space of ["  ", "\u00a0", "\n\t"]) {
      const spaced = dump.replace(/^create or replace stream .*/gm, (line) => line.replaceAll(" ", space));
      expect(sources(spaced)).toEqual(sources(dump));
    }
    expect(sources(`${dump}CREATE TABLE shop.old.refunds (x INT)`)[0]).toBe("SHOP.MART.REFUNDS");
    const { tasks } = catalogOf(`${dump}CREATE TASK k AS INSERT INTO t SELECT * FROM mart.refunds_stream`);
    expect(tasks.at(-1).notes).toEqual([expect.stringContaining("taken to be SHOP.RAW.REFUNDS")]);
  });
});

describe("migrations", () => {
  test("replay in version order, across subfolders", () => {
    const catalog = catalogOf({
      "m/always/A__resume.sql": "ALTER TASK k RESUME",
      "m/R__task.sql": "CREATE OR REPLACE TASK k AS SELECT 2",
      "m/v1/U1.10__undo.sql": "DROP TABLE t",
      "m/v1/V1.10__drop.sql": "ALTER TABLE t DROP COLUMN a; DROP TASK old; DROP TABLE u",
      "m/v1/V1.2__start.sql": "CREATE TABLE t (a INT); CREATE TASK k AS SELECT 1; CREATE TASK old AS DELETE FROM t",
      "m/v1/V1.9__add.sql": "ALTER TABLE t ADD b INT; CREATE TABLE u (a INT)",
    });
    expect(catalog.relations.map(columnsOf)).toEqual([["B"]]);
    expect(catalog.tasks.map(({ supersededAt }) => supersededAt?.file)).toEqual([
      "m/R__task.sql",
      "m/v1/V1.10__drop.sql",
      undefined,
    ]);
    expect(taskIn(catalog, "K").state).toBe("started");
    expect(writers(catalog, tableIn(catalog, "t"))).toEqual([]);
  });

  test("of two environments leave each other alone", () => {
    const sql = "DROP TASK IF EXISTS d.s.k; CREATE TASK d.s.k AS SELECT 1";
    const { tasks } = catalogOf({ "dev/V1__k.sql": sql, "prod/V1__k.sql": sql });
    expect(tasks.map(({ supersededAt }) => supersededAt)).toEqual([null, null]);
  });

  test("a dropped schema takes its objects", () => {
    const catalog = catalogOf({
      "V1__a.sql": "CREATE TABLE d.s.t (a INT); CREATE TABLE d.r.t (a INT); DROP SCHEMA d.s",
    });
    expect(ids(catalog.relations)).toEqual(["D.R.T"]);
  });
});

describe("copies", () => {
  const table = (column) => `CREATE TABLE d.s.t (${column} INT);`;
  const task = "CREATE TASK d.s.k AS INSERT INTO t VALUES (1);";
  const purge = "CREATE TASK d.s.purge AS DELETE FROM t;";

  test("within a folder the last wins", () => {
    const catalog = catalogOf({ "a.sql": table("a") + task, "b.sql": table("b") + task });
    expect(catalog.tasks.map(({ supersededAt }) => supersededAt?.file)).toEqual(["b.sql", undefined]);
    expect(columnsOf(targetOf(catalog, catalog.tasks[1]))).toEqual(["B"]);
  });

  test.each([
    ["dev/tables", "dev/tasks", "prod/tables", "prod/tasks"],
    ["tables/dev", "tasks/dev", "tables/prod", "tasks/prod"],
  ])("a task binds to the nearest: %s", (a, b, c, d) => {
    const catalog = catalogOf({
      [`${a}/t.sql`]: table("dev"),
      [`${b}/k.sql`]: task,
      [`${c}/t.sql`]: table("prod"),
      [`${d}/k.sql`]: task + purge,
    });
    const [dev, prod] = catalog.tasks.map((each) => targetOf(catalog, each));
    expect([columnsOf(dev), columnsOf(prod)]).toEqual([["DEV"], ["PROD"]]);
    expect(writers(catalog, dev)).toEqual(["task D.S.K: insert"]);
    expect(writers(catalog, prod)).toEqual(["task D.S.K: insert", "task D.S.PURGE: delete"]);
    expect(catalog.tasks[0].notes).toEqual([expect.stringContaining(`also defined at ${d}/k.sql:1`)]);
  });

  test("copies of a task that share a table are not each other's writers", () => {
    const catalog = catalogOf({ "t.sql": table("a"), "dev/k.sql": task, "prod/k.sql": task });
    expect(catalog.writersOf(targetOf(catalog), catalog.tasks[0])).toMatchObject([{ location: { file: "dev/k.sql" } }]);
  });

  test.each([purge, table("own") + purge])("another task in another folder is a writer: %s", (other) => {
    const catalog = catalogOf({ "dev/a.sql": table("a") + task, "prod/a.sql": table("a") + task, "ops/a.sql": other });
    for (const each of catalog.tasks.slice(0, 2)) {
      expect(writers(catalog, targetOf(catalog, each), each)).toContain("task D.S.PURGE: delete");
    }
  });

  test("an ALTER waits for the copy nearest to it", () => {
    const catalog = catalogOf({
      "dev/t.sql": table("a"),
      "prod/alter.sql": "ALTER TABLE d.s.t ADD b INT",
      "prod/t.sql": table("a"),
    });
    expect(catalog.relations.map(columnsOf)).toEqual([["A"], ["A", "B"]]);
  });

  test("an ALTER above the CREATE in one file meant the old object", () => {
    expect(catalogOf(`ALTER TASK IF EXISTS d.s.k SUSPEND; ${task}`).tasks[0].state).toBeNull();
  });
});

describe("who touches what", () => {
  test("in a dump", () => {
    const catalog = catalogOf(fixture("dump.sql"));
    const [orders, totals] = [tableIn(catalog, "raw.orders"), tableIn(catalog, "mart.totals")];
    expect(writers(catalog, orders)).toEqual(["task SHOP.RAW.PURGE: delete", "pipe SHOP.RAW.INGEST: load"]);
    expect(catalog.writersOf(totals)).toMatchObject([{ verbs: ["update", "insert"], updated: ["TOTAL"] }]);
    expect(catalog.consumersOf(streamIn(catalog, "orders_stream"))).toMatchObject([{ label: "task SHOP.RAW.LOAD" }]);
    expect(ids(catalog.streamsOn(orders))).toEqual(["SHOP.RAW.ORDERS_STREAM"]);
    expect(ids(catalog.dependantsOf(totals))).toEqual(["SHOP.MART.TOP_STORES"]);
  });

  const python = (code) => `CREATE PROCEDURE p(n STRING) RETURNS INT LANGUAGE PYTHON HANDLER = 'f' AS $$${code}$$;`;
  test.each([
    ["INSERT INTO t VALUES (1), (2)", "a statement: insert"],
    ["SHOW TASKS ->> DELETE FROM t", "a statement: delete"],
    ["TRUNCATE TABLE IF EXISTS t", "a statement: truncate"],
    ["CREATE TASK k AS INSERT OVERWRITE INTO t SELECT 1", "task D.S.K: replace"],
    ["CREATE TASK k AS CREATE OR REPLACE TABLE t CLONE u", "task D.S.K: replace"],
    ["CREATE TASK k AS ALTER TABLE u SWAP WITH t", "task D.S.K: replace"],
    ["CREATE TASK k AS INSERT FIRST WHEN a THEN INTO u ELSE INTO t SELECT 1 a", "task D.S.K: insert"],
    ["CREATE TASK k AS MERGE INTO t USING ?? WHEN MATCHED THEN DELETE", "task D.S.K: delete"],
    ["CREATE TASK k AS DELETE FROM {{ db }}.s.t", "task D.S.K: delete"],
    ["CREATE TASK k AS EXECUTE IMMEDIATE 'DELETE FROM t WHERE x < ' || CURRENT_DATE", "task D.S.K: delete"],
    ["CREATE TASK k AS EXECUTE IMMEDIATE 'DELETE FROM ' || CURRENT_DATABASE() || '.s.t'", "task D.S.K: delete"],
    ["CREATE TASK k AS BEGIN LET n := 't'; EXECUTE IMMEDIATE 'TRUNCATE ' || n || f(); END", "task D.S.K: truncate"],
    ["CREATE PROCEDURE p() RETURNS INT AS 'UPDATE t SET x = 1'", "procedure D.S.P: update"],
    [python('s.sql(f"delete from {db}.s.t")'), "procedure D.S.P: delete"],
    [python('df.write.save_as_table("t")'), "procedure D.S.P: insert replace"],
    [`${python('s.sql(f"delete from {n}")')} CREATE TASK k AS CALL p('t')`, "task D.S.K: delete"],
    ["ALTER TABLE t ADD STORAGE LIFECYCLE POLICY p ON (x)", "storage lifecycle policy d.s.p: delete"],
    ["CREATE TASK o.k AS CREATE OR REPLACE SCHEMA s CLONE prod.s", "task D.O.K: replace"],
    ["CREATE TASK o.k AS ALTER SCHEMA next SWAP WITH d.s", "task D.O.K: replace"],
    ["CREATE TASK e.o.k AS DROP DATABASE IF EXISTS d", "task E.O.K: replace"],
    ["CREATE ALERT a IF (EXISTS (SELECT 1)) THEN DELETE FROM t", "alert D.S.A: delete"],
  ])("%s", (sql, writer) => {
    const catalog = catalogOf(`USE SCHEMA d.s; CREATE TABLE t (x INT); ${sql}`);
    expect(writers(catalog, tableIn(catalog, "d.s.t"))).toEqual([writer]);
  });

  test.each([
    "CREATE TASK k AS DELETE FROM r.t",
    "CREATE TASK k AS BEGIN CREATE SCHEMA IF NOT EXISTS s; ALTER SCHEMA s SET COMMENT = 'x'; DROP SCHEMA r; END",
    "CREATE TABLE u (x INT) WITH STORAGE LIFECYCLE POLICY p ON (x); CREATE OR REPLACE TABLE t CLONE u",
    "CREATE TASK k AS SELECT ?? -- DELETE FROM t\n1",
    "CREATE TASK k AS BEGIN CREATE TEMP TABLE t AS SELECT 1 x; DELETE FROM t; END",
  ])("no writer: %s", (sql) => {
    const catalog = catalogOf(`USE SCHEMA d.s; CREATE TABLE t (x INT); ${sql}`);
    expect(writers(catalog, tableIn(catalog, "d.s.t"))).toEqual([]);
  });

  test.each([
    ["{{ db | upper }}", ["task K: delete"]],
    ["{{ db.lower() }}", ["task K: delete"]],
    ["{{ other }}", []],
  ])("a write to %s.s.t, beside {{ db }}.s.t", (database, expected) => {
    const catalog = catalogOf(`CREATE TABLE {{ db }}.s.t (x INT); CREATE TASK k AS DELETE FROM ${database}.s.t`);
    expect(writers(catalog, catalog.relations[0])).toEqual(expected);
  });

  test("a name that fits several tables counts as a writer of each", () => {
    const catalog = catalogOf("CREATE TABLE a.t (x INT); CREATE TABLE b.t (x INT); CREATE TASK k AS DELETE FROM t");
    expect(catalog.relations.flatMap((table) => writers(catalog, table))).toEqual(["task K: delete", "task K: delete"]);
  });

  test.each([
    ["CREATE TASK k AS COPY INTO @out FROM (SELECT * FROM s)", 1],
    ["CREATE TASK k AS COPY INTO @out FROM s FILE_FORMAT = (TYPE = CSV)", 1],
    ["CREATE TASK k AS INSERT INTO u SELECT ?? FROM s", 1],
    ["CREATE TABLE u AS SELECT * FROM s", 1],
    ["CREATE TASK k AS CREATE OR REPLACE STREAM s ON TABLE t", 1],
    ["CREATE TASK k AS CREATE STREAM IF NOT EXISTS s ON TABLE t", 0],
    ["CREATE VIEW v AS SELECT * FROM v, s; INSERT INTO u SELECT * FROM v", 1],
    ["CREATE TASK k AS SELECT * FROM s", 0],
  ])("consumers of a stream: %s", (sql, count) => {
    const catalog = catalogOf(`CREATE STREAM s ON TABLE t; ${sql}`);
    expect(catalog.consumersOf(streamIn(catalog, "s"))).toHaveLength(count);
  });
});
