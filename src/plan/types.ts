/** The plan: immutable data with no cycles. Every script, report and patch is a function of it. */
import type { Problem, Stream } from "../catalog/types";
import type { PlanOptions, Remainder } from "../convert/types";
import type { Trial } from "../emit/trial";
import type { Comparison, Definition } from "../emit/types";
import type { Question, TableSurvey } from "../findings/survey/questions";
import type { Assumption, AssumptionId, Blocker, BlockerId, TransformId } from "../findings/types";
import type { Location } from "../sql/location";
import type { Name } from "../sql/names";
import type { Replay } from "./replay/types";

export type { PlanOptions };

export const VERDICTS = ["declarative", "custom-incremental", "blocked", "skipped", "unreadable"] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface Grid {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly (string | null)[])[];
}

/** A short history after which the two tables differ. */
export interface Counterexample {
  /** The assumption that it breaks. Null if it breaks none, and the conversion is wrong. */
  readonly assumption: AssumptionId | null;
  /** `title` is "Batch 1" or "Before the stream existed". The grid's first column is the kind of change. */
  readonly batches: readonly { readonly title: string; readonly table: string; readonly changes: Grid }[];
  /** All that happens, in order. `batch` is a title as in `batches`. */
  readonly events: readonly {
    readonly batch: string;
    readonly kind: "changes" | "statement" | "neighbour" | "task" | "cutover" | "refresh";
    readonly text: string;
  }[];
  /** The table that a consumer of the target fills, where the results are its rows and not the target's. */
  readonly downstream: string | null;
  readonly oldResult: Grid;
  /** Set where the old task fails on the last batch. */
  readonly oldError: string | null;
  readonly newResult: Grid;
}

export interface Rehearsal {
  readonly status: "matched" | "differs" | "not-rehearsed";
  /** Why it was not rehearsed. */
  readonly reason: string | null;
  readonly seed: number;
  /** The histories that counted. */
  readonly histories: number;
  readonly counterexamples: readonly Counterexample[];
  /** The functions that were replaced by a stand-in on both sides. */
  readonly standIns: readonly string[];
  /** The settings, statements and tasks that bear on the table and were left out. */
  readonly notModelled: readonly string[];
}

export interface TablePlan {
  /** The same for one table of one task each time that the input is planned. */
  readonly id: string;
  readonly task: Name;
  /** Null, as is `comparison`, for a helper table. */
  readonly target: Name | null;
  readonly strategy: "declarative" | "custom-incremental";
  readonly transform: TransformId;
  readonly definition: Definition;
  readonly ddl: string;
  /** What forces a FULL refresh, worded to follow "because of". */
  readonly fullBecause: string | null;
  readonly assumptions: readonly Assumption[];
  /** What the old table had and the new one has not, or has otherwise, a sentence each. */
  readonly changes: readonly string[];
  /** The objects that the query reads. `shadow` is the name that it uses for one that is converted too. */
  readonly sources: readonly { readonly name: Name; readonly shadow: Name | null; readonly kind: "table" | "view" }[];
  /** The tables among `sources` and beneath their views. */
  readonly baseTables: readonly {
    readonly name: Name;
    /** A port reads all its changes. */
    readonly readsDeletes: boolean;
    /** An external catalog manages it, so it has no change tracking. */
    readonly external: boolean;
  }[];
  /** It calls, by a name without a schema, a function that the input does not define. */
  readonly callsBareFunction: boolean;
  /** The role that owns the task, as SQL. */
  readonly owner: string | null;
  readonly comparison: Comparison | null;
  /** Null where the query cannot be tried against the old table. */
  readonly trial: Trial | null;
  readonly survey?: TableSurvey;
  /** Only `replayedTables` fills it in, since most plans are never rehearsed. */
  readonly replay: Replay | null;
  readonly rehearsal: Rehearsal | null;
}

/** What other options would make of a task. */
export interface Alternative {
  /** As typed on a command line. */
  readonly flags: string;
  readonly verdict: TablePlan["strategy"];
  /** The task would stay for its other statements. */
  readonly trimmed: boolean;
  /** The tables that would move. */
  readonly targets: readonly Name[];
  /** Few reports show them, so they are made on demand. */
  readonly queries: () => string[];
  readonly assumptions: readonly Assumption[];
  readonly surveys: readonly TableSurvey[];
  /** A survey speaks against it, so the flags give it only with `accept` in the config. */
  readonly refuted: boolean;
}

/** What a survey asks about a task, and what it has measured. */
export interface Measured {
  readonly questions: readonly Question[];
  /** Null if it has measured nothing. */
  readonly date: string | null;
  /** In the last `hours`. */
  readonly runs: Readonly<Record<"succeeded" | "skipped" | "failed" | "hours", number>> | null;
  /** In seven days. Null where the role may not see them. */
  readonly credits: number | null;
  /** Of its targets and sources. */
  readonly sizes: readonly { readonly table: string; readonly rows: number | null; readonly bytes: number | null }[];
}

/** The one thing to look at first in a task that does not convert. */
export interface LeadingReason {
  readonly id: BlockerId;
  readonly message: string;
  /** Every place that it rests on. */
  readonly places: readonly Location[];
  /** The smallest change that would lift it. */
  readonly rewrite: string;
  /** The other blockers that would still stand. */
  readonly remaining: readonly BlockerId[];
}

export interface TaskPlan {
  /** Its position in `Catalog.tasks`. Names repeat across environments; this does not. */
  readonly index: number;
  readonly name: Name;
  readonly location: Location;
  readonly verdict: Verdict;
  /** Why a task is skipped. */
  readonly reason: string | null;
  readonly blockers: readonly Blocker[];
  /** Null unless it is blocked or unreadable. */
  readonly leadingReason: LeadingReason | null;
  readonly warnings: readonly string[];
  /** Statements of the body that the new tables do not repeat. */
  readonly leftOut: readonly Problem[];
  readonly alternative: Alternative | null;
  /** Only with a survey, and for a task that converts or has an alternative. */
  readonly usage?: Measured;
  readonly tables: readonly TablePlan[];
  /** The table of another task that has a part of its UNION ALL for this one. */
  readonly shared?: readonly TablePlan[];
  /** The tables that a rehearsal contradicted. */
  readonly withheld: readonly TablePlan[];
  /** The text after AS. */
  readonly body: string;
  /** The DML that it runs, procedures unwrapped. */
  readonly dml: readonly string[];
  /** The tables and streams that it reads, and the tables that it writes. */
  readonly reads: readonly Name[];
  readonly writes: readonly Name[];
  /** The streams among `reads`. */
  readonly streams: readonly { readonly name: Name; readonly source: Name }[];
  /**
   * At cutover it `stays` untouched, `retires`, or becomes the `trigger` of its tables' refresh. A skipped task whose
   * DELETE is folded into its parent's table retires too, or is kept `idle`, with an empty body, for what runs after it.
   * With --split, one that is `trimmed` keeps its other statements, and refreshes the tables that moved.
   */
  readonly fate: "stays" | "retires" | "trigger" | "idle" | "trimmed";
  /** Why a trigger or an idle task stays, worded to follow "because". */
  readonly keptBecause: string | null;
  /** Null unless it is trimmed. */
  readonly remainder: Remainder | null;
  /** Its WHEN from cutover on, without the tests of retired streams. It equals `when` where nothing changes. */
  readonly whenAfter: string | null;
  /** The SCHEDULE, unquoted, that a trigger needs from cutover on because only its WHEN used to start it. */
  readonly scheduleAfter: string | null;
  /** The task itself if it has no parent. Null if the input lacks the root. */
  readonly root: Name | null;
  readonly after: readonly Name[];
  readonly finalizes: Name | null;
  readonly graphObject: Name | null;
  readonly when: string | null;
  readonly owner: string | null;
  readonly serverless: boolean;
  readonly errorIntegration: string | null;
}

export interface StreamPlan {
  readonly name: Name;
  readonly source: Name;
  readonly mode: Stream["mode"];
  readonly showInitialRows: boolean;
  /** It `retires` with its readers, `moves` from an old target to the dynamic table, or `stays` for other readers. */
  readonly fate: "retires" | "moves" | "stays";
  /** The tasks that consume it today. */
  readonly consumers: readonly Name[];
}

export const GAINS = ["better", "neutral", "worse"] as const;
export type Gain = (typeof GAINS)[number];

/** The tasks that must move together. */
export interface Pipeline {
  /** Unique in the plan, and safe as a folder's name. */
  readonly name: string;
  /** Those whose fate is not `stays`, parents first. */
  readonly tasks: readonly TaskPlan[];
  /** Every other task in their graphs, or in the graph of a consumer of a stream that moves. */
  readonly neighbours: readonly TaskPlan[];
  /** Upstream first. */
  readonly tables: readonly TablePlan[];
  /** The streams that the tasks read, and those on the targets. */
  readonly streams: readonly StreamPlan[];
  /** The views and dynamic tables of the input that read a target. */
  readonly dependants: readonly {
    readonly name: Name;
    readonly kind: "view" | "dynamic table";
    readonly reads: Name;
  }[];
  readonly gain: Gain;
  /** What moving it gains, and then what that costs, a phrase each. */
  readonly reasons: readonly string[];
  /** From 1. A pipeline that is `worse`, or a second copy of another, is in none. */
  readonly wave: number | null;
}

/** A question that only the user can answer. */
export interface Decision {
  /** As typed on a command line. A value that only the user knows is a template. Empty if no flag answers it. */
  readonly flags: string;
  readonly question: string;
  /** What a yes gives up. */
  readonly tradeoff: string;
  /** The tasks that it is about. */
  readonly tasks: readonly Name[];
  /** How many more tasks would convert, get a SELECT and retire with these flags. */
  readonly converts: number;
  readonly selects: number;
  readonly retires: number;
  /** The same answer as entries of the config file, for the tables of these tasks only. */
  readonly config: Pick<PlanOptions, "exclude" | "vars" | "targets">;
}

/** The tasks that fall short in the same way, for the same reason. */
export interface Cause {
  /** Beyond the verdicts, a converted task may be `trimmed`, stay as a `trigger`, or get a `full` refresh. */
  readonly outcome: Exclude<Verdict, "declarative"> | "trimmed" | "trigger" | "full";
  readonly id: BlockerId | null;
  /** The sentence for the first of the tasks. The others differ in names and numbers. */
  readonly message: string;
  readonly rewrite: string | null;
  /** By `TaskPlan.index`. */
  readonly tasks: readonly number[];
}

export interface Plan {
  readonly tasks: readonly TaskPlan[];
  readonly pipelines: readonly Pipeline[];
  /** What unlocks most comes first. */
  readonly decisions: readonly Decision[];
  /** By outcome, worst first, and then by size. */
  readonly causes: readonly Cause[];
  /** Statements and files that could not be read. */
  readonly problems: readonly Problem[];
  /** Options that apply to nothing in this input. */
  readonly warnings: readonly string[];
}

/** Results by `TablePlan.id`. Planning again with them attaches each, and withholds the tables that differ. */
export type Rehearsals = ReadonlyMap<string, Rehearsal>;
