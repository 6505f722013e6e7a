/** The state of following one body: its steps so far, and where the walk stands. */
import type { DataType } from "../../sql/data-types";
import type { Location, Snippet } from "../../sql/location";
import type { Name } from "../../sql/names";
import { withoutComments } from "../../sql/tokens";
import { once } from "../../util/collections";
import type { Procedure } from "../estate";
import type { Outline, Relation, Scope, Step, StepShape } from "../types";
import { stringsAmong, type KnownValue, type VariableLookup } from "./constants";
import type { BodyContext } from "./context";
import { NO_EFFECTS, together, type TableEffects } from "./effects";
import { ProcedureSearch } from "./procedure-search";

export interface Variable {
  readonly type: DataType | null;
  readonly constant: KnownValue | null;
  /** It holds the number of rows in this stream, or whether there are any. */
  readonly measures: Relation | null;
  /** The lookup that gave its value, and how many actions there were by then. */
  readonly query?: {
    readonly sql: string;
    readonly scope: Scope;
    readonly reads: readonly Relation[];
    readonly since: number;
  };
}

export interface Action {
  step: Step;
  readonly effects: TableEffects;
  /** That of the step's `text`, which may hold a query. */
  scope?: Scope;
}

export interface Frame {
  /** Shared with a caller's-rights procedure, whose USE outlasts it. */
  readonly session: { scope: Scope };
  readonly variables: Map<string, Variable>;
  readonly procedures: readonly Procedure[];
  readonly inHandler: boolean;
  /** Checks that can be made only when the procedure or script ends, such as whether anything follows a RETURN. */
  readonly atEnd: (() => void)[];
  readonly depth: number;
}

export class Run {
  readonly actions: Action[] = [];
  /** The list that the statements under way are added to. Once the walk is over, that of the whole body. */
  outline: Outline[] = [];
  /** The open transaction. */
  transaction: { readonly number: number; readonly location: Location } | null = null;
  transactions = 0;
  commits = 0;
  returns = 0;
  /** Statements followed so far. Procedures that call each other can multiply them without end. */
  visited = 0;
  /** The keys of the temporary tables that it has made. */
  readonly temporary = new Set<string>();
  /** The procedures that it has followed. */
  readonly followed: Procedure[] = [];
  /** The calls whose whole body has been searched, each known by its stack. */
  private readonly searched = new Set<Frame["procedures"]>();

  constructor(
    readonly context: BodyContext,
    readonly body: Snippet,
    /** Only then does a procedure count as called, and is JavaScript worth loading its large library for. */
    readonly isLiveTask: boolean,
    /** The task whose body it is. */
    readonly task: Name | null = null,
  ) {}

  add(
    frame: Frame,
    shape: StepShape & Pick<Step, "text">,
    summary: string,
    location: Location,
    effects = NO_EFFECTS,
  ): Action {
    const within = frame.procedures.map(({ name }) => name);
    const action = { step: { summary, location, within, inHandler: frame.inHandler, ...shape }, effects };
    this.actions.push(action);
    return action;
  }

  /** Whether one of the actions in this range writes one of the tables. */
  writes(tables: readonly Relation[], from: number, to?: number): boolean {
    const written = this.actions.slice(from, to).flatMap(({ effects }) => effects.writes);
    return written.some((use) => tables.includes(this.context.resolver.resolve(use)));
  }

  /** Does work whose statements belong in the given list. */
  within(list: Outline[], work: () => void): void {
    const outer = this.outline;
    this.outline = list;
    try {
      work();
    } finally {
      this.outline = outer;
    }
  }

  /** Adds the step for a statement, summed up by its first words. */
  addStatement(frame: Frame, shape: StepShape, sql: Snippet, effects?: TableEffects): Action {
    const action = this.add(frame, { text: sql.text, ...shape }, summaryOf(sql.text), sql.locate(0), effects);
    action.scope = frame.session.scope;
    return action;
  }

  /** Adds the step for text that cannot be followed, with whatever writes it shows. */
  addOpaque(frame: Frame, shape: StepShape, sql: Snippet): Action {
    return this.addStatement(frame, shape, sql, this.searchIn(frame, withoutComments(sql.text)));
  }

  /**
   * The steps from this index on come from a guess at SQL that is built at run time, so no finding may rest on their
   * text. What they write and read still counts, for the procedural step that stands before them.
   */
  keepEffectsOnly(from: number): void {
    const guessed = this.actions.splice(from);
    const index = this.actions.findLastIndex(({ step }) => step.kind === "procedural");
    const { step, effects: own } = this.actions[index] as Action;
    const effects = together([own, ...guessed.map((action) => action.effects)]);
    const derives = guessed.some((action) => action.step.kind === "unreadable" || action.effects.reads.length > 0);
    this.actions[index] = { step: derives ? { ...step, kind: "procedural", derives } : step, effects };
  }

  /** The text of a dynamic statement may be anywhere in its body, whose writes go to the first such statement. */
  searchAround(frame: Frame, sql: Snippet): TableEffects {
    const own = withoutComments(sql.text);
    if (this.searched.has(frame.procedures)) return this.searchIn(frame, own);
    this.searched.add(frame.procedures);
    const around = this.bodyAround(frame);
    return this.searchIn(frame, around.includes(own) ? around : `${around}\n${own}`);
  }

  /** The procedure or task body that the walk is in. */
  private bodyAround(frame: Frame): string {
    const procedure = frame.procedures.at(-1);
    const { text } = procedure?.body ?? this.body;
    return !procedure || procedure.language === "SQL" ? withoutComments(text) : text;
  }

  /** What a text shows. A name that it computes may have been put together anywhere in the body. */
  searchIn(frame: Frame, text: string): TableEffects {
    const around = { code: once(() => this.bodyAround(frame)), constants: stringsAmong(frame.variables) };
    return new ProcedureSearch(this.context, this.isLiveTask).text(text, frame.session.scope, around);
  }
}

function summaryOf(sql: string): string {
  const line = withoutComments(sql.slice(0, 300)).replace(/\s+/g, " ").trim();
  return line.length > 60 ? `${line.slice(0, 59).replace(/\s+\S{0,20}$/, "")}…` : line;
}

export function makeProcedural(action: Action): void {
  const { summary, location, within, inHandler, text } = action.step;
  action.step = { kind: "procedural", summary, location, within, inHandler, text };
}

export function matters({ step }: Action): boolean {
  return step.kind !== "incidental";
}

/** From here on, nothing is known of the variable's value. */
export function forget({ variables }: Frame, name: string): void {
  variables.set(name, { type: variables.get(name)?.type ?? null, constant: null, measures: null });
}

/** Forgets every variable that the text may name. */
export function forgetAll(frame: Frame, text: string): void {
  for (const [name] of text.toUpperCase().matchAll(/\w+/g)) forget(frame, name);
}

export function lookupIn({ variables }: Frame): VariableLookup {
  return (name) => variables.get(name)?.constant ?? null;
}
