/** The step for one SQL statement that holds no other. */
import { Cursor, parsedOrNull } from "../../sql/cursor";
import { editSnippet, replace } from "../../sql/edits";
import { isTemporary, readHead, readUseKind } from "../../sql/head";
import { closed } from "../../sql/layout";
import type { Snippet } from "../../sql/location";
import { withModelsInlined } from "../../sql/models";
import { idOf, plainIdentifier } from "../../sql/names";
import { parseQuery } from "../../sql/parse";
import { tokenize, tokenKeys, withoutComments } from "../../sql/tokens";
import type { Query } from "../../sql/tree";
import { tablesRead, walk } from "../../sql/walk";
import { attempt } from "../attempt";
import { readOptions } from "../ddl/options";
import { DDL_VERBS, DML_VERBS, FILE_VERBS, IDLE_VERBS } from "../keywords";
import { keyOf } from "../names/name-index";
import { enter, qualify } from "../names/scopes";
import type { Column, Scope, StepShape } from "../types";
import { asType, constantIn } from "./constants";
import { withDeltaInlined } from "./delta-relation";
import { effectsOf, type TableEffects } from "./effects";
import { streamMeasuredBy } from "./guards";
import { queryOf, withQueries } from "./query-variables";
import { replacedBy } from "./replacements";
import { forgetAll, type Action, type Frame, type Run } from "./run";
import { hasEffectfulCall, failsOnPurpose, isCalledForEffect } from "./side-effects";
import { storedStatement } from "./stored-statement";
import { searchText } from "./text-search";

const VERBS = {
  merge: "MERGE INTO",
  insert: "INSERT INTO",
  update: "UPDATE",
  delete: "DELETE FROM",
  truncate: "TRUNCATE",
};
const COMPUTED_NAME = /\b(identifier|table)\s*\(\s*[:$?]/i;

const FILLS_ITSELF =
  /\b(default|identity|autoincrement|collate|policy|primary|unique|foreign|check|constraint|as|(iceberg|hybrid|event|alter)\s+table)\b/i;

/** DUAL is no table of the task's schema, and `SELECT 1 FROM dual` is `SELECT 1`. */
function withoutDual({ context }: Run, sql: Snippet, scope: Scope): Snippet {
  if (!/\bdual\b/i.test(sql.text) || context.resolver.bind({ name: [plainIdentifier("DUAL")], scope })) return sql;
  const edits = tokenize(sql.text).flatMap(({ key, end }, at, tokens) => {
    const [from, next] = [tokens[at - 1], tokens[at + 1]];
    const isAlone = key === "DUAL" && from?.key === "FROM" && (!next || /^(\)|;|WHERE|UNION)$/.test(next.key));
    return isAlone ? [replace({ start: from.start, end }, "")] : [];
  });
  return editSnippet(sql, edits);
}

function addDml(run: Run, frame: Frame, written: Snippet): void {
  const { scope } = frame.session;
  const sql = withoutDual(run, withDeltaInlined(withModelsInlined(written)), scope);
  const { value: statement, problem } = attempt(sql, () => storedStatement(run.context, sql.text));
  if (problem) {
    const isDynamic = COMPUTED_NAME.test(sql.text);
    run.addOpaque(frame, isDynamic ? { kind: "procedural" } : { kind: "unreadable", problem }, sql);
  } else if (statement.kind === "query") addQuery(run, frame, sql, statement);
  else {
    const filled = withQueries(run, frame, sql, statement);
    if (filled) return addDml(run, frame, filled);
    const shape = {
      kind: "dml",
      statement,
      snippet: sql,
      scope,
      transaction: run.transaction?.number ?? null,
      isCheck: failsOnPurpose.bind(null, run.context, sql.text, scope),
    } as const;
    const summary =
      statement.kind === "multi-insert"
        ? `INSERT ${statement.first ? "FIRST" : "ALL"}`
        : `${statement.kind === "create-table-as" ? "CREATE TABLE" : VERBS[statement.kind]} ${idOf(statement.target.name)}`;
    run.add(frame, shape, summary, sql.locate(0), effectsOf(statement, scope));
  }
}

/** A query that is written to fail on bad data, such as `SELECT 1 / COUNT(*)`, decides whether the rest runs. */
function shapeOfValue({ context }: Run, { inHandler, session }: Frame, sql: Snippet): StepShape {
  return { kind: !inHandler && failsOnPurpose(context, sql.text, session.scope) ? "procedural" : "incidental" };
}

function addQuery(run: Run, frame: Frame, sql: Snippet, query: Query): void {
  const { context } = run;
  const { scope } = frame.session;
  const select = query.body.kind === "select" ? query.body : null;
  const written: string[] = [];
  walk(query, { body: (body) => void (body.kind === "select" && written.push(...body.into)) });
  // A variable's name may have been quoted.
  const into = written.map((name) => (frame.variables.has(name) ? name : name.toUpperCase()));
  const value = into.length === 1 ? sql.text.replace(/\binto\s+:?\w+/i, "") : null;
  const measures = value ? streamMeasuredBy(run, frame, value) : null;
  const isOneRow = select && !select.from.length && !select.where && !select.having && !query.limit;
  for (const [index, name] of into.entries()) {
    const type = frame.variables.get(name)?.type ?? null;
    const item = isOneRow ? select.items[index]?.expr : undefined;
    const constant = item ? constantIn(sql, () => null, item) : null;
    const looked = value ? queryOf(run, frame, `(${closed(value)})`, type) : undefined;
    frame.variables.set(name, { type, constant: asType(constant, type), measures, query: looked });
  }

  const discarded = into.length ? [] : (select?.items ?? []).map(({ expr }) => expr);
  const hasEffect =
    hasEffectfulCall(context, sql.text, scope) ||
    discarded.some((expr) => expr.kind === "call" && isCalledForEffect(context, expr.path, scope));
  const reads = hasEffect ? tablesRead(query).map(({ name }) => context.resolver.resolve({ name, scope })) : [];
  run.addStatement(frame, hasEffect ? { kind: "side-effect", reads } : shapeOfValue(run, frame, sql), sql);
}

function addCopy(run: Run, frame: Frame, sql: Snippet, cursor: Cursor): void {
  const { scope } = frame.session;
  const { resolver } = run.context;
  const effects = searchText(withoutComments(sql.text), scope);
  if (cursor.accept("INTO") && cursor.atIdentifier()) {
    const [write] = effects.writes;
    const shape: StepShape = write ? { kind: "load", target: resolver.resolve(write) } : { kind: "procedural" };
    return void run.addStatement(frame, shape, sql, effects);
  }
  const start = sql.text.indexOf("(");
  const unloaded = (text: string): Query => parseQuery(text, new Cursor(text, { start, end: text.length }).skip());
  const query = start < 0 ? null : parsedOrNull(unloaded, sql.text);
  const reads = query ? tablesRead(query).map(({ name }) => ({ name, scope })) : effects.reads;
  const shape: StepShape = { kind: "side-effect", reads: reads.map((use) => resolver.resolve(use)) };
  run.addStatement(frame, shape, sql, { writes: [], reads });
}

function holdsQuery(cursor: Cursor): boolean {
  while (!cursor.done && !cursor.at("AS")) cursor.skip();
  return !cursor.done;
}

/** `CREATE TABLE … LIKE other` with the columns spelled out, if they are no more than names and types. */
function columnsLike({ context }: Run, cursor: Cursor, { text }: Snippet, scope: Scope): string | null {
  const { start } = cursor.token;
  const model = cursor.accept("LIKE") && context.resolver.resolve({ name: cursor.name(), scope });
  const columns = model && model.kind === "table" && !model.governance.length && cursor.done ? model.columns : null;
  const isPlain = (it: Column): boolean =>
    !!it.type && !(it.default || it.identity || it.computed || it.collation || it.governance.length);
  return columns?.every(isPlain)
    ? `${text.slice(0, start)}(${columns.map(({ name, type }) => `${name.text} ${type?.sql}`).join(", ")})`
    : null;
}

function addDdl(run: Run, frame: Frame, sql: Snippet, cursor: Cursor, verb: string): void {
  const { scope } = frame.session;
  // Snowflake commits the open transaction before any DDL.
  run.transaction = null;
  const head = readHead(cursor);
  const isTable = head.kind === "TABLE" && !head.modifiers.has("DYNAMIC") && !head.modifiers.has("EXTERNAL");
  if (isTable && COMPUTED_NAME.test(sql.text)) return void run.addOpaque(frame, { kind: "procedural" }, sql);
  if (isTable && verb === "DROP") {
    const use = { name: cursor.name(), scope };
    const effects: TableEffects = { writes: [{ ...use, verbs: ["replace"], updated: null }], reads: [] };
    return void run.addStatement(frame, { kind: "drop", target: run.context.resolver.resolve(use) }, sql, effects);
  }
  if (isTable && verb === "CREATE") {
    const name = qualify(cursor.name(), scope);
    if (isTemporary(head)) run.temporary.add(keyOf(name));
    const copied = columnsLike(run, cursor, sql, scope);
    const listsColumns = copied !== null || cursor.at("(");
    if (holdsQuery(cursor)) return addDml(run, frame, sql);
    const [target, text] = [run.context.resolver.resolve({ name, scope }), withoutComments(copied ?? sql.text)];
    const plain = listsColumns && !FILLS_ITSELF.test(tokenKeys(text).join(" "));
    const facts = { plain, temporary: isTemporary(head), ifNotExists: head.conditional };
    return void run.addOpaque(frame, { kind: "declare", target, sql: text, ...facts }, sql);
  }
  if (isTable) run.addOpaque(frame, { kind: "housekeeping" }, sql);
  else
    run.addStatement(frame, { kind: "housekeeping" }, sql, replacedBy(run.context.estate, verb, head, cursor, scope));
}

function addTransactionMark(run: Run, frame: Frame, sql: Snippet, cursor: Cursor): void {
  const verb = cursor.next().key;
  cursor.acceptAny("TRANSACTION", "WORK");
  if (cursor.accept("NAME")) cursor.next();
  if (!cursor.done) cursor.fail("a semicolon");
  if (verb === "ROLLBACK") {
    if (!frame.inHandler) run.addStatement(frame, { kind: "procedural" }, sql);
  } else if (verb !== "COMMIT") run.transaction ??= { number: ++run.transactions, location: sql.locate(0) };
  else if (!frame.inHandler && run.transaction) {
    run.transaction = null;
    run.commits++;
  }
}

export function addCommand(run: Run, frame: Frame, sql: Snippet, cursor: Cursor): void {
  const verb = cursor.token.key;
  if (DML_VERBS.has(verb) || verb === "SELECT" || verb === "WITH" || verb === "(") return addDml(run, frame, sql);
  if (["BEGIN", "START", "COMMIT", "ROLLBACK"].includes(verb)) return addTransactionMark(run, frame, sql, cursor);
  if (cursor.accept("COPY")) return addCopy(run, frame, sql, cursor);
  if (cursor.accept("ALTER", "SESSION")) {
    const unset: string[] = [];
    if (cursor.accept("UNSET")) for (; cursor.atIdentifier(); cursor.accept(",")) unset.push(cursor.next().key);
    const parameters = cursor.accept("SET") ? readOptions(cursor) : {};
    if (!cursor.done) cursor.fail("a parameter");
    return void run.addStatement(frame, { kind: "session", parameters, unset }, sql);
  }
  if (DDL_VERBS.has(verb)) return addDdl(run, frame, sql, cursor, cursor.next().key);
  if (cursor.accept("USE")) {
    const kind = readUseKind(cursor);
    if (COMPUTED_NAME.test(sql.text)) return void run.addStatement(frame, { kind: "procedural" }, sql);
    if (kind && kind !== "ROLE") frame.session.scope = enter(frame.session.scope, kind, cursor.name());
  }
  if (verb === "EXECUTE") run.addStatement(frame, { kind: "side-effect", reads: [] }, sql);
  else if (FILE_VERBS.has(verb)) run.addStatement(frame, { kind: "housekeeping" }, sql);
  else if (IDLE_VERBS.has(verb)) {
    // `SHOW … ->> SELECT … INTO :n`
    forgetAll(frame, /\binto\s[^]*/i.exec(sql.text)?.[0] ?? "");
    addExpression(run, frame, sql);
  } else cursor.fail("a statement");
}

/** The step for a statement that only works out a value. */
export function addExpression(run: Run, frame: Frame, sql: Snippet): Action {
  const hasEffect = hasEffectfulCall(run.context, sql.text, frame.session.scope);
  return run.addStatement(frame, hasEffect ? { kind: "side-effect", reads: [] } : shapeOfValue(run, frame, sql), sql);
}
