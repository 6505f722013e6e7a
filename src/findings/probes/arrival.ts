/** Probes of how rows arrive. Snowflake records neither batches nor order, so these can only sample. */
import { indent } from "../../sql/layout";
import { idOf, sqlOf } from "../../sql/names";
import { tablesIn } from "../wording";
import { countRepeats, countRows, isNull } from "./data";
import { AT_SINCE, halfwayProbe, perTable, snapshotProbes } from "./history";
import {
  cannotKnow,
  fromWhere,
  NO_SINGLE_KEY,
  numbered,
  probe,
  selectOver,
  type Probe,
  type ProbeSubject,
} from "./probe";

export function batchProbes(subject: ProbeSubject): Probe[] {
  const { rows } = subject;
  if (!rows?.key.length) return [cannotKnow(subject, NO_SINGLE_KEY)];
  return perTable(subject, (table, stream) => {
    const pending = `(SELECT * FROM ${sqlOf(stream)} WHERE METADATA$ACTION = 'INSERT')`;
    const counting = `SELECT (
${indent(countRepeats(selectOver(rows, rows.key, table, pending)))}
) AS found, (
${indent(countRepeats(`SELECT ${rows.key.join(", ")}\n${fromWhere(rows)}`))}
) AS repeated`;
    const note =
      `${idOf(stream)}: keys with several rows in the next batch. ` +
      `UNKNOWN means that ${idOf(table)} repeats keys, and past batches are not recorded.`;
    const status = "CASE WHEN found > 0 THEN 'FAIL' WHEN repeated = 0 THEN 'PASS' ELSE 'UNKNOWN' END";
    return probe(subject, note, counting, { status });
  });
}

export function orderProbes(subject: ProbeSubject): Probe[] {
  const { rows, transform } = subject;
  if (!rows?.key.length || !rows.order.length) return [cannotKnow(subject, NO_SINGLE_KEY)];
  const ranking = rows.order.map(({ sql }) => sql);
  const nulls = probe(subject, `${tablesIn(subject)}: rows with a NULL ranking`, countRows(rows, ranking.map(isNull)));

  const [key, rank] = [numbered("k", rows.key), numbered("r", ranking)];
  // Where the newest row wins, the ranking runs against the order of arrival.
  const newestFirst = transform ? transform !== "first-per-key" : rows.order[0]?.descending;
  const arrival = rows.order.map(({ descending }, i) => `r${i + 1}${descending === newestFirst ? "" : " DESC"}`);
  const late = perTable(subject, (table, stream) => {
    const side = (recent: number, source: string) =>
      selectOver(rows, [`${recent} AS recent`, ...key.items, ...rank.items], table, `(SELECT * FROM ${source})`);
    const earlier = side(0, `${sqlOf(table)} ${AT_SINCE}`);
    const recent = side(
      1,
      `${sqlOf(table)} CHANGES(INFORMATION => DEFAULT) ${AT_SINCE} WHERE METADATA$ACTION = 'INSERT'`,
    );
    const counting = `SELECT COUNT(*) AS found FROM (
  SELECT recent FROM (
${indent(`${earlier}\nUNION ALL\n${recent}`, "    ")}
  )
  QUALIFY recent > LEAD(recent) OVER (PARTITION BY ${key.names.join(", ")} ORDER BY ${arrival.join(", ")}, recent)
)`;
    return halfwayProbe(subject, "recent rows that came late", counting, table, stream);
  });
  return [nulls, ...late];
}

export function watermarkProbes(subject: ProbeSubject): Probe[] {
  const { rows } = subject;
  const [value] = subject.expressions;
  if (!rows || !value) return [cannotKnow(subject, NO_SINGLE_KEY)];
  const nulls = probe(subject, `${tablesIn(subject)}: rows with a NULL watermark`, countRows(rows, [isNull(value)]));
  const late = snapshotProbes(subject, "recent rows that came late", (then, now, table) => {
    const values = (versions: string) => indent(selectOver(rows, [`${value} AS mark`], table, `(${versions})`));
    return `SELECT COUNT(*) AS found FROM (
${values(`${now} EXCEPT ${then}`)}
)
WHERE mark <= (SELECT MAX(mark) FROM (
${values(then)}
))`;
  });
  return [nulls, ...late];
}
