import fc from "fast-check";
import { parityQuery, verdictQuery } from "../../src/emit/parity";
import { differencesQuery } from "../../src/emit/parity-rows";
import { sampleQuery } from "../../src/emit/parity-sample";
import { openSandbox } from "../../src/rehearse/duckdb";
import { parseName } from "../../src/sql/names";
import { parseStatement } from "../../src/sql/parse";
import { tablesRead } from "../../src/sql/walk";
import { columnsOf, fill, select } from "../support/tables";

const ORDERS = "id INT, shop STRING, total NUMBER(10,2)";
const ROWS = [
  [1, "a", 10],
  [2, "b", null],
  [null, "c", 30],
  [4, "d", 40],
  [4, "d", 40],
];

const sampleOf = (comparison) => sampleQuery(comparison, `(${differencesQuery(comparison)})`);

let sandbox;
beforeAll(async () => (sandbox = await openSandbox({ milliseconds: 120_000, megabytes: 2048 })));
afterAll(() => sandbox.close());

function comparisonOf(definition, { key = ["id"], leftOut = {}, ...rest } = {}) {
  return {
    oldTable: parseName("db.s.t"),
    newTable: parseName("db.s.t_dt"),
    columns: columnsOf(definition).map(({ name, type }) => ({ name, type, leftOut: leftOut[name.text] ?? null })),
    key: key.map((name) => parseName(name)[0]),
    streams: [parseName("db.s.changes")],
    upstream: [],
    keysInFlight: key.length ? `SELECT ${key.join(", ")} FROM db.s.changes` : null,
    port: false,
    batchDependent: false,
    accepted: {},
    ...rest,
  };
}

async function load(definition, old, fresh, pending = []) {
  await fill(sandbox, "db.s.t", definition, old);
  await fill(sandbox, "db.s.t_dt", definition, fresh);
  await fill(sandbox, "db.s.changes", definition, pending);
}

/** The checks that do not pass, as `FAIL 2`. */
async function findings(old, fresh, { definition = ORDERS, pending = [], ...options } = {}) {
  await load(definition, old, fresh, pending);
  const rows = await select(sandbox, parityQuery(comparisonOf(definition, options)));
  expect(rows.length).toBeGreaterThanOrEqual(3);
  const open = rows.filter(({ STATUS }) => STATUS !== "PASS");
  return Object.fromEntries(open.map(({ CHECK_NAME, STATUS, FOUND }) => [CHECK_NAME, `${STATUS} ${FOUND}`]));
}

const changed = (index, row) => ROWS.with(index, row);
const oneRow = { missing_rows: "FAIL 1", extra_rows: "FAIL 1" };

test("the checks of only the rows that differ, and a cutover's verdict, agree with the whole query", async () => {
  const rows = fc.array(fc.tuple(fc.constantFrom(1, 2, null), fc.constant("a"), fc.constantFrom(1, null)), {
    maxLength: 3,
  });
  const property = fc.asyncProperty(rows, rows, rows, fc.boolean(), async (shared, extra, pending, keyed) => {
    await load(ORDERS, [...shared, ...extra.slice(2)], [...shared, ...extra.slice(0, 2)], pending.slice(1));
    const comparison = comparisonOf(ORDERS, { key: keyed ? ["id"] : [] });
    const whole = await select(sandbox, parityQuery(comparison));
    expect(await select(sandbox, parityQuery(comparison, `(${differencesQuery(comparison)})`))).toEqual(whole);
    const worst = ["FAIL", "INCONCLUSIVE", "PASS"].find((status) => whole.some(({ STATUS }) => STATUS === status));
    expect(await select(sandbox, verdictQuery(comparison))).toMatchObject([{ STATUS: worst }]);
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

describe("a table with a key", () => {
  test("equal tables pass, with NULL keys, NULL values and shared duplicates, in any order", async () => {
    expect(await findings(ROWS, ROWS.toReversed())).toEqual({});
    expect(await findings([], [])).toEqual({});
    expect(await findings(ROWS, ROWS, { port: true, pending: ROWS })).toEqual({});
  });

  test.each([
    ["a missing key", ROWS.slice(1), { row_count: "FAIL 1", missing_rows: "FAIL 1", missing_keys: "FAIL 1" }],
    ["an extra key", [...ROWS, [5, "e", 1]], { row_count: "FAIL 1", extra_rows: "FAIL 1", extra_keys: "FAIL 1" }],
    ["a lost copy", ROWS.slice(0, -1), { row_count: "FAIL 1", missing_rows: "FAIL 1", duplicated_keys: "FAIL 1" }],
    ["a changed value", changed(0, [1, "a", 11]), { ...oneRow, changed_keys: "FAIL 1", "column:TOTAL": "FAIL 1" }],
    ["a NULL turned zero", changed(1, [2, "b", 0]), { ...oneRow, changed_keys: "FAIL 1", "column:TOTAL": "FAIL 1" }],
    ["a NULL key's value", changed(2, [null, "x", 30]), { ...oneRow, changed_keys: "FAIL 1", "column:SHOP": "FAIL 1" }],
    ["one of two copies", changed(4, [4, "x", 40]), { ...oneRow, changed_keys: "FAIL 1", "column:SHOP": "FAIL 1" }],
  ])("finds %s", async (_, fresh, expected) => expect(await findings(ROWS, fresh)).toEqual(expected));

  test("finds values swapped between a key's rows, though each column holds the same ones", async () => {
    const [old, fresh] = [
      [1, 2],
      [2, 1],
    ].map(([a, b]) => [
      [1, "a", a],
      [1, "b", b],
    ]);
    expect(await findings(old, fresh)).toEqual({
      missing_rows: "FAIL 2",
      extra_rows: "FAIL 2",
      changed_keys: "FAIL 1",
    });
  });

  test("passes exactly when the multisets are equal", async () => {
    const table = fc.array(fc.tuple(fc.constantFrom(1, null), fc.constantFrom("a", null), fc.constantFrom(1, 2)), {
      maxLength: 3,
    });
    const bag = (rows) => JSON.stringify(rows.map((row) => JSON.stringify(row)).sort());
    const pairs = table.chain((old) => fc.tuple(fc.constant(old), fc.oneof(table, fc.shuffledSubarray(old))));
    const property = fc.asyncProperty(pairs, fc.boolean(), async ([old, fresh], keyed) => {
      const open = await findings(old, fresh, { key: keyed ? ["id"] : [] });
      expect(Object.keys(open).length === 0).toBe(bag(old) === bag(fresh));
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

describe("rows on their way", () => {
  const ahead = [...changed(2, [null, "x", 1]), [9, "z", 1]];
  const pending = [
    [9, "z", 1],
    [9, "z", 2],
    [null, "x", 1],
  ];

  test("keys in the stream are left out, NULL too, and hide no other difference", async () => {
    expect(await findings(ROWS, ahead, { pending })).toEqual({});
    expect(await findings(ROWS, ahead.slice(1), { pending })).toMatchObject({ missing_keys: "FAIL 1" });
  });

  test("a key may be the whole row", async () => {
    const key = ["id", "shop", "total"];
    expect(await findings(ROWS, [...ROWS, ROWS[4]], { key, pending: [ROWS[4]] })).toEqual({});
    expect(await findings(ROWS, [...ROWS, ROWS[4]], { key, pending })).toMatchObject({ duplicated_keys: "FAIL 1" });
  });

  test("with every key in flight, nothing was compared", async () => {
    expect(await findings([], [[9, "z", 1]], { pending })).toEqual({ keys_in_flight: "INCONCLUSIVE 1" });
  });

  test.each([
    [{ key: [] }],
    [{ keysInFlight: null }],
    [{ upstream: [{ streams: [parseName("db.s.changes")], upstream: [] }] }],
  ])("where their keys cannot be told, a difference is inconclusive: %#", async (options) => {
    expect((await findings(ROWS, ROWS.slice(1), { ...options, pending })).row_count).toBe("INCONCLUSIVE 1");
    expect((await findings(ROWS, ROWS.slice(1), options)).row_count).toBe("FAIL 1");
  });
});

describe("types", () => {
  const definition = "id INT, x FLOAT";

  test.each([
    [0.1 + 0.2, 0.3, true],
    [1e15, 1e15 + 1, true],
    [1e-17, 0, true],
    ["NaN", "NaN", true],
    [1, 1.000001, false],
    [0, null, false],
    ["inf", 1e300, false],
    ["inf", "-inf", false],
    ["NaN", 1, false],
  ])("floats %s and %s are equal: %s", async (a, b, equal) => {
    const expected = equal ? {} : { ...oneRow, changed_keys: "FAIL 1", "column:X": "FAIL 1" };
    expect(await findings([[1, a]], [[1, b]], { definition })).toEqual(expected);
  });

  test("floats without a key are paired off in order", async () => {
    const rows = (...values) => values.map((value) => [1, value]);
    expect(await findings(rows(0.3, 2, 2), rows(2, 0.1 + 0.2, 2), { definition, key: [] })).toEqual({});
    expect(await findings(rows(1, 2, 2), rows(1, 1, 2), { definition, key: [] })).toEqual(oneRow);
  });

  test("a VARIANT is compared by value", async () => {
    const json = (a, b) => findings([[1, a]], [[1, b]], { definition: "id INT, v VARIANT" });
    expect(await json('{"a":1,"b":[2]}', '{"b":[2],"a":1}')).toEqual({});
    expect(await json('{"a":1}', '{"a":"1"}')).toMatchObject({ "column:V": "FAIL 1" });
    expect(await json("null", null)).toMatchObject({ changed_keys: "FAIL 1" });
  });

  test("a geospatial value is compared as text, since it can be neither grouped nor hashed", () => {
    const sql = parityQuery(comparisonOf("id INT, spot GEOGRAPHY"));
    expect(sql.match(/\w*\(?spot\b/g)).toEqual(["ST_ASEWKT(spot", "ST_ASEWKT(spot"]);
  });
});

describe("what is not compared", () => {
  const other = changed(0, [1, "a", 11]);

  test("a column that is left out", async () => {
    expect(await findings(ROWS, other, { leftOut: { total: "clock" } })).toEqual({});
  });

  test("with the key or every column left out, the rest still counts", async () => {
    expect(await findings(ROWS, other, { leftOut: { id: "replaced" } })).toEqual(oneRow);
    const leftOut = { id: "clock", shop: "ai", total: "dropped" };
    expect(await findings(ROWS, ROWS.slice(1), { leftOut })).toEqual({ row_count: "FAIL 1", missing_rows: "FAIL 1" });
  });

  test("an accepted check passes with the totals that follow from it, and hides no other difference", async () => {
    const accepted = { EXTRA_KEYS: "Rows from before the stream" };
    expect(await findings(ROWS, [...ROWS, [5, "e", 1]], { accepted })).toEqual({});
    expect(await findings(ROWS, [...ROWS.slice(1), [5, "e", 1]], { accepted })).toEqual({ missing_keys: "FAIL 1" });
  });

  test("an accepted column hides no other column", async () => {
    const accepted = { "column:total": "Rounding" };
    expect(await findings(ROWS, other, { accepted })).toEqual({});
    expect(await findings(ROWS, changed(0, [1, "x", 11]), { accepted })).toMatchObject({ "column:SHOP": "FAIL 1" });
  });
});

describe("names", () => {
  test("columns may have our own names, or hostile ones", async () => {
    const definition = `v1 INT, k1 INT, is_old INT, old_n INT, status INT, "it's $$ ""x"" --" INT`;
    const row = [1, 2, 3, 4, 5, 6];
    expect(await findings([row], [row], { definition, key: ["v1"] })).toEqual({});
    expect(await findings([row], [[1, 2, 0, 4, 5, 7]], { definition, key: ["v1"] })).toEqual({
      ...oneRow,
      changed_keys: "FAIL 1",
      "column:IS_OLD": "FAIL 1",
      [`column:it's $$ "x" --`]: "FAIL 1",
    });
  });

  test("no step of the query hides a table", () => {
    const sql = parityQuery(comparisonOf(ORDERS, { oldTable: parseName("parity_both") }));
    expect(sql).toContain("FROM parity_both\n");
    expect(sql).not.toContain("parity_both AS");
  });
});

test("a wide table is read once, by a query that grows in step with it", async () => {
  const wide = (width) => ["id INT", ...Array.from({ length: width }, (_, i) => `c${i} INT`)].join(", ");
  const [narrow, sql] = [200, 2000].map((width) => parityQuery(comparisonOf(wide(width))));
  const read = tablesRead(parseStatement(sql)).map(({ name }) => name.at(-1).text);
  expect(read.filter((name) => !name.startsWith("parity_")).sort()).toEqual(["changes", "t", "t_dt"]);
  expect(sql.length).toBeLessThan(narrow.length * 11);

  const row = Array(201).fill(1);
  const open = await findings([row], [row.with(200, 2)], { definition: wide(200) });
  expect(open).toEqual({ ...oneRow, changed_keys: "FAIL 1", "column:C199": "FAIL 1" });
});

describe("the sample", () => {
  const cells = (rows) => rows.map((row) => Object.values(row).join("|"));

  test("sets a key's old row above its new one, and leaves out keys in flight", async () => {
    await load(ORDERS, ROWS, [...changed(0, [1, "x", 10]), [5, "e", 1], [9, "z", 1]], [[9, "z", 1]]);
    const rows = await select(sandbox, sampleOf(comparisonOf(ORDERS)));
    expect(Object.keys(rows[0]).map((name) => name.toLowerCase())).toEqual([
      "only in",
      "copies",
      "id",
      "shop",
      "total",
    ]);
    expect(cells(rows)).toEqual(["old|1|1|a|10", "new|1|1|x|10", "new|1|5|e|1"]);
  });

  test("shows each side's own float, also without a key", async () => {
    await load("id INT, x FLOAT", [[1, 2]], [[1, 3]]);
    const rows = await select(sandbox, sampleOf(comparisonOf("id INT, x FLOAT", { key: [] })));
    expect(cells(rows)).toEqual(["old|1|1|2", "new|1|1|3"]);
  });
});
