import fc from "fast-check";
import { catalogOf } from "../support/catalog";
import { fixture, ids } from "./support";

const FIXTURES = ["dump.sql", "worksheet.sql"].map(fixture);
const NOISE = [
  "'",
  '"',
  "$$",
  "(",
  ")",
  ";",
  ",",
  "\n",
  "/*",
  "--",
  "{%",
  "{{",
  "\\",
  " BEGIN ",
  " END ",
  " CASE ",
  " AS ",
];
const LAST = "CREATE TASK last_one SCHEDULE = '1 M' AS SELECT 1;";

const damaged = fc
  .tuple(
    fc.constantFrom(...FIXTURES),
    fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 1, 5, 60, 10_000), fc.constantFrom("", ...NOISE)), {
      minLength: 1,
      maxLength: 3,
    }),
  )
  .map(([text, edits]) =>
    edits.reduce((sql, [at, length, noise]) => {
      const start = at % (sql.length + 1);
      return sql.slice(0, start) + noise + sql.slice(start + length);
    }, text),
  );

test("damaged input never crashes the reader, and no task vanishes", () => {
  fc.assert(
    fc.property(damaged, (sql) => {
      const text = `${sql}\n${LAST}`;
      const catalog = catalogOf(text);
      for (const relation of catalog.relations) catalog.dependantsOf(relation);
      for (const { names } of catalog.mentions) expect(names).not.toContainEqual([]);

      const lines = [...catalog.tasks, ...catalog.problems].map(({ location }) => location.line);
      const uncommented = text.replace(/\/\*[^]*?\*\//g, (comment) => comment.replace(/./g, " "));
      const definitions = uncommented
        .split("\n")
        .flatMap((line, index) => (/^create (or replace )?task (?!to\b|on\b)\w/i.test(line) ? [index + 1] : []));
      expect(lines).toEqual(expect.arrayContaining(definitions));
      expect(ids(catalog.tasks).at(-1)).toMatch(/LAST_ONE$/);
    }),
    { seed: 7, numRuns: Number(process.env.FUZZ_RUNS ?? 400) },
  );
});

test.each([
  ["blocks", `CREATE TASK k AS ${"BEGIN ".repeat(5000)} SELECT 1; ${"END; ".repeat(5000)}`],
  ["brackets", `CREATE TASK k AS EXECUTE IMMEDIATE ${"(".repeat(20_000)}'a'${")".repeat(20_000)}`],
  [
    "a string that doubles",
    `CREATE TASK k AS BEGIN LET q := 'ab'; ${"q := q || q;".repeat(60)} EXECUTE IMMEDIATE :q; END`,
  ],
  ["a string of many parts", `CREATE TASK k AS EXECUTE IMMEDIATE 'oops'${" || ' a'".repeat(20_000)}`],
])("%s beyond any sense leave the task unconverted", (_, sql) => {
  expect(catalogOf(sql).tasks[0].steps.at(-1).kind).toMatch(/unreadable|procedural/);
});

test.each(["BEGIN x := 1;\n", "DECLARE x INT;\n", "CREATE PROCEDURE p() RETURNS INT AS BEGIN RETURN 1;\n"])(
  "a thousand of %j with no END do not hide the task after them",
  (opening) => expect(ids(catalogOf(opening.repeat(1000) + LAST).tasks)).toEqual(["LAST_ONE"]),
);
