/** The public JSON, which schemas/plan.schema.json describes. Fields may be added; none changes its meaning. */
import type { Problem } from "../catalog/types";
import { parityQuery } from "../emit/parity";
import type { RefreshMode } from "../emit/types";
import type { Assumption, AssumptionId, Blocker, BlockerId, Evidence, TransformId } from "../findings/types";
import type {
  Cause,
  Decision,
  LeadingReason,
  Measured,
  Pipeline,
  Plan,
  Rehearsal,
  TablePlan,
  TaskPlan,
  Verdict,
} from "../plan/types";
import { idOf } from "../sql/names";
import { pipelineNames } from "./content/tally";

interface ProblemJson {
  readonly message: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

interface BlockerJson extends ProblemJson {
  readonly id: BlockerId;
  readonly help: string;
  readonly liftedBy: string | null;
}

interface AssumptionJson {
  readonly id: AssumptionId;
  readonly columns: readonly string[];
  readonly message: string;
  /** Only where a survey in the input has an answer, as are `trial`, `trials` and `measured`. */
  readonly evidence?: Evidence;
}

interface TableJson {
  /** Null, as is `parityQuery`, for a helper table. */
  readonly target: string | null;
  readonly name: string;
  readonly strategy: TablePlan["strategy"];
  readonly transform: TransformId;
  readonly refreshMode: RefreshMode;
  /** Null where a task triggers the refresh. */
  readonly targetLag: string | null;
  readonly assumptions: readonly AssumptionJson[];
  readonly changes: readonly string[];
  readonly rehearsal: Rehearsal | null;
  readonly trial?: Evidence;
  readonly query: string;
  readonly ddl: string;
  readonly parityQuery: string | null;
}

interface TaskJson {
  readonly task: string;
  readonly file: string;
  readonly line: number;
  readonly verdict: Verdict;
  /** Why it is skipped. */
  readonly reason: string | null;
  /** The name of its folder of scripts. Null for a task that stays as it is. */
  readonly pipeline: string | null;
  readonly fate: TaskPlan["fate"];
  /** The text after AS of a trimmed task, from cutover on. */
  readonly bodyAfter: string | null;
  /** Why a trigger or an idle task stays. */
  readonly keptBecause: string | null;
  readonly blockers: readonly BlockerJson[];
  readonly leadingReason:
    (Omit<LeadingReason, "places"> & { readonly places: readonly Omit<ProblemJson, "message">[] }) | null;
  readonly warnings: readonly string[];
  readonly leftOut: readonly ProblemJson[];
  readonly alternative: {
    readonly flags: string;
    readonly verdict: TablePlan["strategy"];
    readonly trimmed: boolean;
    readonly query: string;
    readonly assumptions: readonly AssumptionJson[];
    readonly trials?: readonly Evidence[];
    readonly refuted?: true;
  } | null;
  readonly measured?: Omit<Measured, "questions">;
  readonly tables: readonly TableJson[];
  /** Conversions that were taken back after a rehearsal. They have no `ddl`, so that no program deploys one. */
  readonly withheld: readonly Pick<TableJson, "target" | "query" | "rehearsal">[];
}

/** With its tasks by name. */
type Named<Entry> = Omit<Entry, "tasks"> & { readonly tasks: readonly string[] };

export interface PlanJson {
  readonly version: 1;
  readonly tasks: readonly TaskJson[];
  readonly pipelines: readonly Named<Pick<Pipeline, "name" | "gain" | "reasons" | "wave">>[];
  readonly decisions: readonly Named<Decision>[];
  readonly causes: readonly Named<Cause>[];
  readonly problems: readonly ProblemJson[];
  readonly warnings: readonly string[];
}

function problemJson({ message, location: { file, line, column } }: Problem): ProblemJson {
  return { message, file, line, column };
}

function blockerJson(blocker: Blocker): BlockerJson {
  return { id: blocker.id, ...problemJson(blocker), help: blocker.help, liftedBy: blocker.liftedBy };
}

function assumptionJson({ id, columns, message, evidence }: Assumption): AssumptionJson {
  return evidence ? { id, columns, message, evidence } : { id, columns, message };
}

function tableJson(table: TablePlan): TableJson {
  return {
    target: table.target && idOf(table.target),
    name: idOf(table.definition.name),
    strategy: table.strategy,
    transform: table.transform,
    refreshMode: table.definition.refreshMode,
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

function taskJson(task: TaskPlan, pipelines: ReadonlyMap<number, string>): TaskJson {
  const { alternative, leadingReason, usage } = task;
  const trials = alternative?.surveys.flatMap(({ trial }) => trial ?? []) ?? [];
  return {
    task: idOf(task.name),
    file: task.location.file,
    line: task.location.line,
    verdict: task.verdict,
    reason: task.reason,
    pipeline: pipelines.get(task.index) ?? null,
    fate: task.fate,
    bodyAfter: task.remainder?.body ?? null,
    keptBecause: task.keptBecause,
    blockers: task.blockers.map(blockerJson),
    leadingReason: leadingReason && {
      ...leadingReason,
      places: leadingReason.places.map(({ file, line, column }) => ({ file, line, column })),
    },
    warnings: task.warnings,
    leftOut: task.leftOut.map(problemJson),
    alternative: alternative && {
      flags: alternative.flags,
      verdict: alternative.verdict,
      trimmed: alternative.trimmed,
      query: alternative.queries().join(";\n\n"),
      assumptions: alternative.assumptions.map(assumptionJson),
      ...(trials.length > 0 && { trials }),
      ...(alternative.refuted && { refuted: true }),
    },
    ...(usage?.date && {
      measured: { date: usage.date, runs: usage.runs, credits: usage.credits, sizes: usage.sizes },
    }),
    tables: [...task.tables, ...(task.shared ?? [])].map(tableJson),
    withheld: task.withheld.map(tableJson).map(({ target, query, rehearsal }) => ({ target, query, rehearsal })),
  };
}

function estateJson(plan: Plan): Omit<PlanJson, "version" | "tasks"> {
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
