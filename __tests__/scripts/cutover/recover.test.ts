import {
  atEachStop,
  expectNoChangeLostOrRepeated,
  prepared,
  shapeOf,
  succeed,
  work,
} from "../../support/account/rollout";
import { runScript } from "../../support/account/session";
import { load } from "../../support/account/traffic";

const PORT = ["SHOP", "MART", "CLICKS"];

/** A port that has served for a while, and has then missed a load. */
function broken(...names: string[]) {
  const estate = prepared(...names);
  const { account, cutover, cleanup } = estate;
  succeed(account, cutover + cleanup);
  work(account);
  account.get(PORT, "TABLE").dynamic.broken = true;
  account.destroyed = [];
  load(account);
  return estate;
}

test("only a pipeline with a port has the script", () => {
  expect(prepared("chain").recover).toBeUndefined();
});

test("it refuses before the cutover, and leaves a table that refreshes alone", () => {
  const { account, cutover, recover } = prepared("port");
  expect(runScript(account, recover).error).toMatch(/^This is for after the cutover/);
  succeed(account, cutover);
  const shape = shapeOf(account);
  expect(succeed(account, recover)).toBe("Each table refreshes.");
  expect(shapeOf(account)).toEqual(shape);
});

describe.each([[["port"]], [["port", "port-consumer"]]])("%s", (names) => {
  test("the table goes on from its last good refresh, with its readers, also after any stop", () => {
    const { account: start, sql, recover } = broken(...names);
    atEachStop(start, recover, (account) => {
      succeed(account, recover);
      expect(succeed(account, recover)).toBe("Each table refreshes.");
      expectNoChangeLostOrRepeated(account, sql);
      expect(account.get(PORT, "TABLE").grants).toMatchObject([{ grantee: "ANALYST" }]);
      expect(account.all("STREAM").map(({ grants }) => grants.length)).toEqual(names.slice(1).map(() => 1));
      expect(account.destroyed).toEqual([]);
    });
  });
});

test("changes whose history is gone are skipped only when the user says so", () => {
  const { account, recover } = broken("port");
  account.historyFrom = account.clock;
  expect(runScript(account, recover).error).toBe("Time travel data is not available");
  const skipping = recover.replace(
    "skip_missed_changes BOOLEAN DEFAULT FALSE",
    "skip_missed_changes BOOLEAN DEFAULT TRUE",
  );
  expect(succeed(account, skipping)).toContain("SHOP.MART.CLICKS is back");
  work(account);
  expect(account.get(PORT, "TABLE").rows).toEqual([1, 2, 3, 4, 6]);
});

test("a second recovery does not start from the first one's clone", () => {
  const { account, recover } = broken("port");
  succeed(account, recover);
  account.get(PORT, "TABLE").dynamic.broken = true;
  expect(runScript(account, recover).error).toMatch(/^SHOP\.MART\.CLICKS_RECOVERY_ROWS exists already/);
});
