/** The decisions about the input and the account: what to export, leave out, fill in and run on. */
import { variableOf } from "../../catalog/templates";
import type { Task } from "../../catalog/types";
import { stands } from "../../convert/types";
import { flagOf } from "../../findings/remedies";
import { idOf, parseName } from "../../sql/names";
import { hasTemplate, templatesIn } from "../../sql/templates";
import { commonest, distinctBy } from "../../util/collections";
import { counted, figure, listOf, sentences } from "../../util/wording";
import { needsWarehouse, WAREHOUSE_VARIABLE } from "../define";
import { environmentsOf, placesOf } from "../environments";
import { taskGraph } from "../graph";
import type { TaskPlan } from "../types";
import { NO_EFFECT, scoreOf, worthOf, type WhatIf, type Effect, type Ranked, type Standing } from "./what-if";

/** A task that a decision may help, though no count can show it, weighs this much of one that converts. */
const PROSPECT = 0.5;

function candidatesWith({ planning, plans }: Standing, test: (plan: TaskPlan) => boolean): [Task, TaskPlan][] {
  return planning.candidates.flatMap(({ task }) => {
    const plan = plans.get(task);
    return plan && plan.verdict !== "skipped" && test(plan) ? [[task, plan]] : [];
  });
}

export function exportDecision(standing: Standing): Ranked | null {
  const lacking = candidatesWith(
    standing,
    ({ verdict, blockers }) =>
      verdict === "unreadable" && blockers.some((found) => found.id === "missing-definition" && stands(found)),
  );
  if (!lacking.length) return null;
  const names = lacking.flatMap(([, { name, reads, writes }]) => [name, ...reads, ...writes]);
  const databases = [...new Set(names.flatMap((name) => (name.length > 2 ? idOf(name.slice(0, 1)) : [])))];
  const named = databases.filter((name) => /^\w+$/.test(name));
  const held = lacking.filter(([, { leadingReason }]) => leadingReason?.remaining.length).length;
  return {
    flags: "",
    effect: NO_EFFECT,
    config: {},
    question: `Can you export the definitions that the input lacks? ${counted(lacking.length, "task")} cannot be judged without them.`,
    tradeoff: sentences([
      `\`task2dt export-script ${named.join(" ") || "DATABASE"}\` prints read-only SQL. Run it, and plan its result.`,
      held && `Other blockers would still hold back ${figure(held)}.`,
    ]).join(" "),
    about: lacking.map(([task]) => task),
    worth: PROSPECT * (lacking.length - held),
  };
}

/** From the named folder, where that is outside the working one, so that a config file holds on any machine. */
function portable(place: string, folder = ""): string {
  const inner = place.slice(folder.length);
  const isOutside = /^(\/|\.\.\/|\w:)/.test(folder) && place.startsWith(folder);
  return isOutside && !folder.includes(inner) ? inner : place;
}

/** In the syntax of a .gitignore. */
const globOf = (place: string): string =>
  place
    .replace(/[\\*?[\]]|^[!#]/g, "\\$&")
    .replace(/\/$/, "/**")
    .replace(/^[^/]*$/, "/$&");

export function excludeDecision(
  { planning, decided, plans }: Standing,
  effectOf: (change: WhatIf) => Effect,
): Ranked | null {
  const live = planning.graph.order;
  const { copies, kept, others } = environmentsOf(live);
  const considered = new Set(planning.candidates.map(({ task }) => task));
  const about = copies.filter((task) => considered.has(task) && plans.get(task)?.verdict !== "skipped");
  if (!about.length || !others.length) return null;
  const gone = new Set(others);
  const staying = new Set(live.filter((task) => !placesOf(task).some((place) => gone.has(place))));
  const names = new Set([...staying].map(({ name }) => idOf(name)));
  const lost = new Set(live.map(({ name }) => idOf(name)).filter((name) => !names.has(name))).size;
  const touched = about.filter((task) => plans.get(task)?.leadingReason?.id === "several-copies");
  const graph = taskGraph([...staying]);
  const effect = effectOf({ touched, graph, revise: (each) => (staying.has(each.task) ? each : null) });
  const removed = live.filter((task) => !staying.has(task)).map((task) => scoreOf(task, decided));
  const less = (count: number, at: 0 | 1 | 2): number => removed.reduce((sum, score) => sum - score[at], count);
  const shown = (place: string): string => portable(place, planning.options.folder);
  const exclude = others.map(shown).map(globOf);
  return {
    flags: exclude.map((value) => flagOf({ option: "exclude", value })).join(" "),
    question: `${counted(new Set(about.map(({ name }) => idOf(name))).size, "task has", "tasks have")} copies in several folders. Does your account hold those of ${listOf(kept.map(shown))}?`,
    tradeoff: `Nothing that the other files define or write is seen or counted any more${lost ? `, which takes out ${counted(lost, "task")} that only they have` : ""}.`,
    about,
    effect: {
      ...effect,
      converts: less(effect.converts, 0),
      selects: less(effect.selects, 1),
      retires: less(effect.retires, 2),
    },
    worth: worthOf(effect) + (PROSPECT * about.filter((task) => !staying.has(task)).length) / 2,
    config: { exclude: [...(planning.options.exclude ?? []), ...exclude] },
  };
}

export function warehouseDecision({ planning, decided }: Standing): Ranked | null {
  const drafts = decided.tables.drafts.filter(needsWarehouse);
  const about = [...new Set(drafts.map(({ task }) => task))];
  if (!about.length) return null;
  const used = planning.graph.order.flatMap(({ warehouse }) => warehouse ?? []);
  const known = commonest(used.filter((name) => !hasTemplate(name) && parseName(name)?.length === 1));
  const warehouse = known ?? WAREHOUSE_VARIABLE;
  const tasks = counted(about.length, "serverless task");
  const targets = Object.fromEntries(drafts.map(({ load }) => [idOf(load.target.name), { warehouse }]));
  return {
    flags: flagOf({ option: "warehouse", value: warehouse }),
    effect: NO_EFFECT,
    config: { targets },
    question: known
      ? `May ${warehouse}, which other tasks use, refresh the tables of ${tasks}?`
      : `Which warehouse is to refresh the tables of ${tasks}? Put its name in place of the template.`,
    tradeoff: "A dynamic table cannot be serverless, and a warehouse bills at least a minute each time it resumes.",
    about,
    worth: PROSPECT * about.length,
  };
}

/** The templates that may be why a task cannot be read, or cannot retire. */
function templatesInTheWay({ verdict, blockers, reads, writes, keptBecause }: TaskPlan): string[] {
  if (verdict !== "unreadable") return keptBecause?.includes("timetable") ? templatesIn(keptBecause) : [];
  const unparsed = blockers.filter(({ id }) => id === "parse-error").map(({ message }) => message);
  return [...unparsed, ...[...reads, ...writes].map(idOf)].flatMap(templatesIn);
}

/** Only the user knows the values. Each variable is offered with its own template, which changes nothing as it stands. */
export function variableDecision(standing: Standing): Ranked | null {
  const templatesOf = (plan: TaskPlan): string[] =>
    [...templatesInTheWay(plan), ...plan.tables.flatMap(({ ddl }) => templatesIn(ddl))].filter(
      (template) => template !== WAREHOUSE_VARIABLE && /^\w+$/.test(variableOf(template)),
    );
  const templated = candidatesWith(standing, (plan) => templatesOf(plan).length > 0);
  const templates = templated.flatMap(([, plan]) => templatesOf(plan));
  const vars = distinctBy(templates, variableOf).map((text) => [text.replace(/\W/g, ""), text] as const);
  if (!vars.length) return null;
  const [verb, each] = vars.length > 1 ? ["are", "each"] : ["is", "its"];
  return {
    flags: vars.map((pair) => flagOf({ option: "var", value: pair.join("=") })).join(" "),
    effect: NO_EFFECT,
    config: { vars: Object.fromEntries(vars) },
    question: `What ${verb} ${listOf(vars.map(([name]) => name))} in this account? Put ${each} value in place of the template.`,
    tradeoff:
      "The scripts then serve one account. Until then they keep the templates, and names that differ by one are matched by guess.",
    about: templated.map(([task]) => task),
    worth: (PROSPECT * templated.filter(([, plan]) => templatesInTheWay(plan).length).length) / 2,
  };
}
