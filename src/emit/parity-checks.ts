/** What a parity check compares, under which names, and which differences the user has accepted. */
import type { Identifier, Name } from "../sql/names";
import type { ComparedColumn, Comparison } from "./types";

/** A column with a generated alias, so that its name cannot collide with the query's own columns. */
export interface ParityField {
  readonly column: ComparedColumn;
  readonly alias: string;
}

export interface ParityFields {
  readonly key: readonly ParityField[];
  /** The other columns that are compared. */
  readonly values: readonly ParityField[];
}

export const TOTAL_CHECKS = ["row_count", "missing_rows", "extra_rows"] as const;
export const KEY_CHECKS = ["missing_keys", "extra_keys", "duplicated_keys", "changed_keys"] as const;
export const IN_FLIGHT = "keys_in_flight";

/** Without a bound, the queries of a chain of n tables would name n * n / 2 streams. */
const MAX_UPSTREAM = 50;

/** The streams further up a chain of new tables, nearest first. */
export function upstreamStreams({ upstream }: Comparison, most = Infinity): Name[] {
  const streams = new Set<Name>();
  const above = new Set(upstream);
  for (const feed of above) {
    for (const stream of feed.streams) streams.add(stream);
    if (streams.size >= most) break;
    for (const next of feed.upstream) above.add(next);
  }
  return [...streams].slice(0, most);
}

/** These only ever turn a FAIL into INCONCLUSIVE, so leaving some out passes nothing. The cutover waits for all. */
export const watchedUpstream = (comparison: Comparison): Name[] => upstreamStreams(comparison, MAX_UPSTREAM);

/** The same checks, fit to be sent as JSON, which would repeat a feed upstream for every path that leads to it. */
export const withOneFeed = (comparison: Comparison | null): Comparison | null =>
  comparison && { ...comparison, upstream: [{ streams: watchedUpstream(comparison), upstream: [] }] };

export const columnCheck = (name: Identifier): string => `column:${name.value}`;

/** The reason for which the config accepts the check, whose name it may spell in any case. */
export function reasonFor({ accepted }: Pick<Comparison, "accepted">, check: string): string | undefined {
  for (const name in accepted) if (name.toUpperCase() === check.toUpperCase()) return accepted[name];
  return undefined;
}

export function isFloat({ column }: ParityField): boolean {
  return column.type?.family === "float";
}

/** A key with a part that is not compared identifies nothing, and the table is then compared as one without a key. */
export function fieldsOf(comparison: Comparison): ParityFields {
  const compared = comparison.columns.filter(
    ({ name, leftOut }) => !leftOut && reasonFor(comparison, columnCheck(name)) === undefined,
  );
  const wanted = new Set(comparison.key.map(({ value }) => value));
  const found = compared.filter(({ name }) => wanted.has(name.value));
  const key = found.length === wanted.size ? found : [];
  return {
    key: key.map((column, i) => ({ column, alias: `k${i + 1}` })),
    values: compared.filter((column) => !key.includes(column)).map((column, i) => ({ column, alias: `v${i + 1}` })),
  };
}

/** The checks whose acceptance covers this one. */
function finerChecks(check: string, keyed: boolean): readonly string[] {
  if (check.startsWith("column:")) return ["changed_keys"];
  if (keyed && TOTAL_CHECKS.some((total) => total === check)) return KEY_CHECKS;
  return check === "row_count" ? ["missing_rows", "extra_rows"] : [];
}

/**
 * Each difference is counted by exactly one of the finer checks. Accepting one of them therefore accepts the totals that
 * it shows up in, and hides nothing: any other difference still fails a check of its own.
 */
export function acceptance(comparison: Comparison, keyed: boolean, check: string): string | undefined {
  const own = reasonFor(comparison, check);
  if (own !== undefined) return `Accepted: ${own}`;
  const cause = finerChecks(check, keyed).find((other) => reasonFor(comparison, other) !== undefined);
  return cause && `Accepted with ${cause}`;
}
