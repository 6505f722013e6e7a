/** Turns task drafts into tasks: their steps, their place in a graph, and the notes on how they were read. */
import { placeOf } from "../sql/location";
import { idOf, parseName, type Name } from "../sql/names";
import { stringValue, withoutQuotes } from "../sql/strings";
import { tokenize } from "../sql/tokens";
import { append, type Mutable } from "../util/collections";
import { reachable } from "../util/graph";
import type { BodyContext } from "./bodies/context";
import { followBody } from "./bodies/follow";
import type { Run } from "./bodies/run";
import { bulkGrantsOn, ownerIn } from "./ddl/grants";
import { without } from "./ddl/options";
import type { EstateDraft, TaskDraft } from "./estate";
import { qualify } from "./names/scopes";
import type { Resolver } from "./resolver";
import { scheduleOf } from "./schedules";
import type { Relation, Task } from "./types";

interface LinkedTask {
  readonly task: Task;
  readonly run: Run | null;
  /** With what its TASK GRAPH gives it. */
  readonly draft: TaskDraft;
}

interface Membership {
  readonly graph: TaskDraft;
  readonly root: TaskDraft;
  readonly isFinalizer: boolean;
}

const MAX_COPIES_NAMED = 3;
const REFERENCE = /^reference\(/i;

function nameIn(option: string | undefined): Name | null {
  return option === undefined ? null : parseName(withoutQuotes(option.replace(/^\(\s*|\s*\)$/g, "")));
}

function membershipsOf(estate: EstateDraft): Map<TaskDraft, Membership> {
  const memberships = new Map<TaskDraft, Membership>();
  const graphs = estate.graphs.values();
  const children = new Map<TaskDraft | undefined, TaskDraft[]>();
  for (const task of graphs.length ? estate.tasks.values() : []) {
    for (const name of task.after) append(children, estate.tasks.find(name, task.scope), task);
  }
  for (const graph of graphs) {
    const [root, finalizer] = [graph.options.ROOTS, graph.options.FINALIZER].map((option) => {
      const name = nameIn(option);
      return name && estate.tasks.find(name, graph.scope);
    });
    if (!root) continue;
    const members = reachable([root], (member) => children.get(member) ?? []);
    for (const member of members) memberships.set(member, { graph, root, isFinalizer: false });
    if (finalizer) memberships.set(finalizer, { graph, root, isFinalizer: true });
  }
  return memberships;
}

/** The draft with what its TASK GRAPH gives it. */
function inGraph(draft: TaskDraft, membership: Membership | undefined): TaskDraft {
  if (!membership) return draft;
  const { graph, root, isFinalizer } = membership;
  const inherited = draft === root ? without(graph.options, ["ROOTS", "FINALIZER", "COMMENT"]) : {};
  const defaults = without(graph.defaults, draft.options.USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE ? ["WAREHOUSE"] : []);
  const shared = draft === root ? graph.when : null;
  return {
    ...draft,
    options: { ...defaults, ...inherited, ...draft.options, ...(isFinalizer ? { FINALIZE: idOf(root.name) } : {}) },
    when: shared && draft.when ? `(${shared}) AND (${draft.when})` : (shared ?? draft.when),
    state: graph.state ?? draft.state,
    problem: draft.problem ?? graph.problem,
  };
}

function streamsTested(resolver: Resolver, { when, scope }: TaskDraft): Relation[] {
  const streams = new Set<Relation>();
  tokenize(when ?? "").forEach(({ kind, text }, at, tokens) => {
    const name = kind === "string" && tokens[at - 2]?.key === "SYSTEM$STREAM_HAS_DATA" && parseName(stringValue(text));
    if (name) streams.add(resolver.resolve({ name, scope }));
  });
  return [...streams];
}

/** Its procedures and the relations that it names, with all that stands behind their views and streams. */
function objectsUsed(resolver: Resolver, { actions, followed }: Run): Set<object> {
  const uses = actions.flatMap(({ effects }) => [...effects.writes, ...effects.reads]);
  const relations = reachable(
    uses.map((use) => resolver.resolve(use)),
    (relation) =>
      relation.kind === "stream" ? [relation.source] : relation.kind === "view" ? resolver.readBy(relation) : [],
  );
  return new Set([...followed, ...relations]);
}

function notesOn(context: BodyContext, draft: TaskDraft, run: Run | null, used: readonly object[]): string[] {
  const { estate, resolver } = context;
  const notes = [...draft.notes];
  if (draft.origin.script.listing) {
    notes.push("SHOW TASKS does not list a task's session parameters, such as its time zone. Export GET_DDL too.");
  }
  const { WAREHOUSE = "" } = draft.options;
  if (REFERENCE.test(WAREHOUSE))
    notes.push(`Its warehouse is ${WAREHOUSE}, which the app's consumer chooses. Name one with --warehouse.`);
  const copies = estate.tasks.copiesOf(draft.name);
  if (copies.length > 1 && !draft.supersededAt) {
    const others = copies.slice(0, MAX_COPIES_NAMED + 1).filter(({ location }) => location !== draft.location);
    const places = others.slice(0, MAX_COPIES_NAMED).map(({ location }) => placeOf(location));
    const more = copies.length - 1 - places.length;
    notes.push(
      `This task is also defined at ${places.join(", ")}${more ? ` and ${more} more` : ""}. Each copy was read with the definitions nearest to it.`,
    );
  }
  for (const { effects } of run?.actions ?? []) {
    for (const use of [...effects.writes, ...effects.reads]) {
      const binding = resolver.bind(use);
      // An undefined name is spelled as its first use spells it.
      const relation = binding?.value ?? resolver.undefinedAs(use);
      const note = resolver.noteOn(use, binding);
      const onSource = relation.kind === "stream" && resolver.sourceNote(relation);
      if (note) notes.push(note);
      if (onSource) notes.push(onSource);
    }
  }
  for (const object of used) notes.push(...estate.notes.on(object));
  return notes.length > 1 ? [...new Set(notes)] : notes;
}

function linkTask(context: BodyContext, alone: TaskDraft, membership: Membership | undefined): LinkedTask {
  const draft = inGraph(alone, membership);
  const { notes } = context.estate;
  const { name, scope, location, origin, options, body, problem, when, state, supersededAt } = draft;
  const run = body && followBody(context, body, scope, !supersededAt, name);
  const used = run && !notes.isEmpty ? [...objectsUsed(context.resolver, run)] : [];
  const steps = run?.actions.map(({ step }) => step) ?? [];
  if (problem) {
    const summary = "the task's definition";
    steps.unshift({ kind: "unreadable", summary, within: [], inHandler: false, problem, location: problem.location });
  }
  const task: Task = {
    kind: "task",
    name,
    scope,
    location,
    origin,
    owner: ownerIn(bulkGrantsOn(context.estate, "TASKS", name)) ?? draft.owner,
    warehouse:
      options.WAREHOUSE === undefined || REFERENCE.test(options.WAREHOUSE) ? null : withoutQuotes(options.WAREHOUSE),
    schedule: options.SCHEDULE === undefined ? null : scheduleOf(options.SCHEDULE),
    after: [],
    finalizes: null,
    graphObject: membership?.graph.name ?? null,
    when,
    whenStreams: streamsTested(context.resolver, draft),
    properties: without(options, ["WAREHOUSE", "SCHEDULE", "FINALIZE"]),
    state,
    body: body?.text ?? "",
    steps,
    outline: (!problem && run?.outline) || [],
    supersededAt,
    neverCreated: draft.neverCreated,
    notes: notesOn(context, draft, run, used),
    undecided: [alone, ...used].map((object) => notes.undecided.get(object)).filter((found) => !!found),
  };
  return { task, run, draft };
}

export function linkTasks(context: BodyContext, onTask: (index: number) => void): LinkedTask[] {
  const { estate } = context;
  const memberships = membershipsOf(estate);
  const linked = new Map<TaskDraft, LinkedTask>();
  for (const draft of estate.allTasks) {
    onTask(linked.size);
    linked.set(draft, linkTask(context, draft, memberships.get(draft)));
  }
  for (const { task, draft: complete } of linked.values()) {
    const reference = (name: Name): Task["after"][number] => {
      // SHOW TASKS names the graph that a task finalizes, not its root.
      const root = nameIn(estate.graphs.find(name, task.scope)?.options.ROOTS);
      const draft = estate.tasks.find(name, task.scope) ?? (root ? estate.tasks.find(root, task.scope) : undefined);
      return { name: draft?.name ?? qualify(name, task.scope), task: (draft && linked.get(draft)?.task) ?? null };
    };
    const root = nameIn(complete.options.FINALIZE);
    const open: Mutable<Task> = task;
    open.after = complete.after.map(reference);
    open.finalizes = root && reference(root);
  }
  return [...linked.values()];
}
