/** The route to `AS SELECT`, for a load that keeps the rows of its earlier runs. */
import { transform } from "../../transforms";
import { keepsHistory } from "../../transforms/keeps-history";
import { readsRowId, storedQuery } from "../../transforms/shared/stored-columns";
import type { Column } from "../catalog/types";
import { perBatch, unrecognised, type Blocked } from "../ir/blocked";
import { inputsBeneath } from "../ir/blocks";
import { printQuery } from "../ir/print";
import { textOf } from "../ir/statement-text";
import { ROW_ID } from "../ir/tree";
import { functionsIn } from "../ir/volatile";
import type { Derivation } from "../prove/derivation";
import type { Write } from "../prove/write";
import { idOf } from "../sql/names";
import { scanAll } from "../sql/tokens";
import type { Expr } from "../sql/tree";
import { assumptionOn, assumptionsOf, inOrderOfIds } from "./assumptions";
import { blockersOfTables, changedBy, dimensionsOf } from "./changed-tables";
import { clockBlocker, clockInConditions, clocksInViews, type Clocks } from "./clocks";
import { atCommitTime } from "./commit-time";
import { aheadOfWatermark, comparedColumns, keyOfDraft, refused, sessionAssumptions, withHelper } from "./drafting";
import { contraryEvidence } from "./evidence";
import type { Layout } from "./outputs";
import { selectOfRepeated } from "./repeated";
import { failed, liftedIf, stands, type Attempt, type Context } from "./types";

function shapeOf(write: Write, context: Context): Derivation | Blocked {
  const { load, choices } = context;
  const readsItself = inputsBeneath(write.source).some(
    ({ source }) => source.kind === "table" && source.relation === load.target,
  );
  if (readsItself)
    return keepsHistory(write) ?? unrecognised(`It reads ${write.target} to decide what to write there.`);
  const aggregate = functionsIn(load.calls, context.objects).find((udf) => udf.aggregate);
  if (aggregate) return perBatch(`${idOf(aggregate.name)} aggregates one batch at a time.`);
  const { only, noSelect } = load.write;
  const shape =
    clockInConditions(write, context) ??
    (noSelect ? (keepsHistory(write) ?? unrecognised(noSelect)) : transform(write, choices));
  const differs = only && (shape.kind === "blocked" || shape.transform !== only);
  if (differs)
    return unrecognised(
      `Its DELETE and ${load.write.exact.clauses.some(({ action }) => action === "update") ? "MERGE" : "INSERT"} are no plain copy or upsert.`,
    );
  return shape.kind === "blocked" ? shape : selectOfRepeated(shape, write, context);
}

/** The author's comments in the source query that no slice of it has carried along. */
function withComments(query: string, { load }: Context): string {
  const comments = load.texts.flatMap((sql) => {
    const { tree } = sql;
    const source =
      tree.kind === "merge" ? tree.using[0] : tree.kind === "query" ? tree : "query" in tree ? tree.query : null;
    const text = source ? textOf(sql, source) : "";
    return /--|\/\/|\/\*/.test(text) ? scanAll(text).filter(({ kind }) => kind === "comment") : [];
  });
  const lost = comments
    .map(({ text }) => text.trimEnd())
    .filter((text) => !query.includes(text.split("\n")[0]?.trim() ?? ""));
  return [...lost, query].join("\n");
}

export function declarative(whole: Write | Blocked, clocks: Clocks, layout: Layout, context: Context): Attempt {
  const { choices, objects, load } = context;
  const read = whole.kind === "blocked" ? null : whole;
  const joined = dimensionsOf(read, context);
  const blockers = [...blockersOfTables(read, joined, context), ...clocksInViews(context)];
  const blockedBy = (why: Blocked): Attempt => {
    // "No row above says why": a join that cannot be traced is explained well enough by the join.
    const explained =
      why.id === "unrecognised-shape" && blockers.some((found) => found.id === "stream-static-join" && stands(found));
    return explained ? failed(...blockers) : failed(...blockers, refused(why, context));
  };
  if (whole.kind === "blocked") {
    blockers.push(...[...clocks].map(([column, source]) => clockBlocker(column, source, context)));
    return blockedBy(whole);
  }

  const dropped = new Set([...layout.dropped, ...(choices.clock === "drop" ? clocks.keys() : [])]);
  const derived = new Set(layout.outputs.filter(({ derived }) => derived).map(({ column }) => column));
  const write = {
    ...whole,
    columns: whole.columns.filter((column) => !dropped.has(column) && !derived.has(column) && !clocks.has(column)),
  };
  const shape = shapeOf(write, context);
  const wanted =
    choices.clock === "commit-time" ? [...clocks.keys()].filter((it) => !dropped.has(it) && !derived.has(it)) : [];
  const timed = shape.kind === "blocked" ? null : atCommitTime(wanted, shape.query, whole, objects);
  const stamps = timed?.stamps ?? new Map<Column, Expr>();
  for (const [column, source] of clocks) {
    const byConfig = layout.dropped.has(column) || derived.has(column);
    const by = stamps.has(column)
      ? "--clock commit-time"
      : byConfig
        ? "the config"
        : dropped.has(column) && "--clock drop";
    blockers.push(liftedIf(clockBlocker(column, source, context), by));
  }
  const sources = changedBy(whole, context).map((table) => objects.nameOf(table));
  // Whatever gave the order, the SELECT would need a source that only grows.
  if (shape.kind === "blocked" && shape.id === "no-row-order")
    blockers.push(...contraryEvidence([assumptionOn("source-insert-only", sources)], context));
  if (shape.kind === "blocked") return blockedBy(shape);
  if (shape.lifted) blockers.push(liftedIf(refused(shape.lifted, context), shape.lifted.by));

  const outputs = layout.outputs
    .filter(({ column }) => !dropped.has(column))
    .map(({ column, derived }) => ({ column, derived, value: stamps.get(column) }));
  if (!outputs.length) return blockedBy(unrecognised("No column is left."));
  const blocks = storedQuery(timed?.query ?? shape.query, outputs, write, load.write.united ?? false);
  if (readsRowId(blocks))
    return blockedBy(unrecognised(`It uses the stream's ${ROW_ID}, which a table does not have.`));
  const assumptions = inOrderOfIds([
    ...assumptionsOf(write, shape, objects),
    ...(joined.length
      ? [
          assumptionOn(
            "dimensions-stable",
            joined.map((table) => objects.nameOf(table)),
          ),
        ]
      : []),
    ...(stamps.size && !shape.assumptions.some(({ id }) => id === "row-timestamps")
      ? [assumptionOn("row-timestamps", sources)]
      : []),
    ...sessionAssumptions(context),
  ]);
  blockers.push(...contraryEvidence(assumptions, context));
  if (blockers.some(stands)) return failed(...blockers);

  const compared = comparedColumns(layout, dropped, clocks, context);
  const made = withHelper(blocks, () => withComments(printQuery(blocks), context), context);
  const { key, keysInFlight } = keyOfDraft(write, compared);
  const ahead = aheadOfWatermark(write, compared, context);
  const draft = {
    transform: shape.transform,
    query: made.query,
    blocks: made.blocks,
    helper: made.helper,
    columns: outputs.map(({ column }) => column),
    compared,
    key,
    keysInFlight: ahead.keysInFlight ?? keysInFlight,
    rowsInFlight: ahead.rowsInFlight,
    assumptions,
  };
  const control = load.control
    ? [
        `Its watermark in ${idOf(load.control.table.name)} is no longer updated. Keep it until cleanup, since rollback starts the task from there.`,
      ]
    : [];
  return { blockers, warnings: [...(shape.warnings ?? []), ...control], draft };
}
