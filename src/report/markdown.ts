/** A pull request's description. */
import type { Problem } from "../catalog/types";
import type { Pipeline, Plan, TaskPlan } from "../plan/types";
import { placeOf } from "../sql/location";
import { idOf } from "../sql/names";
import { counted, figure, sentences } from "../util/wording";
import { code, commaSeparated, list, prose, type ReportBlock } from "./content/blocks";
import { checklist } from "./content/checklist";
import { answers, causeList } from "./content/overview";
import { headline, MOST_ANSWERS, MOST_TASKS, reminders } from "./content/summary";
import { tableIntro } from "./content/table";
import { heldBackBy, inReadingOrder, inWaveOrder } from "./content/tally";
import { problemItem, taskBlocks } from "./content/task";
import { flowAfter, flowBefore } from "./graph/flow";
import { mermaid } from "./graph/mermaid";
import { fit, type Fitted } from "./render/fit";
import { blocksMarkdown, fenced, folded, lineMarkdown } from "./render/markdown";

/** GitHub refuses a description of more than 65,536 characters. The rest is for the author's own words. */
const MOST_CHARACTERS = 60_000;
/** A larger graph cannot be read at a page's width. */
const MOST_NODES = 45;
/** A pipeline in brief names no more tables than this. */
const MOST_TABLES = 30;

/** Nothing where either graph is too large. */
function graphs(plan: Pick<Plan, "tasks" | "pipelines">): string[] {
  if (plan.tasks.length > MOST_NODES) return [];
  const flows = [
    { title: "Before", flow: flowBefore(plan.tasks) },
    ...(plan.pipelines.length ? [{ title: "After cutover", flow: flowAfter(plan) }] : []),
  ];
  if (flows.some(({ flow }) => flow.nodes.length > MOST_NODES)) return [];
  const drawn = flows.map(({ title, flow }) => `**${title}**\n\n${fenced("mermaid", mermaid(flow))}`);
  return drawn.join().length < MOST_CHARACTERS / 3 ? drawn : [];
}

function taskTitle({ name, verdict }: TaskPlan): string {
  return `#### ${lineMarkdown([code(idOf(name)), `: ${verdict}`])}`;
}

function taskInFull(task: TaskPlan, counterexamples: boolean): string {
  const blocks = taskBlocks(task, { oldSql: task.fate !== "stays", counterexamples });
  return `${taskTitle(task)}\n\n${blocksMarkdown([prose(code(placeOf(task.location))), ...blocks])}`;
}

function taskInBrief(task: TaskPlan): string {
  const blockers = heldBackBy(task);
  return blockers.length ? `${taskTitle(task)} (${lineMarkdown(commaSeparated(blockers.map(code)))})` : taskTitle(task);
}

function pipelineTitle({ name, gain, wave }: Pipeline): string {
  return `### ${lineMarkdown([code(name), `: ${gain}, ${wave ? `wave ${wave}` : "in no wave"}`])}`;
}

function pipelineInBrief(pipeline: Pipeline): string {
  const { tables } = pipeline;
  const items: ReportBlock[][] = tables.slice(0, MOST_TABLES).map((table) => [tableIntro(table)]);
  if (tables.length > MOST_TABLES) items.push([prose(`and ${figure(tables.length - MOST_TABLES)} more`)]);
  return `${pipelineTitle(pipeline)}\n\n${blocksMarkdown([list(items)])}`;
}

function pipelineInFull(
  pipeline: Pipeline,
  show: { graphs: boolean; counterexamples: boolean; open: boolean },
): string {
  const { tasks, neighbours, tables, reasons } = pipeline;
  const body = [
    lineMarkdown([`${reasons.join(", ")}.`]),
    ...(show.graphs ? graphs({ tasks: [...tasks, ...neighbours], pipelines: [pipeline] }) : []),
    ...tasks.map((task) => taskInFull(task, show.counterexamples)),
    "#### Checklist",
    checklist(pipeline)
      .map((step) => `- [ ] ${lineMarkdown(step)}`)
      .join("\n"),
  ].join("\n\n");
  const size = `${counted(tasks.length, "task")}, ${counted(tables.length, "dynamic table")}`;
  return `${pipelineTitle(pipeline)}\n\n${show.open ? body : folded(size, body)}`;
}

function chapter(title: string, { parts, shortened, omitted }: Fitted): string {
  if (!parts.length && !omitted) return "";
  const cuts = sentences([shortened && `${figure(shortened)} shortened`, omitted && `${figure(omitted)} left out`]);
  const note = `**Cut to fit a pull request: ${cuts.join(", ")}.** The HTML report has everything.`;
  return [`## ${title}`, ...(cuts.length ? [note] : []), ...parts].join("\n\n");
}

/** Names have no length limit in a template, so it may have to show fewer entries. */
function summary(plan: Plan): string {
  for (let most = MOST_ANSWERS; ; most--) {
    const causes = plan.tasks.length > MOST_TASKS ? causeList(plan, 2 * most) : [];
    const text = blocksMarkdown([...answers(plan, most), ...causes, ...reminders(plan)]);
    if (text.length < MOST_CHARACTERS / 3) return text;
    if (!most) return "**The summary is left out, to fit a pull request.** The HTML report has everything.";
  }
}

export function markdownReport(plan: Plan): string {
  const overview = graphs(plan);
  const top = [`# ${headline(plan)}`, summary(plan), ...overview].join("\n\n");
  const problem = (item: Problem): string => blocksMarkdown([list([problemItem(item)])]);
  const problems = chapter("Input that could not be read", fit(plan.problems, [problem], MOST_CHARACTERS / 10));
  const room = MOST_CHARACTERS - top.length - problems.length;

  const tasks = inReadingOrder(plan.tasks.filter((task) => task.fate === "stays"));
  tasks.sort((a, b) => b.withheld.length - a.withheld.length);
  const staying = (space: number): string =>
    chapter("Tasks that stay", fit(tasks, [taskInBrief, (task) => taskInFull(task, true)], space));
  const inFull = (counterexamples: boolean) => (pipeline: Pipeline) =>
    pipelineInFull(pipeline, { graphs: !overview.length, counterexamples, open: plan.pipelines.length === 1 });

  const byWave = inWaveOrder(plan.pipelines);

  // The tasks that stay are sure of a third of the room, and get what the pipelines leave.
  const share = room - staying(room / 3).length;
  const pipelines = chapter("Pipelines", fit(byWave, [pipelineInBrief, inFull(false), inFull(true)], share));
  return `${[top, pipelines, staying(room - pipelines.length), problems].filter(Boolean).join("\n\n")}\n`;
}
