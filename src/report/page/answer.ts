/** The overview's answers: how much can move, what that gains, what goes first, what to decide, and what stays. */
import { GAINS, type Cause, type Decision, type Gain, type Plan, type TaskPlan } from "../../plan/types";
import { capitalized, counted, figure, listOf } from "../../util/wording";
import { list, worded } from "../content/blocks";
import { OUTCOME_TITLES, savings, TASK_OUTCOMES, unlocks } from "../content/overview";
import { cautions } from "../content/summary";
import { blocksHtml, lineHtml, textHtml } from "../render/html";
import { badge, card, each, filterLink, foldedList, pipelineLink, taskLink } from "./markup";

const MOST_PIPELINES = 5;
const MOST_DECISIONS = 3;
const MOST_CAUSES = 4;

const GAIN_MEANINGS: Readonly<Record<Gain, string>> = {
  better: "its tasks mostly retire, at no new cost",
  neutral: "it gains little, or has a cost to weigh",
  worse: "it costs more than it gains, and is in no wave",
};

const message = (text: string): string => lineHtml(worded(text));

interface Share {
  readonly count: number;
  readonly tone: string;
  readonly label: string;
  readonly meaning: string;
  readonly filter: readonly [name: string, value: string | number];
}

/** A bar of shares, and its legend. Skipped tasks are no candidates, so they have no share of the bar. */
function shares(table: "pipelines" | "tasks", all: readonly Share[]): string {
  const shown = all.filter(({ count }) => count);
  const bar = each(shown, ({ count, tone }) =>
    tone === "skipped" ? "" : `<i class="${tone}" style="flex:${count}"></i>`,
  );
  const legend = each(shown, ({ count, tone, label, meaning, filter }) => {
    return `<li class="${tone}">${filterLink(table, filter, `<b>${figure(count)}</b> <strong>${label}</strong> <small>${meaning}</small>`)}</li>`;
  });
  return `${bar && `<div class="bar">${bar}</div>`}<ul class="legend">${legend}</ul>`;
}

function movableCard({ tasks }: Plan): string {
  const counts = TASK_OUTCOMES.map(({ holds, one, label, ...words }, at): Share => {
    const count = tasks.filter(holds).length;
    return { ...words, count, label: count === 1 ? one : label, filter: ["outcome", at] };
  });
  return card(`What can move <small>${counted(tasks.length, "task")}</small>`, shares("tasks", counts));
}

function gainCard(plan: Plan): string {
  const { pipelines } = plan;
  if (!pipelines.length) return "";
  const counts = GAINS.map((gain): Share => {
    const count = pipelines.filter((pipeline) => pipeline.gain === gain).length;
    return { count, tone: gain, label: gain, meaning: GAIN_MEANINGS[gain], filter: ["gain", gain] };
  });
  const totals = each(savings(plan), (saving) => `<li>${saving.replace(/^\S+/, "<b>$&</b>")}</li>`);
  const body = `${shares("pipelines", counts)}<ul class="savings">${totals || "<li>No task retires.</li>"}</ul>`;
  return card(`What that gains <small>${counted(pipelines.length, "pipeline")}</small>`, body);
}

/** A line breaks between two flags, where it can. */
function flags(text: string): string {
  const spans = text.split(/ (?=--)/).map((flag) => `<span>${textHtml(flag)}</span>`);
  return `<code class="flags">${spans.join(" ")}</code>`;
}

function waveCard({ pipelines, decisions }: Plan): string {
  const waves = [...new Set(pipelines.flatMap(({ wave }) => wave ?? []))].sort((a, b) => a - b);
  const [first, ...later] = waves;
  if (!pipelines.length) return "";
  if (first === undefined) {
    const next = decisions.length ? " Answer the decisions, and plan again." : "";
    return `<section class="card"><h2>What to move first</h2><p>Nothing yet: with these options, each pipeline would be worse than its tasks. The table of pipelines says why.${next}</p></section>`;
  }
  const inWave = (number: number) => pipelines.filter(({ wave }) => wave === number);
  const items = inWave(first).map(
    (pipeline) =>
      `${pipelineLink(pipeline)} ${badge(pipeline.gain)}<p class="quiet">${textHtml(pipeline.reasons.join(", "))}</p>`,
  );
  const links = later.map((wave) =>
    filterLink("pipelines", ["wave", wave], `wave ${wave} (${counted(inWave(wave).length, "pipeline")})`),
  );
  const body =
    foldedList(items, MOST_PIPELINES, " in this wave") +
    `<p>For its scripts, run <code>task2dt migrate</code> with ${flags(`--wave ${first}`)}</p>` +
    (links.length ? `<p class="quiet">Then ${listOf(links)}.</p>` : "");
  return card(`What to move first <small>wave ${first}</small>`, body, "first");
}

function decisionItem(decision: Decision, at: number): string {
  return (
    `<h3>${message(decision.question)}</h3><p class="quiet">${message(decision.tradeoff)}</p>` +
    `<p class="unlocks">${filterLink("tasks", ["decision", at], capitalized(unlocks(decision)))} ${decision.flags && flags(decision.flags)}</p>`
  );
}

function decisionCard({ decisions }: Plan): string {
  if (!decisions.length) return "";
  const hint = "<small><code>--suggest-config</code> prints a config file with the answers</small>";
  const body = foldedList(decisions.map(decisionItem), MOST_DECISIONS, " decisions");
  return card(`What to decide ${decisions.some(({ flags }) => flags) ? hint : ""}`, body, "decisions");
}

function cautionCard(plan: Plan): string {
  const items = cautions(plan);
  return items.length
    ? `<section class="card cautions"><h2>Keep in mind</h2>${blocksHtml([list(items)], 3)}</section>`
    : "";
}

export function answerCards(plan: Plan): string {
  const left = waveCard(plan) + cautionCard(plan);
  const rows = [movableCard(plan) + gainCard(plan), (left && `<div class="stack">${left}</div>`) + decisionCard(plan)];
  return each(rows, (row) => row && `<div class="cards">${row}</div>`);
}

export function causeSection({ causes, tasks }: Plan): string {
  if (!causes.length) return "";
  const byIndex = new Map(tasks.map((task) => [task.index, task]));
  const item = (cause: Cause, at: number): string => {
    const first = byIndex.get(cause.tasks[0] ?? 0) as TaskPlan;
    const others = cause.tasks.length - 1;
    const count = `<b>${figure(cause.tasks.length)}</b> <small>${others ? "tasks" : "task"}</small>`;
    return (
      filterLink("tasks", ["cause", at], count) +
      `<div><p>${cause.id ? `<code>${cause.id}</code> ` : ""}${message(cause.message)}</p>` +
      (cause.rewrite ? `<p class="quiet">${message(cause.rewrite)}</p>` : "") +
      `<p class="quiet">${taskLink(first)}${others ? `, and ${figure(others)} more like it` : ""}</p></div>`
    );
  };
  const groups = [...new Set(causes.map(({ outcome }) => outcome))].map((outcome) => {
    const items = causes.flatMap((cause, at) => (cause.outcome === outcome ? item(cause, at) : []));
    const size = causes.reduce((sum, cause) => sum + (cause.outcome === outcome ? cause.tasks.length : 0), 0);
    return (
      `<section class="${outcome}"><h3>${OUTCOME_TITLES[outcome]} <small>${counted(size, "task")}</small></h3>` +
      `${foldedList(items, MOST_CAUSES, " causes")}</section>`
    );
  });
  return `<section id="causes" class="card"><h2>What stays, and why <small>Each cause is worded for the first of its tasks</small></h2>${groups.join("")}</section>`;
}
