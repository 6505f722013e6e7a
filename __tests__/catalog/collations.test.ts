import { plan } from "../../src/api";
import { catalogOf } from "../support/catalog";
import { tableIn } from "./support";

const CI = "DEFAULT_DDL_COLLATION = 'en-ci'";
const TABLE = "CREATE TABLE d.s.t (a STRING, n INT)";
const collations = (input) => tableIn(catalogOf(input), "d.s.t").columns!.map(({ collation }) => collation);

test.each([
  [`${TABLE} ${CI}`, ["en-ci", null]],
  [`CREATE SCHEMA d.s WITH MANAGED ACCESS ${CI}; ${TABLE}`, ["en-ci", null]],
  [`ALTER DATABASE d SET ${CI}; ${TABLE}`, ["en-ci", null]],
  [`ALTER ACCOUNT SET ${CI}; ALTER SCHEMA d.s SET DEFAULT_DDL_COLLATION = 'fr'; ${TABLE}`, ["fr", null]],
  [`ALTER DATABASE d SET ${CI}; CREATE SCHEMA d.s DEFAULT_DDL_COLLATION = ''; ${TABLE}`, [null, null]],
  [`ALTER SCHEMA d.s SET ${CI}; ALTER SCHEMA d.s UNSET DEFAULT_DDL_COLLATION; ${TABLE}`, [null, null]],
  [`ALTER SCHEMA d.other SET ${CI}; ${TABLE}`, [null, null]],
  [`${TABLE}; ALTER SCHEMA d.s SET ${CI}; ALTER TABLE d.s.t ADD b TEXT`, [null, null, "en-ci"]],
  [`${TABLE}; ALTER TABLE d.s.t SET ${CI}; ALTER TABLE d.s.t ADD b TEXT, c TEXT COLLATE ''`, [null, null, "en-ci", ""]],
  [`CREATE TABLE d.s.m (a STRING) ${CI}; CREATE TABLE d.s.t LIKE d.s.m`, ["en-ci"]],
  [`CREATE TABLE d.s.m (a STRING); ALTER SCHEMA d.s SET ${CI}; CREATE TABLE d.s.t CLONE d.s.m`, [null]],
  [{ "a.sql": TABLE, "b.sql": `CREATE SCHEMA d.s ${CI}` }, ["en-ci", null]],
  [{ "V1__a.sql": TABLE, "V2__b.sql": `ALTER SCHEMA d.s SET ${CI}` }, [null, null]],
])("a text column takes the default collation in force: %j", (input, expected) =>
  expect(collations(input)).toEqual(expected),
);

test.each([
  ["", "name STRING", "COLLATE(name::STRING, '')"],
  [`ALTER SCHEMA d.s SET ${CI};`, "name STRING", "name::STRING AS"],
  ["", "name STRING COLLATE 'fr'", "COLLATE(name::STRING, 'fr')"],
])("so does that of a task's temporary table: %s (%s)", async (setting, column, expected) => {
  const text = `${setting} USE SCHEMA d.s;
    CREATE TABLE names (name STRING COLLATE 'en-ci'); CREATE STREAM s ON TABLE names; CREATE TABLE t (name STRING);
    CREATE TASK load WAREHOUSE = w SCHEDULE = '5 MINUTE' AS BEGIN
      CREATE OR REPLACE TEMPORARY TABLE batch (${column}) AS SELECT name FROM s;
      INSERT INTO t SELECT name FROM batch WHERE name <> 'VOID';
    END;`;
  const { tasks } = await plan({ path: "a.sql", text }, { strategy: "custom-incremental" });
  expect(tasks[0].tables[0].query).toContain(expected);
});
