import { migrate } from "../../src/api";
import { fixture } from "../support/account/rollout";
import { lines, LOAD, PIPELINE, SOURCE } from "./support";

async function dbtFiles(text, options = {}) {
  const { files } = await migrate({ path: "a.sql", text }, { rehearse: false, dbt: true, ...options });
  const own = files.filter(({ path }) => path.startsWith("dbt/"));
  return Object.fromEntries(own.map(({ path, text }) => [path.replace("dbt/models/task2dt/", ""), text]));
}

test("a chain becomes models that use ref and source, behind a guard", async () => {
  const files = await dbtFiles(fixture("chain"));
  expect(Object.keys(files)).toEqual(["clean.sql", "large.sql", "sources.yml"]);
  expect(files["clean.sql"]).toMatch(
    /materialized="dynamic_table"[^]*target_lag="DOWNSTREAM"[^]*\{\{ source\('shop_raw', 'events'\) \}\}/,
  );
  expect(files["large.sql"]).toMatch(
    /row_access_policy="shop.gov.own_rows ON \(id\)"[^]*raise_compiler_error[^]*\{\{ ref\('clean'\) \}\}/,
  );
  expect(files["sources.yml"]).toBe(
    lines(
      "version: 2",
      "",
      "sources:",
      '  - name: "shop_raw"',
      '    database: "shop"',
      '    schema: "raw"',
      "    tables:",
      '      - name: "events"',
      '        identifier: "events"',
    ),
  );
});

test("a ported table gets no model, and nothing is written unasked", async () => {
  expect(await dbtFiles(fixture("port"))).toEqual({});
  expect(await dbtFiles(PIPELINE, { dbt: false })).toEqual({});
});

test.each([
  ["SELECT id + 1, COUNT(*) FROM shop.raw.orders GROUP BY 1", "SELECT id + 1 AS id, COUNT(*) AS amount FROM"],
  ["SELECT id AS k, SUM(amount) AS n FROM shop.raw.orders GROUP BY k", "WITH model (id, amount) AS ("],
])("the query names its columns: %s", async (query, wanted) => {
  const task = `CREATE TASK shop.ops.t WAREHOUSE = wh SCHEDULE = 'USING CRON 0 6 * * * UTC' AS INSERT OVERWRITE INTO shop.mart.big ${query};`;
  const model = (await dbtFiles(lines(SOURCE, "CREATE TABLE shop.mart.big (id NUMBER, amount NUMBER);", task)))[
    "big.sql"
  ];
  expect(model).toContain(wanted);
  expect(model).toContain('scheduler="DISABLE"');
  expect(model).not.toContain("target_lag");
});

test("templates become variables, and users' text stays text", async () => {
  const sql = PIPELINE.replace(LOAD, () => `${LOAD} AND id::VARCHAR <> '{{ run_query(1) }}{% x %}{#'`)
    .replaceAll("mart.big", 'mart."../{% raw %}"')
    .replace(/raw\.orders\b/g, 'raw."a: {# b"')
    .replaceAll("shop.", "&{db}.")
    .replace("amount NUMBER);\nCREATE STREAM", "amount NUMBER WITH MASKING POLICY &{db}.gov.hide);\nCREATE STREAM");
  const files = await dbtFiles(sql);
  expect(Object.keys(files)).toEqual(["raw.sql", "sources.yml"]);
  expect(files["raw.sql"]).toContain("database=var('db'),");
  expect(files["raw.sql"]).toContain(String.raw`alias="\"../{% raw %}\""`);
  expect(files["raw.sql"]).toContain("MODIFY COLUMN amount SET MASKING POLICY {{ var('db') }}.gov.hide FORCE");
  expect(files["raw.sql"]).toContain("'{{ '{' }}{ run_query(1) }}{{ '{' }}% x %}{{ '{' }}#'");
  expect(files["sources.yml"]).toContain(String.raw`identifier: "\"a: {{ '{' }}# b\""`);
});
