/** Judges one task by itself. */
import { taskOf } from "../catalog/objects";
import type { Catalog, Relation, Stream, Task } from "../catalog/types";
import { blocker } from "../findings";
import type { Blocker } from "../findings/types";
import { columnsOf } from "../ir/columns";
import { findColumn } from "../ir/scope";
import { isVolatile, lookedUp } from "../ir/volatile";
import type { FollowUpDelete, Load } from "../normalize/load";
import type { Choices } from "../prove/choices";
import { idOf, withSuffix, type Name } from "../sql/names";
import type { Expr } from "../sql/tree";
import { matchingKeys } from "../sql/globs";
import { exprsOf } from "../sql/walk";
import { listOf } from "../util/wording";
import { hasFollowers, parentOf } from "./body/chain";
import { differingSetting, isFollowUpDelete } from "./body/loads";
import { readBody } from "./body/read";
import type { Body } from "./body/types";
import { cautions } from "./cautions";
import { convertLoad, isUnreadable } from "./load";
import { isCrowded, otherWriters, sharedStream } from "./neighbours";
import { isNumbered } from "./outputs";
import { offeringSplit, splitTask, type Judged } from "./split";
import { convertSurveyed } from "./surveyed";
import {
  liftedIf,
  stands,
  type Bound,
  type Context,
  type ListKey,
  type Partners,
  type PlanOptions,
  type Remainder,
} from "./types";

export function choicesFor(names: readonly Name[], options: PlanOptions): Choices {
  const { targets, tried } = options;
  if (!targets) return options;
  return matchingKeys(targets)(names).reduce<Choices>((sofar, glob) => {
    const own = targets[glob] ?? {};
    const lists = Object.entries(tried ?? {}).flatMap(([key, values]) => {
      const list = own[key as ListKey];
      return list ? [[key, [...list, ...values]] as const] : [];
    });
    return { ...sofar, ...own, ...Object.fromEntries(lists) };
  }, options);
}

/** The DELETEs of child tasks that run after every run of this one, and do nothing else. */
function childDeletes(load: Load, task: Task, { objects }: Body): FollowUpDelete[] {
  if (!hasFollowers(task, objects.catalog)) return [];
  const byChildren = objects.catalog
    .writersOf(load.target, task)
    .filter(({ by }) => by.kind === "task" && parentOf(by.task) === task);
  return byChildren.flatMap(({ by, step }) => {
    if (by.kind !== "task" || step?.kind !== "dml" || load.rebuild) return [];
    const { steps, properties } = by.task;
    const follows = !differingSetting([load.parameters, properties]);
    const { statement, snippet, scope } = step;
    if (
      !follows ||
      !isFollowUpDelete(statement) ||
      steps.some((other) => other !== step && other.kind !== "incidental")
    )
      return [];
    return [{ sql: { snippet, tree: statement, scope, temporaries: new Map() }, task: by.task }];
  });
}

function withChildDeletes(load: Load, task: Task, body: Body): { load: Load; blockers: Blocker[] } {
  const all = [...load.followUpDeletes, ...childDeletes(load, task, body)];
  if (!all.length) return { load, blockers: [] };
  // A DELETE by age, by another table, or by a value that the table works out itself, is no filter on the incoming row.
  const columns = columnsOf(load.target, body.objects.catalog);
  const isOwn = (expr: Expr): boolean => {
    const column = expr.kind === "column" ? findColumn(columns, expr.name.value) : undefined;
    return column !== undefined && (column.computed !== null || isNumbered(column));
  };
  const foldable = ({ sql }: FollowUpDelete): boolean => {
    const { calls } = body.inliner.usageOf([sql]);
    const varies = (expr: Expr): boolean => expr.kind === "variable" || isOwn(expr) || isVolatile(expr, body.objects);
    return !exprsOf(sql.tree).some(varies) && !lookedUp(calls, body.objects).length;
  };
  const stuck = load.followUpDeletes.filter((followUp) => load.rebuild || !foldable(followUp));
  const message = `It also deletes from ${idOf(load.target.name)}, in a way that cannot be folded into the query.`;
  return {
    load: { ...load, followUpDeletes: all.filter(foldable) },
    blockers: stuck.map(({ sql }) => blocker("procedural-logic", message, sql.snippet.locate(sql.tree.start))),
  };
}

const unfilled = ({ name }: Relation): string =>
  `The work table ${idOf(name)} will not be filled any more. Nothing else in the input reads it: make sure that nothing outside does, and that no failed run has left a batch in it at cutover.`;

function severalTargets({ location }: Task, { loads }: Body): Blocker {
  const targets = listOf(loads.map(({ target }) => idOf(target.name)));
  return blocker("multiple-targets", `It writes ${targets}, and a dynamic table has one result.`, location);
}

function distinct(blockers: readonly Blocker[]): Blocker[] {
  const seen = new Set<string>();
  return blockers.filter(({ id, message }) => !seen.has(id + message) && seen.add(id + message));
}

/**
 * `stuck` has the blockers that the plan found for a target, so that a split can leave that one to the task.
 * The statements of the `partners` count as its own, unless they are `duplicates` of its own.
 */
export function judgeTask(
  task: Task,
  catalog: Catalog,
  options: PlanOptions,
  stuck: ReadonlyMap<Relation, readonly Blocker[]> = new Map(),
  { partners = [], duplicates = [] }: Partners = {},
): Bound {
  const whole =
    partners.length > duplicates.length ? { ...task, steps: [task, ...partners].flatMap(({ steps }) => steps) } : task;
  const first = readBody(whole, catalog, options.dropLogging ?? []);
  const { dropLogging } = choicesFor(
    first.loads.map(({ target }) => target.name),
    options,
  );
  const body = dropLogging === options.dropLogging ? first : readBody(whole, catalog, dropLogging ?? []);
  const { objects } = body;
  const judged = body.loads.map((own): Judged => {
    const { load, blockers } = withChildDeletes(own, task, body);
    const target = objects.nameOf(load.target);
    const isAside = body.loads.length > 1 && !load.followUpDeletes.length && isCrowded(load.target, catalog);
    const context: Context = {
      task,
      partners,
      load,
      objects,
      inliner: body.inliner,
      body,
      choices: choicesFor([target], options),
      name: withSuffix(target, options.suffix ?? "_DT"),
      crowd: isAside ? otherWriters(load.target, task, partners, catalog)[0] : undefined,
    };
    const attempt = options.survey ? convertSurveyed(context, options.survey) : convertLoad(context);
    const { draft, warnings } = attempt;
    return {
      context,
      draft,
      warnings,
      blockers: [...blockers, ...attempt.blockers, ...(stuck.get(load.target) ?? [])],
    };
  });
  const folded = judged.flatMap(({ context }) => context.load.followUpDeletes.map((followUp) => followUp.task));
  const sharing = (stream: Stream): Blocker[] => {
    if (!partners.length) return sharedStream(stream, task, body.folded, catalog);
    const consumers = partners.filter((each) => catalog.consumersOf(stream, each).flatMap(taskOf).includes(each));
    const own = duplicates.length || !consumers.length ? [task, ...duplicates] : consumers;
    return own.flatMap((each, at) => sharedStream(stream, each, body.folded, catalog, own.toSpliced(at, 1)));
  };
  const shared = new Map<Relation, readonly Blocker[]>();
  for (const target of body.targets) shared.set(target, otherWriters(target, task, [...folded, ...partners], catalog));
  for (const read of body.reads) if (read.kind === "stream") shared.set(read, sharing(read));
  const undecided = [task, ...partners, ...body.folded]
    .flatMap((each) => each.undecided)
    .map(({ message, location }) => blocker("several-copies", message, location));
  const blockers = distinct([
    ...undecided,
    ...body.blockers,
    ...[...shared.values()].flat(),
    ...judged.flatMap((entry) => entry.blockers),
  ]);

  const conclude = (moved: readonly Judged[], found: readonly Blocker[], remainder?: Remainder): Bound => {
    const apart = judged.every(({ draft, context }) => draft ?? context.crowd);
    const lift = remainder ? "--split" : apart && "one dynamic table each";
    const several = judged.length > 1 ? [liftedIf(severalTargets(task, body), lift)] : [];
    return {
      task,
      partners,
      duplicates,
      body,
      // What could not be read decides the verdict, so it comes first.
      blockers: [...several, ...found].toSorted((a, b) => Number(isUnreadable(b)) - Number(isUnreadable(a))),
      warnings: [
        ...objects.notes,
        ...(moved.length && !remainder ? body.workTables.map(unfilled) : []),
        ...moved.flatMap(({ warnings, context }) => [...warnings, ...cautions(context)]),
      ],
      drafts: moved.flatMap(({ draft, context }) => (draft ? [{ trimmed: !!remainder, ...draft, ...context }] : [])),
      lifted: moved.flatMap((entry) => entry.blockers),
      remainder,
    };
  };
  if (!body.derives || !judged.length || undecided.length) return conclude([], blockers);
  if (!blockers.some(stands)) return conclude(judged, blockers);

  const free = judged.filter(({ draft, blockers: own, context: { load } }) => {
    const around = [load.target, ...load.streams].flatMap((relation) => shared.get(relation) ?? []);
    // What stays would move a control table on, and a rollback would then skip the rows in between.
    return draft && !load.control && ![...own, ...around].some(stands);
  });
  if (!free.length || partners.length) return conclude([], blockers);
  const chosen = free.filter(({ context }) => context.choices.split);
  const { moved, remainder, ...split } = splitTask(task, body, chosen.length ? chosen : free);
  const trimmed = conclude(moved, [...blockers, ...split.blockers], remainder);
  const ifSplit = { ...trimmed, warnings: [...trimmed.warnings, ...split.warnings] };
  if (chosen.length) return ifSplit;
  return { ifSplit, ...conclude([], remainder ? offeringSplit(blockers, moved) : blockers) };
}
