/** What a table has that no dynamic table can, a sentence each. */
import type { Column, Grant, Table } from "../catalog/types";
import { listOf, sentences } from "../util/wording";

const LOST_OPTIONS = Object.entries({
  ERROR_LOGGING: "ERROR_LOGGING does not carry over: a bad row fails the refresh instead of going to the error table.",
  ENABLE_SCHEMA_EVOLUTION: "ENABLE_SCHEMA_EVOLUTION does not carry over: the definition fixes the columns.",
  CATALOG_SYNC: "CATALOG_SYNC does not carry over. Set it again, or other engines will not find the table.",
  STORAGE_SERIALIZATION_POLICY: "STORAGE_SERIALIZATION_POLICY cannot be stated, so that of the schema applies.",
});

/** The columns that pass the test, as a list for a sentence. Empty if none does. */
export function namesWhere(columns: readonly Column[], test: (column: Column) => unknown): string {
  return listOf(columns.filter(test).map(({ name }) => name.value));
}

export function columnChanges(columns: readonly Column[]): string[] {
  const required = namesWhere(columns, ({ notNull }) => notNull);
  const defaulted = namesWhere(columns, (column) => column.default !== null || column.identity);
  const virtual = namesWhere(columns, ({ computed }) => computed !== null);
  return [
    required && `NOT NULL is no longer enforced on ${required}: a NULL that would have failed the task is stored.`,
    defaulted && `No default is declared on ${defaulted} any more. The definition gives the values.`,
    virtual && `The values of ${virtual} are stored, no longer virtual.`,
  ].filter(Boolean);
}

export function tableChanges({ keys, extras, properties, variety }: Table, bulkGrants: readonly Grant[]): string[] {
  const declared = keys.map(({ kind, columns }) => `${kind} (${columns.map(({ value }) => value).join(", ")})`);
  const grants = [...new Set(bulkGrants.map(({ privilege, grantee }) => `${privilege} to ${grantee}`))];
  return sentences([
    declared.length > 0 &&
      `A dynamic table is created without ${listOf(declared)}.` +
        (keys.some(({ rely }) => rely) ? " Add a RELY key again with ALTER TABLE … ADD CONSTRAINT." : ""),
    variety === "hybrid" && "The table is no longer hybrid: it has no indexes, and enforces no key.",
    extras.length > 0 && `Not carried over: ${listOf(extras)}.`,
    ...LOST_OPTIONS.map(
      ([name, sentence]) => name in properties && !/^'?FALSE/i.test(properties[name] ?? "") && sentence,
    ),
    grants.length > 0 &&
      `Grants on ALL or FUTURE TABLES do not cover dynamic tables (${listOf(grants)}). Grant them on DYNAMIC TABLES too.`,
  ]);
}
