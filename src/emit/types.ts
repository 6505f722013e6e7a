import type { Column } from "../catalog/types";
import type { DataType } from "../sql/data-types";
import type { Identifier, Name } from "../sql/names";

export type RefreshMode = "INCREMENTAL" | "ADAPTIVE" | "FULL" | "CUSTOM_INCREMENTAL";

/** Everything that a CREATE DYNAMIC TABLE states. Strings are SQL unless said otherwise. */
export interface Definition {
  readonly name: Name;
  readonly transient: boolean;
  readonly columns: readonly Column[];
  /** `5 minutes` or `DOWNSTREAM`, unquoted. Null for SCHEDULER = DISABLE. */
  readonly targetLag: string | null;
  readonly warehouse: string;
  readonly refreshMode: RefreshMode;
  readonly iceberg: "managed" | "external" | null;
  /** Further `NAME = value` options, in the order of the grammar: storage, retention, INITIALIZE, COMMENT. */
  readonly properties: readonly (readonly [name: string, value: string])[];
  readonly clusterBy: string | null;
  /** The target's policies and tags. With `backfillFrom` they, and those of the columns, are not stated. */
  readonly governance: readonly string[];
  readonly frozenWhere: string | null;
  readonly backfillFrom: Name | null;
  readonly startAtStream: Name | null;
  /** An expression for START AT (TIMESTAMP => …), where no stream marks the start. */
  readonly startAtTime?: string;
  /** The user of EXECUTE AS USER. */
  readonly user: string | null;
  /** The SELECT, or the DML of REFRESH USING. */
  readonly query: string;
}

export interface ComparedColumn {
  readonly name: Identifier;
  readonly type: DataType | null;
  /** Why its values are not compared. A `dropped` column is absent from the new table. */
  readonly leftOut: "clock" | "ai" | "dropped" | "replaced" | "numbered" | null;
}

/** The streams of a new table's task, and the same for the new tables that it reads. */
export interface Feed {
  readonly streams: readonly Name[];
  readonly upstream: readonly Feed[];
}

/** What a parity check needs to know about an old table and its replacement. */
export interface Comparison {
  readonly oldTable: Name;
  readonly newTable: Name;
  /** The old table's columns, in order. */
  readonly columns: readonly ComparedColumn[];
  /** The columns that identify a row. Empty if it has no key. */
  readonly key: readonly Identifier[];
  /** The streams that feed the old table directly. */
  readonly streams: readonly Name[];
  /** Further up a chain. The new table may show the rows of these streams before they reach `streams`. */
  readonly upstream: readonly Feed[];
  /**
   * A SELECT of the keys that the task has yet to write, a column for each of `key` under the same name.
   * Null where they cannot be told.
   */
  readonly keysInFlight: string | null;
  /** With no key, a condition on the rows of the new table that the task has yet to load. */
  readonly rowsInFlight?: string;
  /** The new table starts as a copy of the old one. */
  readonly port: boolean;
  /** Its rows depend on where batches are cut, so two schedules drift apart. */
  readonly batchDependent: boolean;
  /** Checks whose differences the user accepts, by CHECK_NAME, with the reason. */
  readonly accepted: Readonly<Record<string, string>>;
}
