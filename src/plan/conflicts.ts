/** The blockers that show only once a task has its drafts, or among other tasks. */
import { ranOnce } from "../catalog/chronology";
import { migrationOf } from "../catalog/migrations";
import type { Task } from "../catalog/types";
import { manualWrites, placesOf } from "../convert/neighbours";
import { whereRead, whereWritten } from "../convert/source-blockers";
import { isPort, liftedIf, type Conversion, type Drafted, type PlanOptions } from "../convert/types";
import { blocker } from "../findings";
import type { Blocker } from "../findings/types";
import { locate } from "../ir/statement-text";
import { empties, namesAny } from "../normalize/load";
import { formatLag, MIN_LAG_SECONDS } from "../snowflake/lag";
import { idOf } from "../sql/names";
import type { Expr } from "../sql/tree";
import { tablesRead } from "../sql/walk";
import { signalOf } from "./gates";
import type { TaskGraph } from "./graph";
import { isView, type Tables } from "./tables";
import { sourceFaults } from "./sources";
import { consumingTasks, readerBlockers, stopsConsuming, type Converted } from "./target-readers";
import { chosenLag, periodOf } from "./timing";

export function tooFast({ task, drafts }: Conversion, graph: TaskGraph, options: PlanOptions): Blocker[] {
  const root = graph.rootOf(task);
  const period = periodOf(root) ?? MIN_LAG_SECONDS;
  if (!root || period >= MIN_LAG_SECONDS) return [];
  const message = `It runs every ${formatLag(period)}, and the shortest target lag is one minute.`;
  const lagged = drafts.length ? drafts.every((draft) => chosenLag(draft) !== null) : options.targetLag !== undefined;
  const remedy = { option: "target-lag", value: formatLag(MIN_LAG_SECONDS) } as const;
  return [liftedIf({ ...blocker("sub-minute-latency", message, root.location), remedy }, lagged && "--target-lag")];
}

/** A repeatable migration runs again after the cutover. `patch` can remove a reload, but has no place for other rows. */
function repeatedWrites(draft: Drafted): Blocker[] {
  const writes = manualWrites(draft).filter(({ by, location, step }) => {
    if (by.kind !== "script" || !migrationOf(location.file) || ranOnce(location)) return false;
    if (step?.kind !== "dml") return true;
    const read = tablesRead(step.statement).map(({ name }) => draft.objects.catalog.resolve(name, step.scope));
    return !empties(step.statement) && read.every((relation) => relation === draft.load.target);
  });
  if (!writes[0]) return [];
  const message = `A migration that runs again writes rows of its own to ${idOf(draft.load.target.name)} (${placesOf(writes)}), and a dynamic table would fail that deploy.`;
  const help = "Write those rows to the source instead, or delete the statement.";
  return [blocker("other-writer", message, writes[0].location, help)];
}

/** What a draft's own query or target rules out. */
export function ownBlockers(draft: Drafted): Blocker[] {
  const { load, refreshing, inheritance } = draft;
  const unsupported = refreshing.causes.filter(({ mode }) => mode === "UNSUPPORTED");
  return [
    ...repeatedWrites(draft),
    ...unsupported.map(({ construct }) =>
      blocker("unsupported-query", `No refresh mode accepts ${construct}.`, locate(load.sql)),
    ),
    ...[...inheritance.faults, ...refreshing.faults, ...sourceFaults(draft)].map((fault) =>
      blocker(isPort(draft) ? "port-unavailable" : "unsupported-query", fault, whereWritten(load)),
    ),
  ];
}

/** Until its cutover, a port that numbers its rows has other keys than the old table, and the cutover then replaces it. */
function numberedSources(draft: Drafted, tables: Tables): Blocker[] {
  return tables.upstream(draft).flatMap(({ load: { target }, compared }) => {
    const key = compared.find(({ leftOut }) => leftOut === "numbered")?.name;
    const mayRead = (expr: Expr): boolean =>
      expr.kind === "star" || (expr.kind === "column" && expr.name.value === key?.value);
    const isDirect = draft.sources.includes(target);
    if (!key || (isDirect && !isPort(draft) && !namesAny(draft.load, mayRead))) return [];
    const message = `It reads ${idOf(target.name)}, whose new table has other values of ${idOf([key])} until its cutover.`;
    const help = `Cut ${idOf(target.name)} over first. A plan of the account as it is then can convert this task.`;
    return [blocker("generated-key", message, whereRead(target, draft), help)];
  });
}

export function sharedBlockers(draft: Drafted, tables: Tables, converted: Converted): Blocker[] {
  const { load } = draft;
  const streams = readerBlockers(draft, tables.modeOf(draft).mode === "FULL", converted);
  const { sources } = draft;
  if (!sources.some((source) => isView(source) || tables.replacing(source))) return streams;
  const views = sources.flatMap((view) => {
    const behind = tables.behind(view);
    if (!behind[0]) return [];
    const changed = isPort(draft) && load.streams.some(({ source }) => source === view);
    const wrappable = !changed && !behind.some((table) => sources.includes(table));
    const message = `It reads ${idOf(view.name)}, a view over the dynamic table ${idOf(behind[0].name)}.`;
    // A port that starts from a stream over a planned table blocks that table instead.
    if (changed && behind.every((table) => tables.replacing(table))) return [];
    const found = blocker("view-between-dynamic-tables", message, whereRead(view, draft));
    return liftedIf(found, wrappable && "DYNAMIC_TABLE_REFRESH_BOUNDARY");
  });
  const [upstream] = draft.inheritance.parts.iceberg === "external" ? tables.upstream(draft) : [];
  const fixed =
    upstream &&
    `An externally managed table cannot be restated at cutover, when ${idOf(upstream.load.target.name)} changes its name. Convert that table first.`;
  return [
    ...streams,
    ...views,
    ...numberedSources(draft, tables),
    ...(fixed ? [blocker("unsupported-query", fixed, locate(load.sql))] : []),
  ];
}

/** A dynamic table never sees what another one held before its latest refresh. */
export function earlyRead({ load, task: later }: Drafted, early: Task, own: readonly Drafted[]): Blocker {
  const [table, name] = [idOf(load.target.name), idOf(later.name)];
  const reader = own.find((draft) => draft.load.others.includes(load.target));
  return blocker(
    "procedural-logic",
    `It reads ${table} before task ${name} changes it, and a dynamic table would read it after the change.`,
    reader ? whereRead(load.target, reader) : early.location,
    `Keep this task. If it does not need the earlier rows of ${table}, let it run after ${name}.`,
  );
}

/**
 * A rebuild may wait for a stream that says its source is ready. That test lasts only while some task consumes the
 * stream, so the consumers must stay.
 */
export function lostSignals(draft: Drafted, converted: Converted): [Task, Blocker][] {
  const signal = draft.load.streams.length ? null : signalOf(draft);
  return (signal?.streams ?? []).flatMap((stream) => {
    const consumers = stream.kind === "stream" ? consumingTasks(stream, draft.objects.catalog, draft.task) : [];
    if (!consumers.every((consumer) => stopsConsuming(consumer, converted))) return [];
    const message = `It consumes ${idOf(stream.name)}, which decides when ${idOf(draft.load.target.name)} is rebuilt. With no consumer, that test would always pass.`;
    const help = "Keep this task. If the rebuild need not wait for that stream, take the test off its way.";
    return consumers.map((task): [Task, Blocker] => [task, blocker("procedural-logic", message, task.location, help)]);
  });
}
