import type { ts } from "ts-morph";
import type { Snippet } from "../../sql/location";
import type { RunValue } from "../types";
import type { JsAction, JsPlace, JsTry } from "./actions";
import { Memory } from "./memory";
import { summaryOf } from "./syntax";
import { TooLong, type JsValue } from "./values";

const MOST_STEPS = 300_000;

/** The ways in which a statement can end, from the nearest jump to the farthest. */
export const ENDINGS = ["normal", "continue", "break", "return", "throw"] as const;

export interface Completion {
  readonly ending: (typeof ENDINGS)[number];
  readonly value: JsValue;
}

/** A jump that may have been taken. Until its destination, whatever runs depends on `node`. */
interface Guard extends Completion {
  readonly node: ts.Node;
  reported: boolean;
}

/** The state of one reading of a procedure. */
export class JsRun {
  readonly memory = new Memory();
  readonly actions: JsAction[] = [];
  guards: Guard[] = [];
  inHandler = false;
  path: readonly JsPlace[] = [];
  /** A trial pass records nothing. */
  trial = false;
  /** How many helper functions are under way. */
  depth = 0;
  private steps = 0;

  constructor(
    readonly body: Snippet,
    /** The one value that a query gives, where that is known before the run. */
    readonly answer: (query: string) => string | undefined,
  ) {}

  step(cost = 1): void {
    if ((this.steps += cost) > MOST_STEPS) throw new TooLong();
  }

  note(kind: "procedural" | "incidental", node: ts.Node, summary = summaryOf(node), index = this.actions.length): void {
    if (!this.trial) this.actions.splice(index, 0, { kind, summary, location: this.body.locate(node.getStart()) });
  }

  /** Records that `node` decides what runs. A handler runs only on failure, so its choices are no part of the result. */
  decision(node: ts.Node, summary?: string, index?: number): void {
    for (const { attempt, inHandler } of this.path) if (inHandler) attempt.ending = null;
    this.note(this.inHandler ? "incidental" : "procedural", node, summary, index);
  }

  sql(sql: Snippet, isGuess: boolean, values: ReadonlyMap<string, RunValue | null>): void {
    if (this.trial) return;
    for (const guard of this.inHandler ? [] : this.guards) {
      if (!guard.reported) this.decision(guard.node);
      guard.reported = true;
    }
    const { inHandler, path } = this;
    this.actions.push({ kind: "sql", sql, inHandler, isGuess: isGuess && !inHandler, path, values });
  }

  /** Does work in the block or the handler of a `try`. */
  inTry<T>(attempt: JsTry, inHandler: boolean, work: () => T): T {
    const { path } = this;
    this.path = [...path, { attempt, inHandler }];
    const result = work();
    this.path = path;
    return result;
  }
}
