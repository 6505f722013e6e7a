/** The emitted scripts of each kind of pipeline, run on the model of an account and stopped at every statement. */
import {
  accountOf,
  atEachStop,
  expectNoChangeLostOrRepeated,
  fixture,
  rollBack,
  scriptsOf,
  shapeOf,
  sideBySide,
  succeed,
  work,
} from "../../support/account/rollout";
import { load, settle, startRuns } from "../../support/account/traffic";

const ESTATES = [
  ["chain"],
  ["mixed"],
  ["port"],
  ["drifting-port"],
  ["moved-stream"],
  ["chain", "chain-consumer"],
  ["port", "port-consumer"],
  ["view-between", "chain-consumer"],
  ["triggered"],
  ["waiting-root"],
  ["folded-delete"],
  ["graph-object"],
  ["retiring-graph"],
  ["iceberg-cron"],
];

const cases = ESTATES.flatMap((names) => {
  const sql = fixture(...names);
  const pipelines = scriptsOf(sql);
  return pipelines.map((scripts, i) => ({ title: `${names.join(" with ")} ${i + 1}`, sql, pipelines, scripts }));
});

test("each estate has a pipeline, and the mixed graph two", () => {
  expect(cases).toHaveLength(ESTATES.length + 1);
});

describe.each(cases)("$title", ({ sql, pipelines, scripts }) => {
  const { create, cutover, rollback, cleanup } = scripts;
  const movesStream = sql.includes("outbox");
  const before = () => sideBySide(sql, pipelines);
  const after = () => {
    const account = before();
    succeed(account, cutover);
    return account;
  };

  test("cutover and cleanup lose and repeat nothing, and only cleanup drops a table", () => {
    const account = before();
    if (!movesStream) load(account);
    startRuns(account, 25);
    expect(succeed(account, cutover)).toMatch(/^Cutover is done/);
    expectNoChangeLostOrRepeated(account, sql);
    expect(account.destroyed).toEqual([]);

    expect(succeed(account, cleanup)).toMatch(/^Cleanup is done/);
    expectNoChangeLostOrRepeated(account, sql);
    expect(Object.keys(shapeOf(account)).join()).not.toContain("_PRE_CUTOVER");
    for (const name of account.destroyed) expect(name).toMatch(/_(PRE_CUTOVER|SPARE)$/);
  });

  test("a second run of each script changes nothing", () => {
    const account = before();
    for (const script of [rollback, cutover, rollback, cutover, cleanup]) {
      succeed(account, script);
      const shape = shapeOf(account);
      expect(succeed(account, script)).toMatch(/already done|no cutover to undo/);
      expect(shapeOf(account)).toEqual(shape);
    }
    expectNoChangeLostOrRepeated(account, sql);
  });

  test("a rerun finishes the cutover from every stop", () => {
    const finished = shapeOf(after());
    atEachStop(before(), cutover, (account) => {
      if (!movesStream) load(account);
      expect(settle(account)).toEqual([]);
      succeed(account, cutover);
      expect(shapeOf(account)).toEqual(finished);
      expectNoChangeLostOrRepeated(account, sql);
      expect(account.destroyed).toEqual([]);
    });
  });

  test("rollback restores the start from every stop of the cutover, with loads in between", () => {
    const start = before();
    atEachStop(start, cutover, (account) => {
      work(account);
      expect(rollBack(account, rollback).error).toBeNull();
      expect(shapeOf(account)).toEqual(shapeOf(start));
      expectNoChangeLostOrRepeated(account, sql);
      expect(account.destroyed).toEqual([]);
    });
  });

  test("a rerun finishes the rollback from every stop", () => {
    const start = after();
    const restored = shapeOf(before());
    const finishes = (account) => {
      expect(settle(account)).toEqual([]);
      expect(rollBack(account, rollback).error).toBeNull();
      expect(shapeOf(account)).toEqual(restored);
      expectNoChangeLostOrRepeated(account, sql);
      expect(account.destroyed).toEqual([]);
    };
    // With no change since the cutover a stream moves back at once. With one, it has to wait.
    if (movesStream) atEachStop(start, rollback, finishes);
    work(start);
    atEachStop(start, rollback, finishes);
  });

  test("a rerun finishes the cleanup from every stop", () => {
    const cleaned = after();
    succeed(cleaned, cleanup);
    atEachStop(after(), cleanup, (account) => {
      succeed(account, cleanup);
      expect(shapeOf(account)).toEqual(shapeOf(cleaned));
    });
  });

  test("the scripts run in an empty environment, and start no task", () => {
    const account = accountOf(sql.replace(/^ALTER TASK .* RESUME;$/gm, ""));
    succeed(account, create);
    const start = shapeOf(account);
    for (const script of [cutover, rollback]) succeed(account, script);
    expect(shapeOf(account)).toEqual(start);
    for (const script of [cutover, cleanup]) succeed(account, script);
    expect(account.all("TASK", "TASK GRAPH").filter(({ started }) => started)).toEqual([]);
  });
});
