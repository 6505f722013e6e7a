/** Gives each new table the pipeline that it is rehearsed in, from the catalog and the finished plan. */
import type { Catalog, Task } from "../../catalog/types";
import { columnsOf } from "../../ir/columns";
import { idOf, type Name } from "../../sql/names";
import { parseStatement } from "../../sql/parse";
import { matchingKeys } from "../../sql/globs";
import { taskGraph } from "../graph";
import type { Plan, PlanOptions, TablePlan } from "../types";
import { Names } from "./names";
import { creatingQuery, seedsOf } from "./seeds";
import type { Candidate } from "./steps";
import { tasksAround, type TaskOutcome, type Subject } from "./tasks";
import type { Replay, ReplayTable } from "./types";

type Estate = Pick<Subject, "catalog" | "graph" | "outcomeOf"> & { readonly options: PlanOptions };

/** A script can hold thousands of single-row INSERTs. */
const MOST_SEEDS = 8;

function replayOf(table: TablePlan, oldTable: Name, task: Task, estate: Estate): Replay {
  const { catalog, options, outcomeOf } = estate;
  const helpers = outcomeOf(task).tables.filter(({ target, definition }) =>
    table.sources.some(({ name }) => !target && idOf(name) === idOf(definition.name)),
  );
  const sources = (helpers.length ? helpers : [table]).flatMap((each) => each.sources);
  const shadows = new Map(sources.map(({ name, shadow }) => [idOf(name), shadow]));
  const names = new Names(
    catalog,
    new Map(sources.flatMap(({ name, shadow }) => (shadow ? [[idOf(shadow), name]] : []))),
  );
  const resolve = (name: Name): string => names.resolve(name, task.scope);
  const resolved = (sql: string) => names.statement(parseStatement(sql), sql, task.scope);
  const target = resolve(oldTable);
  const read = sources.map(({ name }) => resolve(name));
  table.comparison?.streams.forEach(resolve);
  // For the names under which it calls functions.
  resolved(table.definition.query);

  const choices = [
    options,
    ...matchingKeys(options.targets ?? {})([oldTable]).flatMap((glob) => options.targets?.[glob] ?? []),
  ];
  const assumed = choices.flatMap(({ assume }) => assume ?? []);
  const lagged = table.definition.targetLag !== null && choices.every(({ targetLag }) => targetLag === undefined);
  const { assumptions } = table;
  const vouched = assumptions.filter(({ id }) => assumed.includes(id));
  const notModelled: string[] = [];
  const tasks = tasksAround(
    { ...estate, names, task, target, sources: read, assumptions, vouched, lagged },
    notModelled,
  );

  const stepsOf = (...roles: string[]): Candidate[] =>
    tasks.flatMap(({ role, steps }) => (roles.includes(role) ? steps : []));
  const own = stepsOf("replaced");
  const ownReads = new Set(names.tablesUnder([...read, ...own.flatMap(({ reads }) => reads)]));
  const fills = ({ verbs, step }: Candidate): boolean =>
    step.kind !== "load" && verbs.some((verb) => verb === "insert" || verb === "replace");
  const written = new Set([
    target,
    ...own.filter(fills).flatMap(({ step }) => step.writes),
    ...stepsOf("ordered", "unordered", "consumer")
      .filter(fills)
      .flatMap(({ step }) => step.writes.filter((id) => !ownReads.has(id))),
  ]);
  // A control table is only ever updated, and starts with the rows that the input gives it.
  const updated = new Set(own.flatMap(({ verbs, step }) => (verbs.join() === "update" ? step.writes : [])));
  const seeded = [...new Set(own.flatMap(({ step }) => step.writes))].filter(
    (id) => written.has(id) || updated.has(id),
  );
  const allSeeds = seeded.flatMap((id) =>
    id === target && assumed.includes("history-complete") ? [] : seedsOf(id, catalog, names),
  );
  const seeds = allSeeds.filter(
    (seed, at) =>
      at < MOST_SEEDS || (seed.edits && allSeeds.slice(0, at).filter(({ edits }) => edits).length < MOST_SEEDS),
  );
  for (const { step } of seeds) for (const id of step.writes) written.add(id);
  if (seeds.length < allSeeds.length)
    notModelled.push(`${allSeeds.length - seeds.length} more statements that write ${target}`);

  const ofTasks = tasks.flatMap((each) => each.steps);
  const steps = [...ofTasks, ...seeds];
  const recreated = new Set(
    own.flatMap(({ step }) =>
      step.kind === "dml" && parseStatement(step.sql).kind === "create-table-as" ? step.writes : [],
    ),
  );
  const typings = new Map(
    [...written].map((id) => {
      const { relation } = names.object(id);
      const query =
        relation.kind === "table" && relation.query && !recreated.has(id) ? creatingQuery(relation, names) : null;
      // Types that are only guessed from their use say nothing about the table's.
      const known = names
        .tablesUnder(query?.reads ?? [])
        .every((each) => columnsOf(names.object(each).relation, catalog)?.every(({ type }) => type));
      return [id, known ? query : null];
    }),
  );
  const inUse = new Set(names.closure([...read, target, ...ofTasks.flatMap(({ reads }) => reads)]));
  const ids = names.closure([
    ...inUse,
    ...steps.flatMap(({ reads, step }) => [...reads, ...step.writes]),
    ...[...typings.values()].flatMap((query) => query?.reads ?? []),
  ]);
  const ownStreams = new Set(own.flatMap(({ step }) => (step.kind === "dml" ? step.streams : [])));

  function tableOf(id: string): ReplayTable {
    const { relation, name } = names.object(id);
    const defined = relation.kind === "table" ? relation : null;
    const declared = steps.find(({ step, declares }) => declares && step.writes.includes(id))?.declares;
    const columns = declared ?? (recreated.has(id) ? null : columnsOf(relation, catalog));
    const typed = [...(defined?.columns ?? []), ...(defined?.addedColumns ?? [])].flatMap((it) =>
      it.type ? [it.name.value] : [],
    );
    const query = typings.get(id)?.sql;
    return {
      name,
      columns,
      keys: defined && !declared && !recreated.has(id) ? defined.keys : [],
      defaultCollation: catalog.collationAt(relation.name),
      shadow: shadows.get(id) ?? null,
      rows: written.has(id) ? "written" : inUse.has(id) && !updated.has(id) ? "changing" : "fixed",
      typedBy:
        query && columns
          ? { query, columns: columns.map((it) => it.name.value).filter((it) => !typed.includes(it)) }
          : null,
    };
  }

  return {
    tables: names.tablesUnder(ids).map(tableOf),
    views: [
      ...ids.flatMap((id) => {
        const { relation, name } = names.object(id);
        const query = names.view(id)?.sql;
        return query && relation.kind === "view"
          ? [{ name, columns: relation.columnNames?.map(({ value }) => value) ?? null, query }]
          : [];
      }),
      ...helpers.map(({ definition }) => ({
        name: definition.name,
        columns: null,
        query: resolved(definition.query).sql,
      })),
    ],
    streams: ids.flatMap((id) => {
      const { relation, name } = names.object(id);
      if (relation.kind !== "stream") return [];
      const { name: source } = names.object(names.idOf(relation.source));
      const { mode, showInitialRows } = relation;
      return [{ name, source, appendOnly: mode !== "standard", showInitialRows, own: ownStreams.has(id) }];
    }),
    functions: names.functions(),
    seeds: seeds.map(({ step }) => step),
    edits: seeds.flatMap(({ step, edits }) => (edits && step.writes.includes(target) ? [step] : [])),
    tasks: tasks.map((each) => ({ ...each, steps: each.steps.map(({ step }) => step) })),
    lagged,
    notModelled,
  };
}

const STAYS: TaskOutcome = { fate: "stays", tables: [] };

/** The plan's tables that replace one, each with its replay. */
export function replayedTables(
  { tasks }: { readonly tasks: readonly (TaskOutcome & Pick<Plan["tasks"][number], "index">)[] },
  catalog: Catalog,
  options: PlanOptions,
): TablePlan[] {
  const outcomes = new Map(tasks.map((outcome) => [catalog.tasks[outcome.index], outcome]));
  const estate = {
    catalog,
    options,
    graph: taskGraph(catalog.tasks),
    outcomeOf: (task: Task) => outcomes.get(task) ?? STAYS,
  };
  return [...outcomes].flatMap(([task, { tables }]) =>
    tables.flatMap((table) =>
      task && table.target ? [{ ...table, replay: replayOf(table, table.target, task, estate) }] : [],
    ),
  );
}
