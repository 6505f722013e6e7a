/** Follows a body through its blocks, dynamic SQL and procedure calls, and lists what it does. */
import { Cursor, UnboundNameError } from "../../sql/cursor";
import type { Snippet } from "../../sql/location";
import { idOf, type Name } from "../../sql/names";
import { sliceOf, unquote } from "../../sql/source-map";
import { nextToken } from "../../sql/tokens";
import { ensure, memoized, type Mutable } from "../../util/collections";
import { attempt } from "../attempt";
import { startsBlock } from "../block-end";
import { readAnonymousProcedure } from "../ddl/routines";
import type { Procedure } from "../estate";
import { readJavaScript } from "../javascript";
import type { JsAction, JsPlace, JsTry } from "../javascript/actions";
import { splitStatements, startsStatement } from "../statements";
import type { Outline, OutlineStatement, Scope } from "../types";
import { parseBlock } from "./blocks";
import { argumentFor, bindArguments, declarationsOf, readArguments, resolveCall } from "./calls";
import { addCommand } from "./commands";
import { definesProcedure, isChain, onlyLists } from "./compounds";
import { fillVariables, readConstant } from "./constants";
import type { BodyContext } from "./context";
import { followBlock, type Follow } from "./control";
import { judgeScriptGuard, checkpointOf, type Checkpoint } from "./guards";
import { forget, lookupIn, Run, type Frame } from "./run";
import { selectedName, withTaskName } from "./task-name";

type OutlineDraft = Mutable<OutlineStatement>;

const MAX_DEPTH = 30;
const MAX_STATEMENTS = 20_000;
/** It has no comment, and no semicolon but at its end, so it needs no splitting. */
const ONE_STATEMENT = /^(?![^]*(?:--|\/[/*]|\{#))[^;]*(?:;\s*)?$/;
/** The semicolon and the white space after a statement. */
const TAIL = /(?<![\s;])[\s;]*$/;

/** Each procedure's block is parsed once, however often it is called. */
const blockOf = memoized(({ text }: Snippet) => parseBlock(new Cursor(text)));
/** What a JavaScript procedure does, by its arguments. Every task may call one that logs, and in the same way. */
const readingsOf = memoized<Snippet, Map<string, readonly JsAction[]>>(() => new Map());

function pastLimit(run: Run, frame: Frame, sql: Snippet, message: string, location = sql.locate(0)): void {
  run.addOpaque(frame, { kind: "unreadable", problem: { message, location, cause: "limit" } }, sql);
}

/** One statement or block. RETURN leaves only this. */
function followUnit(run: Run, outer: Frame, written: Snippet): void {
  const sql = withTaskName(written, run.task);
  const frame: Frame = { ...outer, atEnd: [], depth: outer.depth + 1 };
  if (frame.depth > MAX_DEPTH)
    return pastLimit(run, frame, sql, `Calls and EXECUTE IMMEDIATE nest more than ${MAX_DEPTH} levels deep`);
  if (run.visited > MAX_STATEMENTS) return pastLimit(run, frame, sql, "The task runs more than 20,000 statements");
  if (!startsBlock(sql.text, nextToken(sql.text, 0))) return followStatement(run, frame, sql);

  const { returns } = run;
  const { problem } = attempt(sql, () => followBlock(run, frame, sql, blockOf(sql), followStatement));
  if (problem) run.addOpaque(frame, { kind: "unreadable", problem }, sql);
  for (const check of frame.atEnd) check();
  run.returns = returns;
}

/** The value of a string: a procedure's body, or the text of EXECUTE IMMEDIATE. */
function followScript(run: Run, frame: Frame, sql: Snippet): void {
  const first = nextToken(sql.text, 0);
  if (startsBlock(sql.text, first)) return followUnit(run, frame, sql);
  if (startsStatement(sql.text, first) && ONE_STATEMENT.test(sql.text))
    return followUnit(run, frame, sliceOf(sql, { start: first.start, end: sql.text.search(TAIL) }));
  const ranges = splitStatements(sql.text);
  // Here Snowflake accepts neither prose nor a missing semicolon, so the parser gets the whole text and reports it.
  const isFlawed = ranges.some(
    ({ verb, end, outerEnd }, index) => !verb || (end === outerEnd && index < ranges.length - 1),
  );
  for (const range of isFlawed ? [{ start: first.start, end: sql.text.length }] : ranges)
    followUnit(run, frame, sliceOf(sql, range));
}

function actionsOf(run: Run, frame: Frame, body: Snippet): readonly JsAction[] {
  const values = [...frame.variables].map(
    ([name, { constant }]) =>
      [name, constant?.text?.text ?? /^\d+(\.\d+)?(?=$|::FLOAT$)/i.exec(constant?.sql ?? "")?.[0] ?? null] as const,
  );
  const readings = readingsOf(body);
  const key = JSON.stringify(values);
  let mayDependOnTask = false;
  const answer = (text: string) => ((mayDependOnTask = true), selectedName({ ...body, text }, run.task));
  const actions = readings.get(key) ?? readJavaScript(body, new Map(values), answer);
  if (!mayDependOnTask) readings.set(key, actions);
  return actions;
}

function followJavaScript(run: Run, frame: Frame, body: Snippet): void {
  const actions = actionsOf(run, frame, body);
  const firstUnknown = actions.find(({ kind }) => kind === "procedural");
  const tries = new Map<JsTry, { inner: Outline[]; handler: Outline[] }>();
  const enter = (list: Outline[], { attempt, inHandler }: JsPlace): Outline[] => {
    const lists = ensure(tries, attempt, () => {
      const fresh = { kind: "try" as const, inner: [], handler: [], ...attempt };
      list.push(fresh);
      return fresh;
    });
    return inHandler ? lists.handler : lists.inner;
  };
  const marks: Checkpoint[] = [];
  for (const action of actions) {
    marks.push(checkpointOf(run));
    if (action.kind === "guard") run.add(frame, { kind: "incidental" }, action.summary, action.location);
    else if (action.kind === "sql") {
      const from = run.actions.length;
      const list = action.path.reduce(enter, run.outline);
      const first = list.length;
      const inner = { ...frame, variables: new Map(), inHandler: frame.inHandler || action.inHandler };
      run.within(list, () => followScript(run, inner, action.sql));
      for (const statement of list.slice(first)) Object.assign(statement, { values: action.values });
      if (action.isGuess) run.keepEffectsOnly(from);
    } else if (action.kind === "limit") pastLimit(run, frame, body, action.summary, action.location);
    else {
      const effects = action === firstUnknown ? run.searchIn(frame, body.text) : undefined;
      run.add(frame, { kind: action.kind }, action.summary, action.location, effects);
    }
  }
  marks.push(checkpointOf(run));
  for (let index = actions.length - 1, action; (action = actions[index]); index--)
    if (action.kind === "guard") judgeScriptGuard(run, frame, action, marks.slice(index));
}

function followProcedure(run: Run, caller: Frame, procedure: Procedure, variables: Frame["variables"]): void {
  const { body, problem } = procedure;
  const frame: Frame = {
    ...caller,
    session: procedure.callersRights ? caller.session : { scope: procedure.scope },
    variables,
    procedures: [...caller.procedures, procedure],
  };
  if (!body) return;
  run.followed.push(procedure);
  if (problem) run.addOpaque(frame, { kind: "unreadable", problem }, body);
  else if (procedure.language === "SQL") followScript(run, frame, body);
  else followJavaScript(run, frame, body);
}

function followCall(run: Run, frame: Frame, statement: OutlineDraft, cursor: Cursor, anonymous?: Procedure): void {
  const { sql } = statement;
  if (cursor.at("IDENTIFIER", "(") && cursor.peek(2).kind !== "string") {
    return void run.addStatement(frame, { kind: "procedural" }, sql);
  }
  const name = cursor.name();
  // A method of a class instance, such as `model!FORECAST`.
  if (cursor.at("!")) return void run.addStatement(frame, { kind: "call", procedure: name, defined: true }, sql);
  const own = anonymous && idOf(anonymous.name) === idOf(name) ? anonymous : undefined;
  const args = readArguments(cursor, sql, lookupIn(frame));
  const procedure = resolveCall(run, frame, sql, name, args, own);
  const into = cursor.accept("INTO") ? (cursor.accept(":"), cursor.identifier().value) : null;
  if (!cursor.done) cursor.fail("the end of the statement");
  if (into) forget(frame, into);
  if (!procedure) return;
  const variables = bindArguments(procedure, args);
  const declarations = into ? null : declarationsOf(procedure, variables);
  if (!frame.procedures.includes(procedure)) followProcedure(run, frame, procedure, variables);
  else run.add(frame, { kind: "procedural" }, `CALL ${idOf(name)}, which calls itself`, sql.locate(0));
  const scope = procedure.callersRights ? null : procedure.scope;
  statement.procedure = { name: procedure.name, scope, declarations };
  for (const [index, parameter] of procedure.parameters.entries()) {
    const given = parameter.output && argumentFor(args, parameter.name, index);
    if (given) forget(frame, given.variable);
  }
}

function followImmediate(run: Run, frame: Frame, sql: Snippet, cursor: Cursor): void {
  if (cursor.at("FROM")) throw new UnboundNameError("It runs a script on a stage, which is not in the input", 0);
  const text = readConstant(cursor, sql, lookupIn(frame))?.text;
  const binds = text && cursor.accept("USING") ? readArguments(cursor, sql, lookupIn(frame)) : null;
  if (!text || !cursor.done) {
    return void run.addStatement(frame, { kind: "procedural" }, sql, run.searchAround(frame, sql));
  }
  const values = binds?.map(({ value }) => value);
  const filled = values ? fillVariables(text, () => null, values) : text;
  followScript(run, { ...frame, variables: new Map() }, filled);
}

const followStatement: Follow = (run, frame, sql) => {
  const [start, open, inner] = [run.actions.length, run.transaction, [] as Outline[]];
  const statement: OutlineDraft = { kind: "statement", sql, steps: { start, end: start }, closes: null, inner };
  run.outline.push(statement);
  run.within(inner, () => dispatch(run, frame, statement));
  statement.steps = { start, end: run.actions.length };
  if (open && open !== run.transaction) statement.closes = open.number;
  // A count says nothing of the rows that are added after it.
  for (const [name, variable] of frame.variables)
    if (variable.measures && run.writes([variable.measures], start))
      frame.variables.set(name, { ...variable, measures: null });
};

function dispatch(run: Run, frame: Frame, statement: OutlineDraft): void {
  const written = statement.sql;
  run.visited++;
  const cursor = new Cursor(written.text);
  const { problem } = attempt(written, () => {
    const anonymous = definesProcedure(cursor) && readAnonymousProcedure(cursor, written, frame.session.scope);
    if (anonymous && cursor.accept("CALL")) return followCall(run, frame, statement, cursor, anonymous);
    if (anonymous || (isChain(written) && !onlyLists(written)))
      return void run.addOpaque(frame, { kind: "procedural" }, written);
    // Scripting lets SYSTEM$LOG and its like stand alone.
    if (cursor.accept("CALL") || cursor.token.key.startsWith("SYSTEM$"))
      return followCall(run, frame, statement, cursor);
    if (cursor.accept("EXECUTE", "IMMEDIATE")) return followImmediate(run, frame, written, cursor);
    const isFillable = frame.variables.size > 0 && written.text.includes(":");
    const sql = isFillable ? fillVariables(written, lookupIn(frame)) : written;
    const filled = sql === written ? cursor : new Cursor(sql.text);
    const { problem: inner } = attempt(sql, () => addCommand(run, frame, sql, filled));
    if (inner) run.addOpaque(frame, { kind: "unreadable", problem: inner }, sql);
  });
  if (problem) run.addOpaque(frame, { kind: "unreadable", problem }, written);
}

function outermost(scope: Scope): Frame {
  return { session: { scope }, variables: new Map(), procedures: [], inHandler: false, atEnd: [], depth: 0 };
}

/** Follows a task's body, or a statement at the top level of a file. */
export function followBody(context: BodyContext, body: Snippet, scope: Scope, isLiveTask: boolean, task?: Name): Run {
  const [run, frame] = [new Run(context, body, isLiveTask, task), outermost(scope)];
  const first = nextToken(body.text, 0);
  if (first.kind === "string" && first.end === body.text.length) followScript(run, frame, unquote(body, first));
  else followUnit(run, frame, body);
  if (run.transaction) run.add(frame, { kind: "procedural" }, "a transaction with no COMMIT", run.transaction.location);
  return run;
}

/** Follows a SQL procedure that no task calls, with its arguments unknown. */
export function followUncalled(context: BodyContext, procedure: Procedure, body: Snippet): Run {
  const run = new Run(context, body, false);
  followProcedure(run, outermost(procedure.scope), procedure, bindArguments(procedure, null));
  return run;
}
