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

test("where the input names no owner, another role is stopped", () => {
  const sql = sqlOfFixture("cutover/port").replace("USE ROLE engineer;", "");
  const account = accountOf(sql);
  account.role = "ANALYST";
  const answer = (query) =>
    query.includes('"owner_role_type"') ? [{ other: account.role !== "ENGINEER" }] : undefined;
  const create = filesOf(sql)["2_create.sql"];
  expect(runScript(account, create, { answer }).error).toMatch(/^Run this as the role that owns SHOP.OPS.LOAD_CLICKS/);
  account.role = "ENGINEER";
  expect(runScript(account, create, { answer }).error).toBeNull();
});

test("a stream that may still hold its initial rows stops the backfill until the task has emptied it", () => {
  const sql = sqlOfFixture("cutover/port");
  const create = filesOf(sql.replace("APPEND_ONLY = TRUE", "$& SHOW_INITIAL_ROWS = TRUE"))["2_create.sql"];
  const account = accountOf(sql);
  const answer = (query) => (/created_on|GET_TABLE_TIMESTAMP/.test(query) ? [{ neverRead: true }] : undefined);
  load(account);
  expect(runScript(account, create, { answer }).error).toMatch(/may still hold its initial rows/);
  expect([dynamicTables(account), states(account)]).toEqual([[], [true]]);
  tick(account);
  expect(runScript(account, create, { answer }).error).toBeNull();
});
