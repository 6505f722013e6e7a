/** Follows a body through its blocks, dynamic SQL and procedure calls, and lists what it does. */
import { Cursor } from "../../sql/cursor";
import type { Snippet } from "../../sql/location";
import { idOf } from "../../sql/names";
import { startsBlock } from "../block-end";
import { ensure } from "../collections";
import type { Procedure } from "../estate";
import { readJavaScript } from "../javascript/index";
import { attempt, sliceOf } from "../snippets";
import { splitStatements } from "../statements";
import type { Scope } from "../types";
import { parseBlock } from "./blocks";
import { bindArguments, glanceAtProcedure, readArguments, resolveCall, type Argument } from "./calls";
import { addCommand } from "./commands";
import { fillVariables, readConstant, type Lookup } from "./constants";
import { followBlock, type Follow } from "./control";
import { glance } from "./effects";
import { Run, type Frame, type World } from "./run";

const MAX_DEPTH = 30;
const MAX_STATEMENTS = 20_000;

const lookupIn =
  (frame: Frame): Lookup =>
  (name) =>
    frame.variables.get(name)?.constant ?? null;

/** A whole script: a task's or procedure's body, or the text of EXECUTE IMMEDIATE. RETURN leaves only this. */
function followScript(run: Run, outer: Frame, sql: Snippet, isTrimmed = false): void {
  const frame: Frame = { ...outer, atEnd: [], depth: outer.depth + 1 };
  const { returns } = run;
  const first = new Cursor(sql.text).peek();
  if (frame.depth > MAX_DEPTH || run.visited > MAX_STATEMENTS) run.addOpaque(frame, { kind: "procedural" }, sql);
  else if (startsBlock(sql.text, first)) {
    const { value: block, problem } = attempt(sql, () =>
      ensure(run.world.blocks, sql, () => parseBlock(new Cursor(sql.text))),
    );
    if (problem) run.addOpaque(frame, { kind: "unreadable", problem }, sql);
    else followBlock(run, frame, sql, block, followStatement);
  } else if (isTrimmed) followStatement(run, frame, sql);
  else {
    const ranges = splitStatements(sql.text);
    const whole = ranges.some(
      ({ verb, end, outerEnd }, index) => !verb || (end === outerEnd && index < ranges.length - 1),
    );
    for (const range of whole ? [{ start: first.start, end: sql.text.length }] : ranges)
      followStatement(run, frame, sliceOf(sql, range));
  }
  for (const check of frame.atEnd) check();
  run.returns = returns;
}

function followJavaScript(
  run: Run,
  frame: Frame,
  procedure: Procedure,
  body: Snippet,
  args: readonly Argument[],
): void {
  const values = [...frame.variables].map(([name, { constant }]) => [name, constant?.text?.text ?? null] as const);
  const actions = readJavaScript(body, new Map(values));
  // Whatever could not be worked out may still write a table that the text names.
  let unseen = actions.some(({ kind }) => kind === "procedural")
    ? glanceAtProcedure(procedure, frame.session.scope, args)
    : undefined;
  for (const action of actions) {
    if (action.kind === "sql") {
      followScript(run, { ...frame, variables: new Map(), inHandler: frame.inHandler || action.inHandler }, action.sql);
    } else {
      run.add(
        frame,
        { kind: action.kind },
        action.summary,
        action.location,
        action.kind === "procedural" ? unseen : undefined,
      );
      if (action.kind === "procedural") unseen = undefined;
    }
  }
}

function followProcedure(run: Run, caller: Frame, procedure: Procedure, args: readonly Argument[] | null): void {
  const { body, problem } = procedure;
  const frame: Frame = {
    ...caller,
    session: procedure.callersRights ? caller.session : { scope: procedure.scope },
    variables: bindArguments(procedure, args),
    procedures: [...caller.procedures, procedure],
  };
  if (!body) return;
  if (problem) run.addOpaque(frame, { kind: "unreadable", problem }, body);
  else if (procedure.language === "SQL") followScript(run, frame, body);
  else followJavaScript(run, frame, procedure, body, args ?? []);
}

function followCall(run: Run, frame: Frame, sql: Snippet, cursor: Cursor): void {
  if (cursor.at("IDENTIFIER", "(") && cursor.peek(2).kind !== "string") {
    return void run.addStatement(frame, { kind: "procedural" }, sql);
  }
  const name = cursor.name();
  const call = resolveCall(run, frame, sql, name, readArguments(cursor, sql, lookupIn(frame)));
  const into = cursor.accept("INTO") ? (cursor.accept(":"), cursor.identifier().value) : null;
  if (!cursor.done) cursor.fail("the end of the statement");
  if (call && frame.procedures.includes(call.procedure)) {
    run.add(frame, { kind: "procedural" }, `CALL ${idOf(name)}, which calls itself`, sql.locate(0));
  } else if (call) followProcedure(run, frame, call.procedure, call.args);
  // A procedure may assign to an OUT argument.
  const passed =
    call &&
    /\bout(put)?\b/i.test(
      call.procedure.origin.script.text.slice(call.procedure.origin.start, call.procedure.origin.start + 500),
    );
  for (const [variable, { type }] of frame.variables) {
    if (variable === into || (passed && sql.text.toUpperCase().includes(variable))) {
      frame.variables.set(variable, { type, constant: null, measures: null });
    }
  }
}

function followImmediate(run: Run, frame: Frame, sql: Snippet, cursor: Cursor): void {
  const text = readConstant(cursor, sql, lookupIn(frame))?.text;
  const binds = text && cursor.accept("USING") ? readArguments(cursor, sql, lookupIn(frame)) : null;
  if (!text || !cursor.done) {
    // The statement may have been put together anywhere in the procedure.
    const around = frame.procedures.at(-1)?.body ?? run.body;
    return void run.addStatement(
      frame,
      { kind: "procedural" },
      sql,
      glance(`${around.text}\n${sql.text}`, frame.session.scope),
    );
  }
  const filled = binds
    ? fillVariables(
        text,
        () => null,
        binds.map(({ value }) => value),
      )
    : text;
  followScript(run, { ...frame, variables: new Map() }, filled);
}

const followStatement: Follow = (run, frame, written) => {
  run.visited++;
  const cursor = new Cursor(written.text);
  const { problem } = attempt(written, () => {
    if (cursor.accept("CALL")) return followCall(run, frame, written, cursor);
    if (cursor.accept("EXECUTE", "IMMEDIATE")) return followImmediate(run, frame, written, cursor);
    if (cursor.at("WITH") && cursor.peek(3).key === "PROCEDURE")
      return void run.addOpaque(frame, { kind: "procedural" }, written);
    const isFillable = frame.variables.size > 0 && written.text.includes(":");
    const sql = isFillable ? fillVariables(written, lookupIn(frame)) : written;
    const { problem: inner } = attempt(sql, () => addCommand(run, frame, sql));
    if (inner) run.addOpaque(frame, { kind: "unreadable", problem: inner }, sql);
  });
  if (problem) run.addOpaque(frame, { kind: "unreadable", problem }, written);
};

function start(scope: Scope): Frame {
  return { session: { scope }, variables: new Map(), procedures: [], inHandler: false, atEnd: [], depth: 0 };
}

/** Follows a task's body, or a statement at the top level of a file. */
export function followBody(world: World, body: Snippet, scope: Scope, isTask: boolean): Run {
  const [run, frame] = [new Run(world, body, isTask), start(scope)];
  followScript(run, frame, body, true);
  if (run.transaction) run.add(frame, { kind: "procedural" }, "a transaction with no COMMIT", run.transaction.location);
  return run;
}

/** Follows a SQL procedure that no task calls, with its arguments unknown. */
export function followUncalled(world: World, procedure: Procedure, body: Snippet): Run {
  const run = new Run(world, body, false);
  followProcedure(run, start(procedure.scope), procedure, null);
  return run;
}
