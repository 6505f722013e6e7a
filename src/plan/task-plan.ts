/** One task's entry in the plan, as far as the task itself decides it. */
import { isUnreadable } from "../convert/load";
import { stands, type Conversion } from "../convert/types";
import type { Blocker } from "../findings/types";
import { placeOf } from "../sql/location";
import { idOf } from "../sql/names";
import type { TaskGraph } from "./graph";
import type { TablePlan, TaskPlan, Verdict } from "./types";

/** Why the task is none of this tool's business, if it is not. */
export function reasonToSkip({ task, body }: Conversion, foldedInto: Conversion | undefined): string | null {
  const { supersededAt } = task;
  if (supersededAt && task.neverCreated)
    return `Its IF NOT EXISTS leaves the definition at ${placeOf(supersededAt)} in place.`;
  if (supersededAt) return `It is replaced or dropped at ${placeOf(supersededAt)}.`;
  if (foldedInto?.body.folded.includes(task))
    return `It only fills or empties a work table, which becomes part of the query of ${idOf(foldedInto.task.name)}.`;
  if (foldedInto) return `Its DELETE becomes a filter in the table of ${idOf(foldedInto.task.name)}.`;
  if (body.derives) return null;
  const doing = task.steps.find(({ kind }) => kind !== "incidental" && kind !== "session") ?? task.steps[0];
  if (doing?.kind === "load")
    return `It loads files into ${idOf(doing.target.name)}, and derives no table from other tables.`;
  return `It derives no table from other tables${doing ? ` (${doing.summary})` : ""}.`;
}

export function verdictOf(blockers: readonly Blocker[], tables: readonly TablePlan[]): Verdict {
  if (!tables.length) return blockers.filter(stands).some(isUnreadable) ? "unreadable" : "blocked";
  return tables.some(({ strategy }) => strategy === "custom-incremental") ? "custom-incremental" : "declarative";
}

export function factsOfTask({ task, body }: Conversion, graph: TaskGraph) {
  const { objects } = body;
  const dml = task.steps
    .filter((step) => step.kind === "dml")
    .map(({ snippet, statement }) => snippet.text.slice(statement.start, statement.end));
  return {
    name: task.name,
    location: task.location,
    body: task.body,
    dml,
    reads: body.reads.map((relation) => objects.nameOf(relation)),
    writes: body.writes.map((relation) => objects.nameOf(relation)),
    streams: body.reads
      .filter((read) => read.kind === "stream")
      .map((stream) => ({ name: objects.nameOf(stream), source: objects.nameOf(stream.source) })),
    root: graph.rootOf(task)?.name ?? null,
    after: task.after.map(({ name }) => name),
    finalizes: task.finalizes?.name ?? null,
    graphObject: task.graphObject,
    when: task.when,
    owner: task.owner,
    serverless: !task.warehouse,
    errorIntegration: task.properties.ERROR_INTEGRATION ?? null,
  } satisfies Partial<TaskPlan>;
}
