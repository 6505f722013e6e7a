/** What a plan lets go of must come back the same, and must not be needed for an everyday task. */
import { readEstate } from "../../src/api/estate";
import { planOf } from "../../src/api/planning";
import { judgeTask } from "../../src/convert/task";
import { printDml } from "../../src/ir/print-dml";
import { convertTask } from "../../src/plan/limits";
import { recent } from "../../src/util/collections";

jest.mock("../../src/convert/task", () => ({
  judgeTask: jest.fn(jest.requireActual("../../src/convert/task").judgeTask),
}));

const SQL = `USE SCHEMA shop.raw;
CREATE TABLE orders (id INT);
CREATE TABLE audit (id INT, action VARCHAR);
CREATE STREAM changes ON TABLE orders;
CREATE VIEW changed AS SELECT id, METADATA$ACTION AS action FROM changes;
CREATE TASK record WAREHOUSE = w SCHEDULE = 'USING CRON 0 6 * * * UTC' AS INSERT INTO audit SELECT * FROM changed;`;
const estate = () => readEstate([{ path: "a.sql", text: SQL }], {});

beforeEach(() => jest.mocked(judgeTask).mockClear());

test("planning a port judges its task once", () => {
  expect(planOf(estate()).tasks[0].verdict).toBe("custom-incremental");
  expect(judgeTask).toHaveBeenCalledTimes(1);
});

test("planning a SELECT judges its task once, and keeps no tree of it", () => {
  const read = readEstate(
    [{ path: "a.sql", text: SQL.replace(/INTO audit .*/, "OVERWRITE INTO audit SELECT id, 'a' FROM orders;") }],
    {},
  );
  expect(planOf(read).tasks[0].verdict).toBe("declarative");
  expect(judgeTask).toHaveBeenCalledTimes(1);
  expect(convertTask(read.catalog.tasks[0], read.catalog, {}).drafts[0].blocks).toEqual([]);
});

test("a port's trees are bound again when they are asked for", () => {
  const { catalog } = estate();
  const [{ load }] = convertTask(catalog.tasks[0], catalog, {}).drafts;
  expect(printDml(load.write.exact)).toContain("METADATA$ACTION");
  expect(load.texts).toHaveLength(2);
  expect(judgeTask).toHaveBeenCalledTimes(2);
});

test("a long statement converts as a short one does, once its tree has been let go", () => {
  const columns = Array.from({ length: 400 }, (_, index) => `c${index}`);
  const pipeline = (number) => `
CREATE TABLE a${number} (${columns.map((name) => `${name} INT`)});
CREATE TABLE b${number} LIKE a${number};
CREATE STREAM s${number} ON TABLE a${number} APPEND_ONLY = TRUE;
CREATE TASK t${number} WAREHOUSE = w SCHEDULE = '5 MINUTE' AS INSERT INTO b${number} SELECT ${columns.join(", ")} FROM s${number};`;
  // The trees of the first four million characters stay.
  const filler = `CREATE TASK filler AS INSERT INTO other SELECT '${"x".repeat(900_000)}';`.repeat(5);
  const text = filler + Array.from({ length: 10 }, (_, number) => pipeline(number)).join("");
  const read = readEstate([{ path: "a.sql", text }], {});
  const [first, ...later] = read.catalog.tasks.slice(5).map(({ steps }) => steps[0].statement);
  const { query } = first;
  expect(later.map((statement) => statement.query.body.items.length)).toEqual(Array(9).fill(400));
  expect(first.query === query).toBe(false);
  expect(planOf(read).tasks.flatMap(({ tables }) => tables)[0].definition.query).toMatch(/c399\s+FROM a0/);
});

test("only the latest results stay", () => {
  const make = jest.fn((key) => [key]);
  expect(["a", "b", "a", "c", "a", "b"].flatMap(recent(2, make))).toEqual(["a", "b", "a", "c", "a", "b"]);
  expect(make.mock.calls.flat()).toEqual(["a", "b", "c", "b"]);
});
