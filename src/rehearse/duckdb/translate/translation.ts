import type { Name } from "../../../sql/names";
import type { Store, StoredTable, StoredView } from "../store";
import type { Type } from "../values/types";

export interface Heading {
  readonly name: string;
  readonly type: Type;
  /** DuckDB carries it through a query by itself. This is for the table that a CTAS makes. */
  readonly collation?: string | null;
  /** Only its name finds it: it is no part of `*`. */
  readonly hidden?: boolean;
}

/** SQL for rows whose columns are named c0, c1 and so on. */
export interface RowSet {
  readonly sql: string;
  readonly columns: readonly Heading[];
}

export interface PrepareOptions {
  /** The table that stands for `table CHANGES(…)`. */
  readonly changes?: (table: Name, appendOnly: boolean) => Name;
  /** Snowflake's session parameter. True by default. */
  readonly errorOnNondeterministicMerge?: boolean;
  /** The seconds by which the session's time zone is ahead of UTC. */
  readonly zoneOffset?: number;
  /** The DEFAULT_DDL_COLLATION where a CTAS makes its table. */
  readonly defaultCollation?: string | null;
}

/** What the translation of one statement gathers on its way. */
export class Translation {
  /** The tables whose rows are the statement's parameters, in order. */
  readonly parameters: StoredTable[] = [];
  /** The CTE for each table and view that it reads. Null while a view is being translated. */
  readonly hoisted = new Map<StoredTable | StoredView, RowSet | null>();
  readonly ctes: string[] = [];
  private names = 0;

  constructor(
    readonly store: Store,
    readonly options: PrepareOptions,
  ) {}

  newName(): string {
    return `r${this.names++}`;
  }
}
