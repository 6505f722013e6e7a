/** Variables, branches, loops and handlers. Whatever decides whether or which DML runs is `procedural`. */
import { Cursor } from "../../sql/cursor";
import { closed } from "../../sql/layout";
import type { Snippet } from "../../sql/location";
import { sliceOf } from "../../sql/source-map";
import { words } from "../../util/collections";
import { DDL_VERBS, DML_VERBS, FILE_VERBS } from "../keywords";
import type { Outline, Relation } from "../types";
import type { ScriptingAssignment, ScriptingBlock, ScriptingBranch, ScriptingNode } from "./blocks";
import { addExpression } from "./commands";
import { definesProcedure, isChain } from "./compounds";
import { asType, constantIn, type KnownValue } from "./constants";
import { guardOf, idleWhenEmpty, isNeutral, streamMeasuredBy } from "./guards";
import { queryOf } from "./query-variables";
import {
  forget,
  forgetAll,
  lookupIn,
  makeProcedural,
  matters,
  type Action,
  type Frame,
  type Run,
  type Variable,
} from "./run";
import { hasEffectfulCall } from "./side-effects";

/** Follows one SQL statement. */
export type Follow = (run: Run, frame: Frame, sql: Snippet) => void;

const CURSOR_VERBS = words("OPEN FETCH CLOSE NULL AWAIT CANCEL BREAK CONTINUE EXIT ITERATE");
const ACTING_VERBS = new Set([...DML_VERBS, ...DDL_VERBS, ...FILE_VERBS, ...words("CALL COPY EXECUTE USE")]);

class Walk {
  /** The checks to run at the end of the innermost branch. What a RETURN skips after it is checked by the IF itself. */
  private atBranchEnd: (() => void)[] | null = null;

  constructor(
    private readonly run: Run,
    private readonly sql: Snippet,
    private readonly follow: Follow,
  ) {}

  block(frame: Frame, { body, handlers }: ScriptingBlock): void {
    const before = new Map(frame.variables);
    this.list(frame, body);
    const { transaction } = this.run;
    for (const handler of handlers) {
      const inHandler = { ...frame, inHandler: true };
      this.run.addStatement(inHandler, { kind: "incidental" }, sliceOf(this.sql, handler.header));
      this.perhaps(inHandler, handler.body);
    }
    this.run.transaction = transaction;
    // What the block declared ends with it. With a handler, any assignment in it may not have run.
    const declared = new Set(body.flatMap((node) => (node.kind === "assignment" && node.declares ? [node.name] : [])));
    for (const [name, old] of before) {
      if (declared.has(name)) frame.variables.set(name, old);
      else if (handlers.length && frame.variables.get(name) !== old) forget(frame, name);
    }
  }

  private list(frame: Frame, nodes: readonly ScriptingNode[]): void {
    for (const node of nodes) {
      if (node.kind === "block") this.block(frame, node);
      else if (node.kind === "assignment") this.assign(frame, node);
      else if (node.kind === "statement") {
        const sql = sliceOf(this.sql, node.range);
        this.statement(frame, sql);
        const last = this.run.outline.at(-1);
        if (last?.kind === "statement" && last.sql === sql) Object.assign(last, { range: node.range });
      } else this.choice(frame, node.kind, node.branches);
    }
  }

  /** Follows statements that may not run, so that what they assign is unknown afterwards. */
  private perhaps(frame: Frame, nodes: readonly ScriptingNode[]): Action[] {
    const [from, inner] = [this.run.actions.length, { ...frame, variables: new Map(frame.variables) }];
    const outer = this.atBranchEnd;
    const checks = (this.atBranchEnd = [] as (() => void)[]);
    this.list(inner, nodes);
    this.atBranchEnd = outer;
    for (const check of checks) check();
    for (const [name, value] of inner.variables) if (frame.variables.get(name) !== value) forget(frame, name);
    return this.run.actions.slice(from);
  }

  /** Follows `(statement)` or `ASYNC (statement)`, and says whether the value was one. */
  private runsStatement(frame: Frame, value: Snippet): boolean {
    const cursor = new Cursor(value.text);
    const isAsync = cursor.accept("ASYNC");
    if (!cursor.accept("(") || !value.text.endsWith(")")) return false;
    const { key, start } = cursor.token;
    const sql = sliceOf(value, { start, end: value.text.length - 1 });
    // TRUNCATE and GET are functions too, and a variable may be named COMMENT.
    const acts = ACTING_VERBS.has(key) && cursor.peek(1).key !== "(" && !frame.variables.has(key);
    if (!acts && !definesProcedure(cursor) && !isChain(sql)) return false;
    if (isAsync) this.run.addStatement(frame, { kind: "procedural" }, value);
    this.follow(this.run, frame, sql);
    return true;
  }

  private assign(frame: Frame, { name, range, value, ...node }: ScriptingAssignment): void {
    const type = node.declares ? node.type : (frame.variables.get(name)?.type ?? null);
    const sql = value && sliceOf(this.sql, value);
    let constant: KnownValue | null = null;
    let measures: Relation | null = null;
    if (/^procedure\b/i.test(node.type?.sql ?? ""))
      this.run.addOpaque(frame, { kind: "procedural" }, sliceOf(this.sql, range));
    if (sql && !this.runsStatement(frame, sql)) {
      constant = asType(constantIn(sql, lookupIn(frame)), type);
      measures = constant ? null : streamMeasuredBy(this.run, frame, sql.text);
      if (!constant) addExpression(this.run, frame, sliceOf(this.sql, range));
    }
    const query = sql && !constant ? queryOf(this.run, frame, sql.text, type) : undefined;
    frame.variables.set(name, { type, constant, measures, query });
  }

  private statement(frame: Frame, sql: Snippet): void {
    const { run } = this;
    const cursor = new Cursor(sql.text);
    const verb = cursor.next().key;
    if (verb === "RETURN") {
      const value = sliceOf(sql, { start: cursor.token.start, end: sql.text.length });
      const action = this.runsStatement(frame, value)
        ? run.addStatement(frame, { kind: "incidental" }, sql)
        : addExpression(run, frame, sql);
      if (frame.inHandler) return;
      run.returns++;
      this.skipsRest(this.atBranchEnd ?? frame.atEnd, action, (rest) => !rest.some(matters));
    } else if (verb === "RAISE") run.addStatement(frame, { kind: frame.inHandler ? "incidental" : "procedural" }, sql);
    else if (CURSOR_VERBS.has(verb)) {
      if (verb === "FETCH") forgetAll(frame, sql.text);
      run.addStatement(frame, { kind: "incidental" }, sql);
    } else if (!this.runsStatement(frame, sql)) this.follow(run, frame, sql);
  }

  /** The action may leave early. It is procedural unless all that it would skip, a COMMIT included, is dispensable. */
  private skipsRest(checks: (() => void)[], action: Action, isDispensable: (rest: readonly Action[]) => boolean): void {
    const { run } = this;
    const [from, open] = [run.actions.length, run.transaction];
    const hasWritten = open && run.actions.some(({ step }) => step.kind === "dml" && step.transaction === open.number);
    checks.push(() => {
      const rest = run.actions.slice(from).filter(({ step }) => !step.inHandler);
      if (!isDispensable(rest) || (hasWritten && run.transaction !== open)) makeProcedural(action);
    });
  }

  /** What `IF (latest IS NULL) THEN latest := …; END IF` leaves in a variable that a query has set. */
  private defaulted(frame: Frame, [branch, other]: readonly ScriptingBranch[]): [string, Variable] | null {
    const [set, more] = branch?.body ?? [];
    if (!branch || other || more || set?.kind !== "assignment" || set.declares || !set.value) return null;
    const tested = /^IF\s*\(\s*:?(\w+)\s+IS\s+NULL\s*\)$/i.exec(sliceOf(this.sql, branch.header).text)?.[1];
    const before = frame.variables.get(set.name);
    if (tested?.toUpperCase() !== set.name || !before?.query) return null;
    const value = `COALESCE(${tested}, ${closed(sliceOf(this.sql, set.value).text)})`;
    return [set.name, { ...before, measures: null, query: queryOf(this.run, frame, value, before.type) }];
  }

  private choice(frame: Frame, kind: "if" | "case" | "loop", branches: readonly ScriptingBranch[]): void {
    const { run } = this;
    const headers = branches.map(({ header }) => sliceOf(this.sql, header));
    const [header] = headers;
    if (!header) return;
    const isPlainIf = kind === "if" && headers.slice(1).every(({ text }) => /^else$/i.test(text));
    const guard = isPlainIf ? guardOf(run, frame, header.text.slice("IF".length)) : null;
    const action = run.addStatement(frame, { kind: "incidental" }, header);
    const { commits, transaction } = run;
    const { scope } = frame.session;
    const defaulted = kind === "if" ? this.defaulted(frame, branches) : null;
    const outcomes = branches.map(({ body }) => {
      const { returns } = run;
      return { actions: this.perhaps(frame, body), returns: run.returns > returns };
    });
    if (defaulted) frame.variables.set(...defaulted);
    const hasEffect = headers.some(({ text }) => hasEffectfulCall(run.context, text, scope));
    const changesSession = frame.session.scope !== scope || run.transaction !== transaction;
    const [filled, empty] = guard?.whenFilled ? outcomes : [outcomes[1], outcomes[0]];
    const isHarmless = guard
      ? idleWhenEmpty(run, filled?.actions ?? [], guard.streams) && (empty?.actions ?? []).every(isNeutral)
      : run.commits === commits && !outcomes.some(({ actions }) => actions.some(matters));
    if (hasEffect || changesSession || !isHarmless) makeProcedural(action);
    else if (guard && !filled?.returns) {
      if (empty?.returns) this.skipsRest(frame.atEnd, action, (rest) => idleWhenEmpty(run, rest, guard.streams));
    } else if (outcomes.some(({ returns }) => returns))
      this.skipsRest(frame.atEnd, action, (rest) => !rest.some(matters));
  }
}

export function followBlock(run: Run, frame: Frame, sql: Snippet, block: ScriptingBlock, follow: Follow): void {
  const inner: Outline[] = [];
  run.outline.push({ kind: "block", sql, inner });
  run.within(inner, () => new Walk(run, sql, follow).block(frame, block));
}
