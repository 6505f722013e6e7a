/** The portable core of the parity script: one SELECT with a row per check. */
import { sqlOf } from "../sql/names";
import { quoteString } from "../sql/strings";
import {
  acceptance,
  columnCheck,
  fieldsOf,
  IN_FLIGHT,
  isFloat,
  watchedUpstream,
  type ParityField,
  type ParityFields,
} from "./parity-checks";
import { leavesKeysOut, prefixFor, rowCtes, withClause, wrapped, type ParityCte } from "./parity-rows";
import type { Comparison } from "./types";

interface Check {
  readonly name: string;
  /** An aggregate over the rows or the keys at rest. That of the keys in flight is a subquery. */
  readonly count: string;
  /** The checks of columns share `COLUMN_NOTE`. */
  readonly note?: string;
}

const AT_REST = "NOT in_flight";
const COLUMN_NOTE = "Changed keys that differ here";
const DUPLICATED = "old_n > 0 AND new_n > 0 AND old_n <> new_n";
const CHANGED = "same_n AND only_old > 0";

function checksOf(comparison: Comparison, fields: ParityFields, prefix: string): Check[] {
  const busy = leavesKeysOut(comparison, fields);
  const totals = [
    { name: "row_count", count: "ABS(SUM(old_n - new_n))", note: "Difference in the number of rows" },
    { name: "missing_rows", count: "SUM(only_old)", note: "Rows or copies only in the old table" },
    { name: "extra_rows", count: "SUM(only_new)", note: "Rows or copies only in the new table" },
  ];
  if (!fields.key.length) return totals;
  const keys = (condition: string) => `COUNT_IF(${condition})`;
  const inFlight = {
    name: IN_FLIGHT,
    count: `(SELECT COUNT(*) FROM ${prefix}keys WHERE in_flight AND only_old + only_new > 0)`,
    note: "Keys that differ while the stream still holds rows for them. They are left out",
  };
  return [
    ...totals,
    { name: "missing_keys", count: keys("new_n = 0"), note: "Keys only in the old table" },
    { name: "extra_keys", count: keys("old_n = 0"), note: "Keys only in the new table" },
    { name: "duplicated_keys", count: keys(DUPLICATED), note: "Keys with more rows in one table than in the other" },
    { name: "changed_keys", count: keys(CHANGED), note: "Keys whose values differ" },
    ...(busy ? [inFlight] : []),
    ...fields.values.map(({ column, alias }) => ({
      name: columnCheck(column.name),
      count: keys(`same_n AND ${alias}_diff`),
    })),
  ];
}

/** Signed hashes cancel out where both sides hold the same values equally often, NULLs and duplicates included. */
function differs(field: ParityField): string {
  const test = isFloat(field) ? `COUNT_IF(${field.alias}_apart) > 0` : `SUM(net * HASH(${field.alias})) <> 0`;
  return `${test} AS ${field.alias}_diff`;
}

function keyCtes({ key, values }: ParityFields, prefix: string, rows: string): ParityCte[] {
  if (!key.length) return [];
  const groups = wrapped([...key.map(({ alias }) => alias), "in_flight"]);
  const sums = ["old_n", "new_n", "only_old", "only_new"].map((name) => `SUM(r.${name}) AS ${name}`);
  const tests = ["SUM(net) = 0 AS same_n", ...values.map(differs)];
  const items = wrapped([...key.map(({ alias }) => alias), "in_flight", ...sums, ...tests]);
  return [[`${prefix}keys`, `SELECT ${items}\nFROM ${rows} r GROUP BY ${groups}`]];
}

/** True if a stream holds rows whose keys are unknown. Those rows could explain any difference. */
function unsettled(comparison: Comparison, fields: ParityFields): string | null {
  const streams = [...(leavesKeysOut(comparison, fields) ? [] : comparison.streams), ...watchedUpstream(comparison)];
  return streams.length
    ? `${streams.map((name) => `(SELECT COUNT(*) FROM ${sqlOf(name)})`).join("\n      + ")} > 0`
    : null;
}

/**
 * One row with the worst status that `parityQuery` would give. Every difference shows in the whole rows, so the finer
 * checks matter only where the config accepts one.
 */
export function verdictQuery(comparison: Comparison): string {
  if (Object.keys(comparison.accepted).length) return parityQuery(comparison);
  const [fields, prefix] = [fieldsOf(comparison), prefixFor(comparison)];
  const waiting = unsettled(comparison, fields);
  const differing = `WHEN found > 0 THEN ${waiting ? `IFF(${waiting}, 'INCONCLUSIVE', 'FAIL')` : "'FAIL'"}`;
  const allBusy = leavesKeysOut(comparison, fields)
    ? `\n    WHEN COUNT_IF(${AT_REST}) = 0 AND SUM(only_old + only_new) > 0 THEN 'INCONCLUSIVE'`
    : "";
  return `${withClause(rowCtes(comparison, fields, prefix))}
SELECT 'rows' AS check_name, COUNT_IF(${AT_REST} AND only_old + only_new > 0) AS found, '' AS note,
  CASE ${differing}${allBusy} ELSE 'PASS' END AS status
FROM ${prefix}rows`;
}

/**
 * Gives CHECK_NAME, STATUS, FOUND and NOTE. It only selects from the streams, which leaves their offsets alone.
 * `differences` is SQL for the result of `differencesQuery`, where that has run already.
 */
export function parityQuery(comparison: Comparison, differences?: string): string {
  const fields = fieldsOf(comparison);
  const prefix = prefixFor(comparison);
  const keyed = fields.key.length > 0;
  const busy = leavesKeysOut(comparison, fields);
  const checks = checksOf(comparison, fields, prefix);
  const waiting = unsettled(comparison, fields);

  const acceptsAny = Object.keys(comparison.accepted).length > 0;
  const totals: string[] = [];
  const accepted: number[] = [];
  const listed: string[] = [];
  const picks = ["*", "COALESCE(DECODE(c.place"];
  checks.forEach(({ name, count, note }, i) => {
    const place = i + 1;
    const reason = acceptsAny ? acceptance(comparison, keyed, name) : undefined;
    const said = reason ?? note;
    if (reason) accepted.push(place);
    if (name !== IN_FLIGHT) totals.push(`${count} AS n${place}`);
    listed.push(`(${place}, ${quoteString(name)}, ${said ? quoteString(said) : "NULL"})`);
    picks.push(`${place}, ${name === IN_FLIGHT ? count : `n${place}`}`);
  });
  if (busy) totals.push("COUNT(*) AS at_rest");
  const rows = differences ?? `${prefix}rows`;
  const counted = `${keyed ? `${prefix}keys` : rows}${busy ? ` WHERE ${AT_REST}` : ""}`;
  const ctes: ParityCte[] = [
    ...(differences ? [] : rowCtes(comparison, fields, prefix)),
    ...keyCtes(fields, prefix, rows),
    [`${prefix}totals`, `SELECT ${wrapped(totals)}\nFROM ${counted}`],
  ];
  const verdicts = [
    `WHEN found = 0${accepted.length ? ` OR place IN (${accepted.join(", ")})` : ""} THEN 'PASS'`,
    // With every key in flight, nothing was compared.
    ...(busy ? [`WHEN check_name = '${IN_FLIGHT}' THEN IFF(at_rest > 0, 'PASS', 'INCONCLUSIVE')`] : []),
    ...(waiting ? [`WHEN ${waiting} THEN 'INCONCLUSIVE'`] : []),
  ];
  const note = checks.every((check) => check.note) ? "said" : `NVL(said, ${quoteString(COLUMN_NOTE)})`;
  return `${withClause(ctes)}
SELECT check_name, CASE ${verdicts.join("\n  ")} ELSE 'FAIL' END AS status, found,
  ${note} AS note
FROM (SELECT ${wrapped(picks)}), 0) AS found
  FROM ${prefix}totals CROSS JOIN (VALUES ${wrapped(listed)}
) AS c (place, check_name, said)) ORDER BY place`;
}
