import { idOf } from "../../src/sql/names";
import { catalogOf } from "../support/catalog";
import { fixture } from "./support";

const SET_UP = `USE SCHEMA d.s; CREATE STREAM s ON TABLE a; CREATE STREAM other ON TABLE b;
  CREATE EXTERNAL FUNCTION post(x STRING) RETURNS INT API_INTEGRATION = i AS 'https://example.com';
  CREATE FUNCTION wrap(x STRING) RETURNS INT AS 'post(x)';`;
const LOAD = "INSERT INTO t SELECT * FROM s;";

const stepsOf = (body, before = "") => catalogOf(`${SET_UP}${before};\nCREATE TASK k AS ${body}`).tasks.at(-1).steps;
const kindsOf = (body, before?) =>
  stepsOf(body, before)
    .map(({ kind }) => kind)
    .filter((kind) => kind !== "incidental")
    .join(" ");
const sqlOf = (body, before?) => stepsOf(body, before).flatMap(({ snippet }) => snippet?.text ?? []);
const procedure = (signature, body, options = "") =>
  `CREATE PROCEDURE ${signature} RETURNS INT ${options} AS $$${body}$$;`;

test.each([
  ["COPY INTO t FROM @inbox", "load"],
  ["COPY INTO 's3://bucket/x' FROM t", "side-effect"],
  ["EXECUTE TASK other", "side-effect"],
  ["SELECT SYSTEM$SEND_EMAIL('a', 'b', 'c', 'd')", "side-effect"],
  ["SELECT 1 + wrap(x) FROM s", "side-effect"],
  ["SELECT notify('done')", "side-effect"],
  ["BEGIN LET r := post('x'); END", "side-effect"],
  ["SELECT COUNT(*), CURRENT_DATE(), SYSTEM$STREAM_HAS_DATA('s') FROM t", ""],
  ["CALL SYSTEM$SET_RETURN_VALUE('ok')", ""],
  ["CALL absent(1)", "call"],
  ["CALL model!FORECAST(1)", "call"],
  ["BEGIN SYSTEM$LOG_INFO('start'); SYSTEM$SEND_EMAIL('a', 'b', 'c', 'd'); END", "side-effect"],
  [`$$ BEGIN ${LOAD} END $$`, "dml"],
  ["ALTER SESSION SET TIMEZONE = 'UTC'", "session"],
  ["DROP TABLE IF EXISTS t", "drop"],
  ["REMOVE @inbox", "housekeeping"],
  ["CREATE TABLE IF NOT EXISTS t (x INT AS (1))", "declare"],
  ["CREATE OR REPLACE TEMP TABLE t AS SELECT 1", "dml"],
  ["BEGIN LET r RESULTSET := ( -- cap\n UPDATE t SET x = 1 /* all */ ); END", "dml"],
  ["BEGIN LET r RESULTSET := (GRANT SELECT ON t TO ROLE a); END", "housekeeping"],
  ["BEGIN LET r RESULTSET := (WITH p AS PROCEDURE () RETURNS INT AS 'DELETE FROM t' CALL p()); END", "dml"],
  ["BEGIN LET comment := f(); LET a := (comment || 'x'); LET b := (TRUNCATE (1.5)); END", ""],
  ["SHOW STREAMS ->> INSERT INTO t SELECT 1 FROM $1", "procedural"],
  ["ALTER WAREHOUSE w RESUME ->> DELETE FROM t", "procedural"],
  ["BEGIN r := (SHOW STREAMS ->> DELETE FROM t); END", "procedural"],
  ["SHOW STREAMS LIKE '->> x' ->> SELECT 1 FROM $1", ""],
  ["FROBNICATE t", "unreadable"],
])("%s", (body, kinds) => expect(kindsOf(body)).toBe(kinds));

test("a return value that another task reads is a side effect", () => {
  const child = "CREATE TASK c AFTER k AS SELECT SYSTEM$GET_PREDECESSOR_RETURN_VALUE()";
  expect(kindsOf("CALL SYSTEM$SET_RETURN_VALUE('ok')", child)).toBe("side-effect");
});

describe("control that decides nothing", () => {
  test.each([
    `${LOAD} LET n := SQLROWCOUNT; RETURN 'Loaded ' || n;`,
    `${LOAD} IF (SQLROWCOUNT = 0) THEN RETURN 'none'; ELSE RETURN 'some'; END IF;`,
    `${LOAD} EXCEPTION WHEN OTHER THEN ROLLBACK; RAISE;`,
    `LET r RESULTSET := (EXECUTE IMMEDIATE '${LOAD}'); RETURN TABLE(r);`,
    `IF (SYSTEM$STREAM_HAS_DATA('s')) THEN ${LOAD} ELSE RETURN 'empty'; END IF;`,
    `IF (NOT SYSTEM$STREAM_HAS_DATA('d.s.s')) THEN RETURN 0; END IF; ${LOAD}`,
    `LET n INT; SELECT COUNT(*) INTO :n FROM s; IF (:n > 0) THEN ${LOAD} END IF;`,
    `LET n := (SELECT COUNT(1) FROM d.s.s); IF (n = 0) THEN RETURN 0; END IF; ${LOAD}`,
    `IF (EXISTS (SELECT 1 FROM s)) THEN BEGIN TRANSACTION; ${LOAD} COMMIT; RETURN 1; END IF; RETURN 0;`,
  ])("%s", (body) => expect(kindsOf(`BEGIN ${body} END`)).toBe("dml"));

  test("a count of the stream's temporary copy", () => {
    const body = `CREATE TEMP TABLE c AS SELECT * FROM s; LET n := (SELECT COUNT(*) FROM c);
      IF (n = 0) THEN RETURN 0; END IF; INSERT INTO t SELECT * FROM c;`;
    expect(kindsOf(`BEGIN ${body} END`)).toBe("dml dml");
  });
});

describe("control that decides what runs", () => {
  test.each([
    `IF (DAYOFWEEK(CURRENT_DATE) = 1) THEN ${LOAD} END IF;`,
    `IF (DAYOFWEEK(CURRENT_DATE) = 1) THEN RETURN 0; END IF; ${LOAD}`,
    `IF (a) THEN IF (b) THEN RETURN 0; END IF; END IF; ${LOAD}`,
    `CASE (n) WHEN 1 THEN ${LOAD} ELSE NULL; END CASE;`,
    `WHILE (n < 3) DO ${LOAD} END WHILE;`,
    `REPEAT ${LOAD} UNTIL (n > 3) END REPEAT;`,
    `LET c CURSOR FOR SELECT 1; FOR r IN c DO ${LOAD} END FOR;`,
    `RETURN 0; ${LOAD}`,
    `BEGIN RETURN 0; END; ${LOAD}`,
    `${LOAD} IF (SQLROWCOUNT > 9) THEN RAISE too_many; END IF;`,
    `BEGIN TRANSACTION; ${LOAD} ROLLBACK;`,
    `BEGIN TRANSACTION; ${LOAD}`,
    `BEGIN TRANSACTION; ${LOAD} IF (SQLROWCOUNT > 9) THEN RETURN 0; END IF; COMMIT;`,
    `BEGIN TRANSACTION; ${LOAD} IF (SQLROWCOUNT > 9) THEN COMMIT; END IF;`,
    `IF (SYSTEM$STREAM_HAS_DATA('other')) THEN ${LOAD} END IF;`,
    `IF (NOT SYSTEM$STREAM_HAS_DATA('s')) THEN ${LOAD} END IF;`,
    `IF (SYSTEM$STREAM_HAS_DATA('s') AND x) THEN ${LOAD} END IF;`,
    `IF (SYSTEM$STREAM_HAS_DATA('s')) THEN RETURN 0; END IF; ${LOAD}`,
    `IF (SYSTEM$STREAM_HAS_DATA('s')) THEN RETURN 0; ${LOAD} END IF;`,
    `IF (SYSTEM$STREAM_HAS_DATA('s')) THEN TRUNCATE t; ${LOAD} END IF;`,
    `IF (SYSTEM$STREAM_HAS_DATA('s')) THEN INSERT OVERWRITE INTO t SELECT * FROM s; END IF;`,
    `IF (SYSTEM$STREAM_HAS_DATA('s')) THEN ${LOAD} ELSE DELETE FROM t; END IF;`,
    `LET n := (SELECT COUNT(*) FROM s WHERE x > 1); IF (n > 0) THEN ${LOAD} END IF;`,
    `LET n := (SELECT COUNT(*) FROM s); IF (n > 100) THEN ${LOAD} END IF;`,
    `LET n := (SELECT COUNT(*) FROM s); n := n - 1; IF (n > 0) THEN ${LOAD} END IF;`,
    `LET q := 'DELETE FROM t'; IF (x) THEN q := 'SELECT 1'; END IF; EXECUTE IMMEDIATE :q;`,
    `LET n := (SELECT MAX(name) FROM u); DELETE FROM IDENTIFIER(:n);`,
    `IF (a) THEN USE SCHEMA elsewhere; END IF; ${LOAD}`,
    `IF (a) THEN BEGIN TRANSACTION; END IF; ${LOAD} ${LOAD} COMMIT;`,
    `ASYNC (INSERT INTO t SELECT * FROM s); AWAIT ALL;`,
  ])("%s", (body) => expect(kindsOf(`BEGIN ${body} END`)).toContain("procedural"));
});

describe("constants", () => {
  test.each([
    [
      "LET n := 5; DELETE FROM t WHERE x > :n AND v:n = 1 AND y = ':n'",
      "DELETE FROM t WHERE x > 5 AND v:n = 1 AND y = ':n'",
    ],
    ...["v:order:n", "v:a.from:n", "v:limit:n", "offset:n"].map((path) => [
      `LET n := 5; DELETE FROM t WHERE ${path} IN (SELECT :n LIMIT :n)`,
      `DELETE FROM t WHERE ${path} IN (SELECT 5 LIMIT 5)`,
    ]),
    [
      "LET n := 5; EXECUTE IMMEDIATE 'DELETE FROM t WHERE x BETWEEN :1 AND :1 AND v = {''a'':1}' USING (n)",
      "DELETE FROM t WHERE x BETWEEN 5 AND 5 AND v = {'a':1}",
    ],
    ["LET n := -5; DELETE FROM t WHERE x = 1-:n", "DELETE FROM t WHERE x = 1-(-5)"],
    ["LET d DATE := '2024-01-01'; DELETE FROM t WHERE x < :d", "DELETE FROM t WHERE x < '2024-01-01'::DATE"],
    ["LET n := 5; BEGIN LET n := 6; END; DELETE FROM t WHERE x = :n", "DELETE FROM t WHERE x = 5"],
    ["LET n := 5; SELECT 6 INTO :n; DELETE FROM t WHERE x = :n", "DELETE FROM t WHERE x = 6"],
    ["LET n := 5; SELECT 6 INTO :n FROM t; DELETE FROM t WHERE x = :n", "DELETE FROM t WHERE x = :n"],
    ["LET n := 5; IF (a) THEN n := 6; END IF; DELETE FROM t WHERE x = :n", "DELETE FROM t WHERE x = :n"],
    ['LET "n" := 5; SELECT 6 INTO :"n" UNION SELECT 6; DELETE FROM t WHERE x = :"n"', 'DELETE FROM t WHERE x = :"n"'],
    ["LET n := 5; SHOW TASKS ->> SELECT 6 INTO :n FROM $1; DELETE FROM t WHERE x = :n", "DELETE FROM t WHERE x = :n"],
    ["LET n := 5 + 1; DELETE FROM t WHERE x = :n", "DELETE FROM t WHERE x = :n"],
    ["LET n := 't'; DELETE FROM IDENTIFIER(:n)", "DELETE FROM IDENTIFIER('t')"],
    [
      "LET n := 't'; LET q := 'DELETE FROM ' || n; q := q || ' WHERE x = ''a'''; EXECUTE IMMEDIATE :q",
      "DELETE FROM t WHERE x = 'a'",
    ],
    ["LET n := 5; EXECUTE IMMEDIATE 'DELETE FROM t WHERE x = ?' USING (n)", "DELETE FROM t WHERE x = 5"],
  ])("%s", (body, sql) => expect(sqlOf(`BEGIN ${body}; END`)).toEqual([sql]));
});

test("transactions are numbered, and DDL ends one", () => {
  const body = `BEGIN ${LOAD} BEGIN; ${LOAD} ${LOAD} COMMIT; START TRANSACTION; ${LOAD} DROP TABLE x; ${LOAD} COMMIT; END`;
  expect(stepsOf(body).flatMap((step) => (step.kind === "dml" ? [step.transaction] : []))).toEqual([
    null,
    1,
    1,
    2,
    null,
  ]);
});

test("a handler's steps are marked", () => {
  const steps = stepsOf(`BEGIN ${LOAD} EXCEPTION WHEN OTHER THEN INSERT INTO log VALUES (:SQLERRM); END`);
  expect(steps.filter(({ kind }) => kind === "dml").map(({ inHandler }) => inHandler)).toEqual([false, true]);
});

describe("procedures", () => {
  test("a quoted body is located in the file, with its arguments filled in", () => {
    const dump = fixture("dump.sql");
    const [step] = catalogOf(dump).tasks[0].steps;
    expect(step).toMatchObject({ kind: "dml", transaction: 1, summary: "MERGE INTO MART.TOTALS" });
    expect(step.within.map(idOf)).toEqual(["SHOP.RAW.ROLL_UP"]);
    expect(step.snippet.text).toContain("store <> 'test' AND amount > 5 GROUP BY");
    const { line, column } = step.snippet.locate(step.snippet.text.indexOf("GROUP BY"));
    expect(dump.split("\n")[line - 1].slice(column - 1)).toMatch(/^GROUP BY/);
  });

  test.each([
    ["p(1)", "1 AND y = 'z'"],
    ["p(b => 'q', a => 2)", "2 AND y = 'q'"],
    ["p(RANDOM(), NULL)", ":a AND y = NULL::STRING"],
  ])("CALL %s", (call, rest) => {
    const before = procedure("p(a INT, b STRING DEFAULT 'z')", "BEGIN DELETE FROM t WHERE x = :a AND y = :b; END");
    expect(sqlOf(`CALL ${call}`, before)).toEqual([`DELETE FROM t WHERE x = ${rest}`]);
  });

  test("an OUT argument is unknown afterwards", () => {
    const body = "BEGIN LET n := 1; CALL p(:n); DELETE FROM t WHERE x = :n; END";
    expect(sqlOf(body, procedure("p(a OUT INT)", "BEGIN a := 2; END"))).toEqual(["DELETE FROM t WHERE x = :n"]);
  });

  test.each([
    ["EXECUTE AS OWNER", "LIB"],
    ["EXECUTE AS CALLER", "S"],
  ])("%s", (rights, schema) => {
    expect(stepsOf("CALL lib.p()", procedure("lib.p()", "DELETE FROM t", rights))[0].scope.schema.value).toBe(schema);
  });

  test("overloads are told apart by their number of arguments, and never guessed", () => {
    const before = ["p()", "p(a INT)", "p(a STRING)"].map((each) => procedure(each, "DELETE FROM t")).join("");
    expect([kindsOf("CALL p()", before), kindsOf("CALL p(1)", before)]).toEqual(["dml", "call"]);
  });

  test("RETURN leaves only the procedure", () => {
    expect(kindsOf(`BEGIN CALL p(); ${LOAD} END`, procedure("p()", "BEGIN RETURN 1; END"))).toBe("dml");
  });

  test("recursion ends", () => {
    expect(kindsOf("CALL p()", procedure("p()", "CALL q()") + procedure("q()", "CALL p()"))).toBe("procedural");
  });

  test("calls that multiply end", () => {
    const level = (n) => procedure(`p${n}()`, `BEGIN ${`CALL p${n + 1}();`.repeat(9)} END`);
    expect(kindsOf("CALL p0()", Array.from({ length: 20 }, (_, n) => level(n)).join(""))).toContain("unreadable");
  });

  test("JavaScript is followed, and Python is not", () => {
    const code = "snowflake.execute({ sqlText: `DELETE FROM ${NAME} WHERE x = ${N}` });";
    const before = (language) => procedure("p(name STRING, n FLOAT)", code, `LANGUAGE ${language}`);
    expect(sqlOf("CALL p('t', 3)", before("JAVASCRIPT"))).toEqual(["DELETE FROM t WHERE x = 3"]);
    expect(stepsOf("CALL p('t', 3)", before("PYTHON"))).toMatchObject([{ kind: "call", defined: true }]);
  });
});

test("a JavaScript procedure that asks for its task's name is read for each task", () => {
  const catalog = catalogOf(`USE SCHEMA d.s;
    CREATE PROCEDURE p() RETURNS STRING LANGUAGE JAVASCRIPT AS $$
      var rows = snowflake.execute({ sqlText: "SELECT SYSTEM$CURRENT_USER_TASK_NAME()" });
      rows.next();
      snowflake.execute({ sqlText: "DELETE FROM " + rows.getColumnValue(1) + "_LOG" });
    $$;
    CREATE TASK a AS CALL p();
    CREATE TASK b AS CALL p();`);
  const summaries = catalog.tasks.map(({ steps }) => steps.find(({ kind }) => kind === "dml")?.summary);
  expect(summaries).toEqual(["DELETE FROM D.S.A_LOG", "DELETE FROM D.S.B_LOG"]);
});

test.each(["", ";", " ;\n", " -- done;", "; -- done", " /* ; */ ;;"])(
  "a text that ends in %j is one statement",
  (end) => {
    const statement = LOAD.slice(0, -1);
    expect(sqlOf(`EXECUTE IMMEDIATE $$ ${statement}${end}\n$$`)).toEqual([statement]);
  },
);
