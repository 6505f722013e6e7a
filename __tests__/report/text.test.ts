import { stripVTControlCharacters } from "node:util";
import { rehearsalReport } from "../../src/report/rehearsal";
import { summaryReport, textReport } from "../../src/report/text";
import { indent } from "../../src/sql/layout";
import { expectCurrent } from "../support/golden";
import { planOf } from "../support/plan";
import { awkwardPlan, differs, fixture, largePlan, matched, mixedPlan, rehearsedPlan } from "./plans";

const plain = { colour: false };
const unwrapped = (text) => text.replace(/\s+/g, " ");
const reports = [textReport, summaryReport, rehearsalReport];

test("the summary, as the user sees it", () => {
  expectCurrent("__tests__/fixtures/reports/summary.txt", summaryReport(rehearsedPlan(matched()), plain));
});

test("past ten tasks the report is an overview, whose first screen has the four answers", () => {
  const plan = largePlan(60);
  const lines = textReport(plan, plain).split("\n");
  expect(lines[0]).toBe("120 of 300 candidate tasks can be converted: 120 retire");
  expect(lines.slice(0, 30).join("\n")).toMatch(/120 +retire[^]*Gain: 120 pipelines[^]*--wave 1[^]*Decide/);
  expect(unwrapped(lines.join(" "))).toMatch(/`--assume source-insert-only`: 60 more get a SELECT/);
  expect(lines.join()).not.toContain("─");
  for (const width of [100, 60, 30])
    expect(textReport(plan, { ...plain, width }).split("\n").length).toBeLessThanOrEqual(151);
  const wordy = { ...plan, warnings: Array(20).fill("word ".repeat(2000)) };
  expect(textReport(wordy, plain)).toMatch(/12 more options apply[^]*Next/);
  expect(textReport(plan, plain, true).match(/^\S+ ─/gm)).toHaveLength(360);
});

test("the summary names the folder that holds nearly all of the unread input", () => {
  const plan = largePlan(1);
  const at = (file) => ({ message: "Not SQL.", location: { file, line: 1, column: 1, excerpt: "" } });
  const problems = [at("a.sql"), ...Array.from({ length: 20 }, (_, n) => at(`dbt/models/${n}/m.sql`))];
  expect(summaryReport({ ...plan, problems }, plain)).toContain("could not be read, 20 of them in dbt/models/.");
});

test("everything that the plan says of a task is under that task", () => {
  const plan = mixedPlan();
  const parts = textReport(plan, plain)
    .split(/^(?=\S+ ─)/m)
    .slice(1);
  expect(parts).toHaveLength(plan.tasks.length);
  // The skipped task comes last.
  [0, 1, 2, 3, 5, 4]
    .map((index) => plan.tasks[index])
    .forEach((task, at) => {
      expect(parts[at].split("\n")[0]).toMatch(new RegExp(`─ ${task.verdict}$`));
      const facts = [
        task.reason,
        task.warnings,
        task.alternative && [task.alternative.flags, ...task.alternative.queries()],
        task.blockers.map(({ message, help, location: { file, line, column, excerpt } }) => [
          message,
          help,
          `${file}:${line}:${column}`,
          excerpt,
        ]),
        task.tables.map((table) => [table.changes, table.assumptions.map(({ id, message }) => `${id}: ${message}`)]),
      ];
      for (const fact of facts.flat(3).filter(Boolean)) expect(unwrapped(parts[at])).toContain(unwrapped(fact));
      for (const { ddl } of task.tables) expect(parts[at]).toContain(indent(ddl, "    "));
    });
});

test("an unreadable statement comes with its place and its line", () => {
  expect(textReport(mixedPlan(), plain)).toMatch(/:42:\d+\n +│ CREATE TABLE broken \(id INT,, name STRING\);\n +│ +\^/);
});

test("a blocker that a flag lifted names the flag", () => {
  const text = textReport(planOf(fixture("mixed.sql"), { assume: ["source-insert-only"] }), plain);
  expect(text).toContain("Lifted by `--assume source-insert-only`.");
});

test("a FULL refresh is in the summary, and its cause is given once", () => {
  const plan = planOf(`CREATE TABLE a (id INT); CREATE TABLE b (id INT); CREATE TABLE c (id INT);
    CREATE TASK t WAREHOUSE = wh SCHEDULE = '5 MINUTE' AS INSERT OVERWRITE INTO c SELECT id FROM a EXCEPT SELECT id FROM b;`);
  expect(summaryReport(plan, plain)).toContain("recomputes all of C_DT (FULL)");
  expect(
    textReport(plan, plain)
      .replace(/CREATE[^;]*;/, "")
      .match(/EXCEPT/g),
  ).toHaveLength(1);
});

test("a task that stays as the trigger says so", () => {
  const sql = fixture("mixed.sql").replace(
    "'5 MINUTE'",
    () => "'USING CRON 0 6 * * 1 UTC' WHEN SYSTEM$STREAM_HAS_DATA('orders_stream')",
  );
  expect(unwrapped(textReport(planOf(sql), plain))).toMatch(
    /At cutover The task stays .*? It loses its WHEN condition/,
  );
});

test("a plan says that it was not rehearsed, and a rehearsal says once what it is not", () => {
  expect(textReport(mixedPlan(), plain)).toContain("Nothing was rehearsed");
  for (const report of reports) {
    const text = unwrapped(report(rehearsedPlan(matched()), plain));
    expect(text.match(/not proof, and not Snowflake/g)).toHaveLength(1);
    expect(text).not.toContain("Nothing was rehearsed");
  }
});

test("a counterexample is small tables under its assumption", () => {
  const text = rehearsalReport(rehearsedPlan(matched()), plain);
  const [, after] = text.split("- key-not-null:");
  expect(after.replace(/^ {8}/gm, "")).toContain(`Batch 2, in SHOP.RAW.ORDERS
  change  STORE  AMOUNT
  insert  NULL    20.00

The old task leaves
  STORE  TOTAL
  NULL    1.00
  NULL   20.00

The dynamic table holds
  STORE  TOTAL
  NULL   21.00
`);
  expect(text).toMatch(/SHOP.RAW.VISITS ─+ not-rehearsed\n[^─]*It ran out of time/);
});

test("a withheld conversion is said plainly, with its rows", () => {
  const plan = rehearsedPlan(differs());
  for (const report of reports) {
    expect(unwrapped(report(plan, plain))).toMatch(/1 conversion was withheld: [^.]* SHOP.RAW.ROLL_UP\./);
  }
  for (const report of [textReport, rehearsalReport]) {
    expect(report(plan, plain)).toMatch(
      /Withheld: the conversion of SHOP.RAW.TOTALS\n[^─]*a +21.00\n[^─]*Do not deploy/,
    );
  }
});

test.each(reports)("%p has colour only when asked, and the same words either way", (report) => {
  const plan = rehearsedPlan(differs());
  const coloured = report(plan, { colour: true });
  expect(coloured).toContain("\x1b[");
  expect(stripVTControlCharacters(coloured)).toBe(report(plan, plain));
});

test.each([textReport, rehearsalReport])("%p lets no control character of the user's through", (report) => {
  const text = report(awkwardPlan(), plain);
  expect(text).toContain("\\x1b[31m\\x07\\x9b\\u202e");
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
});
