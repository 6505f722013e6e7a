/** Retiring or rewriting each task at cutover, and restoring it at rollback. The graph is paused, and each statement can be run again. */
import { isRoot } from "../../catalog/objects";
import { LAST_RESULT } from "../../findings/probes/lookups";
import { finalName } from "../../plan/names";
import type { TaskPlan } from "../../plan/types";
import { closed } from "../../sql/layout";
import { sqlOf } from "../../sql/names";
import { quoteLines, quoteString } from "../../sql/strings";
import { ifThen } from "../blocks";
import { remark } from "../file";
import { runEach, shows } from "./fragments";
import { recordState, restoreState } from "./graphs";
import type { Ledger } from "./ledger";

/** A root's state is its graph's, and the members of a graph object have none of their own. */
const hasOwnState = (task: TaskPlan): boolean => !isRoot(task) && !task.graphObject;

/** The object that has the task's SCHEDULE and WHEN: the task, or its TASK GRAPH. */
function timer(task: TaskPlan): string {
  return task.graphObject && isRoot(task) ? `TASK GRAPH ${sqlOf(task.graphObject)}` : `TASK ${sqlOf(task.name)}`;
}

/** A task's AFTER or FINALIZE link to its graph. Neither ALTER is documented as safe to repeat, so `attached` is tested first. */
function linkOf({ name, after, finalizes, graphObject }: TaskPlan) {
  const task = `ALTER TASK ${sqlOf(name)}`;
  if (!finalizes) {
    const parents = after.map(sqlOf).join(", ");
    const attached = 'ARRAY_SIZE(PARSE_JSON("predecessors")) > 0';
    return { attached, detach: `${task} REMOVE AFTER ${parents};`, attach: `${task} ADD AFTER ${parents};` };
  }
  const attached = `PARSE_JSON("task_relations"):${graphObject ? "FinalizedGraph" : "FinalizedRootTask"}::VARCHAR <> ''`;
  if (!graphObject) {
    return { attached, detach: `${task} UNSET FINALIZE;`, attach: `${task} SET FINALIZE = ${sqlOf(finalizes)};` };
  }
  const graph = `ALTER TASK GRAPH ${sqlOf(graphObject)}`;
  return { attached, detach: `${graph} UNSET FINALIZER;`, attach: `${graph} SET FINALIZER = ${sqlOf(name)};` };
}

function modifyWhen(task: TaskPlan, condition: string): string {
  return `ALTER ${timer(task)} MODIFY WHEN ${closed(condition)};`;
}

export function recordTask(ledger: Ledger, task: TaskPlan): string[] {
  const { name, fate } = task;
  if (fate === "retires") return hasOwnState(task) ? recordState(ledger, { kind: "TASK", name }) : [];
  return [`DESCRIBE TASK ${sqlOf(name)};`, ledger.note("body", name, `"definition"\n  FROM ${LAST_RESULT}`)];
}

function retire(task: TaskPlan): string[] {
  const name = sqlOf(task.name);
  if (isRoot(task)) return [remark(`${name} retires: it stays suspended.`)];
  const { attached, detach } = linkOf(task);
  return [
    remark(`${name} retires. It leaves the graph, or SYSTEM$TASK_DEPENDENTS_ENABLE would revive it.`),
    ...(hasOwnState(task) ? [`ALTER TASK ${name} SUSPEND;`] : []),
    `DESCRIBE TASK ${name};`,
    ifThen(shows(attached), [detach]),
  ];
}

/** The schedule comes first, so that a root always has something to start it. */
function retime(task: TaskPlan): string[] {
  const { when, whenAfter, scheduleAfter } = task;
  const schedule = scheduleAfter ? [`ALTER ${timer(task)} SET SCHEDULE = ${quoteString(scheduleAfter)};`] : [];
  if (whenAfter === when) return schedule;
  if (whenAfter !== null) return [...schedule, modifyWhen(task, whenAfter)];
  const remove = ifThen(shows(`"condition" <> ''`), [`ALTER ${timer(task)} REMOVE WHEN;`]);
  return [...schedule, `DESCRIBE ${timer(task)};`, remove];
}

function restoreTiming(task: TaskPlan): string[] {
  const { when, whenAfter, scheduleAfter } = task;
  return [
    ...(when !== null && when !== whenAfter ? [modifyWhen(task, when)] : []),
    ...(scheduleAfter ? [`ALTER ${timer(task)} UNSET SCHEDULE;`] : []),
  ];
}

/** A script is dollar-quoted, so a body inside it cannot be. This spelling keeps its lines. */
const singleQuoted = (body: string): string =>
  body.replace(/(?<=^EXECUTE IMMEDIATE )\$\$([^]*)\$\$$/, (_, text: string) => quoteLines(text));

export function giveFate(task: TaskPlan): string[] {
  const name = sqlOf(task.name);
  if (task.fate === "retires") return retire(task);
  if (task.fate === "stays") return [remark(`${name} stays, but cannot wait for a retired stream.`), ...retime(task)];
  if (task.remainder)
    return [
      remark(`${name} keeps its other statements, and starts the refresh.`),
      `ALTER TASK ${name} MODIFY AS ${singleQuoted(task.remainder.body)};`,
      ...retime(task),
    ];
  const tables = task.tables.map((table) => sqlOf(finalName(table))).join(", ");
  return [
    remark(`${name} keeps its place${tables ? ", and starts the refresh" : " for what follows it"}.`),
    `ALTER TASK ${name} MODIFY AS ${tables ? `ALTER DYNAMIC TABLE ${tables} REFRESH` : "SELECT 1"};`,
    ...retime(task),
  ];
}

export function undoFate(ledger: Ledger, task: TaskPlan): string[] {
  const { name, fate } = task;
  if (fate === "stays") return restoreTiming(task);
  if (fate !== "retires") {
    const modify = quoteString(`ALTER TASK ${sqlOf(name)} MODIFY AS `);
    return [runEach(`SELECT ${modify} || value AS command\n${ledger.rows("body", name)}`), ...restoreTiming(task)];
  }
  if (isRoot(task)) return [];
  const { attached, attach } = linkOf(task);
  return [
    `DESCRIBE TASK ${sqlOf(name)};`,
    ifThen(`NOT ${shows(attached)}`, [attach]),
    ...(hasOwnState(task) ? [restoreState(ledger, { kind: "TASK", name })] : []),
  ];
}
