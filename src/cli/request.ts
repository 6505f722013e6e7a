/** What the commands that read input have in common: from arguments to a plan, and from the plan to an exit code. */
import { existsSync, statSync } from "node:fs";
import { InvalidArgumentError } from "commander";
import { readEstate, type Estate } from "../api/estate";
import { planOf, rehearsedPlanOf } from "../api/planning";
import { CONFIG_FILE, withConfig } from "../config";
import { VERDICTS, type Plan } from "../plan/types";
import { nearest } from "../report/spelling";
import { UsageError } from "../util/errors";
import { EXIT } from "./exit-codes";
import { oneOf, type Flags } from "./flags";
import { complain, withProgress } from "./terminal";

/** Fewer scripts or tasks are read too quickly for a bar to be seen. */
const LEAST_FOR_PROGRESS = 200;

/** The flags that are settings of the plan, under the same names. */
const INPUT = ["database", "schema", "exclude", "migrationTool", "wave"] as const;
const CONVERSION = ["strategy", "assume", "orderBy", "clock", "dropLogging", "split", "generatedKeys"] as const;
const TABLES = ["targetLag", "warehouse", "refreshMode", "frozenWhere", "iceberg", "suffix"] as const;

interface Request {
  readonly estate: Estate;
  readonly failOn: readonly string[];
}

/** The default file does not count while it is empty, as it is in `plan --suggest-config > task2dt.config.json`. */
export function configPath({ config, suggestConfig }: Flags & { suggestConfig?: boolean }): string | undefined {
  if (config !== undefined) return config === false ? undefined : config;
  const size = statSync(CONFIG_FILE, { throwIfNoEntry: false })?.size;
  return size === undefined || (suggestConfig && size === 0) ? undefined : CONFIG_FILE;
}

/** `--fail-on` takes several words, and so also those paths that follow it. */
function splitFailOn(words: readonly string[]): { failOn: string[]; paths: string[] } {
  const split = { failOn: [] as string[], paths: [] as string[] };
  for (const [index, word] of words.entries()) {
    try {
      split.failOn.push(...word.split(",").map(oneOf(VERDICTS)));
    } catch (error) {
      if (!(error instanceof InvalidArgumentError)) throw error;
      if (index > 0 && (word === "-" || existsSync(word))) split.paths.push(word);
      else throw new UsageError(`--fail-on ${word} is not a verdict. ${error.message}`);
    }
  }
  return split;
}

/** A misspelt command arrives here as the first path of the default command. */
export function refuseMisspeltCommand([first = ""]: readonly string[], commands: readonly string[]): void {
  const [meant] = /^[a-z-]{3,}$/.test(first) && !existsSync(first) ? nearest(first, commands) : [];
  if (meant) throw new UsageError(`There is no command, file or folder named ${first}. Did you mean ${meant}?`);
}

export async function readRequest(
  named: readonly string[],
  flags: Flags,
  { generated = false } = {},
): Promise<Request> {
  const { failOn, paths: trailing } = splitFailOn(flags.failOn ?? []);
  const paths = [...named, ...trailing];
  if (paths.length === 0) throw new UsageError("Name a file or a folder, or - for standard input.");

  const given = Object.fromEntries([...INPUT, ...CONVERSION, ...TABLES].map((key) => [key, flags[key]]));
  const options = await withConfig({ ...given, tasks: flags.task, vars: flags.var }, configPath(flags));
  const estate = await withProgress("Reading", (show) =>
    readEstate(paths, options, {
      generated,
      onProgress: (done, total, what) => total >= LEAST_FOR_PROGRESS && show?.(done, total, what),
    }),
  );
  return { estate, failOn };
}

/** Rehearses unless the flags say `--no-rehearse`. */
export async function rehearsedPlan(estate: Estate, { rehearse, seed, histories }: Flags): Promise<Plan> {
  if (rehearse === false) return planOf(estate);
  const plan = await withProgress("Rehearsing", (onProgress) =>
    rehearsedPlanOf(estate, { seed, histories, onProgress }),
  );
  const { rehearsalWarnings } = await import("../report/rehearsal.js");
  for (const warning of rehearsalWarnings(plan)) complain(`warning: ${warning}`);
  return plan;
}

/** For a command that needs only the plan. The estate, which takes more memory than the plan, can then be freed. */
export async function requestedPlan(
  named: readonly string[],
  flags: Flags,
): Promise<{ plan: Plan; failOn: readonly string[]; selective: boolean }> {
  const request = await readRequest(named, flags);
  const { tasks, wave, exclude } = request.estate.options;
  const selective = Boolean(tasks?.length || wave || exclude?.length);
  return { plan: await rehearsedPlan(request.estate, flags), failOn: request.failOn, selective };
}

/** Says on stderr why it is not 0, since stdout may have gone to a file. */
export function exitCodeFor({ tasks }: Plan, failOn: readonly string[]): number {
  const reasons = [...new Set(failOn)].flatMap((verdict) => {
    const count = tasks.filter((task) => task.verdict === verdict).length;
    return count > 0 ? [`--fail-on ${verdict}: ${count} of ${tasks.length} tasks.`] : [];
  });
  if (tasks.some((task) => task.withheld.length > 0))
    reasons.push("A rehearsal differed, and its conversion was withheld.");
  reasons.forEach(complain);
  return reasons.length > 0 ? EXIT.found : EXIT.done;
}
