/** The checks that compare an old table with its replacement. */
import { governanceKind } from "../../emit/definition-grammar";
import { parityQuery, verdictQuery } from "../../emit/parity";
import { fieldsOf, reasonFor } from "../../emit/parity-checks";
import { differencesQuery } from "../../emit/parity-rows";
import type { Comparison } from "../../emit/types";
import { informationSchema, LAST_RESULT, policyReferences, storedName } from "../../findings/probes/lookups";
import { CAUSES } from "../../findings/suspects";
import type { AssumptionId } from "../../findings/types";
import type { TablePlan } from "../../plan/types";
import { listOf, sentences } from "../../util/wording";
import { idOf, sqlOf, type Name } from "../../sql/names";
import { quoteString } from "../../sql/strings";
import { counting, outcome, type ScriptCheck } from "./checklist";
import { allowForTiming, TIMING_VARIABLES } from "./timing";

/** A token that changes with each DML on the table. */
export function versionOf(table: Name): string {
  return `SYSTEM$LAST_CHANGE_COMMIT_TIME(${quoteString(sqlOf(table))})`;
}

export function typeCheck(comparison: Comparison): ScriptCheck {
  const { oldTable, newTable, columns } = comparison;
  const changed = columns.filter(({ leftOut }) => leftOut === "dropped" || leftOut === "replaced");
  const name = 'COALESCE(o."name", n."name")';
  const except = changed.length ? ` AND ${name} NOT IN (${changed.map((c) => storedName(c.name)).join(", ")})` : "";
  const sides = `FROM TABLE(RESULT_SCAN(:old_columns)) o FULL JOIN ${LAST_RESULT} n ON o."name" = n."name"`;
  const retyped = `SPLIT_PART(o."type", '(', 1) IS DISTINCT FROM SPLIT_PART(n."type", '(', 1)`;
  return {
    name: "column_types",
    subject: oldTable,
    about: "Column names and types. Another length, precision or collation is only a warning.",
    declare: ["old_columns VARCHAR;"],
    statements: [
      `DESCRIBE TABLE ${sqlOf(oldTable)};`,
      "old_columns := SQLID;",
      `DESCRIBE DYNAMIC TABLE ${sqlOf(newTable)};`,
      outcome(
        "column_types",
        `CASE WHEN COUNT_IF(${retyped}) > 0 THEN 'FAIL'
    WHEN COUNT(*) > 0 THEN 'WARN' ELSE 'PASS' END`,
        "COUNT(*)",
        `LISTAGG(${name} || ': ' || NVL(o."type", 'absent') || ' became ' || NVL(n."type", 'absent'), '; ')`,
        `${sides}
WHERE o."type" IS DISTINCT FROM n."type"${except}`,
      ),
    ],
    verdict: `SELECT IFF(COUNT(*) > 0, 'FAIL', 'PASS') AS status\n${sides}\nWHERE ${retyped}${except};`,
    onError: null,
    accepted: reasonFor(comparison, "column_types"),
  };
}

/** SQL for the rows that `rowCheck` left under that session variable. */
export const differencesIn = (variable: string): string => `TABLE(RESULT_SCAN($${variable}))`;

/** A sentence for each check whose failure one of the table's assumptions would explain. */
function suspectsOf({ assumptions, comparison }: TablePlan): [check: string, text: string][] {
  const made = new Set(assumptions.map(({ id }) => id));
  const byCheck: [string, readonly AssumptionId[]][] =
    comparison && fieldsOf(comparison).key.length
      ? Object.entries(CAUSES).map(([kind, causes]) => [`${kind}_keys`, causes])
      : [
          ["missing_rows", [...CAUSES.missing, ...CAUSES.changed]],
          ["extra_rows", [...CAUSES.extra, ...CAUSES.changed]],
        ];
  return byCheck.flatMap(([check, causes]) => {
    const likely = [...new Set(causes)].filter((id) => made.has(id));
    return likely.length ? [[check, `Likely broken: ${likely.join(" or ")}`]] : [];
  });
}

const DRIFT = ". The result depends on where batches are cut, so the two tables drift apart.";

/** A row for each kind of difference. The rows that differ stay at hand, under the session variable `keep`. */
export function rowCheck(table: TablePlan, comparison: Comparison, keep = "task2dt_rows"): ScriptCheck {
  const { oldTable, batchDependent } = comparison;
  const [excused, excuse] = batchDependent
    ? ["TRUE", DRIFT]
    : [`${versionOf(oldTable)} <> :old_version`, ". The task ran meanwhile, and may be ahead. Run this again."];
  const advice = suspectsOf(table).map(
    ([check, text]) => `\n  WHEN r.check_name = '${check}' THEN ${quoteString(`. ${text}`)}`,
  );
  return comparing(
    comparison,
    [
      `old_version := (SELECT ${versionOf(oldTable)});`,
      refreshNew(comparison),
      `${differencesQuery(comparison)};`,
      `SET ${keep} = (SELECT LAST_QUERY_ID());`,
      `${parityQuery(comparison, differencesIn(keep))};`,
      `SELECT r.check_name, IFF(excused, 'INCONCLUSIVE', r.status) AS status, r.found, r.note ||
  CASE WHEN excused THEN ${quoteString(excuse)}${advice.length ? " WHEN r.status <> 'FAIL' THEN ''" : ""}${advice.join("")}${advice.length ? "\n  " : " "}ELSE '' END AS note
FROM (SELECT *, status = 'FAIL' AND ${excused} AS excused
  FROM ${LAST_RESULT}) r;`,
    ],
    ["old_version NUMBER;"],
  );
}

/** Only the verdict, for a cutover. The tasks are paused, so the old table cannot be ahead. */
export function rowVerdict(comparison: Comparison): ScriptCheck {
  return comparing(comparison, [refreshNew(comparison), `${verdictQuery(comparison)};`]);
}

export const refreshNew = ({ newTable }: Comparison): string => `ALTER DYNAMIC TABLE ${sqlOf(newTable)} REFRESH;`;

function comparing(
  comparison: Comparison,
  statements: readonly string[],
  declare: readonly string[] = [],
): ScriptCheck {
  const { oldTable } = comparison;
  const timing = allowForTiming(comparison);
  return {
    name: "rows",
    subject: oldTable,
    about: "The rows of the old table against those of the new one, freshly refreshed.",
    declare: [...declare, ...(timing.length ? TIMING_VARIABLES : [])],
    statements: [...statements, ...timing],
    onError: null,
  };
}

/** What to do about INCONCLUSIVE, which on a busy source does not go away by waiting. */
export function waysToConclude(comparisons: readonly Comparison[]): string {
  const drifting = comparisons.filter(({ batchDependent }) => batchDependent).map(({ oldTable }) => idOf(oldTable));
  return sentences([
    "Run it again. If the source is never quiet, pause its loads and let the tasks empty their streams first.",
    comparisons.some(({ port }) => port) &&
      "A ported table must also have had a change in the last seven days, unless the config accepts changes_seen.",
    drifting.length > 0 && `Differences in ${listOf(drifting)} are expected, and do not stop 4_cutover.sql.`,
  ]).join(" ");
}

/** Seven days is all that the refresh history keeps. */
export function refreshHistory(near: Name, name: string): string {
  const range = "DATA_TIMESTAMP_START => DATEADD(HOUR, -167, CURRENT_TIMESTAMP()), RESULT_LIMIT => 10000";
  return informationSchema(near, `DYNAMIC_TABLE_REFRESH_HISTORY(NAME => ${name},\n  ${range})`);
}

/** With `emptyPasses`, a table that has never had a row counts as tested, as it must in a new environment. */
export function changesSeenCheck(comparison: Comparison, emptyPasses: boolean): ScriptCheck {
  const { oldTable, newTable } = comparison;
  // Updated rows are reported to be counted apart from the inserted and deleted ones. They still add a partition.
  const changes = `COUNT_IF(refresh_trigger <> 'CREATION'
    AND (statistics:numInsertedRows + statistics:numDeletedRows > 0 OR statistics:numAddedPartitions > 0))`;
  const seen = `found > 0 AND TO_TIMESTAMP_LTZ(${versionOf(oldTable)}, 9) > first_refresh`;
  const empty = emptyPasses ? `\n    OR (SELECT COUNT(*) FROM ${sqlOf(oldTable)}) = 0` : "";
  return {
    name: "changes_seen",
    subject: oldTable,
    about: "The new table began as a clone, so equal rows prove nothing until changes have passed through both sides.",
    statements: [
      outcome(
        "changes_seen",
        `IFF(${seen}${empty},\n    'PASS', 'INCONCLUSIVE')`,
        "found",
        "'Refreshes that changed rows. The task must have changed the old table too'",
        `FROM (SELECT MIN(data_timestamp) AS first_refresh,
  ${changes} AS found
  FROM ${refreshHistory(newTable, quoteString(sqlOf(newTable)))}
  WHERE state = 'SUCCEEDED')`,
      ),
    ],
    onError: "'INCONCLUSIVE'",
    accepted: reasonFor(comparison, "changes_seen"),
  };
}

export function policyCheck({ definition }: TablePlan, { oldTable }: Comparison): ScriptCheck {
  const governance = [...definition.governance, ...definition.columns.flatMap((column) => column.governance)];
  const exports = (kinds: RegExp): boolean => governance.some((clause) => kinds.test(governanceKind(clause)));
  const warning = "'Policies may hide rows or values from ' || CURRENT_ROLE() || ', and with them their differences'";
  const isLifecycle = "policy_kind ILIKE '%LIFECYCLE%'";
  const select = exports(/^(MASKING|ROW ACCESS|PROJECTION|AGGREGATION)/)
    ? outcome("policies", "'WARN'", "NULL", warning)
    : counting(
        "policies",
        "WARN",
        `CASE WHEN COUNT(*) = 0 THEN 'This role sees no policy on the table'
    WHEN COUNT_IF(${isLifecycle}) > 0 THEN 'The export lacks a lifecycle policy, so the new table has none'
    ELSE ${warning} END`,
        `FROM ${policyReferences(oldTable)}${exports(/LIFECYCLE/) ? `\nWHERE NOT ${isLifecycle}` : ""}`,
      );
  return {
    name: "policies",
    subject: oldTable,
    about: "Masked values look equal on both sides.",
    statements: [select],
  };
}
