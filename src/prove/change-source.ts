/** The changes that a write reads: a stream, the rows past a watermark, or a whole table. */
import type { Stream } from "../catalog/types";
import type { Mark } from "../ir/marks";
import type { TouchedKeys } from "../normalize/without-touched-keys";
import type { WatermarkTest } from "../normalize/without-watermark";
import type { Identifier } from "../sql/names";
import type { Expr } from "../sql/tree";

/** How the task keeps track of how far it has got, and where it started. */
export interface Progress {
  readonly kind: "watermark";
  /** The target's column whose MAX it is. Null where it is the MAX of the source itself. */
  readonly column: Identifier | null;
  /** What the rows that this MAX is taken over must equal. */
  readonly among: Mark["among"];
  /** What the first run compared with. Null where it took every row. */
  readonly floor: Expr | null;
  /** A run that leaves the target empty loses the floor: it becomes NULL, which no row passes, or moves back. */
  readonly needsFirstRow: boolean;
}

export type Watermark = Progress & Pick<WatermarkTest, "value" | "inclusive" | "at"> & Pick<Mark, "looksBack">;

export interface WholeTable {
  readonly kind: "table";
  /** Set where a stream names the part of it that each run reads. */
  readonly touched: TouchedKeys | null;
}

export type ChangeSource = { readonly kind: "stream"; readonly stream: Stream } | Watermark | WholeTable;

/** Updates and deletes arrive as rows of their own, which METADATA$ACTION tells apart. */
export const showsEveryChange = (changes: ChangeSource): boolean =>
  changes.kind === "stream" && changes.stream.mode === "standard";

export function streamOf(changes: ChangeSource): Stream | null {
  if (changes.kind === "stream") return changes.stream;
  return changes.kind === "table" ? (changes.touched?.stream ?? null) : null;
}
