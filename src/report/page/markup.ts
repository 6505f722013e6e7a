/** The small pieces that every part of the HTML report uses. */
import type { Pipeline, TaskPlan } from "../../plan/types";
import { idOf, lastPart, type Name } from "../../sql/names";
import { figure } from "../../util/wording";
import { TASK_OUTCOMES } from "../content/overview";
import { textHtml } from "../render/html";

export const taskId = ({ index }: Pick<TaskPlan, "index">): string => `task-${index}`;
export const pipelineId = ({ name }: Pipeline): string => `pipeline-${name}`;

/** The database and schema are set back, since they are the same in most names. */
export function nameHtml(name: Name): string {
  const [whole, last] = [idOf(name), idOf([lastPart(name)])];
  return `<span class="name"><span>${textHtml(whole.slice(0, -last.length))}</span><wbr>${textHtml(last)}</span>`;
}

export const taskLink = (task: TaskPlan): string => `<a href="#${taskId(task)}">${nameHtml(task.name)}</a>`;
export const pipelineLink = (pipeline: Pipeline): string =>
  `<a class="name" href="#${pipelineId(pipeline)}">${textHtml(pipeline.name)}</a>`;

export const badge = (tone: string, label = tone): string => `<span class="badge ${tone}">${label}</span>`;

export function outcomeBadge(task: TaskPlan): string {
  const outcome = TASK_OUTCOMES.find(({ holds }) => holds(task));
  return badge(outcome?.tone ?? task.verdict, outcome?.one);
}

/** Leads to a table, and with a script sets its filters. */
export function filterLink(
  table: "pipelines" | "tasks",
  [filter, value]: readonly [string, string | number],
  html: string,
): string {
  return `<a class="filter" href="#${table}" data-${filter}="${value}">${html}</a>`;
}

export const each = <Item>(items: readonly Item[], html: (item: Item, at: number) => string): string =>
  items.map(html).join("");

/** The first items, and the others behind a click on "3 more" and `what`. */
export function foldedList(items: readonly string[], most: number, what = ""): string {
  const list = (some: readonly string[]): string =>
    `<ul class="entries">${each(some, (item) => `<li>${item}</li>`)}</ul>`;
  if (items.length <= most + 1) return list(items);
  return `${list(items.slice(0, most))}<details class="rest"><summary>${figure(items.length - most)} more${what}</summary>${list(items.slice(most))}</details>`;
}

/** `title` and `body` are HTML. */
export const card = (title: string, body: string, id = ""): string =>
  `<section class="card"${id && ` id="${id}"`}><h2>${title}</h2>${body}</section>`;
