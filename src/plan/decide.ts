/**
 * Decides which tasks convert, and the fate of each. A union, or a port with no stream, gains nothing unless its tasks
 * retire. One whose task would stay is taken back, and the rest is decided again.
 */
import type { Relation, Task } from "../catalog/types";
import { isPort, type Conversion, type Drafted } from "../convert/types";
import { blocker } from "../findings";
import type { Blocker } from "../findings/types";
import { locateIn } from "../normalize/load";
import { idOf } from "../sql/names";
import { append, once } from "../util/collections";
import { copiesThatMeet } from "./environments";
import { fatesOf, type Fate } from "./fates";
import { convertTask } from "./limits";
import { groupsOf, retiredStreams } from "./pipelines";
import { settle, type Planning } from "./settle";
import { tasksOf } from "./tables";
import { unionsOf } from "./unions";

function withheldFor(conversion: Conversion, found: Blocker): Conversion {
  return { ...conversion, blockers: [...conversion.blockers, found], warnings: [], drafts: [], remainder: undefined };
}

/** The task as it is judged when its table is taken back, because `staying` could not retire. */
function takenBack(alone: Conversion, { load, partners }: Drafted, staying: Task, { reason }: Fate): Conversion {
  const found = partners.length
    ? blocker(
        "other-writer",
        `The tasks that write ${idOf(load.target.name)} could become one table only if they all retired, and ${idOf(staying.name)} must stay because ${reason}.`,
        staying.location,
      )
    : blocker(
        "port-unavailable",
        `It reads no stream, so a port would gain nothing unless the task retired, and it must stay because ${reason}.`,
        locateIn(load),
      );
  const standing = alone.blockers.map((each) =>
    each.liftedBy === "custom-incremental" ? { ...each, liftedBy: null } : each,
  );
  return withheldFor({ ...alone, blockers: standing }, found);
}

export type Decided = ReturnType<typeof decide>;

export function decide(planning: Planning) {
  const { alone, candidates, graph, readers, catalog, options } = planning;
  const unions = unionsOf(candidates, graph, catalog, options);
  const original = new Map(alone.map((conversion) => [conversion.task, conversion]));
  const conversions = new Map(original);
  for (const { conversion } of unions.values())
    if (conversion.drafts.length) conversions.set(conversion.task, conversion);
  const stuck = new Map<Relation, readonly Blocker[]>();
  for (;;) {
    const current = candidates.map((entry) => conversions.get(entry.task) ?? entry);
    const settled = settle(current, planning);
    // With --split, a task of several tables gets another try without those that the other tasks hold back.
    const trimmable = current.filter(
      ({ drafts }) =>
        drafts.some(({ load }) => settled.stuck.has(load.target)) &&
        drafts.some(({ load, choices }) => choices.split && !settled.stuck.has(load.target)),
    );
    if (trimmable.length) {
      for (const [target, blockers] of settled.stuck) stuck.set(target, blockers);
      for (const { task } of trimmable) conversions.set(task, convertTask(task, catalog, options, stuck));
      continue;
    }
    const { drafts } = settled.tables;
    const converted = new Map<Task, Drafted[]>();
    for (const draft of drafts)
      for (const task of tasksOf(draft)) append(converted, task, task === draft.task ? draft : { ...draft, task });
    const folded = new Map<Task, Task>();
    for (const { task, load, body } of drafts) {
      for (const each of [...body.folded, ...load.followUpDeletes.map((it) => it.task)])
        if (each) folded.set(each, task);
    }
    const fates = fatesOf({ catalog, graph, readers, conversions, converted, folded });
    let isFinal = true;
    for (const draft of drafts.filter((each) => each.partners.length || (isPort(each) && !each.load.streams.length))) {
      const staying = tasksOf(draft).find((task) => fates.get(task)?.fate !== "retires");
      const [own, fate] = [original.get(draft.task), staying && fates.get(staying)];
      if (!staying || !own || !fate) continue;
      conversions.set(draft.task, takenBack(own, draft, staying, fate));
      for (const task of tasksOf(draft)) unions.delete(task);
      isFinal = false;
    }
    if (!isFinal) continue;
    const fateOf = (task: Task) => fates.get(task)?.fate ?? "stays";
    const retired = retiredStreams(settled.tables, catalog, (task) => fateOf(task) === "retires");
    const groups = once(() => groupsOf({ ...settled, graph, retired }, (task) => fateOf(task) !== "stays"));
    const copies = copiesThatMeet(drafts, (task) => groups().find(task));
    for (const entry of current) {
      const found = copies.get(entry.task);
      if (found) conversions.set(entry.task, withheldFor(entry, found));
    }
    if (!copies.size)
      return { ...settled, conversions: [...conversions.values()], unions, converted, folded, fates, retired };
  }
}
