/** What the two routes share once they have a query. */
import { watermarkColumn } from "../../transforms/shared/watermark";
import type { Column } from "../catalog/types";
import { sessionEffect } from "../dialect/parameters";
import type { ComparedColumn } from "../emit/types";
import { blocker } from "../findings";
import { flagOf } from "../findings/remedies";
import type { AssumptionFacts, Blocker } from "../findings/types";
import type { Blocked } from "../ir/blocked";
import { throughViews } from "../ir/lineage";
import { FromClause, printQuery } from "../ir/print";
import { locate, type Sql } from "../ir/statement-text";
import type { Block } from "../ir/tree";
import type { Write } from "../prove/write";
import { isExternallyManaged } from "../snowflake/source-rules";
import { sqlOf, withSuffix } from "../sql/names";
import { constant } from "../util/collections";
import { isAi, splitAiFilter } from "./ai-filter";
import { assumptionOn, keysInFlight } from "./assumptions";
import { columnsFrom, type Clocks } from "./clocks";
import type { Layout } from "./outputs";
import { isIceberg, isPort, type Context, type Draft } from "./types";

export function refused({ id, message, at, unless }: Blocked, { load }: Context, port?: Sql): Blocker {
  const found = blocker(id, message, locate(load.sql, at, port ? [...load.texts, port] : load.texts));
  if (!unless) return found;
  const remedy = { option: "assume", value: unless } as const;
  return {
    ...found,
    remedy,
    help: id === "batch-dependent" ? `If they do, ${flagOf(remedy)} gives a SELECT.` : found.help,
  };
}

/** The names that the messages of its assumptions use. */
export function partiesOf({ task, load, objects }: Context) {
  return {
    task: task.name,
    target: objects.nameOf(load.target),
    streams: load.streams.map((stream) => objects.nameOf(stream)),
    external: throughViews(
      load.streams.map(({ source }) => source),
      objects.catalog,
    )
      .filter((table) => isExternallyManaged(table, objects.catalog))
      .map((table) => objects.nameOf(table)),
  };
}

/** The condition of a frozen region, where Snowflake can fill that from the old table. */
export function copiedRegion({ columns, compared }: Draft, context: Context): string | null {
  return (columns.length === compared.length && !isIceberg(context) && context.choices.frozenWhere) || null;
}

export const backfills = (draft: Draft & Context): boolean => isPort(draft) || copiedRegion(draft, draft) !== null;

export function sessionAssumptions({ load: { parameters } }: Context): AssumptionFacts[] {
  const settings = Object.entries(parameters).filter(([name]) => sessionEffect(name) === "settings");
  return settings.length
    ? [
        assumptionOn(
          "session-settings",
          [],
          settings.map(([name, value]) => `${name} = ${value}`),
        ),
      ]
    : [];
}

export function comparedColumns(
  { columns, outputs, numbered }: Layout,
  dropped: ReadonlySet<Column>,
  clocks: Clocks,
  { load }: Context,
): ComparedColumn[] {
  const answers = columnsFrom(columns, load, isAi);
  return outputs.map(({ column, derived }) => {
    const replaced = derived !== undefined && derived !== column.computed;
    const leftOut = dropped.has(column)
      ? "dropped"
      : replaced
        ? "replaced"
        : clocks.has(column)
          ? "clock"
          : answers.has(column)
            ? "ai"
            : null;
    return { name: column.name, type: column.type, leftOut: column === numbered ? "numbered" : leftOut };
  });
}

export function keyOfDraft(
  write: Write | null,
  compared: readonly ComparedColumn[],
): Pick<Draft, "key" | "keysInFlight"> {
  const key = write?.key?.map(({ column }) => column.name) ?? [];
  const comparable =
    key.length > 0 && key.every((name) => compared.some((column) => column.name === name && !column.leftOut));
  return write && comparable ? { key, keysInFlight: keysInFlight(write) } : { key: [], keysInFlight: null };
}

/** Between two runs the new table is ahead, by the rows that are past the old one's watermark. Parity leaves those out. */
export function aheadOfWatermark(
  write: Write,
  compared: readonly ComparedColumn[],
  { load, objects, name }: Context,
): Partial<Pick<Draft, "keysInFlight" | "rowsInFlight">> {
  const [{ changes, origin }] = write.branches;
  const stored = watermarkColumn(write)?.name.text;
  if (changes.kind !== "watermark" || !stored) return {};
  const from = new FromClause([origin]);
  const latest = `(SELECT MAX(${from.expr(changes.value)}) FROM ${from.text()})`;
  const ahead = `${stored} > (SELECT MAX(${stored}) FROM ${sqlOf(objects.nameOf(load.target))})\n  AND ${stored} <= ${latest}`;
  const key = keyOfDraft(write, compared).key.map(({ text }) => text);
  return key.length
    ? { keysInFlight: `SELECT ${key.join(", ")} FROM ${sqlOf(name)}\nWHERE ${ahead}` }
    : { rowsInFlight: ahead };
}

/** The query, with an AI filter moved to a table upstream if it has one and the blocks are `complete`. */
export function withHelper(
  blocks: readonly Block[],
  text: () => string,
  { name }: Context,
  complete = true,
): Pick<Draft, "query" | "blocks" | "helper"> {
  const helperName = withSuffix(name, "_ASKED");
  const split = complete && blocks[0] && blocks.length === 1 ? splitAiFilter(blocks[0], helperName) : null;
  if (!split) return { query: constant(text()), blocks, helper: null };
  const helper = {
    name: helperName,
    query: printQuery([split.helper]),
    blocks: [split.helper],
    columns: split.helperColumns,
  };
  return { query: constant(printQuery([split.main])), blocks: [split.main], helper };
}
