/** Checks of what a dynamic table needs from its sources, and a stream does not. */
import { reasonFor } from "../../emit/parity-checks";
import { LAST_RESULT, lookUp, policyReferences } from "../../findings/probes/lookups";
import type { TablePlan } from "../../plan/types";
import { idOf, sqlOf } from "../../sql/names";
import { distinctBy } from "../../util/collections";
import { counting, outcome, type ScriptCheck } from "./checklist";

type Source = Pick<TablePlan["sources"][number], "name" | "kind">;

/** A shared table shows no owner, and may show a retention of 0 whatever its provider has set. */
export function changeTrackingCheck({ name, kind }: Source): ScriptCheck {
  const isView = kind === "view";
  const { show, rows } = lookUp(isView ? "VIEWS" : "TABLES", name);
  const tracking = `DECODE(MAX("change_tracking"), 'ON', 'PASS', 'OFF', 'WARN', 'UNKNOWN')`;
  const status = isView
    ? tracking
    : `IFF(MAX("retention_time") = '0', IFF(MAX("owner") <> '', 'FAIL', 'WARN'),\n    ${tracking})`;
  const retention = isView ? "" : ` || ', retention in days ' || MAX("retention_time")`;
  const note = `NVL('Change tracking is ' || MAX("change_tracking")${retention}\n    || '. Owner: ' || MAX("owner"), 'Not visible to this role')`;
  return {
    name: "change_tracking",
    subject: name,
    about: `A source needs ${isView ? "" : "a retention above 0 and "}change tracking, which only its owner can turn on.`,
    statements: [`${show};`, outcome("change_tracking", status, "NULL", note, rows)],
  };
}

function sourcePolicyCheck({ name, kind }: Source): ScriptCheck {
  const rows = `FROM ${policyReferences(name, kind === "view" ? "VIEW" : "TABLE")} WHERE policy_kind NOT ILIKE '%LIFECYCLE%'`;
  return {
    name: "source_policies",
    subject: name,
    about: "A policy on a source can stop incremental refresh, and changes old rows when its answer changes.",
    statements: [counting("source_policies", "WARN", "LISTAGG(policy_name, ', ')", rows)],
  };
}

function relyChecks({ baseTables, comparison }: TablePlan): ScriptCheck[] {
  const note =
    "'Columns of a RELY primary key. Set it to NORELY, or accept this check if the port need not see such pairs'";
  const rows = `FROM ${LAST_RESULT} WHERE "rely"::BOOLEAN`;
  return baseTables
    .filter(({ readsDeletes }) => readsDeletes)
    .map(({ name }) => ({
      name: "rely_keys",
      subject: name,
      about: "With a RELY primary key on a source, CHANGES() hides a DELETE and a later INSERT of one key.",
      statements: [`SHOW PRIMARY KEYS IN TABLE ${sqlOf(name)};`, counting("rely_keys", "FAIL", note, rows)],
      accepted: comparison ? reasonFor(comparison, "rely_keys") : undefined,
    }));
}

/** What the tables read, by name or through views, without the tables that the pipeline replaces. */
function outsideSources(tables: readonly TablePlan[]): Source[] {
  const sources = tables.flatMap(({ sources, baseTables }): Source[] => {
    const replaced = new Set(sources.filter(({ shadow }) => shadow).map(({ name }) => idOf(name)));
    const all = [...sources, ...baseTables.map(({ name }) => ({ name, kind: "table" as const }))];
    return all.filter(({ name }) => !replaced.has(idOf(name)));
  });
  return distinctBy(sources, ({ name }) => idOf(name));
}

export function sourceChecks(tables: readonly TablePlan[]): ScriptCheck[] {
  const incremental = tables.filter(({ definition }) => definition.refreshMode !== "FULL");
  const external = tables.flatMap(({ baseTables }) => baseTables.filter((source) => source.external));
  const isTracked = (source: Source): boolean => !external.some(({ name }) => idOf(name) === idOf(source.name));
  return [
    ...outsideSources(incremental).filter(isTracked).map(changeTrackingCheck),
    ...outsideSources(tables).map(sourcePolicyCheck),
    ...tables.flatMap(relyChecks),
  ];
}
