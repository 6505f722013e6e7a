/** Probes of the rows as they are now. They are plain SQL, with nothing that only Snowflake has. */
import { indent } from "../../sql/layout";
import { idOf, quoteIdentifier } from "../../sql/names";
import { parseDataType } from "../../sql/parse";
import type { SourceRows } from "../types";
import { tablesIn } from "../wording";
import {
  cannotKnow,
  fromWhere,
  NO_SINGLE_KEY,
  presentProbe,
  probe,
  wholeTable,
  type Probe,
  type ProbeSubject,
} from "./probe";

export function countRows(rows: SourceRows, conditions: readonly string[]): string {
  return `SELECT COUNT(*) AS found\n${fromWhere(rows, conditions.join(conditions.length > 3 ? "\n  OR " : " OR "))}`;
}

export function isNull(sql: string): string {
  return /^[\w.$]+$/.test(sql) ? `${sql} IS NULL` : `(${sql}) IS NULL`;
}

/** Counts the groups of several rows in a SELECT. GROUP BY ALL keeps a constant key from being read as a position. */
export function countRepeats(select: string, counted = "*"): string {
  return `SELECT COUNT(*) AS found FROM (\n${indent(`${select}\nGROUP BY ALL HAVING COUNT(${counted}) > 1`)}\n)`;
}

/** With no single query, each table is probed for the columns themselves. */
function columnProbes(subject: ProbeSubject, probeTable: (rows: SourceRows, columns: string[], name: string) => Probe) {
  const columns = subject.columns.map(quoteIdentifier);
  if (!columns.length || !subject.tables.length) return [cannotKnow(subject, "No source column to probe is known.")];
  return subject.tables.map((table) => probeTable(wholeTable(table), columns, idOf(table)));
}

export function nullProbes(subject: ProbeSubject, counted: string, filter: (where: string) => string): Probe[] {
  const { rows, expressions } = subject;
  if (!rows || !expressions.length) {
    return columnProbes(subject, (table, columns, name) =>
      presentProbe(subject, `${name}: ${counted}`, countRows(table, columns.map(isNull))),
    );
  }
  const filtered = { ...rows, where: rows.where === null ? null : filter(rows.where) };
  return [presentProbe(subject, `${tablesIn(subject)}: ${counted}`, countRows(filtered, expressions.map(isNull)))];
}

/**
 * The condition that storing changes a value. Snowflake compares text in the other side's type, which rounds it in the
 * same way, so the value is also read in a wider type. A DOUBLE is exact to 15 digits.
 */
function rounds(sql: string, type: string): string {
  const stored = `CAST(${sql} AS ${type})`;
  const { family, sql: name } = parseDataType(type);
  const plain = `(${sql}) <> ${stored}`;
  if (family === "number") return `${plain}\n  OR ABS(CAST(${sql} AS DOUBLE) - ${stored}) > 1e-15 * ABS(${stored})`;
  if (family !== "date" && !family.startsWith("time")) return plain;
  return `${plain} OR CAST(${sql} AS ${family === "date" ? "TIMESTAMP_NTZ" : name.replace(/\(\d\)/, "")}(9)) <> ${stored}`;
}

/** `'007'` and `'7'` are each stored unrounded, and still become one key. */
const collisions = (rows: SourceRows, sql: string, type: string): string =>
  countRepeats(`SELECT CAST(${sql} AS ${type})\n${fromWhere(rows)}`, `DISTINCT ${sql}`);

export function roundingProbes(subject: ProbeSubject): Probe[] {
  const { rows, expressions, details } = subject;
  const typed = expressions.flatMap((sql, i) => (details[i] ? [[sql, details[i]] as const] : []));
  if (rows && typed.length) {
    const tables = tablesIn(subject);
    const misfits = typed.map((value) => rounds(...value));
    const keys = typed.filter(([sql]) => rows.key.some((part) => part.includes(sql)));
    return [
      presentProbe(subject, `${tables}: rows whose value would be rounded`, countRows(rows, misfits)),
      ...keys.map((key) => presentProbe(subject, `${tables}: keys with several spellings`, collisions(rows, ...key))),
      ...(typed.length < expressions.length ? [cannotKnow(subject, "The type of a target column is not known.")] : []),
    ];
  }
  const [type] = details;
  if (!type) return [cannotKnow(subject, "The target's type is not known.")];
  return columnProbes(subject, (table, columns, name) => {
    const note = `${name}: rows whose own columns do not fit ${type}. What is computed from them cannot be probed.`;
    const misfits = columns.map((column) => rounds(column, type));
    return probe(subject, note, countRows(table, misfits), { status: "'UNKNOWN'" });
  });
}

export function repeatProbes(
  subject: ProbeSubject,
  counted: string,
  by: (rows: SourceRows) => readonly string[],
): Probe[] {
  const { rows } = subject;
  if (!rows || !by(rows).length) return [cannotKnow(subject, NO_SINGLE_KEY)];
  const counting = countRepeats(`SELECT ${by(rows).join(", ")}\n${fromWhere(rows)}`);
  return [presentProbe(subject, `${tablesIn(subject)}: ${counted}`, counting)];
}

export function unlistedValueProbes(subject: ProbeSubject): Probe[] {
  const { rows, expressions, details } = subject;
  if (!rows) return [cannotKnow(subject, NO_SINGLE_KEY)];
  const others = countRows(rows, [`NOT COALESCE((${expressions[0]}) IN (${details.join(", ")}), FALSE)`]);
  return [presentProbe(subject, `${tablesIn(subject)}: rows with another value`, others)];
}
