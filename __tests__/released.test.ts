/**
 * What users have stored with the released version still opens. That version wrote all of fixtures/released, so never
 * regenerate it: `project/out` by migrate, the later `migrations` by both stages of patch, and `options.json` by
 * reading the config.
 */
import Ajv from "ajv";
import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import configSchema from "../schemas/config.schema.json";
import planSchema from "../schemas/plan.schema.json";
import { withConfig } from "../src/config";
import { planJson } from "../src/report/json";
import { awkwardPlan, differs, matched, mixedPlan, rehearsedPlan } from "./report/plans";
import {
  atEachStop,
  expectNoChangeLostOrRepeated,
  rollBack,
  scriptsOf,
  shapeOf,
  sideBySide,
  succeed,
} from "./support/account/rollout";
import { contentsOf, folderWith } from "./support/folders";
import { planOf } from "./support/plan";

const RELEASED = join(__dirname, "fixtures/released");
const read = (path: string) => readFileSync(join(RELEASED, path), "utf8");
const json = (path: string) => JSON.parse(read(path));

function copyOf(path: string) {
  const cwd = folderWith();
  cpSync(join(RELEASED, path), join(cwd, path), { recursive: true });
  const run = (...args: string[]) =>
    spawnSync("node", [join(__dirname, "../bin/task2dt.js"), ...args], { cwd, encoding: "utf8" });
  return { folder: join(cwd, path), run };
}

function errorsOf(schema, value) {
  const validate = new Ajv({ allowUnionTypes: true, allErrors: true }).compile(schema);
  validate(JSON.parse(JSON.stringify(value)));
  return validate.errors ?? [];
}

test("task2dt.config.json gives the same options", async () => {
  expect(await withConfig({}, join(RELEASED, "task2dt.config.json"))).toMatchObject(json("options.json"));
  for (const schema of [configSchema, json("schemas/config.schema.json")])
    expect(errorsOf(schema, json("task2dt.config.json"))).toEqual([]);
});

test("a program that uses PlanJson still compiles, with its own declaration file", () => {
  const cwd = folderWith({
    "user.ts": `import { plan, type PlanJson } from "task2dt";
      type Task = PlanJson["tasks"][number];
      export const load = () => plan("ddl");
      export const only = (whole: PlanJson, tasks: readonly Task[]): PlanJson => ({ ...whole, tasks });
      export const blocked = (task: Task, blockers: Readonly<Task["blockers"]>): Task => ({ ...task, blockers });`,
  });
  for (const name of ["package.json", "dist"])
    cpSync(join(__dirname, "..", name), join(cwd, "node_modules/task2dt", name), { recursive: true });
  const tsc = [require.resolve("typescript/bin/tsc"), "user.ts", "--strict", "--declaration", "--module", "node20"];
  expect(spawnSync("node", tsc, { cwd, encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});

describe("plan.json", () => {
  const schema = json("schemas/plan.schema.json");

  test("fits today's schema", () => expect(errorsOf(planSchema, json("project/out/plan.json"))).toEqual([]));

  test.each([mixedPlan, awkwardPlan, () => rehearsedPlan(matched()), () => rehearsedPlan(differs())])(
    "of today fits the released schema (%#)",
    (plan) => expect(errorsOf(schema, planJson(plan()))).toEqual([]),
  );

  test("of today fits the released schema for every case", () => {
    const cases = Object.values(contentsOf(join(__dirname, "fixtures/cases"))).filter((sql) => sql?.includes("CREATE"));
    expect(cases.length).toBeGreaterThan(20);
    const tasks = cases.flatMap((sql) => planJson(planOf(sql)).tasks);
    expect(errorsOf(schema, { ...planJson(mixedPlan()), tasks })).toEqual([]);
  });
});

test("the manifest vouches for each file, so that none is read as input and all are updated without --force", () => {
  const { folder, run } = copyOf("project");
  const { status, stderr } = run("migrate", "project", "--out", "project/out", "--no-rehearse", "--suffix", "_NEXT");
  expect([status, stderr]).toEqual([0, ""]);
  const written = contentsOf(join(folder, "out"));
  expect(JSON.parse(written["plan.json"])).toMatchObject({ problems: [], tasks: { length: 3 } });
  for (const name of ["clean", "clicks"]) expect(written[`${name}/4_cutover.sql`]).toMatch(/_next\b/i);
});

describe("the task2dt: lines of migrations", () => {
  test("say which tables are switched", () => {
    const { tasks } = JSON.parse(copyOf("migrations").run("plan", "migrations", "--format", "json").stdout);
    expect(tasks.filter(({ reason }) => /^A later migration has put/.test(reason))).toHaveLength(2);
  });

  test("show that a stream which the cutover moves has one definition", () => {
    const { stdout } = copyOf("migrations").run("plan", "migrations", "--format", "json");
    expect(stdout).toContain("SHOP.BILLING.FORWARD");
    expect(stdout).not.toContain("under a condition at");
  });

  test("let a shadow version be cut over", () => {
    const { folder, run } = copyOf("migrations");
    for (const name of readdirSync(folder)) if (name.includes("cut_over")) rmSync(join(folder, name));
    const { stdout, stderr } = run("patch", "migrations", "--stage", "cutover", "--no-rehearse");
    expect(stderr).not.toContain("Left out");
    expect(stdout.match(/^\+-- task2dt: cutover /gm)).toHaveLength(2);
  });
});

describe.each([
  ["select", "clean"],
  ["port", "clicks"],
])("the TASK2DT_CUTOVER table of a %s", (kind, name) => {
  const sql = read(`project/ddl/${kind}.sql`);
  const [create, cutover, rollback] = ["2_create", "4_cutover", "rollback"].map((script) =>
    read(`project/out/${name}/${script}.sql`),
  );
  const [today] = scriptsOf(sql);
  const begun = () => sideBySide(sql, [{ ...today, create }]);

  test("lets today's scripts finish or undo a released cutover, wherever it stopped", () => {
    const start = begun();
    atEachStop(start, cutover, (account) => {
      const undone = account.copy();
      expect(rollBack(undone, today.rollback).error).toBeNull();
      expect(shapeOf(undone)).toEqual(shapeOf(start));
      expectNoChangeLostOrRepeated(undone, sql);
      expect(succeed(account, today.cutover + today.cleanup)).toMatch(/^Cleanup is done/);
      expectNoChangeLostOrRepeated(account, sql);
    });
  });

  test("lets today's script finish a released rollback, wherever it stopped", () => {
    const start = begun();
    const shape = shapeOf(start);
    succeed(start, cutover);
    atEachStop(start, rollback, (account) => {
      expect(rollBack(account, today.rollback).error).toBeNull();
      expect(shapeOf(account)).toEqual(shape);
      expectNoChangeLostOrRepeated(account, sql);
    });
  });
});
