import Ajv from "ajv";
import schema from "../../schemas/plan.schema.json";
import { VERDICTS } from "../../src/plan/types";
import { planJson, planJsonText } from "../../src/report/json";
import { planOf } from "../support/plan";
import { awkwardPlan, differs, matched, mixedPlan, rehearsedPlan } from "./plans";

/** The published schema leaves room for later fields. Our own output may have none that it does not declare. */
const closed = JSON.parse(JSON.stringify(schema), (_, value) =>
  value?.type === "object" ? { ...value, additionalProperties: false } : value,
);

function errorsOf(against, json) {
  const validate = new Ajv({ strict: true, allowUnionTypes: true, allErrors: true }).compile(against);
  validate(JSON.parse(JSON.stringify(json)));
  return validate.errors ?? [];
}

test.each([
  ["every verdict", mixedPlan],
  ["counterexamples", () => rehearsedPlan(matched())],
  ["a withheld conversion", () => rehearsedPlan(differs())],
  ["awkward names", awkwardPlan],
])("the schema declares all of a plan with %s", (_, plan) => {
  expect(errorsOf(closed, planJson(plan()))).toEqual([]);
});

test("an undeclared field fails that check, and passes the published schema", () => {
  const json = planJson(rehearsedPlan(matched()));
  Object.assign(json.tasks[0].tables[0].rehearsal.counterexamples[0], { later: true });
  expect(errorsOf(closed, json).map((error) => error.params.additionalProperty)).toContain("later");
  expect(errorsOf(schema, json)).toEqual([]);
});

test("each task has its name, place, verdict and findings", () => {
  const plan = mixedPlan();
  const { tasks, problems } = planJson(plan);
  expect(new Set(tasks.map((task) => task.verdict))).toEqual(new Set(VERDICTS));
  const [select, port, blocked] = tasks;
  expect(select).toMatchObject({
    task: "SHOP.RAW.ROLL_UP",
    line: 6,
    pipeline: plan.pipelines[0].name,
    tables: [{ target: "SHOP.RAW.TOTALS", name: "SHOP.RAW.TOTALS_DT", targetLag: "5 minutes", rehearsal: null }],
  });
  const words = (sql) => sql.replace(/\s+/g, " ");
  expect(words(select.tables[0].ddl)).toContain(words(select.tables[0].query));
  expect(port.blockers).toMatchObject([{ id: "append-only-stream", liftedBy: "custom-incremental" }]);
  expect(port.alternative.flags).toBe("--assume source-insert-only");
  expect(blocked).toMatchObject({
    pipeline: null,
    blockers: [{ id: "side-effect", line: 24, column: 3, liftedBy: null }],
  });
  expect(problems).toContainEqual(expect.objectContaining({ line: 42 }));
});

test("a withheld conversion has its rehearsal and nothing to deploy", () => {
  const [task] = planJson(rehearsedPlan(differs())).tasks;
  expect(task).toMatchObject({ verdict: "blocked", tables: [] });
  expect(task.withheld).toEqual([{ target: "SHOP.RAW.TOTALS", query: expect.any(String), rehearsal: differs() }]);
});

test.each([1, 100, 201])("the text of %d tasks, written in pieces, is that of the whole", (count) => {
  const plan = planOf(`oops\n${Array.from({ length: count }, (_, i) => `CREATE TASK k${i} AS SELECT 1;`).join("\n")}`);
  for (const each of [plan, { ...plan, tasks: [] }])
    expect([...planJsonText(each)].join("")).toBe(`${JSON.stringify(planJson(each), null, 2)}\n`);
});
