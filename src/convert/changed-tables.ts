/** What a SELECT needs of the tables that a write reads, whatever its shape. */
import { isDynamic } from "../catalog/objects";
import type { Relation } from "../catalog/types";
import { blocker } from "../findings";
import type { Blocker } from "../findings/types";
import { inputExprs, inputsBeneath, readsInput } from "../ir/blocks";
import { transitiveSources } from "../ir/lineage";
import { viewQuery } from "../ir/objects";
import { lookedUp } from "../ir/volatile";
import { locateIn } from "../normalize/load";
import type { Write } from "../prove/write";
import { idOf } from "../sql/names";
import { walk } from "../sql/walk";
import { manualWrites } from "./neighbours";
import { whereRead } from "./source-blockers";
import { unlessAssumed, type Context } from "./types";

/** The tables whose changes it follows. */
export function changedBy(write: Write | null, { load }: Context): Relation[] {
  return [...new Set(write ? write.parts.map(({ table }) => table) : load.streams.map(({ source }) => source))];
}

/** Each run reads them whole, and they only give values to the rows of the first table. */
function onlyGiveValues({ branches: [branch], key, match, clauses }: Write): boolean {
  const joined = branch.inputs.slice(1).filter(({ source }) => source.kind !== "flatten");
  const conditions = [...(key ?? []).map(({ value }) => value), ...match].map(branch.trace);
  const deciding = [
    ...branch.where,
    ...conditions,
    ...branch.inputs.filter((it) => !joined.includes(it)).flatMap(inputExprs),
  ];
  return (
    clauses.some(({ action }) => action === "update") &&
    joined.every((input) => input.join === "LEFT" && !deciding.some((expr) => readsInput(expr, input)))
  );
}

const readsWholeTable = (write: Write | null): write is Write =>
  write?.branches[0].changes.kind === "table" && !write.branches[0].changes.touched;

/** The tables that are read beside those, through SQL functions too, and whose changes the old table does not follow. */
export function dimensionsOf(write: Write | null, { load, objects }: Context): Relation[] {
  const looked = lookedUp(load.calls, objects);
  if (readsWholeTable(write) && !looked.length && onlyGiveValues(write)) return [];
  if (!write && !load.streams.length) return [];
  const joined =
    !write || write.branches[0].changes.kind === "stream"
      ? load.others
      : inputsBeneath(write.source).flatMap(({ id, source }) =>
          source.kind === "table" && !write.parts.some(({ origin }) => origin.id === id) ? [source.relation] : [],
        );
  return [...new Set([...joined, ...looked])].filter((relation) => relation !== load.target);
}

/** A row can leave the view while it stays in the table beneath. */
function dropsRows(relation: Relation): boolean {
  const tree = viewQuery(relation)?.tree;
  let drops = false;
  if (tree)
    walk(tree, {
      body: (body) => {
        if (body.kind === "select")
          drops ||= Boolean(body.where ?? body.having ?? body.qualify ?? body.top) || body.from.length > 1;
        else drops ||= body.kind === "set" || (body.kind === "query" && body.limit !== null);
      },
    });
  return drops;
}

/** A watermark with no floor is NULL while the target is empty, so something else has given the target its first rows. */
function unseenFirstRows(write: Write, context: Context): Blocker[] {
  const { changes } = write.branches[0];
  const { load, choices } = context;
  if (changes.kind !== "watermark" || changes.floor || !changes.needsFirstRow) return [];
  if ((load.target.kind === "table" && load.target.filled) || manualWrites(context).length) return [];
  const message = `No row passes its watermark while ${write.target} is empty, so its first rows came from elsewhere, and the input does not show them.`;
  const help = "If they were all the rows that the source had, --assume history-complete gives a SELECT.";
  return [
    unlessAssumed(blocker("other-writer", message, locateIn(load, changes.at), help), "history-complete", choices),
  ];
}

export function blockersOfTables(write: Write | null, joined: readonly Relation[], context: Context): Blocker[] {
  const { load, choices, objects } = context;
  const { catalog } = objects;
  const sources = changedBy(write, context).flatMap((table) => transitiveSources(table, catalog));
  const appendOnly = load.streams
    .filter(({ mode }) => mode !== "standard")
    .map((stream) => {
      const message = `${idOf(stream.name)} is append-only: it hides updates and deletes in ${idOf(stream.source.name)}, which a SELECT would follow.`;
      return unlessAssumed(
        blocker("append-only-stream", message, whereRead(stream, context)),
        "source-insert-only",
        choices,
      );
    });
  const filtered = (write && write.branches[0].changes.kind !== "stream" ? sources : [])
    .filter(dropsRows)
    .map((view) => {
      const message = `The view ${idOf(view.name)} filters or joins, and a row that leaves it stays in ${idOf(load.target.name)}. A SELECT would lose that row.`;
      return unlessAssumed(
        blocker("source-purged", message, whereRead(view, context)),
        "source-never-deleted",
        choices,
      );
    });
  const lookups = joined.flatMap((table) => {
    const beneath = transitiveSources(table, catalog);
    // Nobody can vouch that the table whose changes are read never changes.
    const grows = beneath.some((inner) => sources.includes(inner));
    const isWritten = (inner: Relation): boolean =>
      isDynamic(inner) ||
      catalog.writersOf(inner).some(({ by, verbs }) => by.kind !== "script" || verbs.join() !== "insert");
    if (readsWholeTable(write) && !grows && !beneath.some(isWritten)) return [];
    const message = readsWholeTable(write)
      ? `A change to ${idOf(table.name)} can take a key out of the query. That key stays in ${write.target}, and a SELECT would drop it.`
      : `Each row is looked up in ${idOf(table.name)} once, when it arrives. A SELECT would restate old rows whenever that table changes.`;
    const found = blocker("stream-static-join", message, whereRead(table, context));
    return [grows ? found : unlessAssumed(found, "dimensions-stable", choices)];
  });
  return [...appendOnly, ...filtered, ...lookups, ...(write ? unseenFirstRows(write, context) : [])];
}
