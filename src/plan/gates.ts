/** What, on the way from a graph's root, may decide whether a task runs at all. */
import { taskOf } from "../catalog/objects";
import type { Relation, Step, Task } from "../catalog/types";
import type { Drafted } from "../convert/types";
import { feeding } from "../ir/lineage";
import { idOf } from "../sql/names";
import { withoutComments } from "../sql/tokens";
import { reachable } from "../util/graph";
import { parentsOf, type TaskGraph } from "./graph";
import { awaitedChanges } from "./timing";

const HARMLESS_COMMAND =
  /^(ALTER (WAREHOUSE|PIPE|STAGE|EXTERNAL TABLE)|REMOVE|RM|GRANT|COMMENT|COPY INTO '?@|(CALL|SELECT) SYSTEM\$SEND_)/i;

const UNUSED_QUERY = /^[\s(]*(SELECT|WITH)\b(?![^]*\bINTO\b)[^]*\bFROM\b/i;

/** The step is no check of the data, and any table that it changes is known. Those changes are judged apart. */
function isHarmlessStep(step: Step): boolean {
  const { kind, summary, text = "", inHandler } = step;
  if (kind === "dml") return !step.isCheck?.();
  // A query whose result goes nowhere can only be there to fail.
  if (kind === "incidental") return inHandler || !UNUSED_QUERY.test(withoutComments(text));
  if (kind === "housekeeping" || kind === "side-effect") return HARMLESS_COMMAND.test(summary);
  return ["load", "session", "declare", "drop"].includes(kind);
}

function checkIn(earlier: Task): string | undefined {
  const step = earlier.steps.find((each) => !isHarmlessStep(each));
  if (!step) return undefined;
  const doing = step.kind === "unreadable" ? "cannot be read" : `runs ${step.summary}`;
  return `the earlier task ${idOf(earlier.name)} ${doing}, and may check or prepare what this one reads`;
}

/** For each task, the first thing on its way that is not known to be harmless, worded to follow "because". */
export function gatesOf(graph: TaskGraph, isConverted: (task: Task) => boolean): Map<Task, string> {
  const gates = new Map<Task, string>();
  for (const task of graph.order) {
    const absent = task.after.find((link) => !link.task);
    let gate = absent && `it runs after ${idOf(absent.name)}, which the input does not define`;
    for (const parent of parentsOf(task))
      gate ??= gates.get(parent) ?? (isConverted(parent) ? undefined : checkIn(parent));
    // A false WHEN skips everything after it too.
    if (task.when !== null && !awaitedChanges(task)) gate ??= `the WHEN of ${idOf(task.name)} decides whether it runs`;
    if (gate) gates.set(task, gate);
  }
  return gates;
}

export interface Signal {
  /** The task that has the WHEN. */
  readonly task: Task;
  readonly streams: readonly Relation[];
}

/**
 * The streams that a WHEN on the way waits for, though the table does not read what they are on. Waiting for the
 * table's own sources is harmless, since a dynamic table does that by itself.
 */
export function signalOf(draft: Drafted): Signal | null {
  const { task, objects } = draft;
  const { catalog } = objects;
  const isOwn = (stream: Relation): boolean => stream.kind === "stream" && draft.sources.includes(stream.source);
  if (!parentsOf(task).length && task.whenStreams.every(isOwn)) return null;
  const read = draft.sources.flatMap((source) => feeding(source, catalog));
  const isRead = (stream: Relation): boolean =>
    stream.kind === "stream" && feeding(stream.source, catalog).some((table) => read.includes(table));
  // What an earlier task loads changes only when the WHENs before that task have let it run.
  const writers = read.flatMap((table) => catalog.writersOf(table, task)).flatMap(taskOf);
  const path = [...reachable([task], (each) => parentsOf(each).filter((parent) => !writers.includes(parent)))];
  const waiting = path.find(
    (each) =>
      each.whenStreams.length &&
      !(awaitedChanges(each) === "any" ? each.whenStreams.some(isRead) : each.whenStreams.every(isRead)),
  );
  return waiting ? { task: waiting, streams: waiting.whenStreams.filter((stream) => !isRead(stream)) } : null;
}
