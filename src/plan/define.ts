/** Builds a table's definition from its draft, its sources and its lag. */
import type { Relation } from "../catalog/types";
import { backfills, partiesOf } from "../convert/drafting";
import { trialOf } from "../convert/surveyed";
import { isPort, type Drafted } from "../convert/types";
import { asIdentifier } from "../emit/account-names";
import { renderDefinition } from "../emit/definition";
import { inherit } from "../emit/definition-target";
import type { Comparison, Definition } from "../emit/types";
import { assume } from "../findings";
import type { Assumption, Blocker } from "../findings/types";
import { isExternallyManaged } from "../snowflake/source-rules";
import { exactPlaceOf } from "../sql/location";
import { idOf } from "../sql/names";
import { changedTables, sourcesThroughViews } from "./sources";
import type { Tables } from "./tables";
import type { Rehearsals, TablePlan } from "./types";

export const WAREHOUSE_VARIABLE = "<% warehouse %>";

export const needsWarehouse = ({ task, choices }: Drafted): boolean =>
  (task.warehouse ?? choices.warehouse ?? WAREHOUSE_VARIABLE) === WAREHOUSE_VARIABLE;

export function tableId({ task, load }: Drafted): string {
  return `${exactPlaceOf(task.location)} ${idOf(load.target.name)}`;
}

export function wordedAssumptions(draft: Drafted): Assumption[] {
  const parties = partiesOf(draft);
  return draft.assumptions.map((assumption) => assume(assumption, parties));
}

export interface TableContext {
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
    upstream: tables.feedsAbove(draft),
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
  const inherited = draft.inheritance;
  const { mode, cause } = tables.modeOf(draft);
  const target = objects.nameOf(load.target);
  const definition: Definition = {
    name: draft.name,
    targetLag: lag,
    warehouse: asIdentifier(task.warehouse ?? choices.warehouse ?? WAREHOUSE_VARIABLE),
    user: task.properties.EXECUTE_AS_USER ? asIdentifier(task.properties.EXECUTE_AS_USER) : null,
    refreshMode: mode,
    frozenWhere: port ? null : (choices.frozenWhere ?? null),
    backfillFrom: backfills(draft) ? target : null,
    startAtStream: port && load.streams[0] ? objects.nameOf(load.streams[0]) : null,
    query: tables.rewired(draft.query(), draft),
    ...inherited.parts,
  };
  const sources = draft.sources.map((source) => ({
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
  const id = tableId(draft);
  const table: TablePlan = {
    id,
    task: task.name,
    target,
    strategy: port ? "custom-incremental" : "declarative",
    transform: draft.transform,
    definition,
    ddl: renderDefinition(definition),
    fullBecause: cause,
    assumptions: wordedAssumptions(draft),
    changes: inherited.changes,
    sources,
    baseTables,
    callsBareFunction: load.callsBareFunction,
    owner: task.owner,
    comparison: comparisonOf(draft, around),
    trial: trialOf(draft, draft),
    survey: draft.survey,
    replay: null,
    rehearsal: around.rehearsals.get(id) ?? null,
  };
  if (!helper) return [table];

  const { parts } = inherit({ target: null, name: helper.name, columns: helper.columns });
  const asked = {
    ...definition,
    ...parts,
    name: helper.name,
    targetLag: lag && "DOWNSTREAM",
    frozenWhere: null,
    backfillFrom: null,
    query: tables.rewired(helper.query, draft),
  };
  const bare = { target: null, assumptions: [], changes: [], comparison: null, trial: null, survey: undefined };
  return [
    { ...table, ...bare, id: `${id} helper`, definition: asked, ddl: renderDefinition(asked), rehearsal: null },
    { ...table, sources: [{ name: helper.name, shadow: null, kind: "table" }], baseTables: [] },
  ];
}
