import { pipelineFiles } from "../../src/scripts";
import { parseStatement } from "../../src/sql/parse";
import { scanAll, tokenize } from "../../src/sql/tokens";
import { planOf } from "../support/plan";
import { filesOf, sqlOfFixture, statementsOf, stepsOf } from "./support";

const READ_ONLY = "SELECT|WITH|SHOW|DESCRIBE|USE|NULL$|SET task2dt_";
const ALLOWED = {
  "1_preflight.sql": `${READ_ONLY}|EXPLAIN CHANGES`,
  "2_create.sql": `${READ_ONLY}|CREATE (TRANSIENT )?DYNAMIC|ALTER TASK [^]* (SUSPEND|RESUME)$|CALL SYSTEM\\$WAIT`,
  "3_parity.sql": `${READ_ONLY}|ALTER DYNAMIC TABLE [^]* REFRESH$`,
  "monitor.sql": `${READ_ONLY}|(CREATE|ALTER) ALERT`,
};

const FIXTURES = [
  ["scripts/totals"],
  ["scripts/keyed"],
  ["scripts/initial-rows"],
  ["scripts/hostile"],
  ["scripts/hostile", { strategy: "custom-incremental" }],
  ["cutover/chain"],
  ["cutover/iceberg-cron"],
  ["cutover/drifting-port"],
  ["cutover/graph-object", { strategy: "custom-incremental" }],
];

describe.each(FIXTURES.map(([name, options]) => [name, options ?? {}]))("%s %j", (name, options) => {
  const { pipelines } = planOf(sqlOfFixture(name), options);
  const files = pipelines.flatMap((pipeline) => pipelineFiles(pipeline));
  const scripts = files.filter((file) => file.name in ALLOWED);

  test("every script ends in a statement, and no name has become one", () => {
    expect(scripts.length).toBeGreaterThanOrEqual(4);
    for (const { text } of files.filter((file) => file.name.endsWith(".sql")))
      expect(scanAll(text).at(-1).key).toBe(";");
    const words = scripts.flatMap(({ text }) => statementsOf(text)).flatMap(tokenize);
    expect(words.filter(({ key, kind }) => key === "INJECTED" || kind === "broken")).toEqual([]);
  });

  test("no statement is DML or a CTAS, so none consumes a stream", () => {
    for (const { name: file, text } of scripts) {
      for (const statement of statementsOf(text)) expect(statement).toMatch(new RegExp(`^(${ALLOWED[file]})`));
    }
  });

  test("every query parses, and binds only variables that are declared", () => {
    for (const { text } of scripts) {
      const declared = stepsOf(text).flatMap((step) => (step.kind === "assign" && step.declares ? step.name : []));
      for (const query of statementsOf(text).filter((statement) => /^(SELECT|WITH)/.test(statement))) {
        const bound = [...query.matchAll(/[\s(]:(\w+)/g)].map(([, variable]) => variable.toUpperCase());
        expect(declared).toEqual(expect.arrayContaining(bound));
        const plain = query.replace(/\sINTO :\w+(, :\w+)*/, "").replace(/([\s(]):(\w+)/g, "$1$2");
        expect(parseStatement(plain).kind).toBe("query");
      }
    }
  });

  test("only a port has recover.sql, and the runbook lists the scripts that are there", () => {
    for (const pipeline of pipelines) {
      const [readme, ...rest] = pipelineFiles(pipeline);
      const names = rest.map((file) => file.name);
      expect(names.includes("recover.sql")).toBe(pipeline.tables.some((t) => t.strategy === "custom-incremental"));
      expect(readme.text.match(/(?<=^\| `)\S+\.sql/gm).sort()).toEqual(names.sort());
    }
  });
});

test("hostile names stay text in the runbook", () => {
  const readme = filesOf(sqlOfFixture("scripts/hostile"))["README.md"];
  expect(readme).not.toMatch(/^DROP|(?<!\\)<|(?<!\\)\[t|(?<!\\)`out/m);
  const [heading, , row] = readme.split("\n").filter((line) => line.startsWith("|"));
  expect(row.match(/(?<!\\)\|/g)).toEqual(heading.match(/\|/g));
});

test("the command to run leaves on only the templating that the names use", () => {
  const command = (sql, options?) => /snow sql (.*) -f 2_create.sql/.exec(filesOf(sql, options)["2_create.sql"])[1];
  const serverless = sqlOfFixture("scripts/initial-rows");
  expect(command(serverless, { warehouse: "wh" })).toBe("--enable-templating NONE");
  expect(command(serverless)).toBe("--enable-templating STANDARD -D warehouse=...");
  expect(command(sqlOfFixture("scripts/totals").replaceAll("shop.", "&{db}."))).toBe(
    "--enable-templating LEGACY -D db=...",
  );
});

describe("the session", () => {
  const totals = sqlOfFixture("scripts/totals");
  const uses = (sql) => {
    const scripts = Object.entries(filesOf(sql)).filter(([name]) => name.endsWith(".sql"));
    return [...new Set(scripts.map(([, text]) => text.match(/^USE .*/gm)?.join(" ")))];
  };

  test("of every script has the owner's role and warehouse, if the input names an owner", () => {
    expect(uses(totals)).toEqual(["USE ROLE engineer; USE WAREHOUSE wh;"]);
    expect(uses(sqlOfFixture("scripts/keyless"))).toEqual([undefined]);
  });

  test("has the task's schema if a function keeps its bare name", () => {
    const sql = sqlOfFixture("scripts/keyless").replace("SELECT store", "SELECT tidy(store)");
    expect(uses(sql)).toEqual(["USE SCHEMA shop.ops;"]);
  });

  test("is left to the user where the input names no schema, and each file says so", () => {
    const note = "The input does not name the schema of LOAD_TOTALS.";
    for (const text of Object.values(filesOf(totals.replace(/shop\.\w+\./g, "")))) expect(text).toContain(note);
    expect(Object.values(filesOf(totals)).join()).not.toContain("does not name");
  });

  test("waits for a run whatever a template for the schema stands for", () => {
    const cutover = filesOf(totals.replace(/shop\.\w+\./g, "{{ place }}."))["4_cutover.sql"];
    expect(cutover).toContain("WHERE root_task_name = 'LOAD_TOTALS'");
  });
});

test("the alert is on only where the task had an error integration", () => {
  const alerts = (name) => statementsOf(filesOf(sqlOfFixture(name))["monitor.sql"]).filter((s) => /ALERT/.test(s));
  expect(alerts("scripts/totals")).toEqual([
    expect.stringContaining("INTEGRATION('PAGER')"),
    expect.stringMatching(/RESUME$/),
  ]);
  expect(alerts("scripts/keyed")).toEqual([]);
});

test("parity names what it leaves out, and waits for changes only in a port", () => {
  const port = filesOf(sqlOfFixture("scripts/initial-rows"))["3_parity.sql"];
  expect(port).toMatch(/^-- Not compared in SHOP.MART.CLICKS: LOADED_AT, which takes the clock/m);
  expect(port).toContain("'changes_seen'");
  expect(filesOf(sqlOfFixture("scripts/totals"))["3_parity.sql"]).not.toContain("changes_seen");
});

test("the reason for an accepted difference is repeated, and a name that fits no check is pointed out", () => {
  const accept = { extra_keys: "Never loaded", "key-not-null": "Test rows", extra_kyes: "A slip" };
  const files = filesOf(sqlOfFixture("scripts/totals"), { accept });
  for (const name of ["3_parity.sql", "4_cutover.sql", "README.md"]) expect(files[name]).toContain("Never loaded");
  for (const name of ["1_preflight.sql", "monitor.sql", "5_cleanup.sql"]) expect(files[name]).toContain("Test rows");
  expect(files["3_parity.sql"]).toContain("The config accepts extra_kyes, which is no check of SHOP.MART.TOTALS.");
});
