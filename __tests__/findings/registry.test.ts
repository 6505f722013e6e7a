import { readdirSync } from "node:fs";
import { join } from "node:path";
import { assume, ASSUMPTIONS, blocker, BLOCKERS } from "../../src/findings";
import { ASSUMPTION_IDS } from "../../src/findings/types";
import { parseName } from "../../src/sql/names";
import { expectCurrent } from "../support/golden";
import { PAGES } from "./reference";

const parties = {
  task: parseName("shop.raw.load"),
  target: parseName("shop.mart.totals"),
  streams: [parseName("shop.raw.orders_stream")],
};
const assumption = (id, rest = {}) => ({
  id,
  tables: [parseName("shop.raw.orders")],
  rows: { from: "shop.raw.orders o", where: null, key: ["o.store"], order: [{ sql: "o.ts", descending: true }] },
  expressions: ["o.amount"],
  columns: ["AMOUNT"],
  details: [id === "no-rounding" ? "NUMBER(10,2)" : "TIMEZONE = 'UTC'"],
  ...rest,
});

test.each([
  ["blockers", BLOCKERS],
  ["assumptions", ASSUMPTIONS],
])("each of the %s has its entry and its file", (folder, entries) => {
  const ids = entries.map(({ id }) => id);
  const files = readdirSync(join(__dirname, "../../src/findings", folder));
  expect(files.sort()).toEqual([...ids, "index"].map((id) => `${id}.ts`).sort());
});

test("the assumptions are listed in the order of their ids", () =>
  expect(ASSUMPTIONS.map(({ id }) => id)).toEqual(ASSUMPTION_IDS));

test.each(Object.keys(PAGES))("%s is current", (path) => expectCurrent(path, PAGES[path]));

test("a blocker has its entry's help unless it is given its own", () => {
  const location = { file: "a.sql", line: 1, column: 1, excerpt: "" };
  expect(blocker("no-row-order", "m", location)).toMatchObject({
    help: expect.stringMatching(/--order-by/),
    liftedBy: null,
  });
  expect(blocker("no-row-order", "m", location, "Mine.").help).toBe("Mine.");
});

test.each(ASSUMPTION_IDS)("the message of %s is short and in the pipeline's names, however wide the table", (id) => {
  const wide = Array.from({ length: 2000 }, (_, i) => `C${i}`);
  const assumptions = [{}, { rows: null }, { columns: wide, expressions: wide }].map((rest) => assumption(id, rest));
  for (const { message } of assumptions.map((each) => assume(each, parties))) {
    expect(message).toMatch(/ORDERS|TOTALS|LOAD/);
    expect(message).toMatch(/otherwise/i);
    expect(message.length).toBeLessThan(250);
  }
});

test.each([
  ["shop.raw.orders", "TOTALS", "ORDERS"],
  ["shop.raw.totals", "MART.TOTALS", "RAW.TOTALS"],
  ["lake.mart.totals", "SHOP.MART.TOTALS", "LAKE.MART.TOTALS"],
])("a message tells the source %s from the target", (source, target, shown) => {
  const { message } = assume(assumption("history-complete", { tables: [parseName(source)] }), parties);
  expect(message.split(":")[0]).toBe(`${target} was built from all rows now in ${shown}`);
});

test("a message names columns, or the paths into a VARIANT", () => {
  const said = (rest) => assume(assumption("values-not-null", rest), parties).message;
  expect(said({ columns: ["QTY", "Unit price"] })).toMatch(/^QTY and "Unit price" in ORDERS are never NULL\./);
  expect(said({ columns: ["V"], expressions: ["v:total::INT"] })).toMatch(/^v:total::INT in ORDERS is never NULL\./);
});
