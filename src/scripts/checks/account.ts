/** Checks of what the export could not show: the state of the account, and objects that were not in it. */
import { renderDefinition } from "../../emit/definition";
import { dotted, LAST_RESULT, lookUp, storedName, unquoted } from "../../findings/probes/lookups";
import type { Pipeline, StreamPlan, TablePlan } from "../../plan/types";
import { indent, reflowed } from "../../sql/layout";
import { idOf, lastPart, sqlOf, type Name } from "../../sql/names";
import { counting, outcome, type ScriptCheck } from "./checklist";
import { byTable, isOn, STREAM_NAME, unknownStreamTest } from "./streams";

const MODES = { standard: "DEFAULT", "append-only": "APPEND_ONLY", "insert-only": "INSERT_ONLY" };

export function streamCheck({ name, source, mode }: StreamPlan): ScriptCheck {
  const status = `CASE WHEN "stale"::BOOLEAN OR "mode" <> '${MODES[mode]}' THEN 'FAIL'
    WHEN "stale_after" < DATEADD(DAY, 2, CURRENT_TIMESTAMP())
      OR NOT ${isOn(source)} THEN 'WARN' ELSE 'PASS' END`;
  const note = `'On ' || "table_name" || ', mode ' || "mode" || ', stale after ' || NVL("stale_after"::VARCHAR, '?')`;
  return {
    name: "stream",
    subject: name,
    about: `The stream must be fresh, and be what the export said: a ${mode} stream on that source.`,
    statements: [`DESCRIBE STREAM ${sqlOf(name)};`, outcome("stream", status, "NULL", note, `FROM ${LAST_RESULT}`)],
    onError: "'FAIL'",
  };
}

/** A task needs only the right to write its target, so another role often owns it. */
export function ownershipCheck(target: Name): ScriptCheck {
  const { show, rows } = lookUp("OBJECTS", target);
  const status = `IFF(COUNT_IF(IS_ROLE_IN_SESSION("owner")) > 0, 'PASS', 'WARN')`;
  const note = `NVL('Owner: ' || MAX("owner"), 'Not visible to this role')`;
  return {
    name: "ownership",
    subject: target,
    about: "4_cutover.sql renames the table, so its session needs the role that owns it.",
    statements: [`${show};`, outcome("ownership", status, "NULL", note, rows)],
  };
}

/** The last hour is left out: a run shows in the task history up to 45 minutes late. */
function writersCheck(target: Name, tasks: readonly Name[]): ScriptCheck {
  const names = [...new Set(tasks.map((name) => storedName(lastPart(name))))].join(", ");
  const rows = `FROM SNOWFLAKE.ACCOUNT_USAGE.ACCESS_HISTORY a, LATERAL FLATTEN(INPUT => a.objects_modified) m
WHERE a.query_start_time BETWEEN DATEADD(DAY, -35, CURRENT_TIMESTAMP()) AND DATEADD(HOUR, -1, CURRENT_TIMESTAMP())
  AND ${unquoted("m.value:objectName::VARCHAR")} = ${dotted(target)}
  AND COALESCE(a.root_query_id, a.query_id) NOT IN (
    SELECT query_id FROM SNOWFLAKE.ACCOUNT_USAGE.TASK_HISTORY WHERE name IN (${names}) AND query_id IS NOT NULL)`;
  const note = `'Writes in 35 days that were not by the task' || NVL('. The latest is query ' || MAX_BY(a.query_id, a.query_start_time), '')`;
  return {
    name: "other_writers",
    subject: target,
    about: "Anything else that writes the table would fail after cutover. Needs Enterprise Edition.",
    statements: [counting("other_writers", "WARN", note, rows)],
  };
}

function streamsCheck(target: Name, isUnknown: string): ScriptCheck {
  const note = `'Not in the export: ' || IFF(COUNT(*) = 0, 'none', LISTAGG(${STREAM_NAME}, ', '))`;
  const rows = `FROM ${LAST_RESULT}\nWHERE ${isUnknown}`;
  return {
    name: "other_streams",
    subject: target,
    about: `An unexported stream on ${idOf(target)}, or on a view over it, would fall silent.`,
    statements: ["SHOW STREAMS IN ACCOUNT;", counting("other_streams", "FAIL", note, rows)],
  };
}

/**
 * A materialized view cannot read a dynamic table, and CHANGES() does not follow a name to another table. So those
 * readers fail even if the export has them. `views` are the known views over the target.
 */
function dependantsCheck(target: Name, known: readonly Name[], views: readonly Name[]): ScriptCheck {
  const nameIn = (side: string) => unquoted(`${side}_database || '.' || ${side}_schema || '.' || ${side}_object_name`);
  const unknown = known.length ? ` AND object_name NOT IN (${known.map(dotted).join(", ")})` : "";
  const readers = `SELECT ${nameIn("referencing")} AS object_name,
  ${nameIn("referenced")} AS read_name,
  referencing_object_domain = 'MATERIALIZED VIEW' OR "name" IS NOT NULL AS breaks
FROM SNOWFLAKE.ACCOUNT_USAGE.OBJECT_DEPENDENCIES LEFT JOIN ${LAST_RESULT} ON "refresh_mode" = 'CUSTOM_INCREMENTAL'
  AND "database_name" = referencing_database AND "schema_name" = referencing_schema AND "name" = referencing_object_name
  AND CONTAINS(UPPER(REGEXP_REPLACE("text", '[[:space:]"]', '')), UPPER(REPLACE(referenced_object_name, ' ')) || 'CHANGES(')
WHERE referencing_object_domain NOT IN ('STREAM', 'TASK')`;
  const rows = `FROM (\n${indent(readers)}
) WHERE read_name IN (${[target, ...views].map(dotted).join(", ")}) AND (breaks OR read_name = ${dotted(target)}${unknown})`;
  const status = "CASE WHEN COUNT_IF(breaks) > 0 THEN 'FAIL' WHEN COUNT(*) > 0 THEN 'WARN' ELSE 'PASS' END";
  const note = "LISTAGG(object_name || IFF(breaks, ' would stop refreshing', ' is not in the export'), '; ')";
  return {
    name: "other_dependants",
    subject: target,
    about: `A materialized view or CHANGES() on ${idOf(target)} would break at cutover.`,
    statements: ["SHOW DYNAMIC TABLES IN ACCOUNT;", outcome("other_dependants", status, "COUNT(*)", note, rows)],
  };
}

export function unexportedChecks(pipeline: Pipeline): ScriptCheck[] {
  const { tables, tasks, dependants } = pipeline;
  const writersOf = byTable(tasks, ({ writes }) => writes);
  const unknownStreamOn = unknownStreamTest(pipeline);
  const readersOf = byTable(dependants, ({ reads }) => [reads]);
  const viewsOver = byTable(dependants, ({ kind, reads }) => (kind === "view" ? [reads] : []));
  return tables.flatMap(({ target, task }) =>
    target
      ? [
          writersCheck(target, [task, ...writersOf(target)]),
          streamsCheck(target, unknownStreamOn(target)),
          dependantsCheck(target, readersOf(target), viewsOver(target)),
        ]
      : [],
  );
}

export function definitionCheck({ definition, sources }: TablePlan): ScriptCheck {
  const chained = sources.some(({ shadow }) => shadow);
  const property = (name: string) => `MAX(e.value:properties:${name}::VARCHAR)`;
  const status = `DECODE(${property("is_expect_failure")}, 'false', 'PASS', 'true', 'FAIL', 'UNKNOWN')`;
  const note = `NVL(${property("expect_failure_reason")}, 'Refresh mode ' || ${property("refresh_mode")})`;
  const rows = `FROM (SELECT OBJECT_CONSTRUCT(*) AS explained FROM ${LAST_RESULT}),
  LATERAL FLATTEN(INPUT => PARSE_JSON(GET_IGNORE_CASE(explained, 'effects')::VARCHAR)) e
WHERE e.value:effect_type::VARCHAR = 'DYNAMIC_TABLE_REFRESH'`;
  return {
    name: "definition",
    subject: definition.name,
    about:
      "Snowflake's own verdict on the definition in 2_create.sql. EXPLAIN CHANGES applies nothing." +
      (chained ? " It is UNKNOWN until the tables upstream exist." : ""),
    statements: [
      reflowed(`EXPLAIN CHANGES ${renderDefinition(definition)}`),
      outcome("definition", status, "NULL", note, rows),
    ],
    onError: `IFF(${chained ? "SQLERRM ILIKE '%does not exist%' OR " : ""}SQLERRM ILIKE '%already exists%', 'UNKNOWN', 'FAIL')`,
  };
}
