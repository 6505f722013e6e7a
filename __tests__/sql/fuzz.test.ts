/** Fixtures that are cut short and mutated. FUZZ_RUNS and FUZZ_SEED make it a long search. */
import fc from "fast-check";
import { planJson } from "../../src/report/json";
import { textReport } from "../../src/report/text";
import { pipelineFiles } from "../../src/scripts";
import { SqlSyntaxError } from "../../src/sql/cursor";
import { parseStatement } from "../../src/sql/parse";
import { scanAll } from "../../src/sql/tokens";
import { planOf } from "../support/plan";
import { ESTATES, GRAMMAR } from "./support";

const RUNS = Number(process.env.FUZZ_RUNS ?? 400);
const seed = Number(process.env.FUZZ_SEED ?? 1);

const NOISE = [..."'\"(),;.*:[{-@?\\\n\0\ud83d", "$$", "/*", "--", "{{", "{%"];
const WORDS =
  `NULL|NOT|*|1|''|$1|:v|DISTINCT|DEFAULT|BEGIN|END|CASE|AS|()|[]|{}|(SELECT 1)|COUNT(*)|COALESCE()|IFF(1)|SUM()|
  OVER ()|METADATA$ACTION|GROUP BY 9|UNION ALL SELECT 1|LIMIT 1|ORDER BY ALL|WHERE TRUE|= 1|OR TRUE|::INT`.split("|");

const mutation = fc.record({
  at: fc.noBias(fc.nat()),
  removes: fc.constantFrom(0, 0, 1, 1, 1, 2, 3, 8, Infinity),
  adds: fc.oneof(fc.constant(""), fc.constantFrom(...NOISE, ...WORDS.map((word) => ` ${word} `)), fc.noBias(fc.nat())),
});

/** Whole tokens are removed, added or copied, so that much of it still parses and reaches the analysis. */
function mutated(sql, { at, removes, adds }, from = 0) {
  const tokens = scanAll(sql).filter(({ start }) => start >= from);
  if (!tokens.length) return sql;
  const index = at % tokens.length;
  const added = typeof adds === "number" ? ` ${tokens[adds % tokens.length].text} ` : adds;
  return sql.slice(0, tokens[index].start) + added + sql.slice(tokens[index + removes]?.start ?? sql.length);
}

const mutations = fc.array(mutation, { minLength: 1, maxLength: 2 });
const oneOf = (items) => fc.noBias(fc.constantFrom(...items));

test("tokens cover all of any text but its spaces, in order", () => {
  const text = fc.string({ unit: fc.constantFrom(...NOISE, ..."a1e&<%>}#/é \u00a0\r"), size: "medium" });
  fc.assert(
    fc.property(text, (sql) => {
      let at = 0;
      for (const { start, end, text } of scanAll(sql)) {
        expect([sql.slice(at, start).trim(), sql.slice(start, end), end > start && start >= at]).toEqual([
          "",
          text,
          true,
        ]);
        at = end;
      }
      expect(sql.slice(at).trim()).toBe("");
    }),
    { seed, numRuns: RUNS },
  );
});

function expectTreeOrError(sql) {
  try {
    parseStatement(sql);
  } catch (error) {
    if (!(error instanceof SqlSyntaxError && error.offset >= 0 && error.offset <= sql.length)) throw error;
  }
}

test("the parser gives a tree or a located error, wherever a statement is cut", () => {
  for (const sql of GRAMMAR) for (let end = 0; end < sql.length; end++) expectTreeOrError(sql.slice(0, end));
});

test("and however it is mutated", () => {
  fc.assert(
    fc.property(oneOf(GRAMMAR), mutations, (sql, changes) =>
      expectTreeOrError(changes.reduce((text, change) => mutated(text, change), sql)),
    ),
    { seed, numRuns: RUNS * 10 },
  );
});

const AFTER = `CREATE TABLE z.z.a (x INT);
CREATE TABLE z.z.b (x INT);
CREATE TASK z.z.last_one WAREHOUSE = w SCHEDULE = '1 MINUTE' AS INSERT OVERWRITE INTO z.z.b SELECT x FROM z.z.a;`;

const damagedEstate = fc
  .tuple(oneOf(ESTATES), mutations, fc.noBias(fc.nat(3)))
  .map(([{ sql, options }, changes, anywhere]) => {
    const from = anywhere === 0 ? 0 : sql.search(/^(MERGE|INSERT)/im);
    return { sql: `${changes.reduce((text, change) => mutated(text, change, from), sql)}\n;\n${AFTER}`, options };
  });

test("a damaged input is planned and reported, no task vanishes, and the next keeps its verdict", () => {
  fc.assert(
    fc.property(damagedEstate, ({ sql, options }) => {
      const plan = planOf(sql, options);
      planJson(plan);
      textReport(plan, { colour: false });
      for (const pipeline of plan.pipelines.slice(0, -1)) pipelineFiles(pipeline);

      const lines = sql.replace(/\/\*[^]*?\*\//g, (comment) => comment.replace(/./g, " ")).split("\n");
      const defined = lines.flatMap((line, index) => (/^create (or replace )?task \w/i.test(line) ? [index + 1] : []));
      const reported = [...plan.tasks, ...plan.problems].map(({ location }) => location.line);
      expect(reported).toEqual(expect.arrayContaining(defined));
      const { verdict } = planOf(AFTER, options).tasks[0];
      expect(plan.tasks.at(-1)).toMatchObject({ verdict, location: { line: lines.length } });
    }),
    { seed, numRuns: RUNS },
  );
});
