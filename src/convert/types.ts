import type { CatalogOptions, Column, Problem, Properties, Relation, Task } from "../catalog/types";
import type { Inheritance } from "../emit/definition-target";
import type { ComparedColumn } from "../emit/types";
import { flagOf } from "../findings/remedies";
import type { Survey, TableSurvey } from "../findings/survey/questions";
import type { AssumptionFacts, AssumptionId, Blocker, TransformId } from "../findings/types";
import type { Objects } from "../ir/objects";
import type { Block } from "../ir/tree";
import type { Inliner } from "../normalize/inline";
import type { Load } from "../normalize/load";
import type { Choices } from "../prove/choices";
import type { Judgement } from "../snowflake/refresh";
import type { Identifier, Name } from "../sql/names";
import type { Body } from "./body/types";

export type ListKey = "assume" | "dropLogging";

export interface PlanOptions extends Choices, CatalogOptions {
  /** Globs. Other tasks are read, and stay as they are, outside the report. */
  readonly tasks?: readonly string[];
  /** Files that are not read, in the syntax of a .gitignore. */
  readonly exclude?: readonly string[];
  /** Only the pipelines of this wave. */
  readonly wave?: number;
  /** Letters, digits and underscores. `_DT` by default. */
  readonly suffix?: string;
  /** Choices for the targets that match a glob. They win over the general ones, and a later entry over an earlier. */
  readonly targets?: Readonly<Record<string, Choices>>;
  /** From the survey results among the input. No flag or config sets it. */
  readonly survey?: Survey;
  /** The folder that was named as input, if only one was. No flag or config sets it. */
  readonly folder?: string;
  /** What an offer adds to the lists of the entries of `targets`. No flag or config sets it. */
  readonly tried?: Readonly<Partial<Record<ListKey, readonly string[]>>>;
}

/** All that judging one load needs. */
export interface Context {
  readonly task: Task;
  /** The other tasks whose INSERTs the load includes. */
  readonly partners: readonly Task[];
  readonly load: Load;
  readonly objects: Objects;
  readonly inliner: Inliner;
  readonly body: Pick<Body, "folded" | "reads">;
  readonly choices: Choices;
  /** Of the new table. */
  readonly name: Name;
  /** Why a table that many tasks write on the side stays. No route is tried for it, since no flag could move it. */
  readonly crowd?: Blocker;
  /** The task stays for other statements, and goes on consuming its streams. */
  readonly trimmed?: boolean;
}

export const isIceberg = ({ choices, load: { target } }: Context): boolean =>
  Boolean(choices.iceberg || (target.kind === "table" && target.iceberg));

/** A table's query, which still reads the old tables upstream, before the graph decides its lag and mode. */
export interface Draft {
  readonly transform: TransformId;
  /** It throws if the text is past a limit, which `convertTask` has ruled out for all drafts but those of `ifSplit`. */
  readonly query: () => string;
  /** The tree of a SELECT, over the inputs of the load's binder. */
  readonly blocks: readonly Block[];
  /** The query is its author's text, so it holds what the binder omitted too. */
  readonly asWritten?: boolean;
  /** Of a port: it writes rows for an empty batch, or other rows if the batches are cut elsewhere. */
  readonly batches?: { readonly writesWhenEmpty: boolean; readonly dependsOnCuts: boolean };
  readonly columns: readonly Column[];
  readonly compared: readonly ComparedColumn[];
  readonly key: readonly Identifier[];
  readonly keysInFlight: string | null;
  readonly rowsInFlight?: string;
  readonly assumptions: readonly AssumptionFacts[];
  readonly survey?: TableSurvey;
  /** The table upstream that holds the answers of an AI filter. */
  readonly helper: (Pick<Draft, "blocks" | "columns"> & { readonly name: Name; readonly query: string }) | null;
}

/** What the tree of a SELECT, and of its helper, means for the refreshes. */
export interface Refreshing extends Pick<Judgement, "causes" | "doubts"> {
  /** What in the query forces FULL. */
  readonly fullBecause: string | null;
  /** If it is FULL, for any reason: an incremental table can read it even so. */
  readonly derivesKey: boolean;
  /** The first call of the clock that decides which rows it has. */
  readonly clock: string | null;
  /** Those of its frozen region. */
  readonly faults: readonly string[];
}

/** A draft as the plan has it, with facts in place of its tree. */
export interface Drafted extends Draft, Context {
  readonly blocks: readonly [];
  /** The tables and views that the query names. */
  readonly sources: readonly Relation[];
  readonly refreshing: Refreshing;
  readonly inheritance: Inheritance;
}

/** The result of one route. There is a draft only if every blocker is lifted. */
export interface Attempt {
  readonly blockers: readonly Blocker[];
  readonly warnings: readonly string[];
  readonly draft: Draft | null;
}

export const failed = (...blockers: Blocker[]): Attempt => ({ blockers, warnings: [], draft: null });

/** What is left to a trimmed task, and what takes its moved tables back. */
export interface Remainder {
  /** The text after AS from cutover on. */
  readonly body: string;
  /** What neither the new tables nor that body repeat. */
  readonly leftOut: readonly Problem[];
  /** The streams of the moved tables, each with the name of the clone that keeps its offset at cutover. */
  readonly clones: readonly { readonly stream: Name; readonly clone: Name }[];
  /** One transaction, which brings the old tables up to date from the clones. Only a rollback needs its text. */
  readonly catchUp: () => string[];
  /** The session parameters that it needs. */
  readonly parameters: Properties;
}

export interface Partners {
  /** The other tasks whose statements a task is judged with. */
  readonly partners?: readonly Task[];
  /** All of them where they run its own statement, and otherwise none. */
  readonly duplicates?: readonly Task[];
}

/** A task, judged by itself. */
export interface Conversion<Table = Drafted> extends Partners {
  readonly task: Task;
  readonly body: Body;
  readonly blockers: readonly Blocker[];
  readonly warnings: readonly string[];
  /** Empty unless every blocker is lifted. */
  readonly drafts: readonly Table[];
  /** Those of `blockers` that were lifted for the drafts. */
  readonly lifted?: readonly Blocker[];
  /** Set where the task is split. Only the blockers of what it keeps then stand beside its drafts. */
  readonly remainder?: Remainder;
  /** What --split would make of it, where that is not given and some table could move by itself. */
  readonly ifSplit?: Conversion<Table>;
}

/** A conversion that still has its trees. */
export type Bound = Conversion<Draft & Context>;

export const stands = ({ liftedBy }: Blocker): boolean => liftedBy === null;
export const liftedIf = (found: Blocker, by: string | false | undefined): Blocker =>
  by ? { ...found, liftedBy: by } : found;

/** The blocker, lifted if the user vouches for the assumption that answers it. */
export function unlessAssumed(found: Blocker, id: AssumptionId, { assume }: Choices): Blocker {
  const remedy = { option: "assume", value: id } as const;
  return liftedIf({ ...found, remedy }, assume?.includes(id) && flagOf(remedy));
}

export const isPort = ({ transform }: Draft): boolean => transform === "custom-incremental";
