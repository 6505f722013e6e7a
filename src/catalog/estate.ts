/** What the statements have defined so far, before names are bound to objects. */
import type { DataType } from "../sql/data-types";
import type { Location, Snippet } from "../sql/location";
import type { Identifier, Name } from "../sql/names";
import type { Mutable } from "../util/collections";
import type { Container } from "./names/containers";
import { NameIndex } from "./names/name-index";
import { Namespace } from "./names/namespace";
import { ReadingNotes } from "./notes";
import type * as Catalog from "./types";

/** A name as a statement wrote it, with the scope that gives it meaning. */
export interface Use {
  readonly name: Name;
  readonly scope: Catalog.Scope;
}

export type TableDraft = Mutable<Catalog.Table>;
export type StreamDraft = Mutable<Catalog.Stream>;
export type RelationDraft = TableDraft | Mutable<Catalog.View> | StreamDraft | Mutable<Catalog.Undefined>;

/** The clauses of CREATE TASK and CREATE TASK GRAPH. */
export interface TaskDraft extends Mutable<Catalog.Defined> {
  options: Record<string, string>;
  /** A graph's TASK_DEFAULTS. */
  defaults: Record<string, string>;
  after: Name[];
  when: string | null;
  state: Catalog.Task["state"];
  body: Snippet | null;
  /** Its clauses, or an ALTER of it, could not be read. */
  problem: Catalog.Problem | null;
  supersededAt: Location | null;
  neverCreated?: boolean;
  /** The earlier definitions that it replaces only under a condition. Their writes still count. */
  alternatives: readonly TaskDraft[];
  notes: string[];
}

export interface Parameter {
  readonly name: Identifier;
  readonly type: DataType;
  /** The SQL of DEFAULT. */
  readonly default: string | null;
  /** The procedure may assign to it. */
  readonly output: boolean;
}

export interface Procedure extends Pick<Catalog.Defined, "name" | "scope" | "location"> {
  readonly parameters: readonly Parameter[];
  readonly language: string;
  readonly callersRights: boolean;
  /** Null where the code is on a stage. */
  readonly body: Snippet | null;
  readonly problem: Catalog.Problem | null;
}

/** The routines of one name, by their parameters' types. */
export interface Overloads<Routine> {
  readonly name: Name;
  readonly variants: Map<string, Routine>;
}

export function variantsOf<Routine>(routines: Namespace<Overloads<Routine>>, { name, scope }: Use): Routine[] {
  const overloads = routines.find(name, scope);
  return overloads ? [...overloads.variants.values()] : [];
}

/** A pipe, an alert, the body of an absent task, or a top-level statement, which may write a table. */
export interface OtherWriter {
  readonly name: Name;
  readonly kind: "pipe" | "alert" | "altered-task" | "script";
  readonly label: string;
  readonly sql: Snippet;
  /** With an alert's condition, which reads tables and consumes no stream. */
  readonly whole?: Snippet;
  readonly scope: Catalog.Scope;
}

export interface StreamSource {
  /** The readings of the source's name, most likely first. */
  readonly uses: readonly [Use, ...Use[]];
  /** GET_DDL printed the name without its schema. */
  readonly isBare: boolean;
  /** The source when the stream was made, and its name then: a stream stays with a table that is renamed. */
  readonly original?: { readonly relation: RelationDraft; readonly name: Name };
}

export const newEstate = (projects: ReadonlyMap<string, string>) => ({
  relations: new Namespace<RelationDraft>(projects),
  tasks: new Namespace<TaskDraft>(projects),
  graphs: new Namespace<TaskDraft>(projects),
  procedures: new Namespace<Overloads<Procedure & Catalog.Defined>>(projects),
  functions: new Namespace<Overloads<Catalog.UserFunction>>(projects),
  pipes: new Namespace<OtherWriter>(projects),
  alerts: new Namespace<OtherWriter>(projects),
  /** Superseded ones included. */
  allTasks: [] as TaskDraft[],
  statements: [] as OtherWriter[],
  mentions: [] as Catalog.Mention[],
  problems: [] as Catalog.Problem[],
  notes: new ReadingNotes(),
  streamSources: new Map<StreamDraft, StreamSource>(),
  /** What remains to be done to a table made LIKE one that comes later in the input. */
  unfinished: new Map<RelationDraft, { readonly model: Use; readonly steps: (() => void)[] }>(),
  /** Objects that a DROP outside a migration names. They stay, since worksheets end by tearing down. */
  tornDown: new Set<object>(),
  /** Grants on ALL or FUTURE objects, by kind, then by the key of the database or schema. */
  bulkGrants: { TABLES: new Map<string, Catalog.Grant[]>(), TASKS: new Map<string, Catalog.Grant[]>() },
  /** Each setting of an inherited parameter, in order. The account has no container, and an UNSET no SQL. */
  parameters: [] as { readonly container: Container | null; readonly key: string; readonly sql?: string }[],
  linkedDatabases: new NameIndex<true>(),
  /** Something reads the value that SYSTEM$SET_RETURN_VALUE leaves. */
  readsReturnValues: false,
});

export type EstateDraft = ReturnType<typeof newEstate>;
