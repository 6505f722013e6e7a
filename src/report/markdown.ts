/** A pull request's description. */
import type { Pipeline, Plan, TaskPlan } from "../plan/types";
import { idOf } from "../sql/names";
import { code, prose, toned } from "./content/blocks";
import { checklist } from "./content/checklist";
import { headline, summary } from "./content/summary";
import { inReadingOrder } from "./content/tally";
import { problemItem, taskBlocks } from "./content/task";
import { counted } from "./content/words";
import { flowAfter, flowBefore } from "./graph/flow";
import { mermaid } from "./graph/mermaid";
import { blocksMarkdown, fenced, folded, lineMarkdown } from "./render/markdown";

/** GitHub refuses a description of more than 65,536 characters. The rest is for the author's own words. */
const MOST_CHARACTERS = 60_000;
/** A larger graph cannot be read at a page's width. */
const MOST_NODES = 45;
/** After this many parts that do not fit, the page counts as full. */
const MOST_MISSES = 20;

interface Fitted {
  readonly text: string;
  readonly whole: boolean;
}

/** Nothing where either graph is too large. */
function graphs(plan: Pick<Plan, "tasks" | "pipelines">): string[] {
  if (plan.tasks.length > MOST_NODES) return [];
  const flows = [
    { title: "Before", flow: flowBefore(plan.tasks) },
    ...(plan.pipelines.length ? [{ title: "After cutover", flow: flowAfter(plan) }] : []),
  ];
  if (flows.some(({ flow }) => flow.nodes.length > MOST_NODES)) return [];
  return flows.map(({ title, flow }) => `**${title}**\n\n${fenced("mermaid", mermaid(flow))}`);
}

function taskMarkdown(task: TaskPlan, counterexamples: boolean): string {
  const { file, line } = task.location;
  return [
    `#### ${lineMarkdown([code(idOf(task.name)), `: ${task.verdict}`])}`,
    blocksMarkdown([
      prose(code(`${file}:${line}`)),
      ...taskBlocks(task, { oldSql: task.fate !== "stays", counterexamples }),
    ]),
  ].join("\n\n");
}

function pipelineMarkdown(pipeline: Pipeline, withGraphs: boolean, counterexamples: boolean): string {
  const { tasks, neighbours } = pipeline;
  return [
    ...(withGraphs ? graphs({ tasks: [...tasks, ...neighbours], pipelines: [pipeline] }) : []),
    ...tasks.map((task) => taskMarkdown(task, counterexamples)),
    "#### Checklist",
    checklist(pipeline)
      .map((step) => `- [ ] ${lineMarkdown(step)}`)
      .join("\n"),
  ].join("\n\n");
}

/** A chapter with as many of the items as fit the room, which says how many it leaves out. */
function chapter<T>(title: string, items: readonly T[], render: (item: T) => string, room: number): Fitted {
  if (!items.length) return { text: "", whole: true };
  const parts = [`## ${title}`];
  let misses = 0;
  for (const item of items) {
    const part = render(item);
    if (part.length < room) {
      parts.push(part);
      room -= part.length + 2;
    } else if (++misses === MOST_MISSES) break;
  }
  const omitted = items.length - (parts.length - 1);
  if (omitted) {
    const note = ` not fit a pull request's description. The HTML report has ${omitted === 1 ? "it" : "them"}.`;
    parts.push(
      lineMarkdown([toned("strong", counted(omitted, "more", "more")), omitted === 1 ? " does" : " do", note]),
    );
  }
  return { text: parts.join("\n\n"), whole: !omitted };
}

export function markdownReport(plan: Plan): string {
  const overview = graphs(plan);
  const top = [`# ${headline(plan)}`, blocksMarkdown(summary(plan)), ...overview].join("\n\n");
  let room = MOST_CHARACTERS - top.length;

  const problems = chapter(
    "Input that could not be read",
    plan.problems,
    (problem) => blocksMarkdown([{ kind: "list", items: [problemItem(problem)] }]),
    room / 10,
  ).text;
  room -= problems.length;

  const staying = inReadingOrder(plan.tasks)
    .filter((task) => task.fate === "stays")
    .sort((a, b) => b.withheld.length - a.withheld.length);
  const stayingIn = (space: number): Fitted =>
    chapter("Tasks that stay", staying, (task) => taskMarkdown(task, true), space);

  const pipelinesIn = (space: number, counterexamples: boolean): Fitted =>
    chapter(
      "Pipelines",
      plan.pipelines,
      (pipeline) => {
        const body = pipelineMarkdown(pipeline, !overview.length, counterexamples);
        const size = `${counted(pipeline.tasks.length, "task")}, ${counted(pipeline.tables.length, "dynamic table")}`;
        return `### ${lineMarkdown([code(pipeline.name)])}\n\n${plan.pipelines.length > 1 ? folded(size, body) : body}`;
      },
      space,
    );

  // The tasks that stay are sure of a third. Counterexamples are the first thing to go.
  const share = room - stayingIn(room / 3).text.length;
  const full = pipelinesIn(share, true);
  const pipelines = full.whole ? full.text : pipelinesIn(share, false).text;
  const rehearsed = plan.pipelines.some(({ tables }) =>
    tables.some((table) => table.rehearsal?.counterexamples.length),
  );
  const note = !full.whole && rehearsed ? "For want of room, the counterexamples are only in the HTML report." : "";
  return `${[top, pipelines, note, stayingIn(room - pipelines.length).text, problems].filter(Boolean).join("\n\n")}\n`;
}
