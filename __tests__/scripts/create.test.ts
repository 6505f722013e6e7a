import { SnowflakeError } from "../support/account/objects";
import { accountOf, shapeOf, succeed, work } from "../support/account/rollout";
import { runScript } from "../support/account/session";
import { load, startRuns, tick } from "../support/account/traffic";
import { filesOf, sqlOfFixture } from "./support";

const PORT = { strategy: "custom-incremental" };

function estate(name, options?) {
  const sql = sqlOfFixture(`cutover/${name}`);
  const files = filesOf(sql, options);
  const account = accountOf(sql);
  work(account);
  return { account, create: files["2_create.sql"], cutover: files["4_cutover.sql"] };
}

const dynamicTables = (account) => account.all("TABLE").filter(({ dynamic }) => dynamic);
const states = (account) => account.all("TASK", "TASK GRAPH").map(({ started }) => started);

test.each(["chain", "port", "iceberg-cron"])(
  "%s: a second run changes nothing, and one after cutover stops",
  (name) => {
    const { account, create, cutover } = estate(name);
    succeed(account, create);
    const [shape, tables] = [shapeOf(account), dynamicTables(account)];
    expect(tables.length).toBeGreaterThan(0);
    succeed(account, create);
    expect(shapeOf(account)).toEqual(shape);
    dynamicTables(account).forEach((table, i) => expect(table).toBe(tables[i]));

    succeed(account, cutover);
    expect(runScript(account, create).error).toMatch(/is a dynamic table already/);
    expect(dynamicTables(account)).toHaveLength(tables.length);
  },
);

describe.each(["port", "graph-object"])("the backfill of %s", (name) => {
  test("happens while the graph is suspended and at rest, and loses no change", () => {
    const { account, create } = estate(name, PORT);
    const before = states(account);
    load(account);
    startRuns(account, 45);
    const busy = [];
    const beforeChange = (sql) => {
      const roots = account.all("TASK GRAPH").length ? account.all("TASK GRAPH") : account.all("TASK");
      if (sql.startsWith("CREATE")) busy.push(roots.some(({ started, runningFor }) => started || runningFor > 0));
    };
    expect(runScript(account, create, { beforeChange }).error).toBeNull();
    expect(busy).toEqual([false]);
    expect(states(account)).toEqual(before);
    work(account);
    expect(dynamicTables(account)[0].rows).toEqual([1, 2, 3]);
  });

  test("resumes the root after an error", () => {
    const { account, create } = estate(name, PORT);
    const before = states(account);
    const beforeChange = (sql) => {
      if (sql.startsWith("CREATE")) throw new SnowflakeError("Insufficient privileges");
    };
    expect(runScript(account, create, { beforeChange }).error).toBe("Insufficient privileges");
    expect(states(account)).toEqual(before);
  });

  test("leaves a suspended root suspended", () => {
    const { account, create } = estate(name, PORT);
    for (const root of account.all("TASK", "TASK GRAPH")) root.started = false;
    succeed(account, create);
    expect(states(account)).not.toContain(true);
  });

  test("gives up on a run that does not end, and resumes the root", () => {
    const { account, create } = estate(name, PORT);
    const before = states(account);
    startRuns(account, 7200);
    expect(runScript(account, create).error).toMatch(/is still running after 60 minutes/);
    expect([dynamicTables(account), states(account)]).toEqual([[], before]);
  });
});

test("a table from a plan with another strategy is not taken for this plan's", () => {
  const { account, create } = estate("iceberg-cron", { refreshMode: "FULL" });
  succeed(account, create);
  expect(runScript(account, estate("iceberg-cron").create).error).toMatch(/is not INCREMENTAL as planned now. Drop it/);
});

test("where the input names no owner, another role is stopped", () => {
  const sql = sqlOfFixture("cutover/port").replace("USE ROLE engineer;", "");
  const [account, create] = [accountOf(sql), filesOf(sql)["2_create.sql"]];
  account.role = "ANALYST";
  expect(runScript(account, create).error).toMatch(/^Run this as the role that owns SHOP.OPS.LOAD_CLICKS/);
  account.role = "ENGINEER";
  succeed(account, create);
});

test("a stream that may still hold its initial rows stops the backfill until the task has emptied it", () => {
  const sql = sqlOfFixture("cutover/port");
  const script = filesOf(sql.replace("APPEND_ONLY = TRUE", "$& SHOW_INITIAL_ROWS = TRUE"))["2_create.sql"];
  // The model has no timestamps, so it is told whether the offset has ever moved.
  const create = (neverRead) =>
    script.replace('"created_on"', "0").replace(/TO_TIMESTAMP_LTZ[^;]*(?= INTO)/, neverRead);
  const [unread, busy] = [accountOf(sql), accountOf(sql)];
  [unread, busy].forEach(load);
  expect(runScript(unread, create(true)).error).toMatch(/may still hold its initial rows/);
  expect([dynamicTables(unread), states(unread)]).toEqual([[], [true]]);
  tick(unread);
  succeed(unread, create(true));
  succeed(busy, create(false));
});

test("with no root to pause, a backfill that the task overtakes is dropped", () => {
  const sql = sqlOfFixture("cutover/port");
  const script = filesOf(sql.replace("SCHEDULE = '5 MINUTES'", "AFTER shop.ops.absent"))["2_create.sql"];
  const create = script.replace(/SYSTEM\$LAST_CHANGE_COMMIT_TIME\('(.*?)'\)/g, "(SELECT COUNT(*) FROM $1)");
  const account = accountOf(sql);
  const beforeChange = (statement) => statement.startsWith("CREATE") && work(account);
  expect(runScript(account, create, { beforeChange }).error).toMatch(/changed during the backfill/);
  expect(dynamicTables(account)).toEqual([]);
  succeed(account, create);
  expect(dynamicTables(account)).toHaveLength(1);
});
