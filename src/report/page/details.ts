/** A page for each pipeline, and for each task that is in none. The address says which one shows. */
import type { Pipeline, Plan, TaskPlan } from "../../plan/types";
import { placeOf } from "../../sql/location";
import { capitalized, counted, listOf, sentences } from "../../util/wording";
import { code, prose, toned } from "../content/blocks";
import { checklist } from "../content/checklist";
import { inReadingOrder, inWaveOrder, pipelineNames } from "../content/tally";
import { taskBlocks } from "../content/task";
import { flowExcerpts, MOST_DRAWN_TASKS, type FlowExcerpt } from "../graph/excerpt";
import { createNeighbours, type Neighbours } from "../graph/neighbours";
import { createPictures } from "../graph/svg";
import { blocksHtml, lineHtml, textHtml } from "../render/html";
import { badge, card, each, nameHtml, outcomeBadge, pipelineId, taskId, taskLink } from "./markup";

/** In a larger pipeline the tasks start closed. */
const MOST_OPEN_TASKS = 3;

function neighboursHtml({ upstream, downstream }: Neighbours): string {
  const side = (title: string, { shown, hasMore }: Neighbours["upstream"], order: string, access: string): string => {
    const items = each(shown, ({ task, through }) => {
      const relation = through ? `${access} ${nameHtml(through)}` : order;
      return `<li>${outcomeBadge(task)} ${taskLink(task)} <small>${relation}</small></li>`;
    });
    const more = hasMore ? `<li class="quiet">There are more. These are the first ${shown.length}.</li>` : "";
    return `<section><h3>${title}</h3>${items ? `<ul>${items}${more}</ul>` : '<p class="quiet">No other task.</p>'}</section>`;
  };
  if (!upstream.shown.length && !downstream.shown.length) return "";
  return `<div class="neighbours">${side("Upstream", upstream, "runs before", "writes")}${side("Downstream", downstream, "runs after", "reads")}</div>`;
}

const originOf = ({ location }: TaskPlan): string =>
  blocksHtml([prose(toned("quiet", "Defined at "), code(placeOf(location)))], 3);

const findingsOf = (task: TaskPlan, level: number): string =>
  blocksHtml(taskBlocks(task, { oldSql: true, counterexamples: true }), level);

/** What the reader is likeliest to open comes first. */
export function* detailPages(plan: Plan): Generator<string> {
  const picturesOf = createPictures();
  const neighboursOf = createNeighbours(plan.tasks);

  function figureHtml(title: string, { flow, tasksLeftOut, objectsLeftOut }: FlowExcerpt): string {
    if (!flow.edges.length) return "";
    const cuts = sentences([
      tasksLeftOut && counted(tasksLeftOut, "task"),
      objectsLeftOut && counted(objectsLeftOut, "table or stream", "tables or streams"),
    ]);
    const note = cuts.length
      ? `Leaves out ${listOf(cuts)}.${tasksLeftOut ? " Each task below has its own graph." : ""}`
      : "";
    return (
      `<figure class="graph"><figcaption>${title} <em>${note}</em></figcaption>` +
      `<div class="flows" role="img" aria-label="${title}: the flow of rows">${picturesOf(flow)}</div></figure>`
    );
  }

  function surroundings(tasks: readonly TaskPlan[], tables: Pipeline["tables"]): string {
    const { before, after } = flowExcerpts(tasks, tables);
    const figures = figureHtml("Today", before) + (tables.length ? figureHtml("After cutover", after) : "");
    return figures + neighboursHtml(neighboursOf(tasks));
  }

  const flowCard = (html: string): string =>
    html && card("Flow <small>Solid lines carry rows. Dashed lines start a task or a refresh.</small>", html);

  function pipelinePage(pipeline: Pipeline): string {
    const { name, tasks, tables, gain, wave, reasons } = pipeline;
    const members = each(tasks, (task) => {
      return (
        `<details id="${taskId(task)}" class="card task"${tasks.length > MOST_OPEN_TASKS ? "" : " open"}>` +
        `<summary>${nameHtml(task.name)} ${outcomeBadge(task)}</summary>${originOf(task)}` +
        `${tasks.length > MOST_DRAWN_TASKS ? surroundings([task], [...task.tables, ...(task.shared ?? [])]) : ""}${findingsOf(task, 3)}</details>`
      );
    });
    const steps = each(checklist(pipeline), (step) => `<li>${lineHtml(step)}</li>`);
    return (
      `<article id="${pipelineId(pipeline)}" class="page"><header><p><a href="#pipelines">Pipelines</a> /</p>` +
      `<h1 tabindex="-1"><span class="name">${textHtml(name)}</span></h1>` +
      `<p>${badge(gain)} ${badge("quiet", wave === null ? "in no wave" : `wave ${wave}`)} ${textHtml(capitalized(reasons.join(", ")))}.</p></header>` +
      `${flowCard(surroundings(tasks, tables))}${members}${card("Checklist", `<ol>${steps}</ol>`)}</article>\n`
    );
  }

  function taskPage(task: TaskPlan): string {
    return (
      `<article id="${taskId(task)}" class="page task"><header><p><a href="#tasks">Tasks</a> /</p>` +
      `<h1 tabindex="-1">${nameHtml(task.name)} ${outcomeBadge(task)}</h1>${originOf(task)}</header>` +
      `${flowCard(surroundings([task], []))}<div class="card">${findingsOf(task, 2)}</div></article>\n`
    );
  }

  for (const pipeline of inWaveOrder(plan.pipelines)) yield pipelinePage(pipeline);
  const moving = pipelineNames(plan);
  for (const task of inReadingOrder(plan.tasks)) if (!moving.has(task.index)) yield taskPage(task);
}
