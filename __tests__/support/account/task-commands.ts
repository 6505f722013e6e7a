/** The DDL of tasks and task graph objects, with Snowflake's rules for editing a graph. */
import { idOfPath, refuse, type Account, type Task, type TaskGraph } from "./objects";
import type { Commands, Statement } from "./statement";

export function rootsOf(task: Task): Task[] {
  const parents = task.finalizes ? [task.finalizes] : task.after;
  return parents.length ? [...new Set(parents.flatMap(rootsOf))] : [task];
}

/** The root and all that runs after it, parents first. */
export function membersOf(account: Account, root: Task): Task[] {
  const depth = (task: Task): number => (task.finalizes ? 1000 : 1 + Math.max(0, ...task.after.map(depth)));
  const members = account.all("TASK").filter((task) => rootsOf(task).includes(root));
  return members.sort((a, b) => depth(a) - depth(b));
}

export function graphOf(account: Account, task: Task): TaskGraph | undefined {
  return account.all("TASK GRAPH").find((graph) => graph.finalizer === task || rootsOf(task).includes(graph.root));
}

/** Edits in a graph object are staged. Anywhere else they need the root suspended. */
function edit(account: Account, task: Task) {
  const graph = graphOf(account, task);
  const running = rootsOf(task).find((root) => root.started);
  if (graph) graph.pending = true;
  else if (running) refuse(`Unable to update graph with root task ${idOfPath(running.path)}: it is not suspended`);
}

function commit(account: Account, graph: TaskGraph) {
  const members = [...membersOf(account, graph.root), ...(graph.finalizer ? [graph.finalizer] : [])];
  graph.committed = members.map((task) => ({ task, body: task.body, when: task.when }));
  graph.pending = false;
}

function create(s: Statement) {
  const { account, c } = s;
  const path = s.path();
  const task = () => account.get(s.path(path), "TASK");
  const common = { ...account.named(path), started: false, schedule: null, when: null, runningFor: 0 };
  const links = { after: [], finalizes: null, root: null, finalizer: null };
  while (!c.done && !c.accept("AS")) {
    if (c.accept("SCHEDULE", "=")) common.schedule = c.string();
    else if (c.accept("AFTER")) links.after = c.list(task);
    else if (c.accept("FINALIZE", "=")) links.finalizes = task();
    else if (c.accept("FINALIZER", "=")) links.finalizer = task();
    else if (c.accept("ROOTS", "=")) links.root = c.bracketed(task);
    else if (c.accept("WHEN")) {
      const { start } = c.peek();
      while (!c.done && !c.at("AS")) c.skip();
      common.when = c.since(start);
    } else c.skip();
  }
  const { after, finalizes, root, finalizer } = links;
  account.objects.push(
    s.kind === "TASK"
      ? { kind: "TASK", ...common, after, finalizes, body: s.rest() }
      : { kind: "TASK GRAPH", ...common, root, finalizer, committed: [], pending: true },
  );
}

/** The actions that a task and a graph object share. */
function alterTiming(s: Statement, object: Task | TaskGraph): boolean {
  const { c } = s;
  if (c.accept("MODIFY", "WHEN")) object.when = s.rest();
  else if (c.accept("REMOVE", "WHEN")) object.when = object.when ? null : refuse("There is no WHEN to remove");
  else if (c.accept("SET", "SCHEDULE", "=")) object.schedule = c.string();
  else if (c.accept("UNSET", "SCHEDULE")) object.schedule = null;
  else return false;
  return true;
}

function setState(object: Task | TaskGraph, action: string, isRoot: boolean) {
  if (action === "RESUME" && isRoot && !object.schedule && !object.when) {
    refuse(`${idOfPath(object.path)} needs a SCHEDULE, AFTER, FINALIZE or WHEN to be resumed`);
  }
  object.started = action === "RESUME";
}

function alterTask(s: Statement) {
  const { account, c } = s;
  const task = account.get(s.path(), "TASK");
  const other = () => account.get(s.path(task.path), "TASK");
  const isRoot = rootsOf(task)[0] === task;
  const action = c.acceptAny("SUSPEND", "RESUME");
  if (action && graphOf(account, task)) refuse("A member of a graph object runs with its graph");
  if (!action || !isRoot) edit(account, task);
  if (action) setState(task, action, isRoot);
  else if (c.accept("MODIFY", "AS")) task.body = s.rest();
  else if (c.accept("REMOVE", "AFTER")) {
    const parents = c.list(other);
    if (parents.some((parent) => !task.after.includes(parent))) refuse("That task is no predecessor");
    task.after = task.after.filter((parent) => !parents.includes(parent));
    if (!task.after.length) task.started = false;
  } else if (c.accept("ADD", "AFTER")) {
    const parents = c.list(other);
    if (parents.some((parent) => task.after.includes(parent))) refuse("That task is a predecessor already");
    for (const parent of parents) edit(account, parent);
    task.after = [...task.after, ...parents];
  } else if (c.accept("UNSET", "FINALIZE")) {
    if (!task.finalizes) refuse("That task is no finalizer");
    Object.assign(task, { finalizes: null, started: false });
  } else if (c.accept("SET", "FINALIZE", "=")) {
    const root = other();
    edit(account, root);
    task.finalizes = root;
  } else if (!alterTiming(s, task)) c.fail("an action");
}

function alterGraph(s: Statement) {
  const { account, c } = s;
  const graph = account.get(s.path(), "TASK GRAPH");
  const action = c.acceptAny("SUSPEND", "RESUME");
  if (action) return setState(graph, action, true);
  if (c.accept("COMMIT")) return commit(account, graph);
  graph.pending = true;
  if (c.accept("UNSET", "FINALIZER")) graph.finalizer = null;
  else if (c.accept("SET", "FINALIZER", "=")) graph.finalizer = account.get(s.path(), "TASK");
  else if (!alterTiming(s, graph)) c.fail("an action");
}

function drop(s: Statement) {
  const { account } = s;
  const path = s.path();
  const kind = s.kind as "TASK" | "TASK GRAPH";
  if (s.flags.has("IF EXISTS") && !account.find(path, kind)) return;
  const object = account.get(path, kind);
  if (object.kind === "TASK") {
    if (account.all("TASK GRAPH").some(({ committed }) => committed.some(({ task }) => task === object))) {
      refuse("A task in a committed version cannot be dropped");
    }
    edit(account, object);
    for (const task of account.all("TASK")) task.after = task.after.filter((parent) => parent !== object);
  }
  account.remove(object);
}

export const TASK_COMMANDS: Commands = {
  "CREATE TASK": create,
  "CREATE TASK GRAPH": create,
  "ALTER TASK": alterTask,
  "ALTER TASK GRAPH": alterGraph,
  "DROP TASK": drop,
  "DROP TASK GRAPH": drop,
};
