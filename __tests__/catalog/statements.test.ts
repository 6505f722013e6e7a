import { splitStatements } from "../../src/catalog/statements";

const split = (text) =>
  splitStatements(text).map(({ verb, start, end }) => (verb ? "" : "prose: ") + text.slice(start, end));

describe("one statement stays whole", () => {
  test.each([
    "SELECT 'a;b', \"c;d\", $$e;f$$ /* ; */ FROM t",
    "CREATE TASK t AS\nINSERT INTO a\nSELECT 1\nUNION ALL\nSELECT 2",
    "CREATE TASK t AS\nINSERT INTO a\nWITH x AS (SELECT 1)\nSELECT * FROM x",
    "CREATE TASK t AS\nWITH x AS (SELECT 1)\nINSERT INTO a SELECT * FROM x",
    "INSERT ALL\nINTO a VALUES (x)\nINTO b\nSELECT 1 x",
    "MERGE INTO a USING b ON 1 = 1 WHEN MATCHED THEN\nUPDATE SET x = 1 WHEN NOT MATCHED THEN\nINSERT (x) VALUES (1)",
    "ALTER TABLE a\nDROP COLUMN x",
    "ALTER TABLE a\nALTER COLUMN x SET NOT NULL",
    "GRANT CREATE TABLE,\nCREATE TASK ON SCHEMA s TO ROLE r",
    "CREATE TABLE a (\ncomment STRING,\ngrant INT)\nAS\nSELECT v:create, 1 FROM b",
    "CREATE TABLE a (x INT) COMMENT = 'Made by\ncreate table a like b\nlast year'",
    "CREATE TASK t AS BEGIN BEGIN TRANSACTION; DELETE FROM a; COMMIT; END",
    "CREATE TASK t AS BEGIN BEGIN; DELETE FROM a; COMMIT; END",
    "CREATE TASK t AS DECLARE n INT; BEGIN IF (n > 0) THEN BEGIN RETURN 1; END; END IF; END",
    "CREATE TASK t AS BEGIN SELECT CASE WHEN a THEN 1 END; CASE (n) WHEN 1 THEN RETURN 1; END CASE; END",
    "CREATE TASK t AS BEGIN SELECT v:end, t.begin, 1 AS end FROM t; LOOP BREAK; END LOOP; END",
    "CREATE TASK t AS BEGIN SELECT 1 FROM t CHANGES(INFORMATION => DEFAULT) AT(OFFSET => -1) END(OFFSET => 0); END",
    "CREATE PROCEDURE p() RETURNS INT EXECUTE AS CALLER AS BEGIN\nCREATE TABLE a (x INT); END",
    "BEGIN\nCREATE TASK t AS BEGIN SELECT 1; END; END",
  ])("%s", (sql) => expect(split(`${sql};\nSELECT 0`)).toEqual([sql, "SELECT 0"]));
});

describe("a missing semicolon", () => {
  test.each([
    ["CREATE STREAM s ON TABLE a", "CREATE TASK t AS SELECT 1"],
    ["CREATE TASK t AS INSERT INTO a SELECT * FROM s", "SELECT * FROM a"],
    ["CREATE TASK t AS CALL p()", "ALTER TASK t RESUME"],
    ["CREATE TASK t AS BEGIN SELECT 1; END", "SHOW TASKS"],
    ["USE SCHEMA s", "INSERT INTO a VALUES (1)"],
    ["CREATE TABLE a (x INT,", "CREATE TASK t AS SELECT 1"],
    ["CREATE TASK cut_short AS", "CREATE TASK t AS SELECT 1"],
  ])("between %s and %s", (first, second) => expect(split(`${first}\n${second};`)).toEqual([first, second]));
});

describe("a flaw costs only its own statement", () => {
  const next = "CREATE TASK u SCHEDULE = '1 M' AS BEGIN SELECT 1; END";
  test.each([
    "SELECT 'never closed;",
    'SELECT "never closed;',
    "CREATE TASK t AS BEGIN SELECT 1;",
    "CREATE PROCEDURE p() RETURNS INT AS BEGIN SELECT 1;",
    "Don't run this.",
    "Show what it's done",
    "Copy s3://bucket/* first",
    "Create the task as follows:",
  ])("%s", (flawed) => expect(split(`${flawed}\n${next}; /* end */`).at(-1)).toBe(next));

  test("a dollar quote that is never closed", () => {
    const last = "CREATE PROCEDURE q() RETURNS INT AS $$ 1 $$";
    expect(split(`CREATE PROCEDURE p() RETURNS INT AS $$ 1;\n${next};\n${last};`).slice(1)).toEqual([next, last]);
  });
});

test("passes over client commands, comments, directives and empty statements", () => {
  expect(split("!set a='\n// it's\n{% if x %} SELECT 1;; {% endif %}\nAll done")).toEqual([
    "SELECT 1",
    "prose: All done",
  ]);
});

test("a transaction's BEGIN starts no block", () => {
  expect(split("BEGIN;\nDELETE FROM a;\nCOMMIT;")).toEqual(["BEGIN", "DELETE FROM a", "COMMIT"]);
});
