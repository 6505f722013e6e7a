/** CREATE and ALTER of tasks and task graphs. A task is kept however little of it can be read. */
import type { Head } from "../../sql/head";
import { placeOf } from "../../sql/location";
import { idOf, parseName, sqlOf, storedIdentifier, type Name } from "../../sql/names";
import { words } from "../../util/collections";
import { attempt } from "../attempt";
import type { TaskDraft } from "../estate";
import { DML_VERBS } from "../keywords";
import { agree } from "../names/name-index";
import type { Namespace } from "../names/namespace";
import { qualify, scopeInside } from "../names/scopes";
import { whyNotAlways } from "../notes";
import { readGovernance } from "./governance";
import { atOption, readOptions, readUnset, without } from "./options";
import type { Reader } from "./reader";

const AFTER_CONDITION = words("AS AFTER SCHEDULE WAREHOUSE COMMENT STARTED SUSPENDED");

const BODY_VERBS = new Set([...DML_VERBS, ...words("BEGIN DECLARE CALL COPY")]);

function readCondition(reader: Reader): string {
  const { start } = reader.token;
  do reader.skip();
  while (!reader.done && !AFTER_CONDITION.has(reader.token.key) && !reader.at("EXECUTE", "AS"));
  return reader.since(start);
}

function readTaskName(reader: Reader): Name {
  return reader.token.kind === "string" ? (parseName(reader.string()) ?? reader.fail("a task's name")) : reader.name();
}

function readSettings(reader: Reader): Record<string, string> {
  const options = readOptions(reader);
  if (!reader.accept("EXECUTE", "AS", "USER")) return options;
  options.EXECUTE_AS_USER = reader.at("IDENTIFIER", "(") ? sqlOf(reader.name()) : reader.next().text;
  reader.accept(",");
  return { ...options, ...readOptions(reader) };
}

function readClauses(reader: Reader, task: TaskDraft): void {
  while (!reader.done && !reader.at("AS")) {
    if (atOption(reader) || reader.at("EXECUTE", "AS", "USER")) Object.assign(task.options, readSettings(reader));
    else if (reader.accept("AFTER")) task.after = reader.list(readTaskName);
    else if (reader.accept("WHEN")) task.when = readCondition(reader);
    else if (reader.accept("STARTED")) task.state = "started";
    else if (reader.accept("SUSPENDED")) task.state = "suspended";
    else if (reader.accept("TASK_DEFAULTS")) Object.assign(task.defaults, reader.bracketed(readSettings));
    else if (!reader.accept("COPY", "GRANTS") && !reader.accept(",") && !readGovernance(reader)) {
      reader.fail("a task's option, or AS");
    }
  }
}

function readTask(reader: Reader, task: TaskDraft): void {
  if (reader.accept("CLONE")) {
    const from = reader.index;
    const model = reader.estate.tasks.find(reader.name(), reader.scope);
    if (!model) reader.fail("a task that is defined earlier", from);
    Object.assign(task, { options: { ...model.options }, when: model.when, body: model.body, problem: model.problem });
    return;
  }
  readClauses(reader, task);
  reader.expect("AS");
  task.body = reader.rest();
}

export function newTask(reader: Reader, isGraph: boolean): TaskDraft {
  const from = reader.index;
  const { value: name, problem } = attempt(reader.sql, () => reader.name());
  if (problem) reader.index = from;
  // "Create task" alone is a heading.
  if (problem && reader.done) reader.fail("a name");
  const defined = reader.defined(name ?? [storedIdentifier(/^\S{0,255}/.exec(reader.rest().text)?.[0] ?? "")]);
  const task: TaskDraft = {
    options: {},
    defaults: {},
    after: [],
    when: null,
    state: null,
    body: null,
    problem,
    supersededAt: null,
    alternatives: [],
    notes: [],
    ...defined,
  };
  task.problem ??= attempt(reader.sql, () => (isGraph ? readClauses : readTask)(reader, task)).problem ?? task.problem;
  if (!task.problem || task.body) return task;
  // The body still tells which tables the task writes.
  while (!reader.done && !reader.accept("AS") && !BODY_VERBS.has(reader.token.key)) reader.next();
  task.body = reader.rest();
  return task;
}

export function createTask(reader: Reader, head: Head): void {
  const { estate, scope } = reader;
  const isGraph = head.kind === "TASK GRAPH";
  const task = newTask(reader, isGraph);
  const namespace = isGraph ? estate.graphs : estate.tasks;
  if (!isGraph) estate.allTasks.push(task);
  else if (task.problem) estate.problems.push(task.problem);
  const old = namespace.rival(task.name, scope.file);
  if (old && reader.keepsExisting(head, namespace, task.name)) {
    task.supersededAt = old.location;
    task.neverCreated = true;
    return;
  }
  namespace.define(task, scope.file);
  if (!old) return;
  old.supersededAt = task.location;
  if (head.modifiers.has("ALTER")) task.state ??= old.state;
  if (estate.notes.rivals(old, task) || reader.origin.inBranch) task.alternatives = [old, ...old.alternatives];
  else if (!reader.session.migration) task.notes.push(`This definition replaces the one at ${placeOf(old.location)}.`);
}

function alter(reader: Reader, task: TaskDraft): void {
  if (reader.accept("RESUME")) task.state = "started";
  else if (reader.accept("SUSPEND")) task.state = "suspended";
  else if (reader.accept("MODIFY", "AS")) task.body = reader.rest();
  else if (reader.accept("MODIFY", "WHEN")) task.when = readCondition(reader);
  else if (reader.accept("REMOVE", "WHEN")) task.when = null;
  else if (reader.at("ADD", "AFTER") || reader.at("REMOVE", "AFTER")) {
    const adds = reader.next().key === "ADD";
    const names = (reader.next(), reader.list(readTaskName));
    task.after = [...task.after.filter((old) => !names.some((name) => agree(name, old))), ...(adds ? names : [])];
  } else if (reader.accept("SET")) readClauses(reader, task);
  else if (reader.accept("UNSET", "TASK_DEFAULTS")) {
    const listed = reader.at("(") ? reader.insideBracket().toUpperCase() : null;
    task.defaults = listed === null ? {} : without(task.defaults, listed.split(/\s*,\s*/));
  } else if (reader.accept("UNSET", "EXECUTE", "AS", "USER")) delete task.options.EXECUTE_AS_USER;
  else if (reader.accept("UNSET")) task.options = readUnset(reader, task.options);
  else if (!reader.acceptAny("COMMIT", "ROLLBACK", "DISCARD")) reader.fail("an action of ALTER TASK");
}

const settingsOf = ({ options }: TaskDraft): string => `${options.SCHEDULE},${options.WAREHOUSE}`;

export function alterTask(reader: Reader, namespace: Namespace<TaskDraft>, name: Name): void {
  const { estate, scope } = reader;
  const apply = (task: TaskDraft): void => {
    const { body } = task;
    const before = settingsOf(task);
    const what = () => `Cannot follow this change to ${idOf(task.name)}`;
    const { problem } = attempt(reader.sql, () => alter(reader, task), what);
    task.problem ??= problem;
    const isChanged = (task.body?.text ?? "") !== (body?.text ?? "") || settingsOf(task) !== before;
    const why = isChanged && whyNotAlways(reader.origin, task.origin);
    if (!why) return;
    const location = reader.sql.locate(0);
    const message = `The ALTER at ${placeOf(location)} changes the body, schedule or warehouse of ${idOf(task.name)} ${why}.`;
    estate.notes.undecided.set(task, { message, location });
  };
  // The input has only the body of this task, and that still writes its tables.
  reader.change(namespace, name, apply, () => {
    if (!reader.accept("MODIFY", "AS")) return;
    const label = `task ${idOf(qualify(name, scope))}`;
    estate.statements.push({ name, kind: "altered-task", label, sql: reader.rest(), scope: scopeInside(name, scope) });
    const message = `The input changes ${label} and does not create it.`;
    estate.problems.push({ message, location: reader.sql.locate(0) });
  });
}
