/** The public JSON, which schemas/plan.schema.json describes. Fields may be added; none changes its meaning. */
import type { Problem } from "../catalog/types";
import { parityQuery } from "../emit/parity";
import type { Assumption, Blocker } from "../findings/types";
import type { Plan, TablePlan, TaskPlan } from "../plan/types";
import type { Location } from "../sql/location";
import { idOf } from "../sql/names";
import { pipelineNames } from "./content/tally";

type DeepReadonly<Value> = { readonly [Key in keyof Value]: DeepReadonly<Value[Key]> };

/** An interface keeps its name in a user's own declaration files, where an alias would be spelt out. */
export interface PlanJson extends DeepReadonly<ReturnType<typeof estateJson>> {
  readonly version: 1;
  readonly tasks: DeepReadonly<ReturnType<typeof taskJson>[]>;
}

const placeJson = ({ file, line, column }: Location) => ({ file, line, column });

function problemJson({ message, location: { file, line, column } }: Problem) {
  return { message, file, line, column };
}

function blockerJson(blocker: Blocker) {
  return { id: blocker.id, ...problemJson(blocker), help: blocker.help, liftedBy: blocker.liftedBy };
}

/** `evidence` is there only where a survey in the input has an answer, as are `trial`, `trials` and `measured`. */
function assumptionJson({ id, columns, message, evidence }: Assumption) {
  return evidence ? { id, columns, message, evidence } : { id, columns, message };
}

function tableJson(table: TablePlan) {
  return {
    /** Null, as is `parityQuery`, for a helper table. */
    target: table.target && idOf(table.target),
    name: idOf(table.definition.name),
    strategy: table.strategy,
    transform: table.transform,
    refreshMode: table.definition.refreshMode,
    /** Null where a task triggers the refresh. */
    targetLag: table.definition.targetLag,
    assumptions: table.assumptions.map(assumptionJson),
    changes: table.changes,
    rehearsal: table.rehearsal,
    ...(table.survey?.trial && { trial: table.survey.trial }),
    query: table.definition.query,
    ddl: table.ddl,
    parityQuery: table.comparison && parityQuery(table.comparison),
  };
}

function taskJson(task: TaskPlan, pipelines: ReadonlyMap<number, string>) {
  const { alternative, leadingReason, usage } = task;
  const trials = alternative?.surveys.flatMap(({ trial }) => trial ?? []) ?? [];
  return {
    task: idOf(task.name),
    file: task.location.file,
    line: task.location.line,
    verdict: task.verdict,
    /** Why it is skipped. */
    reason: task.reason,
    /** The name of its folder of scripts. Null for a task that stays as it is. */
    pipeline: pipelines.get(task.index) ?? null,
    fate: task.fate,
    /** The text after AS of a trimmed task, from cutover on. */
    bodyAfter: task.remainder?.body ?? null,
    /** Why a trigger or an idle task stays. */
    keptBecause: task.keptBecause,
    blockers: task.blockers.map(blockerJson),
    leadingReason: leadingReason && { ...leadingReason, places: leadingReason.places.map(placeJson) },
    warnings: task.warnings,
    leftOut: task.leftOut.map(problemJson),
    alternative: alternative && {
      flags: alternative.flags,
      verdict: alternative.verdict,
      trimmed: alternative.trimmed,
      query: alternative.queries().join(";\n\n"),
      assumptions: alternative.assumptions.map(assumptionJson),
      ...(trials.length > 0 && { trials }),
      ...(alternative.refuted && { refuted: true as const }),
    },
    ...(usage?.date && {
      measured: { date: usage.date, runs: usage.runs, credits: usage.credits, sizes: usage.sizes },
    }),
    tables: [...task.tables, ...(task.shared ?? [])].map(tableJson),
    /** Conversions that were taken back after a rehearsal. They have no `ddl`, so that no program deploys one. */
    withheld: task.withheld.map(tableJson).map(({ target, query, rehearsal }) => ({ target, query, rehearsal })),
  };
}

function estateJson(plan: Plan) {
  const names = new Map(plan.tasks.map(({ index, name }) => [index, idOf(name)]));
  return {
    pipelines: plan.pipelines.map(({ name, tasks, gain, reasons, wave }) => {
      return { name, tasks: tasks.map((task) => idOf(task.name)), gain, reasons, wave };
    }),
    decisions: plan.decisions.map((decision) => ({ ...decision, tasks: decision.tasks.map(idOf) })),
    causes: plan.causes.map((cause) => ({ ...cause, tasks: cause.tasks.flatMap((index) => names.get(index) ?? []) })),
    problems: plan.problems.map(problemJson),
    warnings: plan.warnings,
  };
}

const TASKS_PER_PIECE = 100;

/** The text of `planJson`, in pieces: as one string, that of 10,000 tasks would add 200 MB to the peak. */
export function* planJsonText(plan: Plan): Generator<string> {
  const { tasks } = plan;
  const pipelines = pipelineNames(plan);
  const [open, close] = ['{\n  "tasks": [', "\n  ]\n}"];
  yield `{\n  "version": 1,\n  "tasks": [`;
  for (let from = 0; from < tasks.length; from += TASKS_PER_PIECE) {
    const some = tasks.slice(from, from + TASKS_PER_PIECE).map((task) => taskJson(task, pipelines));
    const piece = JSON.stringify({ tasks: some }, null, 2);
    if (from) yield ",";
    yield piece.slice(open.length, -close.length);
  }
  yield `${tasks.length ? "\n  " : ""}],${JSON.stringify(estateJson(plan), null, 2).slice(1)}\n`;
}

export function planJson(plan: Plan): PlanJson {
  const pipelines = pipelineNames(plan);
  return {
    version: 1,
    tasks: plan.tasks.map((task) => taskJson(task, pipelines)),
    ...estateJson(plan),
  };
}
