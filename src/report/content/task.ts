/** What a report says of one task. */
import type { Problem } from "../../catalog/types";
import type { Blocker } from "../../findings/types";
import type { Alternative, TaskPlan } from "../../plan/types";
import { dedent } from "../../sql/layout";
import {
  code,
  command,
  excerpt,
  prose,
  section,
  sentences,
  sql,
  titledList,
  toned,
  worded,
  type Block,
} from "./blocks";
import { assumptionItem, evidence, finalName, tableIntro, withheldBlocks } from "./table";

export interface Detail {
  readonly oldSql: boolean;
  readonly counterexamples: boolean;
}

export function problemItem({ message, location }: Problem): Block[] {
  return [prose(...worded(message)), excerpt(location)];
}

function blockerItem({ id, message, help, location }: Blocker): Block[] {
  return [prose(code(id), ": ", ...worded(message)), excerpt(location), prose(...worded(help))];
}

function liftedItem(blocker: Blocker): Block[] {
  const how = blocker.liftedBy ?? "";
  const ported = how === "custom-incremental";
  // A port is second best, so the way to a SELECT is still of use.
  const item = ported ? blockerItem(blocker) : blockerItem(blocker).slice(0, -1);
  const means = ported ? "keeping the DML (custom incremental)" : how.startsWith("--") ? command(how) : how;
  return [...item, prose(toned("strong", "Lifted by"), " ", means, ".")];
}

function alternativeBlock({ flags, query, assumptions }: Alternative): Block {
  return section(
    ["Alternative: a plain SELECT, with ", command(flags)],
    [sql(query), ...titledList("It would assume", assumptions.map(assumptionItem))],
  );
}

function fateBlocks({ fate, when, whenAfter, scheduleAfter }: TaskPlan): Block[] {
  switch (fate) {
    case "stays":
      return [];
    case "retires":
      return [prose("The task is suspended. Only the cleanup script drops it.")];
    case "idle":
      return [prose("The task keeps its place in its graph, with an empty body, for the tasks that run after it.")];
    case "trigger": {
      const timetable = scheduleAfter === null ? "" : ` It gets the schedule ${scheduleAfter}.`;
      const role = `The task stays in its place, and refreshes the dynamic table instead of writing.${timetable}`;
      if (whenAfter === when) return [prose(role)];
      return whenAfter === null
        ? [prose(`${role} It loses its WHEN condition.`)]
        : [prose(`${role} Its WHEN condition becomes:`), sql(whenAfter)];
    }
  }
}

function oldSqlBlocks(task: TaskPlan, title: string): Block[] {
  const text = task.oldSql || task.body;
  return text.trim() ? [section(title, [sql(dedent(text))])] : [];
}

function conversionBlocks(task: TaskPlan, detail: Detail): Block[] {
  const { tables } = task;
  if (!tables.length) return [];
  const definitions = tables.map((table) => sql(table.ddl));
  const statements: Block[] = detail.oldSql
    ? [{ kind: "beside", blocks: [...oldSqlBlocks(task, "Old"), section("New", definitions)] }]
    : definitions;
  const notes = tables.flatMap((table) => {
    const cause = table.fullRefreshCause === null ? [] : [prose(table.fullRefreshCause)];
    const blocks = [
      ...evidence(table, detail.counterexamples),
      ...(cause.length ? [section("Why the refresh is FULL", cause)] : []),
      ...titledList("What changes", sentences(table.changes)),
    ];
    return tables.length > 1 && blocks.length ? [section(["For ", code(finalName(table))], blocks)] : blocks;
  });
  return [...tables.map(tableIntro), ...statements, ...notes];
}

export function taskBlocks(task: TaskPlan, detail: Detail): Block[] {
  const standing = task.blockers.filter((blocker) => blocker.liftedBy === null);
  const lifted = task.blockers.filter((blocker) => blocker.liftedBy !== null);
  const fate = fateBlocks(task);
  const converted = task.tables.length > 0;
  return [
    ...(task.reason === null ? [] : [prose(task.reason)]),
    ...conversionBlocks(task, detail),
    ...titledList("Blockers", standing.map(blockerItem)),
    ...task.withheld.flatMap(withheldBlocks),
    ...titledList("Warnings", sentences(task.warnings)),
    ...titledList("Left out of the conversion", task.leftOut.map(problemItem)),
    ...titledList(converted ? "Lifted blockers" : "Blockers that could be lifted", lifted.map(liftedItem)),
    ...(task.alternative ? [alternativeBlock(task.alternative)] : []),
    ...(fate.length ? [section("At cutover", fate)] : []),
    ...(detail.oldSql && !converted ? oldSqlBlocks(task, "The task's SQL") : []),
  ];
}
