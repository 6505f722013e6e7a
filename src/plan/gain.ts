/** What moving a pipeline gains and costs, as far as its definitions and a survey show. Credits are never estimated. */
import { isPort, type Drafted } from "../convert/types";
import { USAGE_DAYS } from "../findings/survey/usage";
import { idOf } from "../sql/names";
import { counted, figure, sentences } from "../util/wording";
import { needsWarehouse } from "./define";
import type { Gain, Measured, Pipeline, StreamPlan, TablePlan, TaskPlan } from "./types";

export const isFull = ({ definition }: TablePlan): boolean => definition.refreshMode === "FULL";

export const tablesFedBy = ({ tables, shared }: TaskPlan): readonly TablePlan[] => (shared?.length ? shared : tables);

/** The task is gone, and no refresh recomputes its tables whole. */
export const isWin = (task: TaskPlan): boolean =>
  task.fate === "retires" && task.verdict !== "skipped" && !tablesFedBy(task).some(isFull);

function phrase(count: number, one: string, many: string): string[] {
  return count ? [counted(count, one, many)] : [];
}

export const creditsUsed = (credits: number): string =>
  `${credits < 0.01 ? "under 0.01" : credits.toFixed(2)} credits in ${USAGE_DAYS} days`;

/** What a survey measured. A sum that lacks one of the tasks would mislead, so it is left out. */
function measured(tasks: readonly TaskPlan[]): string[] {
  const own = tasks.filter(({ verdict }) => verdict !== "skipped");
  if (own.some(({ usage }) => !usage)) return [];
  const total = (count: (usage: Measured) => number | null | undefined): number =>
    own.reduce((sum, { usage }) => sum + ((usage && count(usage)) ?? NaN), 0);
  const [ran, skipped] = [total(({ runs }) => runs?.succeeded), total(({ runs }) => runs?.skipped)];
  const credits = total((usage) => usage.credits);
  return sentences([
    ran + skipped > 0 && `${figure(skipped)} of ${counted(ran + skipped, "run")} found nothing to do`,
    credits >= 0 && `today's cost is ${creditsUsed(credits)}`,
  ]);
}

export function gainOf(
  tasks: readonly TaskPlan[],
  streams: readonly StreamPlan[],
  drafts: readonly Drafted[],
): Pick<Pipeline, "gain" | "reasons"> {
  const tables = tasks.flatMap((task) => task.tables.filter(({ target }) => target));
  const count = (rebuilt: boolean, full: boolean): number =>
    tables.filter((table) => (table.transform === "rebuild") === rebuilt && isFull(table) === full).length;
  const tasksWith = (test: (draft: Drafted) => unknown): number =>
    new Set(drafts.filter(test).map(({ task }) => task)).size;
  const retiring = tasks.filter(({ fate }) => fate === "retires").length;
  const suspended = tasksWith(({ task }) => task.state === "suspended");
  const neverIdle = new Set(
    tasks.filter(({ usage }) => usage?.runs?.succeeded && !usage.runs.skipped).map(({ name }) => idOf(name)),
  );
  // A trimmed task keeps its WHEN, and refreshes only when that passes.
  const wakes = (draft: Drafted) =>
    isPort(draft) && !draft.trimmed && draft.task.whenStreams.length && !neverIdle.has(idOf(draft.task.name));
  const costs = [
    ...phrase(tasksWith(needsWarehouse), "serverless task needs a warehouse", "serverless tasks need a warehouse"),
    ...phrase(
      tasksWith(wakes),
      "task that idles on an empty stream may wake a warehouse",
      "tasks that idle on empty streams may wake a warehouse",
    ),
    ...phrase(retiring && suspended, "suspended task starts to refresh", "suspended tasks start to refresh"),
  ];
  const gains = 2 * tasks.filter(isWin).length >= tasks.filter((task) => task.verdict !== "skipped").length;
  const gain: Gain =
    count(false, true) || (costs.length && !gains) ? "worse" : gains && !costs.length ? "better" : "neutral";
  return {
    gain,
    reasons: [
      ...phrase(retiring, "task retires", "tasks retire"),
      ...phrase(streams.filter(({ fate }) => fate === "retires").length, "stream retires", "streams retire"),
      ...phrase(count(true, false), "rebuild becomes incremental", "rebuilds become incremental"),
      ...phrase(tasks.length - retiring, "task still runs", "tasks still run"),
      ...phrase(count(true, true), "rebuild stays FULL", "rebuilds stay FULL"),
      ...phrase(count(false, true), "incremental load becomes FULL", "incremental loads become FULL"),
      ...costs,
      ...measured(tasks),
    ],
  };
}
