/** Statements in the input that break what a SELECT assumes of its source. */
import { ranBefore, ranBeforeTask, ranOnce } from "../catalog/chronology";
import { isDynamic } from "../catalog/objects";
import type { Catalog, Relation, Stream, Table, View, WriteAccess } from "../catalog/types";
import { isAggregate } from "../dialect/calls";
import { blocker } from "../findings";
import type { AssumptionFacts, Blocker } from "../findings/types";
import { feeding } from "../ir/lineage";
import { isVolatile } from "../ir/volatile";
import { columnsIn, isWindowCall } from "../sql/expr/inspect";
import { exactPlaceOf, placeOf, type Location } from "../sql/location";
import { idOf } from "../sql/names";
import { parseExpression } from "../sql/parse";
import { tokenize } from "../sql/tokens";
import { tablesRead, walk } from "../sql/walk";
import { capitalized } from "../util/wording";
import { groundsOf, manualWrites } from "./neighbours";
import { unlessAssumed, type Context } from "./types";

function breaks(
  assumption: AssumptionFacts,
  { verbs, updated }: WriteAccess,
  direct: boolean,
): "source-purged" | "source-updated" | null {
  const removes = verbs.some((verb) => verb === "delete" || verb === "truncate" || verb === "replace");
  const updates = (columns?: readonly string[]): boolean =>
    verbs.includes("update") && (!columns || !updated || !direct || columns.some((column) => updated.includes(column)));
  switch (assumption.id) {
    case "source-insert-only":
      return removes ? "source-purged" : updates() ? "source-updated" : null;
    case "source-never-deleted":
      return removes ? "source-purged" : null;
    case "key-stable": {
      // A table that is emptied and loaded again uses its keys again.
      if (verbs.includes("truncate") || verbs.includes("replace")) return "source-purged";
      const key = columnsIn(...(assumption.rows?.key ?? []).map((sql) => parseExpression(sql))).map(
        ({ name }) => name.value,
      );
      return updates(key) ? "source-updated" : null;
    }
    case "column-stable":
      return updates(assumption.columns) ? "source-updated" : null;
    case "watermark-grows":
      return direct && updates() && !updates(assumption.columns) ? "source-updated" : null;
    default:
      return null;
  }
}

const VERBS = { "source-purged": "removes rows from", "source-updated": "updates" } as const;
const HARM = { "source-purged": "would lose them too", "source-updated": "would restate the rows" } as const;

/** The tables whose changes the write follows, each with its stream if it has one. */
function followed(assumptions: readonly AssumptionFacts[], { load, objects }: Context) {
  if (load.streams.length) return load.streams.map((stream) => ({ source: stream.source, stream }));
  const names = assumptions.flatMap(({ id, tables }) => (id === "dimensions-stable" ? [] : tables));
  return [...new Set(names.map((name) => objects.named(name)))].map((source) => ({ source, stream: null }));
}

/** How a view or dynamic table changes rows that it already has, even while its own sources only grow. */
function restatement(source: Table | View, { objects }: Context): { how: string; removes: boolean } | null {
  const { query } = source;
  const refreshUsing = source.kind === "table" ? source.refreshUsing : null;
  if (refreshUsing !== null) {
    const removes = /\bTHEN\s+DELETE\b/i.test(refreshUsing);
    return removes || /\bTHEN\s+UPDATE\b/i.test(refreshUsing) ? { how: "merges into itself", removes } : null;
  }
  let found: ReturnType<typeof restatement> = null;
  const note = (how: string, removes: boolean): void => void (found = found?.removes ? found : { how, removes });
  if (!query?.tree) return null;
  walk(query.tree, {
    expr: (expr, clause) => {
      if (isAggregate(expr) || isWindowCall(expr)) note("groups or ranks", false);
      if (clause === "where" && isVolatile(expr, objects)) note("filters by the clock", true);
    },
  });
  const keys = tokenize(query.snippet.text)
    .map(({ key }) => key)
    .join(" ");
  if (/\b(LEFT|RIGHT|FULL)( OUTER)? JOIN\b/.test(keys)) note("has an outer join", false);
  if (/\b(NOT EXISTS|NOT IN \( SELECT|EXCEPT|MINUS|LIMIT)\b/.test(keys))
    note("leaves rows out for the sake of others", true);
  return found;
}

function restatedSources(assumptions: readonly AssumptionFacts[], context: Context): Blocker[] {
  const { objects, choices } = context;
  const isDerived = (source: Relation): source is Table | View => source.kind === "view" || isDynamic(source);
  const derived = followed(assumptions, context)
    .filter(({ source }) => isDerived(source))
    .flatMap(({ source }) => feeding(source, objects.catalog))
    .filter(isDerived);
  return derived.flatMap((table) => {
    const found = restatement(table, context);
    const assumption = assumptions.find(
      ({ id }) => id === "source-insert-only" || (id === "source-never-deleted" && found?.removes),
    );
    if (!found || !assumption) return [];
    const id = found.removes ? "source-purged" : "source-updated";
    const verb = found.removes ? "remove" : "update";
    const effect = table.kind === "view" ? `its rows are ${verb}d` : `its refreshes ${verb} its rows`;
    const message = `${idOf(table.name)} ${found.how}, so ${effect}, and a SELECT ${HARM[id]}.`;
    return [unlessAssumed(blocker(id, message, table.location), assumption.id, choices)];
  });
}

/** DDL gave the source other rows after its stream was made, so it may lack some that the task has read. */
function replacedSources(assumptions: readonly AssumptionFacts[], { load, objects, choices }: Context): Blocker[] {
  const assumption = assumptions.find(({ id }) => id === "source-insert-only" || id === "source-never-deleted");
  return load.streams.flatMap((stream) =>
    feeding(stream.source, objects.catalog).flatMap((table) => {
      const filled = table.kind === "table" && table.variety !== "dynamic" ? table.filled : null;
      if (!assumption || !filled || !ranBefore(stream.location, filled.location, objects.catalog)) return [];
      const message = `${idOf(table.name)} was ${filled.by === "swap" ? "swapped" : "replaced"} after ${idOf(stream.name)} was created, and a SELECT would lose the rows that it no longer has.`;
      return [unlessAssumed(blocker("source-purged", message, filled.location), assumption.id, choices)];
    }),
  );
}

/** A statement by hand that moves the stream's offset, and writes elsewhere, takes rows that the target never gets. */
function drains(assumptions: readonly AssumptionFacts[], context: Context): Blocker[] {
  const { load, task, objects, choices } = context;
  if (!assumptions.some(({ id }) => id === "history-complete")) return [];
  const created = load.target.kind === "table" ? [load.target] : [];
  const loadsTarget = (at: Location): boolean =>
    [...created, ...manualWrites(context)].some(({ location }) => exactPlaceOf(location) === exactPlaceOf(at));
  return load.streams.flatMap((stream) => {
    const drain = objects.catalog
      .consumersOf(stream, task)
      .filter(({ by, location }) =>
        by.kind === "script" ? ranBefore(task.location, location, objects.catalog) : by.kind === "procedure",
      )
      .find(({ location }) => !loadsTarget(location));
    if (!drain) return [];
    const message = `${capitalized(drain.label)} consumes ${idOf(stream.name)} without writing ${idOf(load.target.name)}, and a SELECT would add the rows that it skipped.`;
    const help =
      "Custom incremental keeps today's rows. Pass --assume history-complete if the skipped rows may come back.";
    return [unlessAssumed(blocker("shared-stream", message, drain.location, help), "history-complete", choices)];
  });
}

/** It ran before the stream existed and before the target had a row, so neither table can have seen it. */
function isPrehistory({ by, step, location }: WriteAccess, stream: Stream | null, context: Context): boolean {
  const { task, load, objects } = context;
  if (by.kind !== "script" || step?.within.length || (stream && !ranBefore(location, stream.location, objects.catalog)))
    return false;
  if (load.target.kind === "table" && ranBefore(location, load.target.location, objects.catalog)) return true;
  const isSeeded = manualWrites(context).length > 0 || (load.target.kind === "table" && load.target.filled);
  return !isSeeded && ranBeforeTask(location, task, objects.catalog);
}

/** A versioned migration emptied the table and loaded it again. That happened once, and is no standing purge. */
function isReload(write: WriteAccess, all: readonly WriteAccess[], catalog: Catalog): boolean {
  const { by, step, verbs, location } = write;
  if (by.kind !== "script" || !ranOnce(location)) return false;
  const statement = step?.kind === "dml" ? step.statement : null;
  const empties =
    verbs.includes("truncate") || (statement?.kind === "delete" && !statement.where && !statement.from.length);
  const refills = (other: WriteAccess): boolean =>
    other.by.kind === "script" &&
    other.location.file === location.file &&
    ranBefore(location, other.location, catalog) &&
    other.verbs.some((verb) => verb === "insert" || verb === "load");
  return empties
    ? all.some(refills)
    : statement?.kind === "insert" && statement.overwrite && !!tablesRead(statement).length;
}

/** A write that keeps one row for each key ends the same if its rows come twice. An append or a total does not. */
const survivesReload = (assumptions: readonly AssumptionFacts[]): boolean =>
  assumptions.some(({ id }) => id === "no-ties" || id === "in-order" || id === "unique-key");

function sourceWrites(assumptions: readonly AssumptionFacts[], context: Context) {
  const { task, objects } = context;
  return followed(assumptions, context).flatMap(({ source, stream }) =>
    feeding(source, objects.catalog).flatMap((table) => {
      const all = objects.catalog.writersOf(table, task);
      return all
        .filter((write) => write.verbs.some((verb) => verb !== "insert" && verb !== "load"))
        .filter((write) => !isPrehistory(write, stream, context))
        .map((write) => ({ table, write, direct: table === source, reload: isReload(write, all, objects.catalog) }));
    }),
  );
}

export function contraryEvidence(assumptions: readonly AssumptionFacts[], context: Context): Blocker[] {
  const found = new Map<string, Blocker>();
  for (const { table, write, direct, reload } of sourceWrites(assumptions, context)) {
    if (reload && survivesReload(assumptions)) continue;
    for (const assumption of assumptions) {
      const id = breaks(assumption, write, direct);
      const name = idOf(table.name);
      const key = `${id} ${assumption.id} ${name}`;
      if (!id || found.has(key)) continue;
      const message = reload
        ? `A migration once emptied ${name} and loaded it again. The task may have taken those rows twice, and a SELECT counts them once.`
        : `${capitalized(write.label)} ${VERBS[id]} ${name}, and a SELECT ${HARM[id]}.${groundsOf(write)}`;
      const help = `The SELECT needs ${assumption.id}. Custom incremental keeps today's behaviour. Pass --assume ${assumption.id} only if this statement has never changed a row that the task had read, or the new table may follow that change.`;
      found.set(key, unlessAssumed(blocker(id, message, write.location, help), assumption.id, context.choices));
    }
  }
  return [
    ...found.values(),
    ...restatedSources(assumptions, context),
    ...replacedSources(assumptions, context),
    ...drains(assumptions, context),
  ];
}

/** The reloads that `contraryEvidence` let pass. */
export function reloadWarnings(assumptions: readonly AssumptionFacts[], context: Context): string[] {
  return (survivesReload(assumptions) ? sourceWrites(assumptions, context) : [])
    .filter(({ reload }) => reload)
    .map(
      ({ table, write }) =>
        `The migration at ${placeOf(write.location)} once emptied ${idOf(table.name)} and loaded it again. A key that it did not load again is in the old table only, and the parity check shows it as missing.`,
    );
}
