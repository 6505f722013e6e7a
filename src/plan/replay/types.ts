/** The pipeline around one table, as its author wrote it. Strings that name objects are ids, as `idOf` gives them. */
import type { Column, Key, Properties } from "../../catalog/types";
import type { DataType } from "../../sql/data-types";
import type { Name } from "../../sql/names";

export interface ReplayTable {
  readonly name: Name;
  /** Null where the input does not tell. */
  readonly columns: readonly Column[] | null;
  readonly keys: readonly Key[];
  /** The DEFAULT_DDL_COLLATION for the text columns that a CTAS of it lists. */
  readonly defaultCollation: string | null;
  /** The name under which the new query reads it, if it is converted too. */
  readonly shadow: Name | null;
  /** A `changing` table gets a generated history, a `fixed` one only first rows, and a `written` one none. */
  readonly rows: "changing" | "fixed" | "written";
  /** The query of the CTAS that gave a written table its types, and the columns that declare none of their own. */
  readonly typedBy: { readonly query: string; readonly columns: readonly string[] } | null;
}

export interface ReplayView {
  readonly name: Name;
  readonly columns: readonly string[] | null;
  readonly query: string;
}

export interface ReplayStream {
  readonly name: Name;
  readonly source: Name;
  readonly appendOnly: boolean;
  readonly showInitialRows: boolean;
  /** A replaced task reads it. */
  readonly own: boolean;
}

/** A scalar function in SQL. */
export interface ReplayFunction {
  /** Its own id, and each other under which the new query calls it. */
  readonly names: readonly string[];
  readonly parameters: readonly string[];
  readonly returns: DataType;
  /** An expression. */
  readonly body: string;
}

export type ReplayAction =
  /** The statement as written, with its names resolved. `cleans` says that it edits a table by that table's rows alone. */
  | { readonly kind: "dml"; readonly sql: string; readonly settings: Properties; readonly cleans: boolean }
  /** DML on a table that does not matter here. It still moves the offsets of its streams. */
  | { readonly kind: "consume" }
  /** COPY INTO, or DML from tables outside the replay. The generated changes of `writes` arrive here. */
  | { readonly kind: "load" }
  /** CREATE TABLE with no query, or DROP TABLE. */
  | { readonly kind: "empty" }
  /** A RAISE or a WHEN that can keep later tasks from running. The query gives TRUE when it does; null if unknown. */
  | { readonly kind: "check"; readonly query: string | null };

export type ReplayStep = ReplayAction & {
  readonly summary: string;
  readonly writes: readonly string[];
  readonly streams: readonly string[];
  readonly transaction: number | null;
  /** It still runs after the cutover. */
  readonly stays: boolean;
};

/** What a task waits for: nothing, rows in a stream, or all or any of several such things. */
export type Wait = true | string | { readonly all: boolean; readonly of: readonly Wait[] };

export interface ReplayTask {
  readonly name: string;
  /**
   * A `replaced` task writes the old table. The graph or the crons give an `ordered` neighbour a place before or after
   * it, and an `unordered` one none. A `consumer` reads a stream on the target.
   */
  readonly role: "replaced" | "ordered" | "unordered" | "consumer";
  readonly waitsFor: Wait;
  readonly steps: readonly ReplayStep[];
}

export interface Replay {
  /** Every table that is read or written. A view whose definition is absent counts as a table. */
  readonly tables: readonly ReplayTable[];
  /** Each after those that it reads. */
  readonly views: readonly ReplayView[];
  readonly streams: readonly ReplayStream[];
  readonly functions: readonly ReplayFunction[];
  /** The statements outside any task that gave the written tables their first rows. */
  readonly seeds: readonly ReplayStep[];
  /** Those among the seeds that change rows of the target, and so may also have run between two batches. */
  readonly edits: readonly ReplayStep[];
  /** One cycle of the pipeline, in order. */
  readonly tasks: readonly ReplayTask[];
  /** The new table refreshes at any moment, and the user did not ask for that. */
  readonly lagged: boolean;
  /** What bears on the table and is left out, in a few words each. */
  readonly notModelled: readonly string[];
}
