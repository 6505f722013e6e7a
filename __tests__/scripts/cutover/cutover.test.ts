import { cutoverScript } from "../../../src/scripts/cutover";
import { SnowflakeError } from "../../support/account/objects";
import {
  accountOf,
  expectNoChangeLostOrRepeated,
  fixture,
  prepared,
  scriptsOf,
  shapeOf,
  sideBySide,
  succeed,
  work,
} from "../../support/account/rollout";
import { runScript } from "../../support/account/session";
import { load, startRuns } from "../../support/account/traffic";
import { planOf } from "../../support/plan";

describe("fates", () => {
  test("a chain's tasks are suspended and detached, and its tables read each other by their final names", () => {
    const { account, cutover } = prepared("chain");
    succeed(account, cutover);
    expect(shapeOf(account)).toMatchObject({
      "TASK SHOP.OPS.LOAD_CLEAN": { started: false },
      "TASK SHOP.OPS.LOAD_LARGE": { started: false, after: [] },
      "TABLE SHOP.MART.LARGE": { query: expect.stringMatching(/FROM shop\.mart\.clean\b/), suspended: false },
      "TABLE SHOP.MART.LARGE_PRE_CUTOVER": { query: undefined },
    });
  });

  test("in a mixed graph each task that stays ends in its earlier state", () => {
    const sql = fixture("mixed");
    const pipelines = scriptsOf(sql);
    const account = sideBySide(sql, pipelines);
    const before = shapeOf(account);
    for (const { cutover } of pipelines) succeed(account, cutover);
    const after = shapeOf(account);
    for (const task of ["INGEST", "ANNOUNCE", "REMIND"]) {
      expect(after[`TASK SHOP.OPS.${task}`]).toEqual(before[`TASK SHOP.OPS.${task}`]);
    }
    expect(after).toMatchObject({
      "TASK SHOP.OPS.LOAD_VISITS": { started: false, after: [] },
      "TASK SHOP.OPS.LOAD_ORDERS": {
        started: true,
        after: ["SHOP.OPS.INGEST"],
        when: null,
        body: "ALTER DYNAMIC TABLE shop.mart.orders REFRESH",
      },
    });
  });

  test("a root that only its WHEN started gets a schedule", () => {
    const { account, cutover } = prepared("triggered");
    succeed(account, cutover);
    expect(shapeOf(account)["TASK SHOP.OPS.LOAD_CLEAN"]).toMatchObject({
      started: true,
      when: null,
      schedule: expect.stringMatching(/^1 minute/i),
    });
  });

  test("a task whose root the input lacks is switched only while that root is suspended", () => {
    const sql = fixture("mixed");
    const exported = sql.replace(/^CREATE TASK shop\.ops\.ingest .*$|^ALTER TASK shop\.ops\.ingest .*$/gm, "");
    const pipelines = scriptsOf(exported);
    const account = sideBySide(sql, pipelines);
    const start = shapeOf(account);
    const [{ cutover, rollback }] = pipelines;
    for (const script of [cutover, rollback]) {
      expect(runScript(account, script).error).toMatch(/^The input lacks the root task of SHOP\.OPS\.LOAD_/);
      succeed(account, `ALTER TASK shop.ops.ingest SUSPEND; ${script} ALTER TASK shop.ops.ingest RESUME;`);
      expectNoChangeLostOrRepeated(account, sql);
    }
    expect(shapeOf(account)).toEqual(start);
  });
});

describe("grants", () => {
  test("every reader in the account can read the dynamic table, the old owner included", () => {
    const { account, cutover } = prepared("chain");
    succeed(
      account,
      `GRANT SELECT ON TABLE shop.mart.large TO ROLE "night ""shift""" WITH GRANT OPTION;
      GRANT SELECT ON TABLE shop.mart.large TO DATABASE ROLE shop.readers;
      GRANT SELECT ON TABLE shop.mart.large TO SHARE partners;
      GRANT INSERT ON TABLE shop.mart.large TO ROLE loader;
      GRANT OWNERSHIP ON TABLE shop.mart.large TO ROLE steward COPY CURRENT GRANTS;`,
    );
    succeed(account, cutover);
    const { grants } = account.get(["SHOP", "MART", "LARGE"], "TABLE");
    expect(grants.map(({ grantedTo, grantee, grantOption }) => [grantedTo, grantee, grantOption])).toEqual([
      ["ROLE", "STEWARD", true],
      ["ROLE", "ANALYST", false],
      ["ROLE", 'night "shift"', true],
      ["DATABASE_ROLE", "SHOP.READERS", false],
      ["SHARE", "PARTNERS", false],
    ]);
  });

  test("a moved stream keeps its owner and its readers", () => {
    const { account, cutover } = prepared("moved-stream");
    succeed(account, cutover);
    expect(shapeOf(account)["STREAM SHOP.BILLING.CLEAN_S"]).toMatchObject({
      on: "SHOP.MART.CLEAN",
      owner: "BILLING",
      grants: [{ privilege: "SELECT", grantee: "AUDITOR" }],
    });
  });
});

describe("a failed check leaves the account as it was", () => {
  const run = (sql: string) => (account) => succeed(account, sql);
  test.each([
    ["chain", run("DROP DYNAMIC TABLE shop.mart.large_dt"), "SHOP.MART.LARGE_DT does not exist. Run 2_create.sql"],
    [
      "chain",
      run("CREATE TABLE shop.mart.large_pre_cutover (id NUMBER)"),
      "SHOP.MART.LARGE_PRE_CUTOVER exists already",
    ],
    [
      "chain",
      run("CREATE STREAM shop.ops.unseen ON TABLE shop.mart.clean"),
      "reads SHOP.MART.CLEAN, and would fall silent",
    ],
    ["chain", (account) => account.get(["SHOP", "MART", "LARGE"], "TABLE").rows.pop(), "FAIL"],
    ["chain", (account) => startRuns(account, 7200), "SHOP.OPS.LOAD_CLEAN is still running"],
    ["graph-object", run("ALTER TASK shop.ops.ingest MODIFY AS SELECT 2"), "SHOP.OPS.NIGHTLY has staged changes"],
    ["moved-stream", load, "cannot move while changes are on their way to SHOP.MART.CLEAN"],
    [
      "moved-stream",
      (account) => (succeed(account, "ALTER TASK shop.billing.forward SUSPEND"), work(account)),
      "SHOP.BILLING.CLEAN_S cannot move while it holds changes",
    ],
  ])("%s: %#", (name, spoil, message) => {
    const { account, cutover } = prepared(name);
    spoil(account);
    const start = shapeOf(account);
    expect(runScript(account, cutover).error).toContain(message);
    expect(shapeOf(account)).toEqual(start);
  });
});

test("two pipelines never hold one root at a time, and each finds it running afterwards", () => {
  const sql = fixture("mixed");
  const [first, second] = scriptsOf(sql);
  const account = sideBySide(sql, [first, second]);
  const beforeChange = (text: string) => {
    if (text.includes("RENAME")) throw new SnowflakeError("Insufficient privileges");
  };
  expect(runScript(account, first.cutover, { beforeChange }).error).toBe("Insufficient privileges");
  const stopped = shapeOf(account);
  expect(runScript(account, second.cutover).error).toMatch(/^Another pipeline has paused the same tasks/);
  expect(shapeOf(account)).toEqual(stopped);

  for (const script of [first.cutover, second.cutover, first.rollback]) {
    succeed(account, script);
    expect(shapeOf(account)["TASK SHOP.OPS.INGEST"]).toMatchObject({ started: true });
  }
  expectNoChangeLostOrRepeated(account, sql);
});

describe("a load that arrives during the switch", () => {
  const loading = (account) => ({ beforeChange: (text: string) => void (text.includes("RENAME") && load(account)) });

  test("reaches the consumer of a moved stream, since the table is frozen", () => {
    const { account, sql, cutover } = prepared("moved-stream");
    expect(runScript(account, cutover, loading(account)).error).toBeNull();
    expectNoChangeLostOrRepeated(account, sql);
  });

  test("stops the cutover where the table had to refresh, and rollback then loses nothing", () => {
    const { account, sql, cutover, rollback } = prepared("chain", "chain-consumer");
    expect(runScript(account, cutover, loading(account)).error).toMatch(/^Changes arrived during the switch/);
    succeed(account, rollback);
    expectNoChangeLostOrRepeated(account, sql);
  });
});

test("a port that has drifted starts again from the old table, and cleanup drops each copy that gave way", () => {
  const { account, sql, cutover, rollback, cleanup } = prepared("drifting-port");
  account.get(["SHOP", "MART", "BURSTS_DT"], "TABLE").rows.push(99);
  for (const script of [cutover, rollback, cutover]) succeed(account, script);
  expectNoChangeLostOrRepeated(account, sql);
  const spares = () => account.all("TABLE").filter(({ path }) => path[2].includes("SPARE"));
  expect(spares().map(({ dynamic }) => dynamic.suspended)).toEqual([true, true]);
  succeed(account, cleanup);
  expect(spares()).toEqual([]);
});

test("a plain table that --iceberg replaces is renamed as the plain table that it is", () => {
  const sql = fixture("moved-stream");
  const pipelines = scriptsOf(sql, { iceberg: true });
  const account = sideBySide(sql, pipelines);
  succeed(account, pipelines[0].cutover);
  expect(account.get(["SHOP", "MART", "CLEAN"], "TABLE").iceberg).toBe(true);
});

test.each([
  ["quotes, $$ and comment marks", (name: string) => `"${name} $$ ""x"" it's \\ -- /* ;\n%"`],
  ["lower case", (name: string) => `"${name}"`],
])("names with %s stay names", (_, hostile) => {
  for (const names of [["mixed"], ["chain", "chain-consumer"], ["drifting-port"], ["port", "port-consumer"]]) {
    const rewrite = (text: string) =>
      text.replace(/(?<!@)\b(shop\.\w+\.)(\w+)/g, (_, schema, name) => schema + hostile(name));
    const sql = fixture(...names)
      .split(/('shop\.[\w.]+')/)
      .map((part, i) => (i % 2 ? `'${rewrite(part.slice(1, -1)).replace(/['\\]/g, "$&$&")}'` : rewrite(part)))
      .join("");
    const pipelines = scriptsOf(sql);
    expect(pipelines).not.toEqual([]);
    const account = sideBySide(sql, pipelines);
    const start = shapeOf(account);
    for (const { cutover, rollback } of pipelines) succeed(account, cutover + rollback);
    expect(shapeOf(account)).toEqual(start);
    for (const { cutover, rollback, cleanup, recover = "" } of pipelines) {
      succeed(account, cutover + rollback + cutover + cleanup + recover);
    }
    expectNoChangeLostOrRepeated(account, sql);
  }
});

test("names that the input leaves unqualified resolve in the session's schema", () => {
  const sql = fixture("chain").replace(/shop\.\w+\./g, "");
  const [{ create, cutover, rollback, cleanup }] = scriptsOf(sql);
  const account = accountOf(sql);
  succeed(account, create + cutover + rollback + cutover + cleanup);
  expect(account.objects.map(({ path }) => path[2]).sort()).toEqual(["CLEAN", "EVENTS", "LARGE", "TASK2DT_CUTOVER"]);
});

test("a chain of externally managed Iceberg tables is refused before anything changes", () => {
  const [pipeline] = planOf(fixture("chain")).pipelines;
  const tables = pipeline.tables.map((table) => ({
    ...table,
    definition: { ...table.definition, iceberg: "external" },
  }));
  const { account } = prepared("chain");
  const start = shapeOf(account);
  const { error } = runScript(account, cutoverScript({ ...pipeline, tables }));
  expect(error).toMatch(/^SHOP\.MART\.LARGE is externally managed/);
  expect(shapeOf(account)).toEqual(start);
});

test("a task in another graph stops waiting for a stream that retires, until the rollback", () => {
  const sql = `${fixture("chain")}
    CREATE TASK shop.alerts.watch WAREHOUSE = wh SCHEDULE = '1 HOUR' WHEN SYSTEM$STREAM_HAS_DATA('shop.raw.events_s') AS
    CALL SYSTEM$SEND_EMAIL('mail', 'team@example.com', 'Events', 'Waiting');
    ALTER TASK shop.alerts.watch RESUME;`;
  const pipelines = scriptsOf(sql);
  const [{ cutover, rollback, cleanup }] = pipelines;
  const account = sideBySide(sql, pipelines);
  const start = shapeOf(account);
  succeed(account, cutover + rollback);
  expect(shapeOf(account)).toEqual(start);
  succeed(account, cutover + cleanup);
  expect(shapeOf(account)["TASK SHOP.ALERTS.WATCH"]).toMatchObject({ started: true, when: null });
  expectNoChangeLostOrRepeated(account, sql);
});
