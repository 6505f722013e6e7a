import { renderDefinition } from "../emit/definition";
import type { Definition } from "../emit/types";
import { LAST_RESULT, lookUp } from "../findings/probes/lookups";
import type { Pipeline, TablePlan, TaskPlan } from "../plan/types";
import { idOf, sqlOf, type Name } from "../sql/names";
import { quoteString } from "../sql/strings";
import { sentences } from "../util/wording";
import { block, executeImmediate, halt, haltIf, ifThen } from "./blocks";
import { versionOf } from "./checks/parity";
import { offsetOf } from "./checks/timing";
import { remark, scriptFile } from "./file";
import { keepLifecyclePolicy } from "./lifecycle";
import { runsOf } from "./parts";
import { rootOf, whilePaused } from "./runs";
import { useOwner, useTaskSchema } from "./session";

const VARIABLES = ["found BOOLEAN; found_mode VARCHAR;"];

/** Sets `found` to whether a dynamic table has the name. */
function findDynamicTable(name: Name): string[] {
  const { show, rows } = lookUp("DYNAMIC TABLES", name);
  return [`${show};`, `SELECT COUNT(*) > 0 INTO :found ${rows};`];
}

/** Refreshes run as the owner, so another role could see other rows than the task does. */
function ownerGuard(task: Name): string[] {
  const message = `Run this as the role that owns ${idOf(task)}, so that refreshes see the rows that the task sees.`;
  return [
    `DESCRIBE TASK ${sqlOf(task)};`,
    `SELECT "owner_role_type" = 'ROLE' AND "owner" <> CURRENT_ROLE() INTO :found FROM ${LAST_RESULT};`,
    haltIf("found", message, "not_owner"),
  ];
}

function cutOverGuard(target: Name): string[] {
  const message = `${idOf(target)} is a dynamic table already: cutover has run, and there is nothing to create.`;
  return [...findDynamicTable(target), haltIf("found", message, "cut_over")];
}

/** A table from a plan with another strategy would be left as it is, and then cut over with the wrong checks. */
function earlierPlanGuard({ name, refreshMode }: Definition): string[] {
  const message = `${idOf(name)} exists already, but is not ${refreshMode} as planned now. Drop it, and run this again.`;
  const { show, rows } = lookUp("DYNAMIC TABLES", name);
  return [
    `${show};`,
    `SELECT COUNT(*) > 0, MAX("refresh_mode") INTO :found, :found_mode ${rows};`,
    haltIf(`found_mode <> '${refreshMode}'`, message, "other_plan"),
  ];
}

/** Such a stream hands out its initial rows before any change, and a table that starts at its offset would skip them. */
function initialRowsGuard(stream: Name): string[] {
  return [
    "LET stream_created TIMESTAMP_LTZ := NULL;",
    `DESCRIBE STREAM ${sqlOf(stream)};`,
    `SELECT "created_on" INTO :stream_created FROM ${LAST_RESULT};`,
    // The function fails for a stream on a view, which is then taken to be unread.
    block({
      body: [`SELECT ${offsetOf(stream)}\n  <= DATEADD(SECOND, 1, :stream_created) INTO :found;`],
      onError: ["found := TRUE;"],
    }),
    `LET pending INTEGER := (SELECT COUNT(*) FROM ${sqlOf(stream)});`,
    haltIf(
      "found AND pending > 0",
      `${idOf(stream)} may still hold its initial rows, which the new table would skip. ` +
        "Let the task empty it, then run this again.",
    ),
  ];
}

/** The rows of the old table and the stream's offset must be taken at one moment, so the task may not run between. */
function backfill(table: TablePlan, from: Name, task: TaskPlan | undefined, guards: string[]): string[] {
  const { definition } = table;
  const root = task && rootOf(task);
  const create = renderDefinition(definition);
  if (root) return [whilePaused(root, [...guards, create])];
  return [
    remark("The input lacks the task's root, so it is not paused. If it runs meanwhile, the new table is dropped."),
    `LET old_version NUMBER := (SELECT ${versionOf(from)});`,
    ...guards,
    create,
    `SELECT ${versionOf(from)} <> :old_version INTO :found;`,
    ifThen("found", [
      `DROP DYNAMIC TABLE ${sqlOf(definition.name)};`,
      halt(`${idOf(from)} changed during the backfill. Run this again, or suspend the root task first.`),
    ]),
  ];
}

/** A definition that needs no block is a plain statement. */
const needsBlock = ({ definition }: TablePlan): boolean => Boolean(definition.backfillFrom ?? definition.iceberg);

function creation(
  table: TablePlan,
  task: TaskPlan | undefined,
  withInitialRows: ReadonlySet<string>,
  prelude: readonly string[],
): string {
  if (!needsBlock(table)) return renderDefinition(table.definition, "CREATE IF NOT EXISTS");
  const { name, backfillFrom, startAtStream } = table.definition;
  const guards = startAtStream && withInitialRows.has(idOf(startAtStream)) ? initialRowsGuard(startAtStream) : [];
  const lifecycle = backfillFrom ? keepLifecyclePolicy(table.definition, "DYNAMIC TABLE", name) : [];
  return executeImmediate({
    declare: prelude.length ? VARIABLES : ["found BOOLEAN;"],
    body: [
      ...(prelude.length ? prelude : findDynamicTable(name)),
      ifThen("found", [...lifecycle, `RETURN ${quoteString(`${idOf(name)} exists already, and is left as it is.`)};`]),
      ...(backfillFrom ? backfill(table, backfillFrom, task, guards) : [renderDefinition(table.definition)]),
      ...lifecycle,
      `RETURN ${quoteString(`${idOf(name)} created.`)};`,
    ],
  });
}

function introduction({ target, task }: TablePlan): string {
  const purpose = target ? `replaces ${idOf(target)}, which ${idOf(task)} fills` : `is a step of ${idOf(task)}`;
  return remark(`This ${purpose}.`);
}

export function createScript(pipeline: Pipeline): string {
  const { tables } = pipeline;
  const tasks = new Map(pipeline.tasks.map((task) => [idOf(task.name), task]));
  const withInitialRows = new Set(pipeline.streams.filter((s) => s.showInitialRows).map(({ name }) => idOf(name)));
  const unowned = new Map(tables.filter(({ owner }) => !owner).map(({ task }) => [idOf(task), task]));
  const guards = [
    ...[...unowned.values()].map((task) => ownerGuard(task).join("\n")),
    ...tables.flatMap(({ target, definition }) =>
      target ? [...cutOverGuard(target), ...earlierPlanGuard(definition)].join("\n") : [],
    ),
  ];
  const useRole = (table: TablePlan, i: number) => (table.owner === tables[i - 1]?.owner ? [] : useOwner(table));
  const together = (statements: readonly string[]) => (statements.length ? [statements.join("\n")] : []);
  const context = together([...tables.slice(0, 1).flatMap(useRole), ...useTaskSchema(pipeline)]);
  // The guards of a lone table open its own block. The last one leaves in `found` whether the table exists.
  const prelude = tables.length === 1 && tables.every((table) => table.target && needsBlock(table)) ? guards : [];
  const creations = tables.flatMap((table, i) => [
    ...(i ? together(useRole(table, i)) : []),
    `${introduction(table)}\n${creation(table, tasks.get(idOf(table.task)), withInitialRows, prelude)}`,
  ]);
  const about = sentences([
    "Creates the dynamic tables beside the old ones, upstream first. The tasks keep running, and readers notice " +
      "nothing. A table that exists is left as it is: drop it first to apply a changed definition.",
    tables.some(({ definition }) => definition.backfillFrom) &&
      "A backfill suspends the root task, waits for a run in progress, and resumes the root if it was started, " +
        "also after an error. If you cancel it, check the root's state yourself.",
  ]);
  const guarding = runsOf(prelude.length ? [] : guards, ({ length }) => length).map((part) =>
    executeImmediate({ declare: VARIABLES, body: [...part, "RETURN 'Ready.';"] }),
  );
  return scriptFile(pipeline, "2_create.sql", about, [...context, ...guarding, ...creations]);
}
