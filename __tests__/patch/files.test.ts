/** Desired-state SQL files: the bytes, the paths and the places. */
import { join } from "node:path";
import { plan } from "../../src/api";
import {
  lines,
  LOAD,
  outline,
  patched,
  PIPELINE,
  reasonFor,
  Repository,
  RESUME,
  SOURCE,
  STREAM,
  TARGET,
  TASK,
} from "./support";

const DEFINITION = ["GUARD", "DEFINE shop.mart.big"];
const HEAD = `-- Café, résumé  \n${SOURCE}\n\n`;
const TAIL = "\n\n\tCREATE TABLE   shop.mart.other (a INT) ;";
const BETWEEN = `${HEAD}${[TARGET, STREAM, TASK, RESUME].join("\n")}${TAIL}`;

describe("bytes", () => {
  test.each([
    ["LF with no final newline", (text) => Buffer.from(text)],
    ["CRLF", (text) => Buffer.from(text.replaceAll("\n", "\r\n"))],
    ["Windows-1252", (text) => Buffer.from(text, "latin1")],
  ])("%s stays as it is around the change", async (_, encode) => {
    const path = 'my ddl/größe "1".sql';
    const repository = new Repository({ [path]: encode(BETWEEN) }, "my ddl");
    await repository.apply();
    const bytes = repository.bytes(path);
    expect(bytes.subarray(0, encode(HEAD).length)).toEqual(encode(HEAD));
    expect(bytes.subarray(-encode(TAIL).length)).toEqual(encode(TAIL));
    expect(new Set(bytes.toString().match(/\r?\n/g)).size).toBe(1);
    await repository.expectChecked();
  });

  test("a byte order mark survives a change to the first line, and a missing newline one to the last", async () => {
    const repository = new Repository({ "1.sql": SOURCE, "2.sql": `\ufeff${TARGET}\n${STREAM}\n\n-- Load\n${TASK}` });
    await repository.apply();
    expect(repository.text("2.sql")).toMatch(/^\ufeffEXECUTE IMMEDIATE[^]*amount > 100;$/);
  });

  test("UTF-16 has no diff, and keeps its encoding when written", async () => {
    const result = await new Repository({ "a.sql": Buffer.from(`\ufeff${BETWEEN}`, "utf16le") }).draft();
    expect(() => result.diff()).toThrow(/UTF-16.*--write/);
    expect(Buffer.from(result.files[0].contents).toString("utf16le")).toMatch(
      /^\ufeff-- Café[^]*CREATE OR ALTER DYNAMIC/,
    );
  });

  test("a statement's own comment goes with it, and a section's stays", async () => {
    const other = "CREATE TABLE shop.mart.other (a INT);";
    const sql = lines(
      SOURCE,
      TARGET,
      "",
      "-- ==== Streams ====",
      STREAM,
      "",
      "-- Loads it",
      `${TASK} -- often`,
      "",
      other,
    );
    expect((await patched(sql)).outline).toEqual([SOURCE, ...DEFINITION, "-- ==== Streams ====", other]);
  });

  test("hostile names stay text", async () => {
    const name = `"../a'b $$ \`|</script>"`;
    const repository = new Repository({ "ddl/a.sql": PIPELINE.replaceAll("mart.big", () => `mart.${name}`) }, "ddl");
    const { files } = await repository.apply();
    expect(files.filter(({ path }) => !/^(ddl\/a\.sql|task2dt-rollout\/\w+\/[\w.-]+)$/.test(path))).toEqual([]);
    expect(repository.text("ddl/a.sql")).toContain(`CREATE OR ALTER DYNAMIC TABLE shop.mart.${name} (`);
    await repository.expectChecked();
  });
});

describe("the rollout scripts", () => {
  test("stand outside the input, where a run over the whole repository passes over them", async () => {
    const blocked = TASK.replace("ops.load", "ops.fast")
      .replace("5 MINUTES", "10 SECONDS")
      .replaceAll(/orders|big/g, "$&2");
    const repository = new Repository({ "ddl/a.sql": PIPELINE, "ddl/b.sql": blocked }, "ddl");
    await repository.apply();
    expect(repository.paths).toContain("task2dt-rollout/big/4_cutover.sql");
    expect(repository.text("ddl/a.sql")).toContain("Follow task2dt-rollout/big/README.md");
    expect(repository.text("ddl/b.sql")).toBe(blocked);
    expect(await plan(repository.root)).toMatchObject({ tasks: [{ task: "SHOP.OPS.FAST" }], problems: [] });
  });

  test("do not end in .sql inside the input, and leave an earlier folder alone", async () => {
    const repository = new Repository({ "a.sql": PIPELINE, "manual/big/README.md": "Mine" });
    await repository.apply({ rolloutDir: join(repository.root, "manual") });
    expect(repository.paths.filter((path) => path.endsWith(".sql"))).toEqual(["a.sql"]);
    expect(repository.text("manual/big-2/README.md")).toContain("-f 1_preflight.sql.txt");
    expect(repository.text("manual/big/README.md")).toBe("Mine");
  });
});

describe("the definition", () => {
  test("moves below a later source, and brings along what needs it", async () => {
    const view = "CREATE VIEW seen AS SELECT id FROM big;";
    const sql = lines(
      "USE SCHEMA shop.mart;",
      TARGET,
      "SELECT * FROM big;",
      view,
      "GRANT SELECT ON VIEW seen TO ROLE r;",
      "USE SCHEMA raw;",
      SOURCE,
      STREAM,
      TASK,
    );
    expect((await patched(sql)).outline).toEqual([
      ...["USE SCHEMA shop.mart;", "USE SCHEMA raw;", SOURCE, ...DEFINITION],
      ...[view.replace("seen", "shop.mart.seen"), "GRANT SELECT ON VIEW shop.mart.seen TO ROLE r;"],
    ]);
  });

  test.each([
    ["a warehouse", "CREATE WAREHOUSE wh;", LOAD],
    [
      "a function",
      "CREATE FUNCTION shop.ops.net(a NUMBER) RETURNS NUMBER AS 'a / 2';",
      LOAD.replace("SELECT id, amount", "SELECT id, net(amount)"),
    ],
    ["a new column", "ALTER TABLE shop.raw.orders ADD COLUMN tax NUMBER;", LOAD.replace("> 100", "> tax")],
  ])("comes after %s that it uses", async (_, need, load) => {
    const sql = lines(
      SOURCE,
      TARGET,
      STREAM,
      TASK.replace(LOAD, () => load),
      need,
    );
    expect((await patched(sql)).outline).toEqual([SOURCE, need, ...DEFINITION]);
  });

  test("takes the task's file where the table's comes too early, and emptied files go", async () => {
    const repository = new Repository({
      "tables/big.sql": TARGET,
      "tables/orders.sql": SOURCE,
      "streams/s.sql": STREAM,
      "tasks/load.sql": TASK,
    });
    await repository.apply();
    expect(repository.paths.filter((path) => path.endsWith(".sql"))).toEqual(["tables/orders.sql", "tasks/load.sql"]);
    expect(outline(repository.text("tasks/load.sql"))).toEqual(DEFINITION);
  });

  test("follows the order of !source, and a file that is run keeps a statement", async () => {
    const deploy = lines("!source z.sql", "!source big.sql", "!source load.sql");
    const repository = new Repository({
      "all.sql": deploy,
      "z.sql": SOURCE,
      "big.sql": TARGET,
      "load.sql": lines(STREAM, TASK),
    });
    expect((await repository.apply()).warnings).toEqual([]);
    expect(outline(repository.text("big.sql"))).toEqual(DEFINITION);
    expect(repository.text("load.sql")).toMatch(/^SELECT '.*';\n$/);
  });

  test("leaves alone a version that creates only the source", async () => {
    const repository = new Repository({ "a.sql": lines(TARGET, STREAM, TASK), "V1__raw.sql": SOURCE });
    await repository.apply();
    expect([repository.text("V1__raw.sql"), ...outline(repository.text("a.sql"))]).toEqual([SOURCE, ...DEFINITION]);
  });

  test("asks for an order that the files do not show", async () => {
    const { warnings } = await new Repository({
      "mart.sql": lines(TARGET, TASK),
      "raw.sql": lines(SOURCE, STREAM),
    }).apply();
    expect(warnings).toEqual([expect.stringMatching(/^Deploy .*raw.sql before .*mart.sql/)]);
  });

  test("is created by the task's role, on a source that keeps its change tracking", async () => {
    const sql = lines("USE ROLE loader;", SOURCE, STREAM, TARGET, "USE ROLE etl;", TASK, "SELECT 1;");
    expect((await patched(sql)).outline).toEqual([
      ...["USE ROLE loader;", SOURCE, "ALTER TABLE shop.raw.orders SET CHANGE_TRACKING = TRUE;"],
      ...["USE ROLE etl;", ...DEFINITION, "USE ROLE loader;", "USE ROLE etl;", "SELECT 1;"],
    ]);
  });

  test("cannot pass a statement that needs it and cannot move", async () => {
    const sql = lines(TARGET, "CREATE TABLE shop.mart.copy AS SELECT * FROM shop.mart.big;", SOURCE, STREAM, TASK);
    expect(await reasonFor(sql)).toMatch(/a.sql:2 needs SHOP.MART.BIG/);
  });

  test("warns of a source that a redeploy replaces", async () => {
    const { warnings } = await patched(PIPELINE.replace("CREATE TABLE IF NOT EXISTS", "CREATE OR REPLACE TABLE"));
    expect(warnings).toMatch(/a.sql:1 replaces SHOP.RAW.ORDERS each time/);
  });

  test("warns of it beneath a view too", async () => {
    const view = "CREATE VIEW shop.raw.recent AS SELECT id, amount FROM shop.raw.orders;";
    const stream = STREAM.replace("TABLE shop.raw.orders", "VIEW shop.raw.recent");
    const source = SOURCE.replace("CREATE TABLE IF NOT EXISTS", "CREATE OR REPLACE TABLE");
    const { warnings } = await patched(lines(source, view, TARGET, stream, TASK));
    expect(warnings).toMatch(/a.sql:1 replaces SHOP.RAW.ORDERS each time/);
  });

  test("keeps templates, and is not written with one filled in or out of reach", async () => {
    const sql = PIPELINE.replaceAll("shop.", "{{ db }}.");
    expect((await patched(sql)).outline.join()).toContain("DEFINE {{");
    expect(await reasonFor(sql, { vars: { db: "PROD" } })).toMatch(/\{\{ db \}\}.*without that --var/);
    const local = new Repository({
      "1.sql": lines(SOURCE, TARGET),
      "2.sql": lines("{% set w = 'x' %}", STREAM, TASK.replace("= wh", "= {{ w }}")),
    });
    await local.apply();
    expect(local.text("2.sql")).toContain("WAREHOUSE = {{ w }}\n  REFRESH_MODE");
  });
});
