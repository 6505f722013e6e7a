/** A test that only skips work when a stream is empty decides nothing: the DML would have done nothing either. */
import { parsedOrNull } from "../../sql/cursor";
import { isOperator, operand, unbracket } from "../../sql/expr/inspect";
import { sqlText } from "../../sql/expr/rewrite";
import { parseName } from "../../sql/names";
import { parseExpression } from "../../sql/parse";
import { stringValue } from "../../sql/strings";
import { tokenize } from "../../sql/tokens";
import type { Expr } from "../../sql/tree";
import type { Use } from "../estate";
import type { JsAction } from "../javascript/actions";
import { keyOf } from "../names/name-index";
import { qualify } from "../names/scopes";
import type { Relation } from "../types";
import { makeProcedural, matters, type Action, type Frame, type Run } from "./run";

interface EmptyStreamGuard {
  /** Each is a stream, a view over one, or a table that this run has filled. */
  readonly streams: readonly Relation[];
  /** The condition holds when any of them has rows. Otherwise it holds when all are empty. */
  readonly whenFilled: boolean;
}

const HAS_DATA = /^(?:SELECT )?SYSTEM\$STREAM_HAS_DATA ('.*')$/;
const COUNT = /^SELECT COUNT (?:\*|1) (?:(?:AS )?\w+ )?FROM (\S+)(?: (?:AS )?\w+)?$/;
const EXISTS = /^EXISTS SELECT (?:TOP 1 )?\S+ FROM (\S+)(?: (?:AS )?\w+)?(?: LIMIT 1)?$/;
const TEST = /^(NOT )?(?:0 < |(0 = ))?(.*?)(?: (?:> 0|>= 1|<> 0|!= 0|= TRUE)| (= 0|< 1|<= 0|= FALSE))?$/;

/** The words of an expression, without the brackets and colons that can be written in many ways. */
function outline(sql: string): string {
  return tokenize(sql)
    .filter(({ key }) => key !== "(" && key !== ")" && key !== ":")
    .map(({ key, text }) => key || text)
    .join(" ")
    .replaceAll(" . ", ".");
}

function measured(run: Run, frame: Frame, words: string): Relation | null {
  const literal = HAS_DATA.exec(words)?.[1];
  const name = parseName(literal ? stringValue(literal) : ((COUNT.exec(words) ?? EXISTS.exec(words))?.[1] ?? ""));
  const { resolver } = run.context;
  if (words === "SQLROWCOUNT") {
    const { step, effects } = run.actions.at(-1) ?? {};
    const [filled] = step?.kind === "dml" && step.statement.kind === "insert" ? (effects?.writes ?? []) : [];
    return filled && isBatch(run, resolver.resolve(filled), run.actions.length - 1) ? resolver.resolve(filled) : null;
  }
  if (!name) return frame.variables.get(words)?.measures ?? null;
  const use = { name, scope: frame.session.scope };
  const relation = resolver.resolve(use);
  const isCopy = run.temporary.has(keyOf(qualify(name, frame.session.scope))) || isBatch(run, relation);
  return literal || isCopy || resolver.streamsUnder(use).some(({ kind }) => kind === "stream") ? relation : null;
}

/** This run has filled the table from another. With `alone`, it holds only the rows of the action at that index. */
function isBatch({ actions, context }: Run, table: Relation, alone?: number): boolean {
  const writes = actions.flatMap((action, index) =>
    action.effects.writes.some((use) => context.resolver.resolve(use) === table) ? [{ action, index }] : [],
  );
  if (alone === undefined) return writes.some(({ action }) => action.effects.reads.length > 0);
  const before = writes.findLast(({ index }) => index < alone);
  return !!before && (before.action.step.kind === "declare" || onlyEmpties(before.action));
}

const onlyEmpties = ({ step }: Action): boolean =>
  step.kind === "dml" &&
  (step.statement.kind === "truncate" ||
    (step.statement.kind === "delete" && !step.statement.where && !step.statement.from.length));

/** The stream whose rows the expression counts or tests for. */
export function streamMeasuredBy(run: Run, frame: Frame, sql: string): Relation | null {
  return sql.length < 500 ? measured(run, frame, outline(sql)) : null;
}

export function guardOf(run: Run, frame: Frame, condition: string): EmptyStreamGuard | null {
  const read = (expr: Expr): EmptyStreamGuard | null => {
    const test = unbracket(expr);
    if (isOperator(test, "NOT")) {
      const guard = read(operand(test));
      return guard && { ...guard, whenFilled: !guard.whenFilled };
    }
    if (isOperator(test, "AND", "OR")) {
      const [guards, whenFilled] = [test.args.map(read), isOperator(test, "OR")];
      const streams = guards.flatMap((guard) => guard?.streams ?? []);
      return guards.every((guard) => guard?.whenFilled === whenFilled) ? { streams, whenFilled } : null;
    }
    const [, not, zero, subject = "", empty] = TEST.exec(outline(sqlText(test))) ?? [];
    const stream = zero && empty ? null : measured(run, frame, subject);
    return stream && { streams: [stream], whenFilled: !not === !(zero ?? empty) };
  };
  const tree = condition.length < 2000 && parsedOrNull(parseExpression, condition);
  return tree ? read(tree) : null;
}

/** A step that is judged by itself, whatever IF is around it: a log line, a notification, a status. */
export function isNeutral({ step, effects }: Action): boolean {
  if (step.kind === "dml")
    return step.statement.kind === "insert" && !step.statement.overwrite && !effects.reads.length;
  return step.inHandler || ["incidental", "side-effect", "call", "session"].includes(step.kind);
}

/** Whether skipping these steps while the streams are empty loses nothing. If so, they are marked as guarded. */
export function idleWhenEmpty(run: Run, actions: readonly Action[], streams: readonly Relation[]): boolean {
  const { resolver } = run.context;
  const targetOf = ({ effects }: Action): Relation[] => effects.writes.map((use) => resolver.resolve(use));
  const replaces = ({ effects }: Action): boolean => effects.writes.some(({ verbs }) => verbs.includes("replace"));
  const emptied = new Set(actions.filter((action) => onlyEmpties(action) || replaces(action)).flatMap(targetOf));
  /** The tables that would be empty, had the steps run. */
  const copies = new Set(streams);
  const isFed = ({ effects }: Action): boolean =>
    effects.reads.some(
      (use) => copies.has(resolver.resolve(use)) || resolver.streamsUnder(use).some((it) => copies.has(it)),
    );
  /** The work tables that earlier steps have filled with other changes. */
  const batches = new Set<Relation>();
  /** Such changes would wait for the test to pass, or be lost. */
  const holdsBack = (use: Use): boolean =>
    !copies.has(resolver.resolve(use)) &&
    (batches.has(resolver.resolve(use)) ||
      resolver.streamsUnder(use).some((it) => it.kind === "stream" && !copies.has(it)));
  const earlier = run.actions.slice(0, actions[0] ? run.actions.indexOf(actions[0]) : 0);
  const work = earlier.filter((it) => onlyEmpties(it) || replaces(it)).flatMap(targetOf);
  for (const action of earlier)
    for (const table of action.effects.reads.some(holdsBack) ? targetOf(action) : [])
      if (work.includes(table) || run.temporary.has(keyOf(table.name))) batches.add(table);
  // A table that is rebuilt from the streams' sources alone would come out as it is.
  const sources = streams.flatMap((it) => (it.kind === "stream" && it.mode === "standard" ? it.source : []));
  const rebuilds = ({ effects: { reads } }: Action): boolean =>
    reads.length > 0 && reads.every((use) => sources.includes(resolver.resolve(use)));
  const refilled = actions.filter(rebuilds).flatMap(targetOf);
  const rebuilt = new Set(refilled.filter((table) => emptied.has(table)));
  const passedOn = new Set<Relation>();
  for (const action of actions.filter(({ step }) => step.kind === "dml")) {
    if (!isFed(action)) continue;
    for (const use of action.effects.reads) passedOn.add(resolver.resolve(use));
    for (const table of targetOf(action)) if (emptied.has(table)) copies.add(table);
  }
  const isIdle = (action: Action): boolean => {
    const { step, effects } = action;
    if (step.kind === "drop" || step.kind === "declare") return copies.has(step.target);
    if (step.kind !== "dml") return isNeutral(action);
    if (effects.reads.some(holdsBack)) return false;
    const { statement } = step;
    const targets = targetOf(action);
    if (targets.every((table) => rebuilt.has(table))) return !effects.reads.length || rebuilds(action);
    const isWork = targets.every((table) => copies.has(table) && (passedOn.has(table) || streams.includes(table)));
    if (!isFed(action))
      return isNeutral(action)
        ? !isWork
        : isWork && !effects.reads.length && statement.kind !== "create-table-as" && !replaces(action);
    return !replaces(action) || isWork || (statement.kind === "create-table-as" && statement.temporary);
  };
  if (!actions.every(isIdle)) return false;
  const guard = { subjects: streams };
  for (const action of actions) action.step = { guard, ...action.step };
  return true;
}

/** Where the walk stood before one action of a JavaScript procedure. */
export interface Checkpoint extends Pick<Run, "transaction"> {
  readonly index: number;
}

export const checkpointOf = ({ actions, transaction }: Run): Checkpoint => ({ index: actions.length, transaction });

/** Makes the `if` procedural unless it only skips idle work. `marks` start at it, and end with the procedure. */
export function judgeScriptGuard(
  run: Run,
  frame: Frame,
  { query, empty, filled }: Extract<JsAction, { kind: "guard" }>,
  marks: readonly Checkpoint[],
): void {
  const [own, ...bounds] = [0, 1, 1 + empty.length, 1 + empty.length + filled.length, -1].map((at) => marks.at(at));
  const action = run.actions[own?.index ?? -1];
  const [whenEmpty = [], whenFilled = [], rest = []] = [0, 1, 2].map((at) =>
    run.actions.slice(bounds[at]?.index, bounds[at + 1]?.index).filter(({ step }) => !step.inHandler),
  );
  const onlyEmpty = [...whenEmpty, ...(filled.returns ? rest : [])];
  const onlyFilled = [...whenFilled, ...(empty.returns ? rest : [])];
  // A path that leaves a transaction open, or ends one that the other does not, decides what is committed.
  const open = own?.transaction ?? null;
  const commitsAlike =
    bounds.slice(0, 3).every((mark) => mark?.transaction === open) && !(open && (empty.returns || filled.returns));
  if (!action || (commitsAlike && ![...onlyEmpty, ...onlyFilled].some(matters))) return;
  const subject = streamMeasuredBy(run, frame, query.replace(/;\s*$/, ""));
  const asked = run.actions.slice(0, own?.index).findLastIndex(({ step }) => !!step.text && query.includes(step.text));
  const isFresh = subject && !run.writes([subject], asked + 1, own?.index);
  if (!isFresh || !commitsAlike || !onlyEmpty.every(isNeutral) || !idleWhenEmpty(run, onlyFilled, [subject]))
    makeProcedural(action);
}
