/** The counts and orders that the reports share. */
import type { BlockerId } from "../../findings/types";
import { VERDICTS, type Plan, type TablePlan, type TaskPlan } from "../../plan/types";

export function countBy<T>(values: readonly T[]): Map<T, number> {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

/** By verdict, best first, and then in the order of the input. */
export function inReadingOrder(tasks: readonly TaskPlan[]): TaskPlan[] {
  // In many estates most tasks are skipped, and they would bury the others.
  const rank = ({ verdict }: TaskPlan): number => (verdict === "skipped" ? VERDICTS.length : VERDICTS.indexOf(verdict));
  return tasks.toSorted((a, b) => rank(a) - rank(b));
}

export function converts(task: TaskPlan): boolean {
  return task.verdict === "declarative" || task.verdict === "custom-incremental";
}

/** The blockers that keep the task from converting, or if it is ported, from a SELECT. Each comes once. */
export function heldBackBy(task: TaskPlan): BlockerId[] {
  if (task.verdict === "skipped") return [];
  const liftedBy = converts(task) ? "custom-incremental" : null;
  return [...new Set(task.blockers.filter((blocker) => blocker.liftedBy === liftedBy).map((blocker) => blocker.id))];
}

/** Tasks that share a target share its table, which counts once. */
export function newTables({ pipelines }: Pick<Plan, "pipelines">): TablePlan[] {
  return pipelines.flatMap((pipeline) => pipeline.tables);
}

/** By `TaskPlan.index`, for the tasks that move. */
export function pipelineNames({ pipelines }: Plan): Map<number, string> {
  return new Map(pipelines.flatMap(({ name, tasks }) => tasks.map(({ index }) => [index, name])));
}

/** By wave, with those in none last. */
export const inWaveOrder = <Entry extends { readonly wave?: number | null }>(pipelines: readonly Entry[]): Entry[] =>
  pipelines.toSorted((a, b) => (a.wave ?? Number.MAX_VALUE) - (b.wave ?? Number.MAX_VALUE));
