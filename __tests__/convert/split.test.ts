import { rehearseTable } from "../../src/rehearse/table";
import { lastPart } from "../../src/sql/names";
import { Repository } from "../patch/support";
import { spoilt } from "../rehearse/support";
import { planOf } from "../support/plan";

const TABLES = `
CREATE TABLE events (id INT, qty INT);
CREATE STREAM s ON TABLE events APPEND_ONLY = TRUE;
CREATE TABLE target (id INT, qty INT);
CREATE VIEW seen AS SELECT id FROM target;
CREATE TABLE rejects (id INT);
CREATE TABLE log (note STRING, n INT);
CREATE TASK forget WAREHOUSE = wh SCHEDULE = '600 MINUTE' AS DELETE FROM rejects WHERE id < 0;
CREATE PROCEDURE note(what STRING, n FLOAT) RETURNS STRING LANGUAGE SQL AS $$ BEGIN INSERT INTO log VALUES (:what, :n); END $$;`;
const TASK = "CREATE TASK load WAREHOUSE = wh SCHEDULE = '5 MINUTE' WHEN SYSTEM$STREAM_HAS_DATA('s') AS";
const MOVED = "INSERT INTO target SELECT id, qty FROM s";
const KEPT = "INSERT INTO rejects SELECT id FROM s WHERE qty IS NULL";
const REFRESH = "ALTER DYNAMIC TABLE target REFRESH";
const BOTH = `BEGIN TRANSACTION; ${KEPT}; ${MOVED}; COMMIT;`;

const IF_EMPTY = `const rs = run("SELECT COUNT(*) FROM s"); rs.next(); if (rs.getColumnValue(1) == 0) return "idle";`;

const block = (body: string, more = "") => `${TABLES}${more}\n${TASK} EXECUTE IMMEDIATE $$ BEGIN ${body} END; $$;`;
const javaScript = (code: string) => `${TABLES}
CREATE PROCEDURE p() RETURNS STRING LANGUAGE JAVASCRIPT AS $$
const run = (sqlText) => snowflake.execute({ sqlText });
${code} $$;
${TASK} CALL p();`;

const loadIn = (sql: string, options = {}) =>
  planOf(sql, options).tasks.find(({ name }) => lastPart(name).value === "LOAD");
const flat = (sql: string) => sql.replace(/\s+/g, " ");
const bodyOf = (sql: string, options = {}) =>
  flat(loadIn(sql, { split: true, ...options }).remainder.body).replace(/^EXECUTE IMMEDIATE \$\$ | \$\$$/g, "");

describe("the body of a trimmed task", () => {
  test("keeps its transaction and handler, and refreshes after the commit", () => {
    const handler = "EXCEPTION WHEN OTHER THEN ROLLBACK; CALL note(:SQLERRM, 0); RAISE;";
    expect(bodyOf(block(`${BOTH} ${handler}`))).toBe(
      `BEGIN BEGIN TRANSACTION; ${KEPT}; COMMIT; ${REFRESH}; ${handler} END;`,
    );
  });

  test("consumes a stream that only the moved write did, at the same point", () => {
    expect(bodyOf(block(`${MOVED}; CALL note('done', 0);`))).toContain(
      `BEGIN INSERT INTO TASK2DT_DRAIN SELECT 1 FROM s WHERE 0 = 1; ${REFRESH}; CALL note('done', 0); END`,
    );
  });

  test("does not consume it again where a temporary table has", () => {
    const fill = "CREATE TEMPORARY TABLE batch AS SELECT id, qty FROM s";
    const sql = block(
      `${fill}; INSERT INTO target SELECT id, qty FROM batch; INSERT INTO rejects SELECT id FROM batch;`,
    );
    expect(bodyOf(sql)).toBe(`BEGIN ${fill}; ${REFRESH}; INSERT INTO rejects SELECT id FROM batch; END;`);
    const { catchUp } = loadIn(sql, { split: true }).remainder;
    expect(catchUp().map((text) => /FROM (s\w*)/.exec(text)[1])).toEqual(["s_pre_cutover", "s"]);
  });

  test("goes on filling a work table, which the rollback does without", () => {
    const fill = "TRUNCATE TABLE work; INSERT INTO work SELECT id, qty FROM s;";
    const kept = "INSERT INTO rejects SELECT id FROM work;";
    const sql = block(
      `${fill} INSERT INTO target SELECT id, qty FROM work; ${kept}`,
      "CREATE TABLE work (id INT, qty INT);",
    );
    expect(bodyOf(sql)).toBe(`BEGIN ${fill} ${REFRESH}; ${kept} END;`);
    const { catchUp } = loadIn(sql, { split: true }).remainder;
    expect(catchUp().map((text) => /FROM (s\w*)/.exec(text)[1])).toEqual(["s_pre_cutover", "s"]);
  });

  test("does without an early return that only skips writes from the stream", () => {
    const sql = javaScript(`${IF_EMPTY} run("begin"); run("${KEPT}"); run("${MOVED}"); run("commit");`);
    expect(bodyOf(sql)).toMatch(
      /BEGIN TRANSACTION; INSERT INTO rejects .* commit; ALTER DYNAMIC TABLE target REFRESH;/,
    );
  });

  test("writes out a procedure with its arguments, in its own schema", () => {
    const sql = `USE SCHEMA db.etl; ${TABLES}
      CREATE PROCEDURE p(least INT) RETURNS STRING LANGUAGE SQL AS $$ BEGIN BEGIN TRANSACTION; ${KEPT} OR qty < :least; ${MOVED}; COMMIT; RETURN 'ok'; END $$;
      CREATE TASK db.ops.load WAREHOUSE = wh SCHEDULE = '5 MINUTE' AS CALL db.etl.p(3);`;
    expect(loadIn(sql, { split: true }).remainder.body).toMatch(
      /USE SCHEMA db\.etl;.*least INT DEFAULT 3;.*qty < :least;.*RETURN/s,
    );
    expect(loadIn(sql, { split: true }).remainder.catchUp()[0]).toContain("qty < 3");
  });

  const LOGGED = javaScript(`
    const me = Object.keys(this)[0];
    run("CALL note('start " + me + "', 0)");
    run("begin");
    try {
      run("${KEPT}");
      const write = snowflake.createStatement({ sqlText: "${MOVED}" });
      write.execute();
      run("commit");
      run("CALL note('end', " + write.getNumRowsInserted() + ")");
    } catch (e) {
      run("rollback");
      snowflake.execute({ sqlText: "CALL note(?, 0)", binds: [e.message] });
      throw e;
    }`);

  test("turns JavaScript into its statements, and says that the log loses its counts", () => {
    expect(bodyOf(LOGGED)).toBe(
      `BEGIN CALL note('start P', 0); BEGIN TRANSACTION; BEGIN ${KEPT}; commit; ${REFRESH}; CALL note('end', 0); ` +
        "EXCEPTION WHEN OTHER THEN LET error_message VARCHAR := SQLERRM; rollback; CALL note( :error_message, 0); RAISE; END; END;",
    );
    expect(loadIn(LOGGED, { split: true }).warnings).toContainEqual(
      expect.stringMatching(/^The row counts in LOG will be 0/),
    );
  });

  test("leaves out what --drop-logging names", () => {
    expect(bodyOf(LOGGED, { dropLogging: ["log"] })).not.toContain("note");
  });

  test("is what a patch gives the task, which keeps its procedure and stream", async () => {
    const repository = new Repository({ "all.sql": `USE SCHEMA db.etl;\n${LOGGED}\n` });
    await repository.apply({ split: true });
    const text = String(repository.bytes("all.sql"));
    expect(text).toMatch(
      /CREATE STREAM s .*CREATE PROCEDURE p\(\).*STREAM_HAS_DATA\('s'\) AS EXECUTE IMMEDIATE.*REFRESH;/s,
    );
  });
});

test.each([
  ["reads the moved table", block(`${BOTH} INSERT INTO rejects SELECT id FROM target;`), /reads TARGET/],
  ["reads it through a view", block(`INSERT INTO rejects SELECT id FROM seen; ${MOVED};`), /reads TARGET/],
  [
    "counts it into a variable",
    block(`${BOTH} LET n INT := (SELECT COUNT(*) FROM seen); CALL note('x', :n);`),
    /reads TARGET/,
  ],
  [
    "stores its row count",
    block(`${MOVED}; LET n INT := SQLROWCOUNT; LET m := n + 1; INSERT INTO log VALUES ('x', :m);`),
    /row count/,
  ],
  [
    "hands on its row count",
    block(`${MOVED}; LET n := SQLROWCOUNT; CALL SYSTEM$SET_RETURN_VALUE(:n); CALL note('x', 0);`),
    /row count/,
  ],
  ["scans its result", block(`${MOVED}; LET id := SQLID; CALL note(:id, 0);`), /SQLID/],
  ["reads the stream outside the transaction", block(`${KEPT}; ${MOVED};`), /outside one transaction/],
  ["changes the source", block(`${BOTH} DELETE FROM events WHERE qty < 0;`), /changes EVENTS/],
  ["decides whether it runs", block(`IF (DAYOFWEEK(CURRENT_DATE) = 1) THEN ${BOTH} END IF;`), /may govern/],
  ["writes it in a handler", block(`${BOTH} EXCEPTION WHEN OTHER THEN DELETE FROM target;`), /in a handler/],
  ["writes it by hand", block(`${BOTH} COPY INTO target FROM @files;`), /bears on the write/],
  [
    "shares its INSERT ALL",
    block("INSERT ALL INTO target VALUES (id, qty) INTO rejects VALUES (id) SELECT id, qty FROM s;"),
    /together with/,
  ],
  [
    "needs a variable at rollback",
    block(`LET n := RANDOM(); BEGIN TRANSACTION; ${KEPT} OR id = :n; ${MOVED}; COMMIT;`),
    /no value/,
  ],
  [
    "needs a value of JavaScript",
    javaScript(`run("${MOVED}"); run("CALL note('" + new Date() + "', 0)");`),
    /only the JavaScript/,
  ],
  [
    "sets a failed batch aside",
    javaScript(`run("begin"); try { run("${MOVED}"); } catch (e) { run("${KEPT}"); } run("commit");`),
    /cannot skip a batch/,
  ],
  [
    "logs a count of its own in JavaScript",
    javaScript(
      `run("begin"); const n = run("${KEPT}").getNumRowsAffected(); run("${MOVED}"); run("commit"); run("CALL note('x', " + n + ")");`,
    ),
    /only the JavaScript/,
  ],
  ["is skipped by JavaScript", javaScript(`${IF_EMPTY} run("${MOVED}"); run("CALL note('x', 0)");`), /could run when/],
  ["runs in a finally", javaScript(`try { run("${MOVED}"); } finally { run("CALL note('x', 0)"); }`), /finally/],
  [
    "is chosen by a catch",
    javaScript(`try { run("${MOVED}"); } catch (e) { if (e.code == 7) run("CALL note('x', 0)"); throw e; }`),
    /catch that decides/,
  ],
])("the task stays whole if what would stay %s", (_, sql, reason) => {
  const { fate, blockers } = loadIn(sql, { split: true });
  expect(fate).toBe("stays");
  expect(blockers.map(({ message }) => message).join("\n")).toMatch(reason);
});

test("the rehearsal replays a trimmed task, whose remaining statement still consumes the stream", async () => {
  const [table] = loadIn(block(BOTH), { split: true }).tables;
  expect(table.replay.tasks[0].steps.map(({ streams, stays }) => [streams, stays])).toEqual([
    [["S"], true],
    [["S"], false],
  ]);
  const statusOf = async (each) => (await rehearseTable(each, { statusOnly: true, histories: 6 })).status;
  expect(await statusOf(table)).toBe("matched");
  expect(await statusOf(spoilt(table, "id, qty", "qty, id"))).toBe("differs");
});

describe("which tables move", () => {
  const COPY = "\nCREATE TABLE other (id INT);";
  const TWO = `BEGIN TRANSACTION; ${MOVED}; INSERT INTO other SELECT id FROM s;`;
  const targetsOf = ({ tables }) => tables.map(({ target }) => lastPart(target).value);

  test("only those that the config lets", () => {
    const sql = block(`${TWO} ${KEPT}; COMMIT;`, COPY);
    expect(targetsOf(loadIn(sql, { split: true }))).toEqual(["TARGET", "OTHER"]);
    expect(targetsOf(loadIn(sql, { targets: { other: { split: true } } }))).toEqual(["OTHER"]);
  });

  test("not one whose stream could not follow it", () => {
    const sql = block(`${TWO} COMMIT;`, `${COPY} CREATE STREAM o ON TABLE other APPEND_ONLY = TRUE;`);
    const task = loadIn(sql, { split: true });
    expect([task.fate, targetsOf(task)]).toEqual(["trimmed", ["TARGET"]]);
    expect(task.blockers.filter(({ liftedBy }) => !liftedBy).map(({ id }) => id)).toEqual(["target-stream"]);
    expect(loadIn(sql).alternative?.flags).toBe("--split");
  });

  test("all, with no task left, where nothing must stay", () => {
    expect(loadIn(block(`${TWO} COMMIT;`, COPY), { split: true }).fate).toBe("retires");
  });
});

describe("what is offered", () => {
  test("--split, by the blocker and the alternative, and no task is trimmed unasked", () => {
    const { fate, blockers, alternative } = loadIn(block(BOTH));
    expect(fate).toBe("stays");
    expect(blockers.find(({ id }) => id === "other-writer").remedy).toEqual({ option: "split" });
    expect(alternative).toMatchObject({ flags: "--split", verdict: "custom-incremental", trimmed: true });
  });

  test("--drop-logging with it, only for a log that cannot be kept", () => {
    const counted = `BEGIN TRANSACTION; ${KEPT}; ${MOVED}; INSERT INTO log VALUES ('x', :SQLROWCOUNT); COMMIT;`;
    expect(loadIn(block(counted)).alternative.flags).toBe("--split --drop-logging LOG");
    expect(loadIn(block(`${BOTH} CALL note('x', 0);`)).alternative.flags).toBe("--split");
  });

  test("what makes a SELECT of the table that moved", () => {
    const { alternative } = loadIn(block(BOTH), { split: true });
    expect(alternative).toMatchObject({ flags: "--assume source-insert-only", verdict: "declarative", trimmed: true });
  });

  test("both flags, where only the two together help", () => {
    const sql = block(
      `BEGIN TRANSACTION; ${KEPT}; INSERT INTO keyed (id) SELECT id FROM s; COMMIT;`,
      "CREATE TABLE keyed (sk INT IDENTITY, id INT);",
    );
    expect(loadIn(sql).alternative.flags).toBe("--split --generated-keys continue");
  });

  test("never to drop a table that the stream feeds", () => {
    const task = loadIn(block(`BEGIN TRANSACTION; INSERT INTO log SELECT 'sum', SUM(qty) FROM s; ${MOVED}; COMMIT;`));
    expect(JSON.stringify([task.blockers, task.alternative.flags])).not.toContain("drop-logging");
    expect(task.alternative.flags).toBe("--split");
  });
});

describe("a side table that many tasks write", () => {
  const writers = (count: number) =>
    Array.from(
      { length: count },
      (_, n) => `CREATE TASK w${n} WAREHOUSE = wh SCHEDULE = '5 MINUTE' AS DELETE FROM rejects WHERE id = ${n};`,
    ).join("\n");
  const RANKED = "INSERT INTO rejects SELECT ROW_NUMBER() OVER (ORDER BY id) FROM s";
  const body = `BEGIN TRANSACTION; ${RANKED}; ${MOVED}; COMMIT;`;
  const blockersOf = (sql: string) => loadIn(sql).blockers.map(({ id, liftedBy }) => (liftedBy ? `(${id})` : id));

  test("is judged up to ten writers, and past them only blocks", () => {
    expect(blockersOf(block(body, writers(8)))).toContain("(batch-dependent)");
    expect(blockersOf(block(body, writers(9)))).toEqual(["(multiple-targets)", "other-writer", "(append-only-stream)"]);
  });

  test("stays with the task in a split", () => {
    expect(bodyOf(block(body, writers(9)))).toBe(`BEGIN BEGIN TRANSACTION; ${RANKED}; COMMIT; ${REFRESH}; END;`);
  });

  test("still needs its definitions", () => {
    const { verdict } = loadIn(block(body.replace("INTO rejects", "INTO rejects (absent)"), writers(9)));
    expect(verdict).toBe("unreadable");
  });
});
