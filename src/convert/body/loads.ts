/** Groups the statements of a body by the table that they write, and says why a group is no one load. */
import type { Problem, Properties, Relation, Step } from "../../catalog/types";
import { sessionEffect } from "../../dialect/parameters";
import { blocker } from "../../findings";
import type { Blocker } from "../../findings/types";
import { reachedBy } from "../../ir/lineage";
import type { Objects } from "../../ir/objects";
import type { Inliner, Scoped } from "../../normalize/inline";
import { empties, loadOf, type Idempotent, type Load, type TableStatement } from "../../normalize/load";
import { idOf } from "../../sql/names";
import type { Delete, Statement } from "../../sql/tree";
import { tablesRead } from "../../sql/walk";
import { ensure } from "../../util/collections";
import { listOf } from "../../util/wording";
import { isSameStatement, secondRun } from "./repeats";
import { leftOut, OWN_TASK } from "./steps";

export interface Written extends TableStatement {
  readonly target: Relation;
  readonly step: Step;
  /** The steps that worked out random values for it, once for each time that it reads their rows. */
  readonly randomSteps: readonly Step[];
  /** The session parameters in force for it, and for each temporary table that it reads. */
  readonly settings: readonly Properties[];
}

export function isFollowUpDelete(tree: Statement): tree is Delete {
  return tree.kind === "delete" && tree.where !== null && !tree.from.length && !tablesRead(tree).length;
}

/** A parameter that changes values, and that is not the same in all of them. */
export const differingSetting = (all: readonly Properties[]): string | undefined =>
  all
    .flatMap(Object.keys)
    .find((key) => sessionEffect(key) === "settings" && new Set(all.map((it) => it[key])).size > 1);

/** A dynamic table runs one statement, under one value of each setting. */
function changedSetting(target: Relation, written: readonly [Written, ...Written[]]): Blocker[] {
  const all = written.filter(({ sql }) => !empties(sql.tree)).flatMap(({ settings }) => settings);
  const name = differingSetting(all);
  if (!name) return [];
  const values = listOf([...new Set(all.map((settings) => settings[name] ?? "the account's value"))]);
  const message = `The statements that write ${idOf(target.name)} run with ${name} set to ${values}, and a dynamic table has one value.`;
  return [blocker("procedural-logic", message, written[0].step.location, `Set ${name} once, ahead of them all.`)];
}

function irreducible(target: Relation, written: readonly [Written, ...Written[]]): Blocker {
  const [{ step }] = written;
  const name = idOf(target.name);
  if (written.every(({ sql }) => !tablesRead(sql.tree).length)) {
    return blocker(
      "procedural-logic",
      `It also changes ${name} (${step.summary}), which no dynamic table would do.`,
      step.location,
      OWN_TASK,
    );
  }
  if (written.length === 1 && written[0].sql.tree.kind === "create-table-as") {
    const message = `It creates ${name} without OR REPLACE, so no run after the first brings it up to date.`;
    const help = "If each run is meant to replace the table, write CREATE OR REPLACE. Otherwise keep this task.";
    return blocker("unrecognised-shape", message, step.location, help);
  }
  if (written.length === 1) {
    const message = `${step.summary} only changes or replaces some of the rows of ${name}, and is no MERGE or plain INSERT.`;
    return blocker(
      "unrecognised-shape",
      message,
      step.location,
      "A dynamic table must produce all of its rows itself. Keep this task.",
    );
  }
  const constant = written.find(
    ({ sql: { tree } }) =>
      (tree.kind === "insert" || tree.kind === "merge") &&
      tablesRead(tree).every((read) => idOf(read.name) === idOf(tree.target.name)),
  );
  const remedy = written.some(({ sql }) => empties(sql.tree))
    ? "write it as a plain INSERT … VALUES"
    : "run it once, outside the task. A port then keeps that row";
  return blocker(
    "procedural-logic",
    `${written.length} statements write ${name} (${listOf(written.map(({ sql, step }) => `${sql.tree.kind.toUpperCase()} on line ${step.location.line}`))}), and a dynamic table runs one. They do not amount to one MERGE or INSERT.`,
    step.location,
    constant && `If line ${constant.step.location.line} only makes sure of a constant row, ${remedy}.`,
  );
}

/** A statement that reads a table before the task has finished with it sees a state that no dynamic table shows. */
function earlyReads(written: readonly Written[], inliner: Inliner): Blocker[] {
  const { objects } = inliner;
  const lastWrite = new Map(written.map(({ target, step }, index) => [target, { step, index }]));
  return written.flatMap(({ target, sql, step }, index) =>
    reachedBy(inliner.usageOf([sql]), objects).flatMap((read) => {
      const later = lastWrite.get(read);
      const early = read !== target && later && (later.index > index || later.step === step);
      if (!early) return [];
      return [
        blocker("procedural-logic", `It reads ${idOf(objects.nameOf(read))} and then changes it.`, step.location),
      ];
    }),
  );
}

const isOpen = ({ needsKey, needsOneRow, castsKey }: Idempotent): boolean => needsKey || needsOneRow || castsKey;

interface Loads {
  readonly loads: Load[];
  readonly blockers: Blocker[];
  readonly leftOut: Problem[];
}

/** Adds the load that the statements on one table amount to, or the reason why there is none. */
function addLoad(
  all: readonly [Written, ...Written[]],
  loadOfSome: (statements: readonly Written[]) => Load | null,
  objects: Objects,
  found: Loads,
): void {
  const [{ target }] = all;
  const known = new Map<Written, Load | null>();
  const alone = (entry: Written): Load | null => ensure(known, entry, () => loadOfSome([entry]));
  const kept: [Written, ...Written[]] = [all[0]];
  let repeated: Idempotent | undefined;
  for (const entry of all.slice(1)) {
    const before = kept.at(-1) ?? entry;
    const load = isSameStatement(before, entry, alone) ? alone(before) : null;
    const second = load && secondRun(load, objects);
    // Two INSERTs are one UNION ALL, whether or not they are the same.
    if (!second || (second.kind === "changes" && !load.write.statement.on)) {
      kept.push(entry);
    } else if (second.kind === "changes") {
      const lines = [before, entry].map(({ step }) => step.location.line);
      const where = lines[0] === lines[1] ? `line ${lines[0]}` : `lines ${lines.join(" and ")}`;
      const message = `It runs ${entry.step.summary} twice (${where}), and a dynamic table runs it once. The second run ${second.why}.`;
      const help = "If the second statement is there only for its row counts, remove it and read those of the first.";
      return void found.blockers.push(blocker("procedural-logic", message, entry.step.location, help));
    } else {
      if (!repeated || !isOpen(repeated)) repeated = second;
      found.leftOut.push(leftOut(entry.step, "it repeats the statement before it, and changes nothing more."));
    }
  }
  const load = kept.length === 1 ? alone(kept[0]) : loadOfSome(kept);
  // Only the routes of a single statement on a stream can settle what the proof has left open.
  if (load && !(repeated && isOpen(repeated) && (load.write.combined || !load.streams.length)))
    found.loads.push(repeated ? { repeated, ...load } : load);
  else found.blockers.push(irreducible(target, all));
}

export function loadsOf(written: readonly Written[], inliner: Inliner, skips: (target: Relation) => boolean): Loads {
  const byTarget = new Map<Relation, [Written, ...Written[]]>();
  for (const entry of written) {
    const known = byTarget.get(entry.target);
    if (known) known.push(entry);
    else byTarget.set(entry.target, [entry]);
  }
  const found: Loads = { loads: [], blockers: byTarget.size > 1 ? earlyReads(written, inliner) : [], leftOut: [] };
  const randomSteps = written.flatMap((entry) => entry.randomSteps);
  const shared = new Set(randomSteps.filter((step, index) => randomSteps.indexOf(step) < index));
  for (const [target, all] of byTarget) {
    const loadOfSome = (statements: readonly Written[]): Load | null => {
      const last = statements.findLastIndex(({ sql }) => !isFollowUpDelete(sql.tree));
      return loadOf(target, statements.slice(0, last + 1), inliner, {
        followUpDeletes: statements.slice(last + 1).map(({ sql }) => ({ sql: sql as Scoped<Delete>, task: null })),
        sharedRandom: statements.some((entry) => entry.randomSteps.some((step) => shared.has(step)))
          ? "Its random values are drawn once and shared, and each query that uses them would draw its own."
          : null,
        parameters: statements[last]?.settings[0] ?? {},
      });
    };
    if (all.length > 1 || all[0].settings.length > 1) found.blockers.push(...changedSetting(target, all));
    if (!skips(target)) addLoad(all, loadOfSome, inliner.objects, found);
  }
  return found;
}
