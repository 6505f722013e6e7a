/** A body's steps, divided into those that move and those that stay. */
import type { Outline, OutlineStatement, Relation, Step, Task } from "../../catalog/types";
import { blocker } from "../../findings";
import type { Blocker } from "../../findings/types";
import { reachedBy } from "../../ir/lineage";
import type { Location } from "../../sql/location";
import { loggingBlocker } from "../body/steps";
import type { Body, BodyWrite } from "../body/types";

export const unavailable = (message: string, location: Location): Blocker =>
  blocker("split-unavailable", message, location);

/** The node and all that is inside it, in the order in which they start. */
export function outlineNodes(node: Outline): Outline[] {
  return [node, ...[...node.inner, ...(node.kind === "try" ? node.handler : [])].flatMap(outlineNodes)];
}

export class Parts {
  /** The writes that stay, in order. */
  readonly kept: readonly (readonly [Step, BodyWrite])[];
  /** All of the task's outline. */
  readonly nodes: readonly Outline[];

  constructor(
    readonly task: Task,
    readonly body: Body,
    readonly moved: ReadonlySet<Relation>,
  ) {
    this.kept = [...body.statements].filter(([step]) => !this.isGone(step));
    this.nodes = task.outline.flatMap(outlineNodes);
  }

  /** The tables that the step writes, creates or drops. A temporary table's fill has none. */
  targetsOf(step: Step): readonly Relation[] {
    return "target" in step ? [step.target] : (this.body.statements.get(step)?.targets ?? []);
  }

  moves(step: Step): boolean {
    return this.targetsOf(step).some((target) => this.moved.has(target));
  }

  isGone(step: Step): boolean {
    return this.moves(step) || this.body.dropped.has(step);
  }

  /** The steps of the statement that change something. */
  actionsOf({ steps: { start, end } }: OutlineStatement): Step[] {
    return this.task.steps.slice(start, end).filter(({ kind }) => kind !== "incidental");
  }

  /** The statement stays as it is written, runs a moved write in turn and must be opened, or goes. */
  fateOf(statement: OutlineStatement): "kept" | "opened" | "moved" | "dropped" {
    const actions = this.actionsOf(statement);
    if (actions.some((step) => this.moves(step))) return statement.inner.length ? "opened" : "moved";
    const setsVariable = statement.procedure && /\bINTO\s+:?\w+\s*$/i.test(statement.sql.text);
    return actions.length && !setsVariable && actions.every((step) => this.isGone(step)) ? "dropped" : "kept";
  }

  readsOf({ sql }: BodyWrite): Relation[] {
    return reachedBy(this.body.inliner.usageOf([sql]), this.body.objects);
  }

  /** The logs that the statement writes, if that is all that it does. */
  logsOf(statement: OutlineStatement): Relation[] {
    const writes = this.actionsOf(statement).map((step) => this.body.statements.get(step));
    return writes.every((write) => write?.isLog) ? [...new Set(writes.flatMap((write) => write?.targets ?? []))] : [];
  }

  /** The blocker for a statement that cannot be kept. One that only logs can be left out instead. */
  cannotKeep(statement: OutlineStatement, message: string): Blocker[] {
    const [found, [step]] = [unavailable(message, statement.sql.locate(0)), this.actionsOf(statement)];
    const logs = this.logsOf(statement).flatMap(({ name }) => (step ? loggingBlocker(message, step, name, false) : []));
    return logs.length
      ? logs.map(({ remedy, help }) => ({ ...found, remedy, help: help.replace(/^[^.]*\. /, "") }))
      : [found];
  }
}
