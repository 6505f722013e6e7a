import { migrationFiles } from "../../src/api/migration";
import { check } from "../../src/check";
import { parityQuery } from "../../src/emit/parity";
import { upstreamStreams, withOneFeed } from "../../src/emit/parity-checks";
import { idOf } from "../../src/sql/names";
import { catalogOf } from "../support/catalog";
import { planOf } from "../support/plan";
import { INPUTS } from "./inputs";

const NEXT = `
CREATE TABLE z.z.a (x INT);
CREATE TABLE z.z.b (x INT);
CREATE TASK z.z.next WAREHOUSE = w SCHEDULE = '1 MINUTE' AS INSERT OVERWRITE INTO z.z.b SELECT x FROM z.z.a;`;

/** The task's plan, once every file has been made of it and the task after it has converted. */
function jobOf(input, count) {
  const plan = planOf(INPUTS[input](count) + NEXT);
  expect([...migrationFiles(plan, {})].map(({ path }) => path)).toContain("b/2_create.sql");
  return plan.tasks[0];
}

test.each([
  [2000, "columns in a MERGE", "mirror", "c1998"],
  [1000, "OR terms in a change test", "mirror", "c999"],
  [500, "columns in a stored hash", "append", "c499"],
  [500, "columns in a compared hash", "custom-incremental", "c499"],
  [20_000, "items in an IN list", "append", "19999"],
  [2000, "branches of a CASE", "append", "THEN 2000"],
  [200, "branches of a UNION ALL", "append", "x = 199"],
  [1000, "terms in a sum", "append", "+ 1 + 1"],
  [190, "nested calls", "append", "IFF(x = 1, 2, IFF("],
  [90, "nested subqueries", "append", "+ 1"],
  [150, "chained CTEs", "append", "+ 1"],
  [90, "chained views", "append", "+ 1"],
  [90, "chained temporary tables", "append", "+ 1"],
  [150, "chained functions", "append", "f150"],
  [40, "functions that double", "append", "f40"],
  [40, "views that double a rebuild", "rebuild", "v40"],
  [40, "CTEs that double a rebuild", "rebuild", "q40"],
  [3000, "tables each made like the next", "append", "src"],
])("%d %s convert", (count, input, transform, part) => {
  const [table] = jobOf(input, count).tables;
  expect(table.transform).toBe(transform);
  expect(table.definition.query).toContain(part);
});

test.each(["tasks in a tree", "tasks in a chain"])("300 %s convert, with parity queries of a bounded size", (input) => {
  const { tasks, pipelines } = planOf(INPUTS[input](300));
  expect(tasks.filter(({ verdict }) => verdict === "declarative")).toHaveLength(300);
  expect(pipelines).toHaveLength(1);
  expect(Math.max(...tasks.map(({ tables }) => parityQuery(tables[0].comparison).length))).toBeLessThan(5000);
});

test("the parity query watches the nearest streams of a chain, and the cutover has them all", () => {
  const { comparison } = planOf(INPUTS["tasks in a chain"](60)).tasks.at(-1).tables[0];
  const watched = parityQuery(comparison).match(/d\.p\.s\d+/g);
  expect([watched[0], watched[1], watched.at(-1)]).toEqual(["d.p.s59", "d.p.s58", "d.p.s9"]);
  expect(idOf(upstreamStreams(comparison).at(-1))).toBe("D.P.S0");
});

test("a comparison is sent to its rehearsal at a bounded size, however many paths lead to it", () => {
  const rung = (n) => `CREATE TABLE t${n} (id INT); CREATE TASK k${n} WAREHOUSE = w SCHEDULE = '5 MINUTE' AS
    INSERT OVERWRITE INTO t${n} SELECT id FROM t${n - 1} UNION ALL SELECT id FROM t${n - 2};`;
  const { tasks } = planOf(`CREATE TABLE t0 (id INT); CREATE STREAM s ON TABLE t0; CREATE TABLE t1 (id INT);
    CREATE TASK k1 WAREHOUSE = w SCHEDULE = '5 MINUTE' AS INSERT INTO t1 SELECT id FROM s;
    ${Array.from({ length: 24 }, (_, n) => rung(n + 2)).join("\n")}`);
  const sent = JSON.stringify(withOneFeed(tasks.at(-1).tables[0].comparison));
  expect(sent.length).toBeLessThan(10_000);
  expect(upstreamStreams(JSON.parse(sent)).map(idOf)).toEqual(["S"]);
});

test.each([
  [3000, "chained CTEs", "this many parts"],
  [40, "CTEs that double the query", "this many parts"],
  [40, "CTEs that double a value", "too large"],
  [40, "views that double a value", "too large"],
  [2000, "chained aliases", "through aliases"],
  [40, "aliases that double", "through aliases"],
])("%d %s are too much for a SELECT, and are ported", (count, input, reason) => {
  const { verdict, blockers } = jobOf(input, count);
  expect([verdict, blockers[0].message]).toEqual(["custom-incremental", expect.stringContaining(reason)]);
});

test.each([
  [2_000_000, "characters in a string", "longer than 2 million characters"],
  [1002, "terms in a sum", "chains more than 1000 operators"],
  [100, "sums in sums", "chains more than 1000 operators"],
  [20_000, "brackets", "nests more than 200 levels"],
  [1000, "nested subqueries", "nests more than 200 levels"],
  [40, "nested CTEs of one name", "values for 2 columns"],
  [3000, "chained views", "more than 100 levels of views"],
  [3000, "chained views in a join", "more than 100 levels of views"],
  [3000, "tables each made from the last", "not with all its columns"],
  [200, "chained temporary tables", "nests more than 200 levels"],
  [40, "temporary tables that double the query", "longer than 2 million characters"],
  [40, "views that double the query", "longer than 2 million characters"],
  [3000, "chained functions", "calls more than 200 others"],
])("%d %s are refused", (count, input, reason) => {
  const { verdict, blockers } = jobOf(input, count);
  expect([verdict, blockers[0].message]).toEqual(["unreadable", expect.stringContaining(reason)]);
  expect(blockers[0].location.line).toBeGreaterThan(4);
});

test.each([
  [3000, "chained views in a rebuild"],
  [3000, "chained CTEs in a rebuild"],
  [40, "views that double a rebuild"],
  [40, "CTEs that double a rebuild"],
  [40, "CTEs that double a value in a rebuild"],
])("check comes to an end on a dynamic table over %d %s", (count, input) => {
  const create = "CREATE DYNAMIC TABLE dt TARGET_LAG = '1 hour' WAREHOUSE = wh AS";
  const sql = INPUTS[input](count).replace(/CREATE TASK job.*\nINSERT OVERWRITE INTO t/, create);
  expect(check(catalogOf(sql)).tables.map(({ name }) => name)).toEqual(["D.P.DT"]);
});

test("a statement that no longer parses once its names are rewritten costs only its task", () => {
  const sql = INPUTS["terms in a sum"](1).replace("SELECT id", "SELECT p.select.id");
  const [job, next] = planOf(sql + NEXT).tasks;
  expect([job.verdict, next.verdict]).toEqual(["unreadable", "declarative"]);
  expect(job.blockers[0].message).toContain("once its names are rewritten");
});

test("an offered port that no longer parses once its names are rewritten says so in the place of its query", () => {
  const sql = `USE SCHEMA d.p;
CREATE TABLE "SELECT" (id INT); CREATE TABLE a (id INT); CREATE TABLE b (id INT);
CREATE STREAM s ON TABLE a APPEND_ONLY = TRUE;
CREATE TASK job WAREHOUSE = w SCHEDULE = '5 MINUTE' AS BEGIN
  INSERT INTO b SELECT p.select.id FROM s JOIN p.select ON s.id = p.select.id;
  CALL SYSTEM$SEND_EMAIL('i', 'a@example.com', 'done', 'done');
END;`;
  const [{ alternative }] = planOf(sql).tasks;
  expect(alternative.queries()).toEqual([expect.stringMatching(/^-- .*once its names are rewritten/)]);
});
