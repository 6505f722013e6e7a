import {
  expectNoChangeLostOrRepeated,
  fixture,
  prepared,
  rollBack,
  scriptsOf,
  shapeOf,
  sideBySide,
  succeed,
  work,
} from "../../support/account/rollout";
import { runScript } from "../../support/account/session";
import { load, settle } from "../../support/account/traffic";

const acceptingGap = (script: string) =>
  script.replace("accept_gap BOOLEAN DEFAULT FALSE", "accept_gap BOOLEAN DEFAULT TRUE");

test("a stale stream ends the option, and nothing changes", () => {
  const { account, cutover, rollback } = prepared("chain");
  expect(succeed(account, cutover)).toMatch(/until an old stream goes stale, which may be from \d+\.$/);
  account.get(["SHOP", "RAW", "EVENTS_S"], "STREAM").stale = true;
  const shape = shapeOf(account);
  expect(runScript(account, rollback).error).toMatch(/^SHOP\.RAW\.EVENTS_S is stale.*too late/);
  expect(shapeOf(account)).toEqual(shape);
});

test("so does cleanup", () => {
  const { account, cutover, cleanup, rollback } = prepared("chain");
  succeed(account, cutover + cleanup);
  expect(runScript(account, rollback).error).toMatch(/^5_cleanup\.sql has run/);
});

test("a root that stayed keeps the state that it has now, and a task gets the body that the account had", () => {
  const sql = fixture("mixed");
  const pipelines = scriptsOf(sql);
  const edited = sql.replace("SELECT id, amount FROM", "SELECT id, /* since the export; it's */ amount FROM");
  const account = sideBySide(edited, pipelines);
  for (const { cutover } of pipelines) succeed(account, cutover);
  succeed(account, "ALTER TASK shop.ops.ingest SUSPEND");
  for (const { rollback } of pipelines) succeed(account, rollback);
  expect(shapeOf(account)).toMatchObject({
    "TASK SHOP.OPS.INGEST": { started: false },
    "TASK SHOP.OPS.LOAD_VISITS": { started: true },
    "TASK SHOP.OPS.LOAD_ORDERS": { body: expect.stringContaining("since the export") },
  });
});

test("a reader who came after the cutover can read the old table", () => {
  const { account, cutover, rollback } = prepared("port");
  succeed(account, `${cutover} GRANT SELECT ON DYNAMIC TABLE shop.mart.clicks TO ROLE newcomer; ${rollback}`);
  const { grants } = account.get(["SHOP", "MART", "CLICKS"], "TABLE");
  expect(grants.map(({ grantee }) => grantee)).toEqual(["ANALYST", "NEWCOMER"]);
});

describe("a moved stream whose consumer is ahead of the old table", () => {
  test("goes on feeding it from the dynamic table for as long as loads keep coming", () => {
    const { account, sql, cutover, rollback, cleanup } = prepared("moved-stream");
    succeed(account, cutover);
    work(account);
    for (let attempt = 0; attempt < 3; attempt++) {
      load(account);
      succeed(account, `ALTER DYNAMIC TABLE shop.mart.clean${attempt ? "_dt" : ""} REFRESH`);
      expect(runScript(account, rollback).error).toMatch(
        /still reads SHOP\.MART\.CLEAN_DT, since the old tasks have not caught up/,
      );
      expectNoChangeLostOrRepeated(account, sql);
    }
    expect(runScript(account, cutover).error).toMatch(/^A rollback is under way/);
    expect(runScript(account, cleanup).error).toMatch(/^The cutover has not finished/);
    succeed(account, rollback);
    expect(shapeOf(account)["STREAM SHOP.BILLING.CLEAN_S"]).toMatchObject({ on: "SHOP.MART.CLEAN" });
    expectNoChangeLostOrRepeated(account, sql);
  });

  test("waits for a consumer that is behind", () => {
    const { account, sql, cutover, rollback } = prepared("moved-stream");
    succeed(account, `${cutover} ALTER TASK shop.billing.forward SUSPEND;`);
    work(account);
    expect(rollBack(account, rollback).error).toMatch(/its consumer has changes left to read/);
    succeed(account, "ALTER TASK shop.billing.forward RESUME");
    expect(rollBack(account, rollback).error).toBeNull();
    expectNoChangeLostOrRepeated(account, sql);
  });

  test("moves past a table that no longer refreshes only when the user accepts the gap", () => {
    const { account, cutover, rollback } = prepared("moved-stream");
    succeed(account, cutover);
    account.get(["SHOP", "MART", "CLEAN"], "TABLE").dynamic.broken = true;
    const { rows } = account.get(["SHOP", "MART", "CLEAN"], "TABLE");
    rows.push(99);
    expect(runScript(account, rollback).error).toMatch(/change history .* is gone/);
    expect(shapeOf(account)["TASK SHOP.OPS.LOAD_CLEAN"]).toMatchObject({ started: true });
    succeed(account, acceptingGap(rollback));
    expect(shapeOf(account)["STREAM SHOP.BILLING.CLEAN_S"]).toMatchObject({ on: "SHOP.MART.CLEAN" });
  });
});

describe("a moved stream at the end of a chain", () => {
  test("stops the rollback before it starts while loads still arrive", () => {
    const { account, cutover, rollback } = prepared("chain", "chain-consumer");
    succeed(account, cutover);
    load(account);
    const shape = shapeOf(account);
    expect(runScript(account, rollback).error).toMatch(/^Changes still reach SHOP\.BILLING\.FEED/);
    expect(shapeOf(account)).toEqual(shape);
  });

  test("tells of a load that came in the middle, and moves only when the user accepts the gap", () => {
    const { account, cutover, rollback } = prepared("chain", "chain-consumer");
    const start = shapeOf(account);
    succeed(account, cutover);
    work(account);
    expect(runScript(account, rollback).error).toMatch(/have not caught up/);
    load(account);
    expect(settle(account)).toEqual([]);
    expect(runScript(account, rollback).error).toMatch(/SHOP\.MART\.LARGE differs from SHOP\.MART\.LARGE_DT/);
    succeed(account, acceptingGap(rollback));
    expect(shapeOf(account)).toEqual(start);
  });
});
