/** What a report says of one task. */
import type { Problem } from "../../catalog/types";
import type { Blocker } from "../../findings/types";
import { creditsUsed } from "../../plan/gain";
import { finalName } from "../../plan/names";
import type { Alternative, TaskPlan } from "../../plan/types";
import { dedent } from "../../sql/layout";
import { idOf } from "../../sql/names";
import { counted, figure, listOf, sentences } from "../../util/wording";
import {
  beside,
  code,
  command,
  excerpt,
  prose,
  section,
  sentenceItems,
  sql,
  titledList,
  toned,
  worded,
  type ReportBlock,
} from "./blocks";
import { assumptionItem, evidence, surveyed, tableIntro, withheldBlocks } from "./table";

interface Detail {
  readonly oldSql: boolean;
  readonly counterexamples: boolean;
}

export function problemItem({ message, location }: Problem): ReportBlock[] {
  return [prose(...worded(message)), excerpt(location)];
}

function liftedNote(how: string): ReportBlock {
  const means =
    how === "custom-incremental" ? "keeping the DML (custom incremental)" : how.startsWith("--") ? command(how) : how;
  return prose(toned("strong", "Lifted by"), " ", means, ".");
}

/** A help that the next blocker repeats is given once. */
function blockerItems(blockers: readonly Blocker[], withHelp: boolean): ReportBlock[][] {
  return blockers.map(({ id, message, help, location, liftedBy }, at) => [
    prose(code(id), ": ", ...worded(message)),
    excerpt(location),
    ...(withHelp && blockers[at + 1]?.help !== help ? [prose(...worded(help))] : []),
    ...(liftedBy === null ? [] : [liftedNote(liftedBy)]),
  ]);
}

function alternativeBlock(alternative: Alternative): ReportBlock {
  const { flags, verdict, trimmed, targets, queries, assumptions, surveys, refuted } = alternative;
  const result = verdict === "declarative" ? "a plain SELECT" : "keeping the DML (custom incremental)";
  return section(
    [`Alternative: ${result}${trimmed ? ` for ${listOf(targets.map(idOf))}` : ""}, with `, command(flags)],
    [
      ...(refuted ? [prose("The survey speaks against it, so it also needs ", code("accept"), " in the config.")] : []),
      sql(queries().join(";\n\n")),
      ...surveys.flatMap(({ trial }) => (trial ? section("Trial", [surveyed(trial)]) : [])),
      ...titledList("It would assume", assumptions.map(assumptionItem)),
    ],
  );
}

function fateBlocks({ fate, when, whenAfter, scheduleAfter, remainder }: TaskPlan): ReportBlock[] {
  switch (fate) {
    case "stays":
      return [];
    case "retires":
      return [prose("The task retires: cutover suspends it, and only the cleanup script drops it.")];
    case "idle":
      return [prose("The task keeps its place in its graph, with an empty body, for the tasks that run after it.")];
    case "trimmed":
      return [
        prose("The task keeps its other statements, and refreshes what moved. Its body becomes:"),
        sql(remainder?.body.replace(/^EXECUTE IMMEDIATE \$\$\n|\n\$\$$/g, "") ?? ""),
      ];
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

function measurements({ usage }: TaskPlan): string[] {
  const { runs, credits = null, sizes = [] } = usage ?? {};
  return sentences([
    runs &&
      `In ${counted(runs.hours, "hour")} it ran ${counted(runs.succeeded, "time")}, was skipped ${counted(runs.skipped, "time")} and failed ${counted(runs.failed, "time")}.`,
    credits !== null && `It used ${creditsUsed(credits)}, without any idle time of a warehouse.`,
    ...sizes.map(
      ({ table, rows, bytes }) =>
        rows !== null &&
        `${table} has ${counted(rows, "row")}${bytes === null ? "" : ` in ${figure(Math.ceil(bytes / 1e6))} MB`}.`,
    ),
  ]);
}

export const oldSqlOf = ({ dml, body }: TaskPlan): string => dml.map(dedent).join(";\n\n") || body;

/** The body of a task that stays, and the DML too where the body only calls it. */
function bodyBlocks(task: TaskPlan): ReportBlock[] {
  const [{ body }, oldSql] = [task, oldSqlOf(task)];
  if (!body.trim()) return [];
  const [firstLine = ""] = oldSql.split("\n", 1);
  const called = body.includes(firstLine) ? [] : [section("The DML that it runs", [sql(oldSql)])];
  return [section("The task's body", [sql(dedent(body))]), ...called];
}

function conversionBlocks(task: TaskPlan, detail: Detail): ReportBlock[] {
  const { tables } = task;
  if (!tables.length) return [];
  const definitions = tables.map((table) => sql(table.ddl));
  const old = (): ReportBlock => section("Old", [sql(oldSqlOf(task))]);
  const statements = detail.oldSql ? [beside(old(), section("New", definitions))] : definitions;
  const notes = tables.flatMap((table) => {
    const blocks = [
      ...evidence(table, detail.counterexamples),

      ...titledList("What changes", sentenceItems(table.changes)),
    ];
    return tables.length > 1 && blocks.length ? [section(["For ", code(idOf(finalName(table)))], blocks)] : blocks;
  });
  return [...tables.map(tableIntro), ...statements, ...notes];
}

export function taskBlocks(task: TaskPlan, detail: Detail): ReportBlock[] {
  const converted = task.tables.length > 0 || Boolean(task.shared?.length);
  const standing = task.blockers.filter((blocker) => blocker.liftedBy === null);
  // A port is second best, so the way past its blockers to a SELECT is still of use.
  const isPorted = ({ liftedBy }: Blocker): boolean => converted && liftedBy === "custom-incremental";
  const lifted = task.blockers.filter((blocker) => blocker.liftedBy !== null && !isPorted(blocker));
  const leads = ({ id }: Blocker): boolean => id === task.leadingReason?.id;
  const others = standing.filter((found) => !leads(found));
  const fate = fateBlocks(task);

  return [
    ...(task.reason === null ? [] : [prose(task.reason)]),
    ...conversionBlocks(task, detail),
    ...titledList("Why it stays", blockerItems(standing.filter(leads), true)),
    ...titledList(task.remainder ? "Why the rest stays with the task" : "Other blockers", blockerItems(others, true)),
    ...task.withheld.flatMap(withheldBlocks),
    ...titledList("Warnings", sentenceItems(task.warnings)),
    ...titledList("Left out of the conversion", task.leftOut.map(problemItem)),
    ...titledList(converted ? "Lifted blockers" : "Blockers that would not stop it", blockerItems(lifted, false)),
    ...titledList("Why it gets no plain SELECT", blockerItems(task.blockers.filter(isPorted), true)),
    ...(task.alternative ? [alternativeBlock(task.alternative)] : []),
    ...titledList(`Measured on ${task.usage?.date}`, sentenceItems(measurements(task))),
    ...(fate.length ? [section("At cutover", fate)] : []),
    ...(detail.oldSql && !converted ? bodyBlocks(task) : []),
  ];
}
