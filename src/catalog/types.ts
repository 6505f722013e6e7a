/** What the input defines. Each definition is one object, so identity tells per-environment copies apart. */
import type { DataType } from "../sql/data-types";
import type { Location, Snippet } from "../sql/location";
import type { Identifier, Name } from "../sql/names";
import type { Range } from "../sql/tokens";
import type { Dml, Query } from "../sql/tree";
import type { Migrations } from "./migrations";
import type { MigrationTool } from "./deploy-tools/tools";

/** A decoded file. `path` is how reports name it. */
export interface InputFile {
  readonly path: string;
  readonly text: string;
}

/** A file in a format that is not read. It is only searched for tasks and writes. */
export interface OtherFile extends InputFile, Snippet {
  /** Documentation, which runs nothing. */
  readonly isProse: boolean;
  /** Set if the rest of the file is read: what messages call this text, such as "A cell that is not SQL". */
  readonly part?: string;
}

/** A run of SQL statements: a whole `.sql` file, a cell of an export or a notebook, one literal of a program, or a Terraform resource. */
export interface Script extends Snippet {
  readonly file: string;
  readonly container: "sql" | "export" | "program" | "notebook" | "terraform";
  /** It restates a row of SHOW TASKS or SHOW STREAMS, and so adds to another definition instead of replacing it. */
  readonly listing?: boolean;
  /** It is, or is quoted in, a migration that `patch` wrote. Its branches only skip what has been done. */
  readonly isOwn?: boolean;
}

/** Input that could not be read, or was passed over, and why. */
export interface Problem {
  readonly message: string;
  readonly location: Location;
  /** Set where the SQL may well be valid: it is past a limit of ours, or names what only the account can resolve. */
  readonly cause?: "limit" | "unbound";
}

/** Where a statement stands: a range of a script, with the closing semicolon if there is one. */
export interface Origin extends Range {
  readonly script: Script;
  /** It stands inside a top-level block or EXECUTE IMMEDIATE, perhaps within quotes. */
  readonly nested?: boolean;
  /** It stands in a branch, of Jinja or of a block, so it may never have run. */
  readonly inBranch?: boolean;
}

/** What an unqualified name means at some place. `file` decides which copy of a name is nearest. */
export interface Scope {
  readonly database: Identifier | null;
  readonly schema: Identifier | null;
  readonly file: string;
}

export interface Grant {
  /** Upper case, such as SELECT or ALL. */
  readonly privilege: string;
  /** SQL, such as `ROLE analyst`. */
  readonly grantee: string;
}

export interface Defined {
  /** Qualified as far as the input allows. */
  readonly name: Name;
  /** The scope of the names inside the definition. */
  readonly scope: Scope;
  readonly location: Location;
  readonly origin: Origin;
  /** The role that USE ROLE, GRANT OWNERSHIP or an export names, as SQL. */
  readonly owner: string | null;
}

export interface Column {
  readonly name: Identifier;
  /** Null where the definition gives none. */
  readonly type: DataType | null;
  readonly notNull: boolean;
  /** The SQL of DEFAULT, a sequence's NEXTVAL included. */
  readonly default: string | null;
  readonly identity: boolean;
  /** The START and INCREMENT of an identity that states either. */
  readonly counting?: { readonly start: number; readonly increment: number };
  /** The SQL of a virtual column's expression. */
  readonly computed: string | null;
  /** Its own COLLATE, or the DEFAULT_DDL_COLLATION in force when it was made. Empty for `COLLATE ''`. */
  readonly collation: string | null;
  /** Its value, not its literal. */
  readonly comment: string | null;
  /** Masking and projection policies, tags and contacts, each as SQL that starts with WITH, names qualified. */
  readonly governance: readonly string[];
  /** For one that ALTER TABLE added, how many statements had been read by then. */
  readonly addedAt?: number;
}

export interface Key {
  readonly kind: "PRIMARY KEY" | "UNIQUE" | "FOREIGN KEY";
  readonly columns: readonly Identifier[];
  readonly rely: boolean;
  /** The stored name that CONSTRAINT gave it. */
  readonly name?: string;
}

/** `NAME = value` options by upper-case name. Values are SQL, as written. */
export type Properties = Readonly<Record<string, string>>;

/** A query with the text that its ranges refer to. `tree` is null if it does not parse, and `problem` says why. */
export interface StoredQuery {
  readonly snippet: Snippet;
  /** It may be parsed anew, so two reads need not give the same nodes. */
  readonly tree: Query | null;
  /** The objects that the tree reads. */
  readonly reads: readonly Name[] | null;
  readonly problem: Problem | null;
}

export interface Table extends Defined {
  readonly kind: "table";
  readonly variety: "plain" | "dynamic" | "external" | "hybrid" | "event";
  readonly transient: boolean;
  readonly temporary: boolean;
  /** `external` in a catalog-linked database, or with a catalog other than Snowflake. */
  readonly iceberg: "managed" | "external" | null;
  /** With LIKE and CLONE followed. Null where only `query` or an absent definition could tell. */
  readonly columns: readonly Column[] | null;
  /** Columns that ALTER TABLE added to a table whose own `columns` are null. */
  readonly addedColumns: readonly Column[];
  /** The query of a CTAS or of a dynamic table. */
  readonly query: StoredQuery | null;
  /** How DDL gave it rows: its own CREATE TABLE … AS, a CLONE, or a SWAP with another table. */
  readonly filled:
    | { readonly by: "query" | "swap"; readonly location: Location }
    | { readonly by: "clone"; readonly location: Location; readonly model: Name; readonly scope: Scope }
    | null;
  /** The names that it had before a RENAME, under which earlier statements wrote it. */
  readonly formerNames: readonly Name[];
  /** As `Column.addedAt`. The `*` of a CTAS takes in no column that was added later. */
  readonly createdAt: number;
  /** The DEFAULT_DDL_COLLATION in force when it was made, which the text columns that `query` gives take. */
  readonly defaultCollation?: string;
  readonly keys: readonly Key[];
  /** The SQL inside CLUSTER BY's brackets. */
  readonly clusterBy: string | null;
  /** Row access, aggregation and lifecycle policies, tags and contacts, as `Column.governance`. */
  readonly governance: readonly string[];
  /** COMMENT, TARGET_LAG, REFRESH_MODE, CHANGE_TRACKING, ROW_TIMESTAMP, EXTERNAL_VOLUME and so on. */
  readonly properties: Properties;
  /** The SQL inside the brackets of FROZEN WHERE or IMMUTABLE WHERE. */
  readonly frozenWhere: string | null;
  /** The DML of a custom incremental table. */
  readonly refreshUsing: string | null;
  /** What else is attached, in a few words each: metric functions, search optimization, CHECK constraints. */
  readonly extras: readonly string[];
}

export interface View extends Defined {
  readonly kind: "view";
  readonly materialized: boolean;
  /** It has a policy of its own, which inlining it would lose. */
  readonly governed: boolean;
  /** The names of the policies that were attached to it or to its columns, as written. */
  readonly policies: readonly string[];
  readonly columnNames: readonly Identifier[] | null;
  readonly query: StoredQuery;
}

export interface Stream extends Defined {
  readonly kind: "stream";
  readonly on: "table" | "view" | "dynamic table" | "external table" | "event table" | "stage";
  readonly source: Relation;
  readonly mode: "standard" | "append-only" | "insert-only";
  readonly showInitialRows: boolean;
  readonly properties: Properties;
}

/** A name that the input uses and does not define. One name gives one object. */
export interface Undefined {
  readonly kind: "undefined";
  readonly name: Name;
  /** Set where the input has a definition that could not be read. */
  readonly problem: Problem | null;
}

export type Relation = Table | View | Stream | Undefined;

export interface UserFunction extends Defined {
  readonly kind: "function";
  /** Upper case. */
  readonly language: string;
  readonly external: boolean;
  /** It has an external access integration. */
  readonly reachesOut: boolean;
  readonly immutable: boolean;
  /** Null for a table function. */
  readonly returns: DataType | null;
  readonly aggregate: boolean;
  /** The names that `body` knows its arguments by. */
  readonly parameters: readonly Identifier[];
  /** In its own language. Null where the code is elsewhere. */
  readonly body: string | null;
}

export type Schedule =
  | { readonly kind: "interval"; readonly text: string; readonly seconds: number }
  /** `seconds` is the period of a cron that fires at even gaps of under a day, or else null. */
  | { readonly kind: "cron"; readonly text: string; readonly seconds: number | null }
  /** A variable, a template, or text that is no schedule. */
  | { readonly kind: "unknown"; readonly text: string };

export type StepShape =
  /**
   * The ranges of `statement` refer to `snippet.text`. Constant variables and arguments are already filled in.
   * Statements inside one explicit transaction share a `transaction` number.
   */
  | {
      readonly kind: "dml";
      readonly statement: Dml;
      readonly snippet: Snippet;
      readonly scope: Scope;
      readonly transaction: number | null;
      /** It is written to fail on bad data, as with `1 / COUNT(*)`. */
      readonly isCheck?: () => boolean;
    }
  /** COPY INTO a table. */
  | { readonly kind: "load"; readonly target: Relation }
  /** Reaches outside the tables: an unload, a notification, EXECUTE TASK, a SYSTEM$ call with an effect. */
  | { readonly kind: "side-effect"; readonly reads: readonly Relation[] }
  /** A CALL that cannot be followed: the procedure is absent, or written in a language that is not read. */
  | { readonly kind: "call"; readonly procedure: Name; readonly defined: boolean }
  /**
   * A branch, loop, cursor or dynamic SQL that decides what runs. The steps inside it follow in the list. `derives` says
   * that SQL which it builds, and which has no step, may fill one table from another.
   */
  | { readonly kind: "procedural"; readonly derives?: boolean }
  /** ALTER SESSION SET. */
  | { readonly kind: "session"; readonly parameters: Properties; readonly unset: readonly string[] }
  /** CREATE TABLE with no query. `sql` is the statement, and `plain` says that it only lists names and types. */
  | {
      readonly kind: "declare";
      readonly target: Relation;
      readonly sql: string;
      readonly plain: boolean;
      readonly temporary: boolean;
      readonly ifNotExists: boolean;
    }
  /** DROP TABLE. */
  | { readonly kind: "drop"; readonly target: Relation }
  /** Any other statement that changes the account: DDL, ALTER WAREHOUSE, GRANT, REMOVE. */
  | { readonly kind: "housekeeping" }
  /** Changes nothing: a status RETURN, a row count, a plain SELECT, a handler that only reports. */
  | { readonly kind: "incidental" }
  | { readonly kind: "unreadable"; readonly problem: Problem };

/** One thing that a body does, with blocks, EXECUTE IMMEDIATE and procedure calls unwrapped. */
export type Step = StepShape & {
  /** For a message, in a few words: "IF (pending > 1000)", "CALL SYSTEM$SEND_EMAIL". */
  readonly summary: string;
  /** The whole statement, where the step is one in SQL. */
  readonly text?: string;
  readonly location: Location;
  /** The procedures that it stands in, outermost first. */
  readonly within: readonly Name[];
  /** It runs only when an earlier statement fails. */
  readonly inHandler: boolean;
  /** The IF that skips it while `subject`, a stream or a table of its rows, is empty. One object for all that it skips. */
  readonly guard?: { readonly subjects: readonly Relation[] };
};

/** What a value that only a run of JavaScript would tell stands for, where that is known. */
export type RunValue =
  | "procedure-name"
  | "error"
  | "error-code"
  | "error-message"
  | "error-words"
  /** The number of rows that this SQL wrote. */
  | `rows of ${string}`;

/** A statement as it is written, with what it runs in turn. */
export interface OutlineStatement {
  readonly kind: "statement";
  readonly sql: Snippet;
  /** Its place in the block around it. Absent outside a block, and where it is part of an assignment or a RETURN. */
  readonly range?: Range;
  /** The indexes in `Task.steps` of all that it does. */
  readonly steps: Range;
  /** The transaction that it ends. */
  readonly closes: number | null;
  /** The body of the procedure that it calls, or the text of its EXECUTE IMMEDIATE. */
  readonly inner: readonly Outline[];
  readonly procedure?: {
    readonly name: Name;
    /** Null if it runs with its caller's rights, and so in its caller's schema. */
    readonly scope: Scope | null;
    /** Its parameters as Scripting variables. Null if an argument is no constant, or a value is handed back. */
    readonly declarations: readonly string[] | null;
  };
  /** For SQL that JavaScript builds, by the names of its `:variables`. */
  readonly values?: ReadonlyMap<string, RunValue | null>;
}

/** The structure of a body, which its steps leave out: transactions, calls and handlers. */
export type Outline =
  | OutlineStatement
  /** Snowflake Scripting, with the SQL statements in it. */
  | { readonly kind: "block"; readonly sql: Snippet; readonly inner: readonly Outline[] }
  /** A JavaScript `try`. `ending` is how its handler ends, and null if no Scripting handler does the same. */
  | {
      readonly kind: "try";
      readonly location: Location;
      readonly inner: readonly Outline[];
      readonly handler: readonly Outline[];
      readonly ending: "throw" | "return" | "normal" | null;
    };

export interface Task extends Defined {
  readonly kind: "task";
  /** SQL. Null for a serverless task. */
  readonly warehouse: string | null;
  readonly schedule: Schedule | null;
  /** The tasks of AFTER. `task` is null where the input lacks it. */
  readonly after: readonly { readonly name: Name; readonly task: Task | null }[];
  /** The root of FINALIZE. */
  readonly finalizes: { readonly name: Name; readonly task: Task | null } | null;
  /** The TASK GRAPH object that it belongs to. A root of one has the graph's schedule, condition and defaults. */
  readonly graphObject: Name | null;
  /** The SQL of WHEN. */
  readonly when: string | null;
  /** The streams that WHEN tests. */
  readonly whenStreams: readonly Relation[];
  /** All other options, session parameters included. */
  readonly properties: Properties;
  /** Null where the input does not say. */
  readonly state: "started" | "suspended" | null;
  /** The text after AS. */
  readonly body: string;
  readonly steps: readonly Step[];
  readonly outline: readonly Outline[];
  /** The later definition of the same name in the same folder that replaces it, or the DROP that ends it. */
  readonly supersededAt: Location | null;
  /** It says IF NOT EXISTS, and `supersededAt` is the earlier definition that stays. */
  readonly neverCreated?: boolean;
  /** What a reader should know about how it was read: other copies, a teardown DROP, a templated binding. */
  readonly notes: readonly string[];
  /** Where a condition decides which definition the account has, of the task or of something that it uses. */
  readonly undecided: readonly Problem[];
}

export type WriteVerb = "insert" | "update" | "delete" | "truncate" | "replace" | "load";

/** A statement that changes or reads a table, anywhere in the input. Superseded definitions make none. */
export interface Access {
  /**
   * A `procedure` is one that no task calls, and a `script` statement stands at the top level of a file. An
   * `altered-task` is known only by its MODIFY AS, or from text that is not read. A `policy` is a storage lifecycle policy.
   */
  readonly by:
    | { readonly kind: "task"; readonly task: Task }
    | { readonly kind: "pipe" | "alert" | "altered-task" | "policy" | "procedure" | "script" };
  /** Who it is, for a message: "task SHOP.RAW.PURGE", "pipe INGEST", "a statement". */
  readonly label: string;
  readonly location: Location;
  readonly step: Step | null;
  /** An INSERT … VALUES. A script may hold thousands, so it has no `step` and is parsed only on demand. */
  readonly seed?: { readonly sql: Snippet; readonly scope: Scope };
}

export interface WriteAccess extends Access {
  /** A MERGE has those of its clauses. INSERT OVERWRITE and a task's CREATE OR REPLACE are `replace`. */
  readonly verbs: readonly WriteVerb[];
  /** The stored names of the columns that it updates. Null for all or unknown. */
  readonly updated: readonly string[] | null;
  /** The table's name is computed, and this table was inferred from a string in the code. */
  readonly guessed?: boolean;
}

/** A statement of which the input leaves open whether it changes a table. */
export interface Doubt extends Access {
  readonly verbs: readonly WriteVerb[];
  /** What it does, for a message: "changes tables in SHOP.RAW without naming them". */
  readonly doing: string;
}

/** A top-level statement about a named object: its CREATE, and each ALTER, DROP, GRANT, EXECUTE, CALL or query. */
export interface Mention {
  /** The leading keyword. */
  readonly verb: string;
  readonly origin: Origin;
  readonly scope: Scope;
  /** Every object that it names, in any role. The one that a CREATE, ALTER or DROP acts on comes first. */
  readonly names: readonly Name[];
}

export interface Catalog {
  /** In the order of the input, superseded copies included. */
  readonly tasks: readonly Task[];
  /** The live tables, views and streams. */
  readonly relations: readonly Relation[];
  readonly problems: readonly Problem[];
  readonly mentions: readonly Mention[];
  readonly migrations: Migrations;
  /** If it binds a literal name to a templated one, it adds a sentence to `notes`. */
  resolve(name: Name, scope: Scope, notes?: Set<string>): Relation;
  resolveFunction(name: Name, scope: Scope): UserFunction | null;
  /** The copies of `asker` in other folders are left out, here and in `consumersOf`. */
  writersOf(relation: Relation, asker?: Task): readonly WriteAccess[];
  /** Whatever names it in a FROM, queries that change nothing included. Views and dynamic tables are `dependantsOf`. */
  readersOf(relation: Relation): readonly Access[];
  /** What runs unattended, and may write it too. */
  doubtsAbout(relation: Relation): readonly Doubt[];
  /** The statements that move the stream's offset, directly or through views. */
  consumersOf(stream: Stream, asker?: Task): readonly Access[];
  streamsOn(relation: Relation): readonly Stream[];
  /** The views and dynamic tables that read it directly. */
  dependantsOf(relation: Relation): readonly (View | Table)[];
  /** The grants ON ALL or ON FUTURE TABLES that cover it. */
  bulkGrantsOn(table: Table): readonly Grant[];
  /** The DEFAULT_DDL_COLLATION for a new table of this name. */
  collationAt(name: Name): string | null;
  /** In days: its own, or that of its schema, database or account. Null where the input does not say. */
  retentionOf(table: Table): number | null;
  isCatalogLinked(name: Name): boolean;
}

export interface CatalogOptions {
  /** For input that sets no context of its own. */
  readonly database?: string;
  readonly schema?: string;
  /** The tool that deploys the migrations, where no config file of its own tells. */
  readonly migrationTool?: MigrationTool;
  /** Values for templates, by name. */
  readonly vars?: Readonly<Record<string, string>>;
}
