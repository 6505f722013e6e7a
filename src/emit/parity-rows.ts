/** The common table expressions that line the two tables up. Each table is named once, however wide it is. */
import { closed, filled, indent, oneLine } from "../sql/layout";
import { lastPart, sqlOf } from "../sql/names";
import { fieldsOf, isFloat, watchedUpstream, type ParityField, type ParityFields } from "./parity-checks";
import type { Comparison } from "./types";

/** Sums of floats depend on the order of their terms. It is relative, and absolute for values near zero. */
const FLOAT_TOLERANCE = "1e-9";

const HEAD_WIDTH = 130;

export type ParityCte = readonly [name: string, query: string];

/** Items with commas between them, on as few lines as fit. */
export const wrapped = (items: readonly string[]): string => filled(items, "  ", ",");

/** Each query starts beside its name, where that fits. */
export function withClause(ctes: readonly ParityCte[]): string {
  const defined = ctes.map(([name, query]) => {
    const body = indent(closed(oneLine(query)));
    const fits = name.length + body.search(/\n|$/) < HEAD_WIDTH;
    return `${name} AS (${fits ? body.trimStart() : `\n${body}`})`;
  });
  return `WITH ${defined.join(",\n")}`;
}

/** A prefix for our own names that no table of the comparison starts with, since a CTE would hide that table. */
export function prefixFor(comparison: Comparison): string {
  const { oldTable, newTable, streams, keysInFlight } = comparison;
  const names = [oldTable, newTable, ...streams, ...watchedUpstream(comparison)].map((name) => lastPart(name).value);
  const taken = [...names, keysInFlight ?? "", comparison.rowsInFlight ?? ""].join(" ").toLowerCase();
  let prefix = "parity_";
  while (taken.includes(prefix)) prefix += "_";
  return prefix;
}

/** Geospatial and structured values cannot be grouped as they are. */
function comparable({ column: { name, type } }: ParityField): string {
  if (type?.family === "geospatial") return `ST_ASEWKT(${name.text})`;
  return type?.family === "structured" ? `CAST(${name.text} AS VARIANT)` : name.text;
}

/** Over a row of `matched`. The comparison is strict, and uses the smaller value, so that an infinite value never counts as equal to a finite one. */
function floatsApart({ alias }: ParityField): string {
  const [a, b] = [`old_${alias}`, `new_${alias}`];
  const close = `ABS(${a} - ${b}) < ${FLOAT_TOLERANCE} * (1 + LEAST(ABS(${a}), ABS(${b})))`;
  return `${a} IS DISTINCT FROM ${b}\n    AND NOT COALESCE(${close}, FALSE) AS ${alias}_apart`;
}

export function leavesKeysOut(comparison: Comparison, { key }: ParityFields): boolean {
  return key.length > 0 && comparison.keysInFlight !== null;
}

/**
 * Ends in `<prefix>rows`: a row for each distinct row of either table, with its copies on each side (`old_n`, `new_n`),
 * their difference (`net`), how many of them the other side lacks (`only_old`, `only_new`), and whether its key is `in_flight`.
 * Floats cannot be grouped within a tolerance, so rows that agree on all else are paired off in the floats' order.
 */
export function rowCtes(comparison: Comparison, fields: ParityFields, prefix: string): ParityCte[] {
  const all = [...fields.key, ...fields.values];
  const floats = fields.values.filter(isFloat);
  const exact = [...fields.key, ...fields.values.filter((field) => !isFloat(field))].map(({ alias }) => alias);
  const ctes: ParityCte[] = [];

  const named = (field: ParityField) => `${comparable(field)} AS ${field.alias}`;
  const loaded = comparison.rowsInFlight ? `\nWHERE NOT COALESCE(${comparison.rowsInFlight}, FALSE)` : "";
  const side = (items: readonly string[], from: string) => oneLine(`SELECT ${wrapped(items)}\nFROM ${from}`);
  const both = `${side([...all.map(named), "1 AS is_old"], sqlOf(comparison.oldTable))}
UNION ALL ${side([...all.map(comparable), "0"], sqlOf(comparison.newTable) + loaded)}`;
  const numbered = (): string => {
    const order = wrapped(floats.map(({ alias }) => alias));
    const nth = `ROW_NUMBER() OVER (PARTITION BY ${wrapped(["is_old", ...exact])} ORDER BY ${order}) AS nth`;
    return `SELECT *, ${nth}\nFROM (\n${indent(both)}\n)`;
  };
  ctes.push([`${prefix}both`, floats.length ? numbered() : both]);

  const groups = floats.length ? [...exact, "nth"] : exact;
  const sides = floats.flatMap(({ alias }) => [
    `MAX(IFF(is_old = 1, ${alias}, NULL)) AS old_${alias}`,
    `MAX(IFF(is_old = 0, ${alias}, NULL)) AS new_${alias}`,
  ]);
  const counts = ["SUM(is_old) AS old_n", "SUM(1 - is_old) AS new_n"];
  const grouping = groups.length ? ` GROUP BY ${wrapped(groups)}` : "";
  ctes.push([`${prefix}matched`, `SELECT ${wrapped([...groups, ...sides, ...counts])}\nFROM ${prefix}both${grouping}`]);

  const busy = leavesKeysOut(comparison, fields);
  if (busy) {
    const pending = oneLine(comparison.keysInFlight ?? "");
    const subquery = /\n|--|\/\//.test(pending) ? `(\n${indent(pending)}\n)` : `(${pending})`;
    const keys = `SELECT DISTINCT ${wrapped([...fields.key.map(named), "1 AS busy"])}`;
    ctes.push([`${prefix}in_flight`, `${keys}\nFROM ${subquery}`]);
  }
  const apart = floats.map(({ alias }) => `${alias}_apart`).join(" OR ");
  const shared = floats.length ? `IFF(${apart}, 0, LEAST(old_n, new_n))` : "LEAST(old_n, new_n)";
  const items = [
    `m.*, old_n - new_n AS net, ${busy ? "f.busy IS NOT NULL" : "FALSE"} AS in_flight`,
    ...floats.map(floatsApart),
    `${shared} AS shared_n, old_n - shared_n AS only_old, new_n - shared_n AS only_new`,
  ];
  const sameKey = oneLine(fields.key.map(({ alias }) => `m.${alias} IS NOT DISTINCT FROM f.${alias}`).join("\n  AND "));
  const from = `${prefix}matched m${busy ? ` LEFT JOIN ${prefix}in_flight f ON ${sameKey}` : ""}`;
  return [...ctes, [`${prefix}rows`, `SELECT ${items.join(",\n  ")}\nFROM ${from}`]];
}

/**
 * From `rowCtes`, all the rows of each key that differs, and one more row that shows whether any key is not in
 * flight. The checks and the sample both read this result, so the tables are scanned once.
 */
export function differencesQuery(comparison: Comparison): string {
  const [fields, prefix] = [fieldsOf(comparison), prefixFor(comparison)];
  const witness = leavesKeysOut(comparison, fields) ? " OR ROW_NUMBER() OVER (ORDER BY in_flight) = 1" : "";
  const filter = fields.key.length
    ? `QUALIFY SUM(only_old + only_new) OVER (PARTITION BY ${wrapped(fields.key.map(({ alias }) => alias))}) > 0${witness}`
    : "WHERE only_old + only_new > 0";
  return `${withClause(rowCtes(comparison, fields, prefix))}\n${oneLine(`SELECT * FROM ${prefix}rows\n${filter}`)}`;
}
