/** Probes of the rows as they are now. They are plain SQL, with nothing that only Snowflake has. */
import { indent } from "../../sql/layout";
import { idOf, quoteIdentifier } from "../../sql/names";
import type { SourceRows } from "../types";
import { tablesIn } from "../wording";
import { cannotKnow, fromWhere, NO_SINGLE_KEY, probe, wholeTable, type Probe, type Subject } from "./probe";

export function countRows(rows: SourceRows, conditions: readonly string[]): string {
  return `SELECT COUNT(*) AS found\n${fromWhere(rows, conditions.join(conditions.length > 3 ? "\n  OR " : " OR "))}`;
}

export function isNull(sql: string): string {
  return /^[\w.$]+$/.test(sql) ? `${sql} IS NULL` : `(${sql}) IS NULL`;
}

/** Counts the groups of several rows in a SELECT. GROUP BY ALL keeps a constant key from being read as a position. */
export function countRepeats(select: string): string {
  return `SELECT COUNT(*) AS found FROM (\n${indent(`${select}\nGROUP BY ALL HAVING COUNT(*) > 1`)}\n)`;
}

/** With no single query, each table is probed for the columns themselves. */
function columnProbes(subject: Subject, probeTable: (rows: SourceRows, columns: string[], name: string) => Probe) {
  const columns = subject.columns.map(quoteIdentifier);
  if (!columns.length || !subject.tables.length) return [cannotKnow(subject, "No source column to probe is known.")];
  return subject.tables.map((table) => probeTable(wholeTable(table), columns, idOf(table)));
}

export function nullProbes(subject: Subject, counted: string, filter: (where: string) => string): Probe[] {
  const { rows, expressions } = subject;
  if (!rows || !expressions.length) {
    return columnProbes(subject, (table, columns, name) =>
      probe(subject, `${name}: ${counted}`, countRows(table, columns.map(isNull))),
    );
  }
  const filtered = { ...rows, where: rows.where === null ? null : filter(rows.where) };
  return [probe(subject, `${tablesIn(subject)}: ${counted}`, countRows(filtered, expressions.map(isNull)))];
}

export function roundingProbes(subject: Subject): Probe[] {
  const { rows, expressions, details } = subject;
  const rounds = (sql: string, type: string) => `(${sql}) <> CAST(${sql} AS ${type})`;
  const conditions = expressions.flatMap((sql, i) => (details[i] ? [rounds(sql, details[i])] : []));
  if (rows && conditions.length) {
    return [probe(subject, `${tablesIn(subject)}: rows whose value would be rounded`, countRows(rows, conditions))];
  }
  const [type] = details;
  if (!type) return [cannotKnow(subject, "The target's type is not known.")];
  return columnProbes(subject, (table, columns, name) => {
    const note = `${name}: rows whose own columns do not fit ${type}. What is computed from them cannot be probed.`;
    const misfits = columns.map((column) => rounds(column, type));
    return probe(subject, note, countRows(table, misfits), { status: "'UNKNOWN'" });
  });
}

export function repeatProbes(subject: Subject, counted: string, by: (rows: SourceRows) => readonly string[]): Probe[] {
  const { rows } = subject;
  if (!rows || !by(rows).length) return [cannotKnow(subject, NO_SINGLE_KEY)];
  const counting = countRepeats(`SELECT ${by(rows).join(", ")}\n${fromWhere(rows)}`);
  return [probe(subject, `${tablesIn(subject)}: ${counted}`, counting)];
}
