/** From what the input defines to what becomes of each task. */
import { isDynamic } from "../catalog/objects";
import type { Catalog, Task } from "../catalog/types";
import type { Conversion, Drafted, PlanOptions } from "../convert/types";
import { idOf, type Name } from "../sql/names";
import { alternativeOf, isRefuted, type Offer } from "./alternative";
import { causesOf, leadingReason } from "./causes";
import { decide } from "./decide";
import { decisionsOf } from "./decisions";
import { offering } from "./decisions/offers";
import { define } from "./define";
import { taskGraph } from "./graph";
import { lagsOf } from "./lags";
import { convertTask } from "./limits";
import { readersOf } from "./order";
import { pipelinesOf } from "./pipelines";
import { selectedTasks, unusedChoices } from "./selection";
import { factsOfTask, reasonToSkip, verdictOf } from "./task-plan";
import { scheduleAfter, whenWithout } from "./timing";
import type { Plan, Rehearsals, TablePlan, TaskPlan } from "./types";
import { liftedRivals } from "./unions";
import { ignoredAnswers, usageOf } from "./usage";
import { tableWarnings, taskWarnings } from "./warnings";
import { inWaves } from "./waves";

const CYCLE = "It is part of, or runs after, a cycle of tasks, which Snowflake does not allow.";

/** `isSwitched` says of a target, and the file of its task, that a later migration has cut it over already. */
export function buildPlan(
  catalog: Catalog,
  options: PlanOptions,
  rehearsals: Rehearsals = new Map(),
  isSwitched: (target: Name, file: string) => boolean = () => false,
): Plan {
  const selected = selectedTasks(catalog.tasks, options);
  const graph = taskGraph(catalog.tasks);
  const alone = catalog.tasks.map((task) => convertTask(task, catalog, options));
  const switched = alone.filter(({ task, body }) =>
    body.targets.some((target) => isSwitched(body.objects.nameOf(target), task.location.file)),
  );
  const done = new Set(switched.map(({ task }) => task));
  const candidates = alone.filter(({ task }) => selected.has(task) && !task.supersededAt && !done.has(task));
  const readers = readersOf(alone, graph);
  const planning = { alone, candidates, switched, graph, readers, catalog, options, rehearsals };
  const decided = decide(planning);
  const { conversions, tables, withheld, converted, folded, fates, unions, retired } = decided;
  const offers = new Map<Task, Offer[]>();
  const offersOf = offering(planning);
  const byTask = new Map(conversions.map((conversion) => [conversion.task, conversion]));
  const fateOf = (task: Task) => fates.get(task) ?? { fate: "stays" as const, reason: null };
  const lags = lagsOf(tables, graph, fates);
  const definitions = new Map<Drafted, TablePlan[]>();
  const begun: TablePlan[] = [];

  function planTask(conversion: Conversion, index: number): TaskPlan {
    const { task, body } = conversion;
    const owner = folded.get(task);
    const reason = done.has(task)
      ? "A later migration has put a dynamic table in its place."
      : reasonToSkip(conversion, owner && byTask.get(owner));
    const union = unions.get(task);
    const [joined] = union?.partners.includes(task) ? (converted.get(union.conversion.task) ?? []) : [];
    const found = joined ? liftedRivals(conversion) : [...conversion.blockers, ...(decided.blockers.get(task) ?? [])];
    const blockers = reason ? [] : found;
    const drafts = joined ? [] : (converted.get(task) ?? []);
    const lagOf = (draft: Drafted) => lags.get(draft) ?? { text: null, warnings: [] };
    const own: TablePlan[] = [];
    const ofTables: string[] = [];
    for (const draft of drafts) {
      const lag = lagOf(draft);
      const defined = define(draft, { blockers, tables, lag: lag.text, rehearsals });
      const existing = catalog.resolve(draft.name, task.scope);
      definitions.set(draft, defined);
      own.push(...defined);
      ofTables.push(...tableWarnings(draft, existing, tables, lag));
      if (isDynamic(existing)) begun.push(...defined);
    }
    const before = withheld.get(task);
    const shared = joined ? define(joined, { blockers, tables, lag: lagOf(joined).text, rehearsals }) : [];
    const verdict = reason ? "skipped" : verdictOf(blockers, [...own, ...shared]);
    const { fate } = fateOf(task);
    const whenAfter = fate === "retires" ? task.when : whenWithout(task, retired, catalog);
    const children =
      whenAfter === task.when
        ? []
        : [task, ...graph.childrenOf(task)].filter((other) => fateOf(other).fate === "stays");
    const warnings = [
      ...(task.supersededAt ? [] : [...task.notes, ...(reason ? task.undecided.map(({ message }) => message) : [])]),
      ...(graph.inCycle(task) ? [CYCLE] : []),
      ...(joined
        ? [`Its rows are part of ${idOf(joined.name)}, which is shown with task ${idOf(joined.task.name)}.`]
        : []),
      ...(reason || (conversion.drafts.length && !drafts.length) ? [] : conversion.warnings),
      ...(drafts.length ? taskWarnings(task, drafts, graph, fateOf(task)) : []),
      ...ofTables,
      ...children.map(
        ({ name }) =>
          `${idOf(name)} will run more often: the WHEN of ${idOf(task.name)} can no longer wait for a retired stream.`,
      ),
    ];
    const planned = union && !union.conversion.drafts.length ? union.conversion : { ...conversion, blockers, drafts };
    const isOpen = selected.has(task) && !reason && !joined;
    const offered = isOpen ? offersOf(planned) : [];
    const best = offered[0];
    // A port that the plan holds back has no alternative by itself, but may move as a SELECT once its neighbours do.
    const isHeld = isOpen && !best && !drafts.length && conversion.drafts.length > 0;
    // What the account has refuted is no question for the user.
    const open = (isHeld ? offersOf(conversion) : offered).filter((offer) => !isRefuted(offer));
    if (open.length) offers.set(task, open);
    return {
      index,
      verdict,
      reason,
      blockers,
      leadingReason: drafts.length || joined ? null : leadingReason(blockers),
      warnings: [...new Set(warnings)],
      leftOut: drafts.length ? (conversion.remainder?.leftOut ?? body.leftOut) : [],
      alternative: best ? alternativeOf(best) : null,
      usage: options.survey && (best || own.length || joined) ? usageOf(conversion, options.survey) : undefined,
      tables: own,
      shared,
      withheld: before
        ? conversion.drafts.flatMap((draft) => define(draft, { blockers, tables: before, lag: null, rehearsals }))
        : [],
      fate,
      keptBecause: fateOf(task).reason,
      remainder: (fate === "trimmed" && conversion.remainder) || null,
      whenAfter,
      scheduleAfter: scheduleAfter(task, whenAfter, graph),
      ...factsOfTask(conversion, graph),
    };
  }

  const plans = new Map(conversions.map((conversion, index) => [conversion.task, planTask(conversion, index)]));
  const tasks = [...plans].filter(([task]) => selected.has(task) || folded.has(task)).map(([, plan]) => plan);
  return {
    tasks,
    pipelines: inWaves(
      pipelinesOf({ catalog, graph, tables, plans, definitions, retired }),
      [...plans.values()],
      new Set(begun),
    ),
    decisions: decisionsOf({ planning, decided, offers, plans }),
    causes: causesOf(tasks),
    problems: catalog.problems,
    warnings: [
      ...(options.survey ? ignoredAnswers(tasks, catalog.tasks, options.survey) : []),
      ...unusedChoices(conversions, options),
    ],
  };
}
