/** Options that name tasks, targets or columns. One that names nothing is a mistake, and must not pass for a choice. */
import { matchesGlob } from "../analysis/globs";
import type { Task } from "../catalog/types";
import { UsageError } from "../sql/errors";
import type { Options } from "./types";

export function selectedTasks(tasks: readonly Task[], { tasks: globs }: Options): Set<Task> {
  const unmatched = globs?.find((glob) => !tasks.some(({ name }) => matchesGlob(name, [glob])));
  if (unmatched !== undefined && tasks.length) throw new UsageError(`No task matches ${unmatched}.`);
  return new Set(globs?.length ? tasks.filter(({ name }) => matchesGlob(name, globs)) : tasks);
}
