/** Builds a table's definition from its draft, its sources and its lag. */
import type { Relation, Stream } from "../catalog/types";
import type { Body } from "../convert/body/types";
import { copiedRegion, partiesOf } from "../convert/drafting";
import { trialOf } from "../convert/surveyed";
import { isPort } from "../convert/types";
import { asIdentifier } from "../emit/account-names";
import { renderDefinition } from "../emit/definition";
import { inherit, type Inheritance } from "../emit/definition-target";
import type { Comparison, Definition } from "../emit/types";
import { assume } from "../findings";
import type { Blocker } from "../findings/types";
import { frozenFaults } from "../snowflake/frozen";
import { isExternallyManaged } from "../snowflake/source-rules";
import { exactPlaceOf } from "../sql/location";
import { idOf } from "../sql/names";
import { changedTables, sourceFaults, sourcesThroughViews } from "./sources";
import { sourcesOf, treeOf, type Drafted, type Tables } from "./tables";
import type { Rehearsals, TablePlan } from "./types";

export const WAREHOUSE_VARIABLE = "<% warehouse %>";

export const needsWarehouse = ({ task, choices }: Drafted): boolean =>
  (task.warehouse ?? choices.warehouse ?? WAREHOUSE_VARIABLE) === WAREHOUSE_VARIABLE;

export function tableId({ task, load }: Drafted): string {
  return `${exactPlaceOf(task.location)} ${idOf(load.target.name)}`;
}

const targetOf = ({ load }: Drafted) => (load.target.kind === "table" ? load.target : null);

export const backfills = (draft: Drafted): boolean => isPort(draft) || copiedRegion(draft, draft) !== null;

const inheritances = new WeakMap<Drafted, Inheritance>();

export function inheritanceOf(draft: Drafted): Inheritance {
  const known = inheritances.get(draft);
  if (known) return known;
  const { name, columns, choices, objects, task } = draft;
  const target = targetOf(draft);
  const bulkGrants = target ? objects.catalog.bulkGrantsOn(target) : [];
  const found = inherit({
    target,
    name,
    columns,
    iceberg: choices.iceberg ?? false,
    backfills: backfills(draft),
    bulkGrants,
  });
  const frozen =
    choices.frozenWhere === undefined || isPort(draft)
      ? []
      : frozenFaults(
          choices.frozenWhere,
          treeOf(draft),
          columns.map((column) => column.name.value),
          { catalog: objects.catalog, scope: task.scope },
        );
  const result = { ...found, faults: [...found.faults, ...frozen, ...sourceFaults(draft)] };
  inheritances.set(draft, result);
  return result;
}

/** The streams further up a chain of new tables. */
function upstreamStreams(draft: Drafted, tables: Tables): Stream[] {
  const above = new Set(tables.upstream(draft));
  for (const table of above) for (const next of tables.upstream(table)) above.add(next);
  return [...new Set([...above].flatMap(({ load }) => load.streams))];
}

export interface TableContext {
  readonly body: Body;
  readonly blockers: readonly Blocker[];
  readonly tables: Tables;
  readonly lag: string | null;
  readonly rehearsals: Rehearsals;
}

function comparisonOf(draft: Drafted, { tables, blockers }: TableContext): Comparison {
  const { objects, load } = draft;
  const nameOf = (relation: Relation) => objects.nameOf(relation);
  return {
    oldTable: nameOf(load.target),
    newTable: draft.name,
    columns: draft.compared,
    key: draft.key,
    streams: load.streams.map(nameOf),
    upstreamStreams: upstreamStreams(draft, tables).map(({ name }) => name),
    keysInFlight: draft.keysInFlight,
    rowsInFlight: draft.rowsInFlight,
    port: isPort(draft),
    // With no stream, each table reads its sources at times of its own.
    batchDependent: isPort(draft) && (!load.streams.length || blockers.some(({ id }) => id === "batch-dependent")),
    accepted: draft.choices.accept ?? {},
  };
}

/** The table, after its helper if it has one. */
export function define(draft: Drafted, around: TableContext): TablePlan[] {
  const { task, load, objects, choices, helper } = draft;
  const { tables, lag } = around;
  const port = isPort(draft);
  const inherited = inheritanceOf(draft);
  const { mode, cause } = tables.modeOf(draft);
  const target = objects.nameOf(load.target);
  const definition: Definition = {
    name: draft.name,
    ...inherited.parts,
    targetLag: lag,
    warehouse: asIdentifier(task.warehouse ?? choices.warehouse ?? WAREHOUSE_VARIABLE),
    user: task.properties.EXECUTE_AS_USER ? asIdentifier(task.properties.EXECUTE_AS_USER) : null,
    refreshMode: mode,
    frozenWhere: port ? null : (choices.frozenWhere ?? null),
    backfillFrom: backfills(draft) ? target : null,
    startAtStream: port && load.streams[0] ? objects.nameOf(load.streams[0]) : null,
    query: tables.rewired(draft.query(), draft),
  };
  const sources = sourcesOf(draft).map((source) => ({
    name: objects.nameOf(source),
    shadow: tables.replacing(source)?.name ?? null,
    kind: source.kind === "view" ? ("view" as const) : ("table" as const),
  }));
  const changed = changedTables(draft);
  const baseTables = sourcesThroughViews(draft)
    .filter((source) => source.kind !== "view")
    .map((source) => ({
      name: objects.nameOf(source),
      readsDeletes: changed.includes(source),
      external: isExternallyManaged(source, objects.catalog),
    }));
  const table: TablePlan = {
    id: tableId(draft),
    task: task.name,
    target,
    strategy: port ? "custom-incremental" : "declarative",
    transform: draft.transform,
    definition,
    ddl: renderDefinition(definition),
    fullBecause: cause,
    assumptions: draft.assumptions.map((assumption) => assume(assumption, partiesOf(draft))),
    changes: inherited.changes,
    sources,
    baseTables,
    callsBareFunction: load.callsBareFunction,
    owner: task.owner,
    comparison: comparisonOf(draft, around),
    trial: trialOf(draft, draft),
    survey: draft.survey,
    replay: null,
    rehearsal: around.rehearsals.get(tableId(draft)) ?? null,
  };
  if (!helper) return [table];

  const { parts } = inherit({
    target: null,
    name: helper.name,
    columns: helper.columns,
    iceberg: false,
    backfills: false,
    bulkGrants: [],
  });
  const asked = {
    ...definition,
    ...parts,
    name: helper.name,
    targetLag: lag && "DOWNSTREAM",
    frozenWhere: null,
    backfillFrom: null,
    query: tables.rewired(helper.query, draft),
  };
  const bare = {
    target: null,
    assumptions: [],
    changes: [],
    comparison: null,
    trial: null,
    survey: undefined,
    replay: null,
    rehearsal: null,
  };
  return [
    { ...table, ...bare, id: `${table.id} helper`, definition: asked, ddl: renderDefinition(asked) },
    { ...table, sources: [{ name: helper.name, shadow: null, kind: "table" }], baseTables: [] },
  ];
}
