/** The headline of every report, and what its reader must not miss. */
import { foldersAbove } from "../../catalog/names/places";
import type { Evidence } from "../../findings/types";
import { SURVEY_REFUSED } from "../../input/survey";
import { isWin } from "../../plan/gain";
import type { Plan } from "../../plan/types";
import { surveysOf } from "../../plan/usage";
import { idOf } from "../../sql/names";
import { counted, figure, listOf, sentences } from "../../util/wording";
import { code, command, prose, someOf, titledList, toned, type ReportBlock } from "./blocks";
import { clipped } from "./overview";
import { converts, countBy, newTables } from "./tally";

/** Past this many tasks, a report groups them by cause. */
export const MOST_TASKS = 10;
/** Decisions, and kinds of pipeline, that the first screen has room for. */
export const MOST_ANSWERS = 5;
const MOST_WARNINGS = 8;

/** Skipped tasks are no candidates. */
export function headline({ tasks }: Plan): string {
  const candidates = tasks.filter(({ verdict }) => verdict !== "skipped").length;
  if (!candidates) return `No candidate among ${counted(tasks.length, "task")}`;
  const converted = tasks.filter(converts);
  const moved = `${figure(converted.length)} of ${counted(candidates, "candidate task")} can be converted`;
  const wins = converted.filter(isWin).length;
  const running = converted.filter(({ fate }) => fate !== "retires").length;
  const full = converted.length - wins - running;
  const parts = sentences([
    wins && counted(wins, "retires", "retire"),
    full && counted(full, "refreshes in FULL", "refresh in FULL"),
    running && counted(running, "still runs as a task", "still run as tasks"),
  ]);
  return parts.length ? `${moved}: ${parts.join(", ")}` : moved;
}

/** How far the conversions were tested. It holds a report's one statement of what a rehearsal is not. */
export function rehearsalNotes(plan: Plan): ReportBlock[] {
  const tables = newTables(plan).filter((table) => table.target);
  const withheld = plan.tasks.filter((task) => task.withheld.length);
  const statuses = countBy(tables.map((table) => table.rehearsal?.status ?? "not-rehearsed"));
  if (!withheld.length && !tables.some((table) => table.rehearsal)) {
    if (!tables.length) return [];
    return [
      prose("Nothing was rehearsed: ", command("plan"), " and ", command("--no-rehearse"), " leave that step out."),
    ];
  }
  const untested = statuses.get("not-rehearsed");
  const outcome = prose(
    `Rehearsal: ${figure(statuses.get("matched") ?? 0)} of ${counted(tables.length, "new table")} matched`,
    untested ? `, and ${figure(untested)} could not be rehearsed. ` : ". ",
    "This is testing on DuckDB with generated rows, not proof, and not Snowflake.",
  );
  if (!withheld.length) return [outcome];
  return [
    prose(
      toned("alarm", `${counted(withheld.length, "conversion was", "conversions were")} withheld:`),
      " the new query and the old task gave different rows for ",
      ...someOf(withheld.map((task) => idOf(task.name))),
      ".",
    ),
    outcome,
  ];
}

/** Many of them are most often one folder with no task, such as dbt models. */
function unreadNote({ problems, tasks }: Plan): ReportBlock {
  const folders = countBy(problems.flatMap(({ location }) => foldersAbove(location.file)));
  for (const { location } of tasks) for (const folder of foldersAbove(location.file)) folders.delete(folder);
  const [[folder, count] = ["", 0]] = [...folders]
    .filter(([, own]) => own > Math.max(MOST_WARNINGS, problems.length * 0.9))
    .sort(([a], [b]) => b.length - a.length);
  const where = folder ? [`, ${figure(count)} of them in `, code(folder)] : [];
  return prose(`${counted(problems.length, "part")} of the input could not be read`, ...where, ".");
}

/** The results that were refused, and the trials of the new tables and of the alternatives. */
function surveyNotes({ tasks, problems }: Plan): ReportBlock[] {
  const surveys = tasks.flatMap(surveysOf);
  const trials = surveys.flatMap((survey) => survey.trial ?? []);
  const refused = problems
    .filter(({ message }) => message.startsWith(SURVEY_REFUSED))
    .slice(0, MOST_WARNINGS)
    .map(({ location, message }) => prose(code(location.file), `: ${message}`));
  if (!trials.length) return refused;
  const found = (status: Evidence["status"]): string => figure(trials.filter((each) => each.status === status).length);
  const tally = `${found("holds")} matched, ${found("broken")} differed, and ${found("unknown")} could not tell`;
  const accounts = listOf([...new Set(trials.map(({ account }) => account))]);
  return [...refused, prose(`The survey tried ${counted(trials.length, "SELECT")} in ${accounts}: ${tally}.`)];
}

/** What a reader who stops at the summary must not miss, an item each. */
export function cautions(plan: Plan): ReportBlock[][] {
  const tables = newTables(plan);
  const assumptions = tables.reduce((sum, table) => sum + table.assumptions.length, 0);
  const full = tables.filter((table) => table.definition.refreshMode === "FULL");
  const warned = plan.tasks.filter((task) => task.warnings.length).length;
  const notes: ReportBlock[] = [];
  if (assumptions) notes.push(prose(`Old and new are equal only under ${counted(assumptions, "listed assumption")}.`));
  if (full.length) {
    const names = someOf(full.map((table) => idOf(table.definition.name)));
    notes.push(prose("Every refresh recomputes all of ", ...names, " (FULL)."));
  }
  if (warned) notes.push(prose(`${counted(warned, "task has", "tasks have")} warnings.`));
  const more = plan.warnings.length - MOST_WARNINGS;
  notes.push(...plan.warnings.slice(0, MOST_WARNINGS).map((warning) => prose(clipped(warning))));
  if (more > 0)
    notes.push(prose(`${counted(more, "more option applies", "more options apply")} to nothing. The JSON lists them.`));
  if (plan.problems.length) notes.push(unreadNote(plan));
  return [...notes, ...surveyNotes(plan), ...rehearsalNotes(plan)].map((note) => [note]);
}

export function reminders(plan: Plan): ReportBlock[] {
  return titledList("Keep in mind", cautions(plan));
}
