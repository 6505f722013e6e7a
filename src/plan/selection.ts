/** Options that name tasks, targets or columns. One that names nothing is a mistake, and must not pass for a choice. */
import type { Task } from "../catalog/types";
import { columnCalled } from "../convert/outputs";
import type { Conversion, PlanOptions } from "../convert/types";
import { idOf } from "../sql/names";
import { append } from "../util/collections";
import { UsageError } from "../util/errors";
import { matchesGlob, matchingKeys } from "../sql/globs";
import { causesOf } from "./causes";
import type { Plan, TaskPlan } from "./types";

export function selectedTasks(tasks: readonly Task[], { tasks: globs }: PlanOptions): Set<Task> {
  const unmatched = globs?.find((glob) => !tasks.some(({ name }) => matchesGlob(name, [glob])));
  if (unmatched !== undefined && tasks.length) throw new UsageError(`No task matches ${unmatched}.`);
  return new Set(globs?.length ? tasks.filter(({ name }) => matchesGlob(name, globs)) : tasks);
}

export function tasksOfWave({ pipelines }: Plan, wave: number): TaskPlan[] {
  const tasks = pipelines.filter((pipeline) => pipeline.wave === wave).flatMap((pipeline) => pipeline.tasks);
  if (tasks.length) return tasks;
  const last = pipelines.reduce((most, pipeline) => Math.max(most, pipeline.wave ?? 0), 0);
  const why = pipelines.length ? "Every pipeline would be worse off" : "No task converts";
  throw new UsageError(
    `There is no wave ${wave}. ${last ? `The last is ${last}.` : `${why}: \`task2dt plan\` says why.`}`,
  );
}

/** The plan of some tasks, with the pipelines that move them. */
export function limitedTo(plan: Plan, some: readonly TaskPlan[]): Plan {
  const wanted = new Set(some.map(({ index }) => index));
  const pipelines = plan.pipelines.filter((pipeline) => pipeline.tasks.some(({ index }) => wanted.has(index)));
  for (const { index } of pipelines.flatMap((pipeline) => pipeline.tasks)) wanted.add(index);
  const tasks = plan.tasks.filter(({ index }) => wanted.has(index));
  const names = new Set(tasks.map(({ name }) => idOf(name)));
  const decisions = plan.decisions.filter((decision) => decision.tasks.some((name) => names.has(idOf(name))));
  return { ...plan, tasks, pipelines, decisions, causes: causesOf(tasks) };
}

/** One config may serve several inputs, so these are warnings. */
export function unusedChoices(
  conversions: readonly Conversion[],
  { targets = {}, columns = {} }: PlanOptions,
): string[] {
  const entries = Object.entries(targets).map(([glob, own]) => [glob, Object.keys(own.columns ?? {})] as const);
  if (Object.keys(columns).length) entries.push(["*", Object.keys(columns)]);
  if (!entries.length) return [];
  const written = conversions.flatMap(({ body }) => body.loads);
  const globsOf = matchingKeys(Object.fromEntries(entries));
  const loads = new Map<string, typeof written>();
  for (const load of written) for (const glob of globsOf([load.target.name])) append(loads, glob, load);
  return entries.flatMap(([glob, names]) => {
    const matched = loads.get(glob) ?? [];
    if (!matched.length)
      return [`No task writes a table that matches ${glob}, so the config's choices for it apply to nothing.`];
    const known = (name: string): boolean => matched.some((load) => columnCalled(name, load.columns?.columns ?? null));
    return names
      .filter((name) => !known(name))
      .map((name) => `No table that matches ${glob} has the column ${name}, which the config names.`);
  });
}
