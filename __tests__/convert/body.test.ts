import { EVERY_5, planned, table, task } from "../support/estates";
import { planOf } from "../support/plan";

const OBJECTS =
  ["a", "b", "c"].map(table).join("") +
  "CREATE VIEW v AS SELECT id, n FROM b; CREATE VIEW dice AS SELECT id, RANDOM() AS n FROM a;" +
  "CREATE FUNCTION size() RETURNS INT AS 'SELECT COUNT(*) FROM b';";

/** The reasons that keep the task from converting. */
function reasons(...statements: string[]) {
  const { job } = planned(OBJECTS + task("job", EVERY_5, `BEGIN ${statements.join("; ")}; END`));
  return job.blockers
    .filter(({ id, liftedBy }) => !liftedBy && id !== "multiple-targets")
    .map(({ message }) => message);
}
const fill = (to: string, from: string) => `INSERT OVERWRITE INTO ${to} SELECT id, n FROM ${from}`;
const temporary = (from: string, name = "tmp") => `CREATE TEMPORARY TABLE ${name} AS SELECT id, n FROM ${from}`;

describe.each(["b", "v", "(SELECT id, size() AS n FROM a)"])("the rows of B, read as %s,", (from) => {
  test("cannot be had from before the task changed them", () => {
    expect(reasons(fill("c", from), fill("b", "a"))).toContain("It reads B and then changes it.");
    expect(reasons(temporary(from), fill("b", "a"), fill("c", "tmp"))).toContain(
      "A temporary table keeps what B held before the task changed it.",
    );
  });

  test("can from afterwards", () => {
    expect(reasons(fill("b", "a"), temporary(from), fill("c", "tmp"))).toEqual([]);
  });
});

describe("a random value", () => {
  const DRAWN = "(SELECT id, RANDOM() AS n FROM a)";

  test.each([
    ["two tables share", [temporary(DRAWN), fill("b", "tmp WHERE n < 0"), fill("c", "tmp WHERE n >= 0")]],
    ["a view draws for two tables", [temporary("dice"), fill("b", "tmp"), fill("c", "tmp")]],
    ["a second temporary table hands on", [temporary(DRAWN), temporary("tmp", "t2"), fill("b", "t2"), fill("c", "t2")]],
    ["one query reads twice", [temporary(DRAWN), fill("b", "tmp JOIN tmp AS again USING (id, n)")]],
    ["INSERT ALL shares", [`INSERT OVERWRITE ALL INTO b INTO c SELECT id, n FROM ${DRAWN}`]],
    [
      "INSERT FIRST splits by",
      ["INSERT OVERWRITE FIRST WHEN RANDOM() > 0 THEN INTO b ELSE INTO c SELECT id, n FROM a"],
    ],
  ])("that %s cannot be drawn again", (_, statements) => {
    expect(reasons(...statements)).toEqual([expect.stringContaining("drawn once and shared")]);
  });

  test.each([
    ["a temporary table", [temporary(DRAWN), fill("b", "tmp"), fill("c", "a")]],
    ["one INTO", ["INSERT OVERWRITE ALL INTO b VALUES (id, RANDOM()) INTO c SELECT id, n FROM a"]],
  ])("that %s gives to one table can", (_, statements) => {
    expect(reasons(...statements)).toEqual([]);
  });
});

test("an absent procedure is offered as logging only if the task does something else", () => {
  const helpOf = (body: string) => planned(OBJECTS + task("job", EVERY_5, body)).job.blockers[0].help;
  expect(helpOf(`BEGIN ${fill("b", "a")}; CALL note(); END`)).toContain("--drop-logging note");
  expect(helpOf("CALL note()")).toMatch(/^Add it to the input: [^-]*export-script[^-]*$/);
});

test.each([
  ["a source that is not defined", "CREATE STREAM s ON TABLE order;", '"ORDER"'],
  ["one that is", "CREATE TABLE order (id INT); CREATE STREAM s ON TABLE order;", '"ORDER"'],
  ["a database", "USE SCHEMA sample.raw; CREATE TABLE a (id INT); CREATE STREAM s ON TABLE a;", '"SAMPLE".raw.a'],
])("a reserved word is quoted where it names %s", (_, objects, name) => {
  const { tasks } = planOf(`${objects} CREATE TABLE t (id INT);
    CREATE TASK k WAREHOUSE = w SCHEDULE = '5 MINUTE' AS INSERT INTO t SELECT id FROM s;`);
  expect(tasks[0].tables[0].definition.query).toContain(`FROM ${name}`);
  expect(tasks[0].tables[0].replay).not.toBeNull();
});
