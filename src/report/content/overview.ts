/** The answers that an estate's owner wants first. Each part takes the most entries to show, and counts the rest. */
import { isFull, isWin, tablesFedBy } from "../../plan/gain";
import {
  GAINS,
  type Cause,
  type Decision,
  type Pipeline,
  type Plan,
  type TaskPlan,
  type Verdict,
} from "../../plan/types";
import { placeOf } from "../../sql/location";
import { idOf } from "../../sql/names";
import { groupBy } from "../../util/collections";
import { counted, figure, listOf, sentences } from "../../util/wording";
import { code, command, grid, list, prose, section, someOf, toned, worded, type ReportBlock } from "./blocks";
import { newTables } from "./tally";

export const OUTCOME_TITLES: Readonly<Record<Cause["outcome"], string>> = {
  unreadable: "Could not be read",
  blocked: "Blocked",
  trimmed: "Moved in part",
  trigger: "Converted, but still a task",
  full: "Converted, but refreshed in FULL",
  "custom-incremental": "Converted, but with the DML and no SELECT",
  skipped: "Nothing to convert",
};

/** The overview quotes messages that may list many names, and flags that may list many folders. */
const LONGEST = 300;
/** Of a decision's tasks, in the details. The HTML and the JSON have them all. */
const MOST_NAMED = 30;

/** At the end of a sentence, or else of a word. */
export function clipped(text: string, most = LONGEST): string {
  if (text.length <= most) return text;
  const start = text.slice(0, most);
  return `${/^.{100,}[.?](?= )/s.exec(start)?.[0] ?? start.replace(/\s+\S*$/, "")} …`;
}

const rest = (count: number, one: string, many: string): ReportBlock[] =>
  count > 0 ? [prose(toned("quiet", `and ${counted(count, one, many)}`))] : [];

interface TaskOutcome {
  readonly holds: (task: TaskPlan) => boolean;
  readonly tone: Verdict;
  /** Of many tasks, and of one. */
  readonly label: string;
  readonly one: string;
  readonly meaning: string;
}

const byVerdict = (verdict: Verdict, meaning: string): TaskOutcome => {
  return { holds: (task) => task.verdict === verdict, tone: verdict, label: verdict, one: verdict, meaning };
};

/** Exactly one holds for each task. Skipped tasks are no candidates. */
export const TASK_OUTCOMES: readonly TaskOutcome[] = [
  {
    holds: isWin,
    tone: "declarative",
    label: "retire",
    one: "retires",
    meaning: "the task goes, and its table refreshes incrementally",
  },
  {
    holds: (task) => task.fate === "retires" && tablesFedBy(task).some(isFull),
    tone: "custom-incremental",
    label: "retire, FULL",
    one: "retires, FULL",
    meaning: "the task goes, and each refresh recomputes its table",
  },
  {
    holds: ({ fate }) => fate === "trigger",
    tone: "custom-incremental",
    label: "still run",
    one: "still runs",
    meaning: "the task stays, to refresh its dynamic table",
  },
  {
    holds: ({ fate }) => fate === "trimmed",
    tone: "custom-incremental",
    label: "move in part",
    one: "moves in part",
    meaning: "the task stays, for its other statements",
  },
  byVerdict("blocked", "the task stays as it is"),
  byVerdict("unreadable", "its SQL could not be read, or a definition is missing"),
  {
    holds: (task) => task.verdict === "skipped" && task.fate === "retires",
    tone: "skipped",
    label: "retire too",
    one: "retires too",
    meaning: "no candidate: its DELETE becomes part of another task's table",
  },
  {
    ...byVerdict("skipped", "no candidate: it loads files, derives no table, or is replaced"),
    holds: (task) => task.verdict === "skipped" && task.fate !== "retires",
  },
];

function movable({ tasks }: Plan): ReportBlock[] {
  const rows = TASK_OUTCOMES.flatMap(({ holds, tone, label, one, meaning }) => {
    const count = tasks.filter(holds).length;
    return count ? [[figure(count), toned(tone, count > 1 ? label : one), meaning]] : [];
  });
  return [grid(["Tasks", "Outcome", "Meaning"], rows)];
}

/** What all pipelines save, a phrase each that starts with its count. */
export function savings(plan: Plan): string[] {
  const tasks = plan.tasks.filter(({ fate }) => fate === "retires").length;
  const streams = plan.pipelines.flatMap((each) => each.streams).filter(({ fate }) => fate === "retires").length;
  const rebuilds = newTables(plan).filter((table) => table.transform === "rebuild" && !isFull(table)).length;
  return sentences([
    tasks && `${counted(tasks, "task")} fewer`,
    streams && `${counted(streams, "stream")} fewer`,
    rebuilds && `${counted(rebuilds, "rebuild")} made incremental`,
  ]);
}

function gains(plan: Plan): ReportBlock[] {
  const { pipelines } = plan;
  if (!pipelines.length) return [];
  const split = GAINS.flatMap((gain) => {
    const count = pipelines.filter((each) => each.gain === gain).length;
    return count ? `${figure(count)} ${gain}` : [];
  });
  const totals = savings(plan);
  const saved = totals.length ? `In all: ${listOf(totals)}.` : "No task or stream retires.";
  return [prose(toned("strong", "Gain:"), ` ${counted(pipelines.length, "pipeline")} (${split.join(", ")}). ${saved}`)];
}

/** Pipelines with the same gain for the same reasons share an item. */
function pipelineList(pipelines: readonly Pipeline[], most: number): ReportBlock[] {
  const groups = [...groupBy(pipelines, ({ gain, reasons }) => `${gain}: ${reasons.join(", ")}`)];
  groups.sort(([, a], [, b]) => b.length - a.length);
  const items = groups.slice(0, most).map(([why, own]) => {
    const names = own.map(({ name }) => name);
    return [prose(...someOf(names, Math.max(most, 5)), `${own.length > 1 ? ", each" : " is"} ${why}.`)];
  });
  const left = groups.slice(most).flatMap(([, own]) => own).length;
  return [list(items), ...rest(left, "more pipeline", "more pipelines")];
}

/** The earliest wave and the sizes of the others, or every wave. */
function waves({ pipelines, decisions }: Plan, most: number): ReportBlock[] {
  const [placed, unplaced] = [pipelines.filter(({ wave }) => wave), pipelines.filter(({ wave }) => !wave)];
  const all = [...groupBy(placed, ({ wave }) => wave ?? 0)].sort(([a], [b]) => a - b);
  const shown = most === Infinity ? all : all.slice(0, 1);
  const later = all.slice(shown.length).map(([wave, own]) => `${figure(own.length)} in wave ${wave}`);
  const worse = unplaced.filter(({ gain }) => gain === "worse").length;
  const left = sentences([
    worse && `${counted(worse, "pipeline that is", "pipelines that are")} worse`,
    unplaced.length > worse && `${counted(unplaced.length - worse, "copy", "copies")} from other folders`,
  ]);
  const after = sentences([
    later.length && `Then ${listOf(later)}.`,
    left.length && most < Infinity && `In no wave: ${listOf(left)}.`,
  ]);
  const nothing = `Move nothing yet${decisions.length ? ": decide first" : ""}`;
  return [
    ...shown.map(([wave, own]) =>
      section(
        [wave === 1 ? "Move first, with " : "Move with ", command(`--wave ${wave}`)],
        [...pipelineList(own, most), ...(after.length ? [prose(after.join(" "))] : [])],
      ),
    ),
    ...(unplaced.length && (!all.length || most === Infinity)
      ? [section(all.length ? "In no wave" : nothing, pipelineList(unplaced, most))]
      : []),
  ];
}

/** Such as "3 more convert, 2 more retire". */
export function unlocks({ converts, selects, retires, tasks }: Decision): string {
  const change = (count: number, one: string, many: string) =>
    count &&
    counted(Math.abs(count), `${count > 0 ? "more" : "fewer"} ${one}`, `${count > 0 ? "more" : "fewer"} ${many}`);
  const counts = sentences([
    change(converts, "converts", "convert"),
    change(selects, "gets a SELECT", "get a SELECT"),
    change(retires, "retires", "retire") || (converts > 0 && "but no task retires"),
  ]);
  return counts.join(", ") || `for ${counted(tasks.length, "task")}`;
}

function decisionItem(decision: Decision, whole: boolean): ReportBlock[] {
  const { flags, question, tradeoff, tasks } = decision;
  const sentence = (text: string): ReportBlock => prose(...worded(whole ? text : clipped(text, 2 * LONGEST)));
  // Half a flag is of no use to paste.
  const typed = whole || flags.length <= LONGEST ? command(flags) : `The flags are in --details`;
  const answer = flags ? [prose(typed, ": ", toned("strong", unlocks(decision)))] : [];
  const names = [...new Set(tasks.map((name) => idOf(name.slice(-1))))];
  const named = whole ? MOST_NAMED : names.slice(0, 3).join().length > 70 ? 1 : 3;
  const about = prose(tasks.length > 1 ? "Tasks: " : "Task: ", ...someOf(names, named, tasks.length));
  return [sentence(question), ...answer, sentence(tradeoff), about];
}

function decisionList({ decisions }: Plan, most: number): ReportBlock[] {
  const items = decisions.slice(0, most).map((decision) => decisionItem(decision, most === Infinity));
  const more = rest(decisions.length - most, "more decision, in --details", "more decisions, in --details");
  return items.length ? [section("Decide", [list(items), ...more])] : [];
}

/** What can move, what that gains, what goes first, and what to decide. */
export function answers(plan: Plan, most: number): ReportBlock[] {
  return [...movable(plan), ...gains(plan), ...waves(plan, most), ...decisionList(plan, most)];
}

function causeItem({ id, message, rewrite, tasks }: Cause, first: TaskPlan, help: boolean): ReportBlock[] {
  const place = placeOf(first.leadingReason?.places[0] ?? first.location);
  return [
    prose(
      toned("strong", counted(tasks.length, "task")),
      ...(id ? [" (", code(id), ")"] : []),
      tasks.length > 1 ? ", such as " : ", ",
      code(idOf(first.name.slice(-1))),
      ": ",
      ...worded(clipped(message)),
    ),
    ...(rewrite && help ? [prose(...worded(clipped(rewrite)))] : []),
    prose(toned("quiet", place)),
  ];
}

/** The largest causes, under their outcomes. */
export function causeList({ causes, tasks }: Plan, most: number): ReportBlock[] {
  const byIndex = new Map(tasks.map((task) => [task.index, task]));
  const open = causes.filter(({ outcome }) => outcome !== "skipped");
  const largest = new Set(open.toSorted((a, b) => b.tasks.length - a.tasks.length).slice(0, most));
  const size = (some: readonly Cause[]): number => some.reduce((sum, cause) => sum + cause.tasks.length, 0);
  return [...groupBy(open, ({ outcome }) => outcome)].map(([outcome, own]) => {
    const title = `${OUTCOME_TITLES[outcome]}: ${counted(size(own), "task")}`;
    const shown = own.filter((cause) => largest.has(cause));
    if (!shown.length) return prose(toned("strong", title));
    const items = shown.map((cause, at) => {
      const isNew = shown.findIndex(({ rewrite }) => rewrite === cause.rewrite) === at;
      return causeItem(cause, byIndex.get(cause.tasks[0] ?? 0) as TaskPlan, isNew);
    });
    const left = rest(size(own) - size(shown), "task for another cause", "tasks for other causes");
    return section(title, [list(items), ...left]);
  });
}
