/** What a stream shows for one stretch of a history. */
import { existsAfter, spanOf, type Life, type Span } from "./history";

/** A row of a table, or the rows that a view derives from one combination of table rows. */
export interface Entry {
  readonly versions: readonly number[];
  /** Equal for two entries with equal values. */
  readonly content: string;
}

interface StreamRow<Of extends Entry> {
  readonly entry: Of;
  /** METADATA$ACTION, METADATA$ISUPDATE and METADATA$ROW_ID. */
  readonly metadata: readonly ["INSERT" | "DELETE", "true" | "false", string];
}

/** The changes at the positions from `from` up to `to`. */
export function streamRows<Of extends Entry>(
  entries: readonly Of[],
  lives: ReadonlyMap<number, Life>,
  { from, to }: Span,
  appendOnly: boolean,
): StreamRow<Of>[] {
  const dated = entries.flatMap((entry) => {
    const span = spanOf(entry.versions, lives);
    return span ? [{ entry, span, rowId: entry.versions.map((id) => lives.get(id)?.row).join("-") }] : [];
  });
  if (appendOnly) {
    // Rows as they were inserted, whatever became of them later in the batch.
    const inserted = ({ entry, span }: (typeof dated)[number]): boolean =>
      entry.versions.some((id) => lives.get(id)?.from === span.from && !lives.get(id)?.previous);
    const appended = dated.filter((it) => it.span.from >= from && it.span.from < to && inserted(it));
    return appended.map(({ entry, rowId }) => ({ entry, metadata: ["INSERT", "false", rowId] }));
  }
  const stateAfter = (changes: number): Map<string, Of> =>
    new Map(dated.filter(({ span }) => existsAfter(span, changes)).map(({ rowId, entry }) => [rowId, entry]));
  const [before, after] = [stateAfter(from), stateAfter(to)];
  const net = (own: Map<string, Of>, other: Map<string, Of>, action: "INSERT" | "DELETE"): StreamRow<Of>[] =>
    [...own]
      .filter(([rowId, entry]) => other.get(rowId)?.content !== entry.content)
      .map(([rowId, entry]) => ({ entry, metadata: [action, other.has(rowId) ? "true" : "false", rowId] }));
  return [...net(before, after, "DELETE"), ...net(after, before, "INSERT")];
}
