/**
 * Each generated MERGE is refused, or converts to something that matches in rehearsal.
 * A long run: TASK2DT_MERGES=5000 TASK2DT_SEED=2 npx jest property
 */
import { rehearseTable } from "../../src/rehearse/table";
import { generatedMerge } from "../support/merges";
import { planOf } from "../support/plan";

const COUNT = Number(process.env.TASK2DT_MERGES ?? 20);
const SEED = Number(process.env.TASK2DT_SEED ?? 1);
const tally = { converted: 0, ported: 0, refused: 0, "not rehearsed": 0 };

test.each(Array.from({ length: COUNT }, (_, number) => number))(`MERGE %i of seed ${SEED}`, async (number) => {
  const { sql, options } = generatedMerge(SEED, number);
  const [task] = planOf(sql, options).tasks;
  expect({ sql, verdict: task.verdict }).toEqual({ sql, verdict: expect.stringMatching(/declarative|custom|blocked/) });
  tally[{ declarative: "converted", "custom-incremental": "ported", blocked: "refused" }[task.verdict]]++;
  for (const table of task.tables) {
    // A port repeats its own DML, and has less to get wrong.
    const histories = table.strategy === "declarative" ? undefined : 8;
    const rehearsal = await rehearseTable(table, { seed: SEED, histories, statusOnly: true });
    if (rehearsal.status === "not-rehearsed") tally["not rehearsed"]++;
    if (rehearsal.status !== "differs") continue;
    const assumed = table.assumptions.map(({ id, expressions }) => `${id}(${expressions})`).join(" ");
    const evidence = JSON.stringify([rehearsal.reason, ...rehearsal.counterexamples]);
    throw new Error([sql, JSON.stringify(options), table.definition.query, assumed, evidence].join("\n"));
  }
});

test("the run converted, ported and rehearsed enough to mean something", () => {
  if (process.env.TASK2DT_MERGES) process.stdout.write(`${COUNT} statements: ${JSON.stringify(tally)}\n`);
  expect(tally.converted).toBeGreaterThan(COUNT / 5);
  expect(tally.ported).toBeGreaterThan(0);
  // Some near misses make the task itself fail, or write nothing, on every history.
  expect(tally["not rehearsed"]).toBeLessThan(COUNT / 10);
});
