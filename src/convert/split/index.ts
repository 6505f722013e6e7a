/** --split: the tables that can move do, and the task keeps its other statements. */
import type { Relation, Step, Task } from "../../catalog/types";
import type { Blocker } from "../../findings/types";
import { idOf } from "../../sql/names";
import { distinctBy } from "../../util/collections";
import { listOf } from "../../util/wording";
import { readBody } from "../body/read";
import { blockerOfStep, loggingBlocker } from "../body/steps";
import type { Body } from "../body/types";
import { stands, type Attempt, type Context, type Remainder } from "../types";
import { catchUpOf } from "./catch-up";
import { hazardOf } from "./hazards";
import { Parts, unavailable } from "./parts";
import { RemainderWriter } from "./remainder";

export type Judged = Attempt & { readonly context: Context };

interface Split {
  /** Empty, with no remainder, if the task stays whole. */
  readonly moved: readonly Judged[];
  readonly remainder?: Remainder;
  /** Why a table that could move by itself does not. */
  readonly blockers: readonly Blocker[];
  readonly warnings: readonly string[];
}

const namesOf = (moved: readonly Judged[]): string =>
  listOf(moved.map(({ context }) => idOf(context.load.target.name)));

const leftover = ({ name }: Relation): string =>
  `The task goes on filling the work table ${idOf(name)}. Make sure that no failed run has left a batch in it at cutover or rollback.`;

/** Such a step may decide whether the write runs, or read what it wrote. */
function unknownSteps({ steps }: Task, { dropped }: Body): Blocker[] {
  return steps.flatMap((step) => {
    if (!["procedural", "unreadable", "call"].includes(step.kind) || dropped.has(step)) return [];
    const message = `${step.summary} may govern or read the write that would move, so the task cannot be split.`;
    return [{ ...unavailable(message, step.location), remedy: blockerOfStep(step)?.remedy }];
  });
}

/** A JavaScript test for an empty batch is left out. That changes nothing for a write from the stream, which is then idle. */
function lostTest(parts: Parts): Blocker[] {
  const { task, body } = parts;
  const test = task.steps.find(
    ({ text, summary, inHandler }) => text === undefined && !inHandler && /^if\b/.test(summary),
  );
  const wouldRun = (step: Step): boolean =>
    !step.inHandler &&
    !parts.isGone(step) &&
    (step.kind === "dml" ? !!body.statements.get(step)?.isLog : step.kind === "side-effect");
  const step = test && task.steps.find(wouldRun);
  if (!test || !step) return [];
  const message = `${test.summary} is JavaScript. Without it, ${step.summary} could run when it does not today.`;
  const [log] = parts.targetsOf(step);
  return [
    { ...unavailable(message, test.location), remedy: log && loggingBlocker(message, step, log.name, false).remedy },
  ];
}

/** What would block a task that had only the moved writes, with its settings and temporary tables. */
function blockersAlone(parts: Parts): Blocker[] {
  const { task, body, moved } = parts;
  const stays = (step: Step): boolean =>
    ["side-effect", "housekeeping", "call"].includes(step.kind) ||
    parts.targetsOf(step).some((target) => body.writes.includes(target) && !moved.has(target));
  const alone = readBody(
    { ...task, steps: task.steps.filter((step) => !stays(step) && !body.dropped.has(step)) },
    body.objects.catalog,
    [],
    body,
  );
  return alone.blockers
    .filter(stands)
    .map(({ message, location }) => unavailable(`This bears on the write that would move: ${message}`, location));
}

/** `free` are the loads that nothing blocks by themselves. */
export function splitTask(task: Task, body: Body, free: readonly Judged[]): Split {
  const blockers: Blocker[] = [];
  const whole = (...more: Blocker[]): Split => ({
    moved: [],
    blockers: distinctBy([...blockers, ...more], ({ message, remedy }) => message + (remedy?.value ?? "")),
    warnings: [],
  });
  const [other] = body.folded;
  if (other)
    return whole(
      unavailable(
        `It shares a work table with ${idOf(other.name)}, so the two can only move together.`,
        other.location,
      ),
    );
  const unknown = unknownSteps(task, body);
  if (unknown.length) return whole(...unknown.filter(({ remedy }, at) => remedy ?? at === 0));

  // A table that stays adds its statements to those that stay, which may hold back another.
  let moved = free;
  let parts: Parts;
  do {
    const now = (parts = new Parts(task, body, new Set(moved.map(({ context }) => context.load.target))));
    moved = moved.filter(({ context }) => {
      const hazard = hazardOf(context.load, now);
      if (hazard) blockers.push(hazard);
      return !hazard;
    });
    if (!moved.length) return whole();
  } while (moved.length < parts.moved.size);
  const alone = [...lostTest(parts), ...blockersAlone(parts)];
  if (alone.length) return whole(...alone);

  const writer = new RemainderWriter(
    parts,
    moved.flatMap(({ draft, context }) => (draft ? [{ trimmed: true, ...draft, ...context }] : [])),
  );
  const text = writer.write();
  const back = catchUpOf(
    moved.map(({ context }) => context.load),
    parts,
    !writer.blockers.length && moved.some(({ context }) => context.choices.split),
  );
  if (back.kind === "refused") return whole(...writer.blockers, back.blocker);
  if (writer.blockers.length) return whole(...writer.blockers);
  const leftOut = body.leftOut.filter(({ location }) => [...body.dropped].some((step) => step.location === location));
  const apart =
    `${namesOf(moved)} and what the task keeps no longer commit together. If a statement fails before the commit, no refresh follows, as no write did. ` +
    "If the refresh fails, the other statements stay committed, and the next refresh takes its changes.";
  return {
    moved,
    remainder: { body: text, leftOut, ...back.plan },
    blockers,
    warnings: [apart, ...body.workTables.map(leftover), ...writer.warnings],
  };
}

/** The blockers of a task that --split would trim, with that flag as the way past those that have no other. */
export function offeringSplit(blockers: readonly Blocker[], moved: readonly Judged[]): Blocker[] {
  const offer = `--split moves ${namesOf(moved)}, and leaves this to the task.`;
  return blockers.map((found) =>
    stands(found) ? { ...found, remedy: found.remedy ?? { option: "split" }, help: `${found.help} ${offer}` } : found,
  );
}
