import { pipelineFiles } from "../../src/scripts";
import { stringValue } from "../../src/sql/strings";
import { parseScript, type Step } from "../support/account/scripting";
import { fixturesIn } from "../support/fixtures";
import { planOf } from "../support/plan";

export const sqlOfFixture = fixturesIn(".", ".sql");

/** The folder of the first pipeline. */
export function filesOf(sql: string, options?): Record<string, string> {
  return Object.fromEntries(pipelineFiles(planOf(sql, options).pipelines[0]).map(({ name, text }) => [name, text]));
}

/** Every step of a script, with those inside blocks, branches, loops and EXECUTE IMMEDIATE. */
export function stepsOf(script: string): Step[] {
  const inside = (step): Step[] => {
    if (step.kind === "execute") return parseScript(stringValue(step.value));
    const parts = [step, ...(step.handlers ?? []), ...(step.branches ?? [])];
    return [...(step.declarations ?? []), ...parts.flatMap(({ body }) => body ?? [])];
  };
  const all = (steps: Step[]): Step[] => steps.flatMap((step) => [step, ...all(inside(step))]);
  return all(parseScript(script));
}

export const statementsOf = (script: string) =>
  stepsOf(script).flatMap((step) => (step.kind === "sql" ? step.text : []));
