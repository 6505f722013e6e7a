/** Checks of a dynamic table at work. They find it under its name before cutover, or under the one after. */
import { informationSchema, lookUp } from "../../findings/probes/lookups";
import { finalName } from "../../plan/names";
import type { TablePlan } from "../../plan/types";
import { idOf, sqlOf } from "../../sql/names";
import { quoteString } from "../../sql/strings";
import { haltIf } from "../blocks";
import { counting, outcome, type ScriptCheck } from "./checklist";
import { refreshHistory } from "./parity";

export const FAILED_STATES = "'FAILED', 'UPSTREAM_FAILED', 'CANCELLED'";

/** Sets `live` to the table's present name, and `live_mode` to its refresh mode. */
function findTable({ definition, target }: TablePlan): string[] {
  return [definition.name, ...(target ? [target] : [])].flatMap((name, i) => {
    const { show, rows } = lookUp("DYNAMIC TABLES", name);
    const [live, mode] = [`MAX(${quoteString(sqlOf(name))})`, 'MAX("refresh_mode")'];
    const found = i ? `NVL(:live, ${live}), NVL(:live_mode, ${mode})` : `${live}, ${mode}`;
    return [`${show};`, `SELECT ${found} INTO :live, :live_mode\n  ${rows};`];
  });
}

function selectsOf({ definition, comparison }: TablePlan): string[] {
  const { name, refreshMode } = definition;
  const state = informationSchema(name, "DYNAMIC_TABLES(NAME => :live)");
  const aiColumns = comparison?.columns.filter(({ leftOut }) => leftOut === "ai") ?? [];
  return [
    outcome(
      "refresh_mode",
      `IFF(:live_mode = '${refreshMode}', 'PASS', 'FAIL')`,
      "NULL::INTEGER",
      `:live || ' refreshes as ' || :live_mode || '; planned: ${refreshMode}'`,
    ),
    outcome(
      "failed_refreshes",
      "CASE WHEN MAX_BY(state, data_timestamp) <> 'SUCCEEDED' THEN 'FAIL' WHEN COUNT(*) = 0 THEN 'UNKNOWN'\n" +
        "    WHEN COUNT_IF(state <> 'SUCCEEDED') > 0 THEN 'WARN' ELSE 'PASS' END",
      "COUNT_IF(state <> 'SUCCEEDED')",
      "'In seven days' || NVL('. The latest: ' || MAX_BY(state_message, IFF(state <> 'SUCCEEDED', data_timestamp, NULL)), '')",
      `FROM ${refreshHistory(name, ":live")}\nWHERE state IN ('SUCCEEDED', ${FAILED_STATES})`,
    ),
    outcome(
      "lag",
      "CASE WHEN behind IS NULL THEN 'UNKNOWN' WHEN suspended THEN 'FAIL' WHEN behind > allowed THEN 'WARN' ELSE 'PASS' END",
      "behind",
      "IFF(suspended, 'Suspended. ', '') || 'Seconds behind its sources' || NVL('; the target is ' || allowed, '')",
      `FROM (SELECT DATEDIFF(SECOND, MAX(latest_data_timestamp), CURRENT_TIMESTAMP()) AS behind, MAX(NULLIF(target_lag_sec, 0)) AS allowed,
  ${definition.targetLag === null ? "FALSE" : "MAX(scheduling_state::VARCHAR) ILIKE '%\"SUSPENDED\"%'"} AS suspended
  FROM ${state})`,
    ),
    ...aiColumns.map(({ name: column }) =>
      counting(
        `ai_nulls:${column.value}`,
        "WARN",
        "'Rows with no value. An AI function gives NULL where it fails, and the refresh goes on'",
        `FROM IDENTIFIER(:live) WHERE ${column.text} IS NULL`,
      ),
    ),
  ].map((select) => select.slice(0, -1));
}

export function healthCheck(table: TablePlan): ScriptCheck {
  const subject = finalName(table);
  return {
    name: "refreshes",
    subject,
    about: `${idOf(subject)}: refresh mode, failed refreshes and lag.`,
    declare: ["live VARCHAR;", "live_mode VARCHAR;"],
    statements: [
      ...findTable(table),
      haltIf("live IS NULL", `${idOf(table.definition.name)} does not exist, or this role cannot see it.`, "no_table"),
      `${selectsOf(table).join("\nUNION ALL ")};`,
    ],
    onError: "'FAIL'",
  };
}
