import { variableOf } from "../catalog/templates";
import { Marks } from "../patch/versions/marks";
import { buildPlan } from "../plan";
import { limitedTo, tasksOfWave } from "../plan/selection";
import type { Plan, Rehearsal, Rehearsals, TablePlan } from "../plan/types";
import { templatesIn } from "../sql/templates";
import { lacking, type Estate } from "./estate";
import type { RehearsalSettings } from "./types";

/** A mistyped name leaves the template that was meant unfilled. */
function unusedVariables({ files, options, terraform }: Estate): string[] {
  const names = Object.keys(options.vars ?? {});
  const templates = names.length ? files.flatMap(({ text }) => templatesIn(text)) : [];
  const used = new Set([...templates.map(variableOf), ...(terraform?.variables ?? [])]);
  return names
    .filter((name) => !used.has(name.toUpperCase()))
    .map((name) => `No template in the input uses the variable ${name}.`);
}

function wholePlanOf(estate: Estate, rehearsals?: Rehearsals): Plan {
  if (estate.catalog.tasks.length === 0) throw lacking("task", estate);
  const marks = new Marks(estate.files, estate.catalog.migrations);
  const plan = buildPlan(estate.catalog, estate.options, rehearsals, (target, file) => marks.isSwitched(target, file));
  const unmatched = (estate.unusedExclusions ?? []).map((glob) => `No file matches ${glob}, which is to be excluded.`);
  return { ...plan, warnings: [...plan.warnings, ...unusedVariables(estate), ...unmatched] };
}

export function planOf(estate: Estate): Plan {
  const [plan, { wave }] = [wholePlanOf(estate), estate.options];
  return wave === undefined ? plan : limitedTo(plan, tasksOfWave(plan, wave));
}

/** What a rehearsal's result depends on, of all that can change between two plans of one input. */
const rehearsedForm = ({ definition, assumptions, replay }: TablePlan): string =>
  JSON.stringify([definition.query, assumptions.map(({ id, expressions }) => [id, expressions]), replay]);

/**
 * Plans, rehearses, and plans again without the tables that differ. That can change the tables downstream, or let
 * another convert, so those are rehearsed in turn.
 */
export async function rehearsedPlanOf(
  estate: Estate,
  { seed, histories, onProgress }: RehearsalSettings,
): Promise<Plan> {
  let plan = planOf(estate);
  const selected = plan.tasks;
  const { replayedTables } = await import("../plan/replay/index.js");
  const { rehearseTables } = await import("../rehearse/index.js");
  const forms = new Map<string, string>();
  const results = new Map<string, Rehearsal>();
  for (let before = 0; ;) {
    const tables = replayedTables(plan, estate.catalog, estate.options);
    const pending = tables.filter((table) => forms.get(table.id) !== rehearsedForm(table));
    if (pending.length === 0) return plan;
    const progress = (done: number, total: number) => onProgress?.(before + done, before + total);
    for (const [id, result] of await rehearseTables(pending, { seed, histories, onProgress: progress })) {
      results.set(id, result);
    }
    for (const table of pending) forms.set(table.id, rehearsedForm(table));
    before += pending.length;
    plan = wholePlanOf(estate, results);
    // A withheld table changes the waves, and must not bring in a pipeline that the user has not seen in this one.
    if (estate.options.wave !== undefined) plan = limitedTo(plan, selected);
  }
}
