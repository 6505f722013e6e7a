import { join } from "node:path";
import { migrationFiles, migrationWarnings } from "../../api/migration";
import type { Plan } from "../../plan/types";
import { visibleLines } from "../../report/render/visible";
import { summaryReport } from "../../report/text";
import type { Flags } from "../flags";
import { coverageOf, refuseUnusable, writeOutput } from "../output-folder";
import { exitCodeFor, requestedPlan } from "../request";
import { complain, print, terminalOptions } from "../terminal";

interface MigrateFlags extends Flags {
  readonly out: string;
  readonly dbt?: boolean;
  readonly force?: boolean;
}

function nextSteps({ pipelines }: Plan, out: string): string {
  const [first] = pipelines;
  const report = join(out, "report.html");
  if (!first) return `No task converts, so there are no scripts. ${report} says why.`;
  const folders =
    pipelines.length === 1 ? join(out, first.name) : `${pipelines.length} folders under ${out}, one per pipeline`;
  return `Wrote the scripts to ${folders}.\nRead ${report}, then run the numbered scripts in order.`;
}

export async function run(paths: string[], flags: MigrateFlags): Promise<number> {
  refuseUnusable(flags.out);
  const { plan, failOn, selective } = await requestedPlan(paths, flags);
  const coverage = coverageOf(plan, paths, selective);
  const kept = await writeOutput(flags.out, migrationFiles(plan, flags), flags.force === true, coverage);
  print(`${summaryReport(plan, terminalOptions())}\n${visibleLines(nextSteps(plan, flags.out))}\n`);
  for (const warning of migrationWarnings(plan, flags)) complain(`warning: ${warning}`);
  for (const path of kept)
    complain(`warning: ${path} is no longer part of the plan. It was edited, so it was not removed.`);
  return exitCodeFor(plan, failOn);
}
