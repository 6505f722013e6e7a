/** Probes of what happened to the source. They see as far back as retention reaches, and pass only if that is all. */
import { indent } from "../../sql/layout";
import { idOf, sqlOf, type Name } from "../../sql/names";
import { LAST_RESULT, lookUp } from "./lookups";
import {
  cannotKnow,
  NO_SINGLE_KEY,
  numbered,
  probe,
  selectOver,
  streamOn,
  type Probe,
  type ProbeSubject,
} from "./probe";

export const AT_SINCE = "AT(TIMESTAMP => :since::TIMESTAMP_LTZ)";
export const SAW_EVERYTHING = ":since <= :stream_created";
const WITHIN_RETENTION = "UNKNOWN means none within retention; older history is gone.";

/** Once cleanup has dropped the stream, its history counts as out of reach. */
function findCreation(name: Name, kinds = "STREAMS"): string[] {
  const { show, rows } = lookUp(kinds, name);
  return [show, `SELECT COALESCE(MIN("created_on"), TO_TIMESTAMP_LTZ(0)) INTO :stream_created\n  ${rows}`];
}

/**
 * Sets `since` to the creation of the stream, or with none of the table. If that is out of reach, it is ten minutes
 * short of the table's retention.
 */
export function findWindow(table: Name, stream: Name | undefined): string[] {
  return [
    ...(stream ? findCreation(stream) : findCreation(table, "TABLES")),
    `SHOW PARAMETERS LIKE 'DATA_RETENTION_TIME_IN_DAYS' IN TABLE ${sqlOf(table)}`,
    `SELECT GREATEST(:stream_created, DATEADD(MINUTE, 10 - 1440 * "value"::INT, CURRENT_TIMESTAMP()))
  INTO :since FROM ${LAST_RESULT}`,
  ];
}

export function perTable(subject: ProbeSubject, probeTable: (table: Name, stream: Name) => Probe): Probe[] {
  const probes = subject.tables.flatMap((table) => {
    if (subject.external?.some((name) => idOf(name) === idOf(table)))
      return [cannotKnow(subject, `An external catalog manages ${idOf(table)}, so ask its owner, or rely on parity.`)];
    const stream = streamOn(table, subject);
    return stream ? [probeTable(table, stream)] : [];
  });
  return probes.length ? probes : [cannotKnow(subject, "No stream tells how far back to look.")];
}

const HALFWAY = "since := DATEADD(SECOND, DATEDIFF(SECOND, since, CURRENT_TIMESTAMP()) / 2, since)";

/** `counting` looks at the table as it was halfway through the history that can still be read. */
export function halfwayProbe(subject: ProbeSubject, counted: string, counting: string, table: Name, stream?: Name) {
  const note = `${idOf(table)}: ${counted}. This samples one point in time, so it cannot pass.`;
  const setup = [...findWindow(table, stream), HALFWAY];
  return probe(subject, note, counting, { setup, status: "IFF(found > 0, 'FAIL', 'UNKNOWN')", partial: true });
}

/**
 * A table with no stream may have no change tracking, so it is compared with itself at one earlier time. `counting` is
 * given the query of its rows then, and now.
 */
export function snapshotProbes(
  subject: ProbeSubject,
  counted: string,
  counting: (then: string, now: string, table: Name) => string,
): Probe[] {
  return subject.tables.map((table) => {
    const now = `SELECT * FROM ${sqlOf(table)}`;
    return halfwayProbe(subject, counted, counting(`${now} ${AT_SINCE}`, now, table), table);
  });
}

export const goneRowProbes = (subject: ProbeSubject): Probe[] =>
  snapshotProbes(
    subject,
    "rows updated or deleted",
    (then, now) => `SELECT COUNT(*) AS found FROM (${then} EXCEPT ${now})`,
  );

/** With no row ids, a deleted row and a changed key both show as a key that is gone. */
export function goneKeyProbes(subject: ProbeSubject): Probe[] {
  const { rows } = subject;
  if (!rows?.key.length) return [cannotKnow(subject, NO_SINGLE_KEY)];
  return snapshotProbes(subject, "keys that are gone", (then, now, table) => {
    const keys = (versions: string) => indent(selectOver(rows, rows.key, table, `(${versions})`));
    return `SELECT COUNT(*) AS found FROM (\n${keys(then)}\n  EXCEPT\n${keys(now)}\n)`;
  });
}

/**
 * Net changes hide a row that was inserted and then changed within the window. The append-only changes still have
 * it as it was inserted, so that version is gone unless the net changes have the same values.
 */
function rowVersions(table: Name, withNew: boolean): string {
  const changes = (information: string, without: string) =>
    `SELECT * EXCLUDE (${without}) FROM ${sqlOf(table)}\n    CHANGES(INFORMATION => ${information}) ${AT_SINCE}`;
  const net = (action: string) =>
    `SELECT * EXCLUDE (METADATA$ACTION) FROM row_changes WHERE METADATA$ACTION = '${action}'`;
  const written = withNew ? `row_versions_new AS (\n  ${net("INSERT")}\n), ` : "";
  return `WITH row_changes AS (${changes("DEFAULT", "METADATA$ISUPDATE")}), ${written}row_versions_gone AS (
  (${net("DELETE")}
  UNION ALL ${changes("APPEND_ONLY", "METADATA$ACTION, METADATA$ISUPDATE")})
  EXCEPT ${net("INSERT")})`;
}

/** `counting` reads `row_versions_gone`, since updated or deleted, and `row_versions_new`, since written. */
export function historyProbes(subject: ProbeSubject, counted: string, counting: (table: Name) => string): Probe[] {
  return perTable(subject, (table, stream) => {
    const count = counting(table);
    const versions = rowVersions(table, count.includes("row_versions_new"));
    return probe(subject, `${idOf(table)}: ${counted}. ${WITHIN_RETENTION}`, `${versions}\n${count}`, {
      setup: findWindow(table, stream),
      status: `CASE WHEN found > 0 THEN 'FAIL' WHEN ${SAW_EVERYTHING} THEN 'PASS' ELSE 'UNKNOWN' END`,
      partial: true,
    });
  });
}

export function keyChangeProbes(subject: ProbeSubject): Probe[] {
  const { rows } = subject;
  if (!rows?.key.length || !subject.streams.length) return goneKeyProbes(subject);
  const { names, items } = numbered("k", rows.key);
  const columns = names.join(", ");
  return historyProbes(subject, "rows whose key changed or was used again", (table) => {
    const keys = (versions: string) =>
      indent(selectOver(rows, ["METADATA$ROW_ID AS row_id", ...items], table, versions));
    return `, keys_new AS (
${keys("row_versions_new")}
), keys_lost AS (
${keys("row_versions_gone")}
  EXCEPT SELECT * FROM keys_new
)
SELECT COUNT(*) AS found FROM (
  SELECT row_id FROM keys_lost WHERE row_id IN (SELECT row_id FROM keys_new)
  UNION
  SELECT keys_lost.row_id FROM keys_lost JOIN keys_new USING (${columns})
)`;
  });
}

export function earlyRowProbes(subject: ProbeSubject): Probe[] {
  return perTable(subject, (table, stream) =>
    probe(
      subject,
      `${idOf(table)}: rows that predate ${idOf(stream)}. Accept this check if they were loaded another way.`,
      `SELECT COUNT(*) AS found FROM ${sqlOf(table)} AT(TIMESTAMP => :stream_created::TIMESTAMP_LTZ)`,
      { setup: findCreation(stream) },
    ),
  );
}
