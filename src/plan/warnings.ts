/** What the user should know about a converted task, given its place among the others. */
import { isDynamic } from "../catalog/objects";
import type { Catalog, Relation, Task } from "../catalog/types";
import { isAi } from "../convert/ai-filter";
import { backfills } from "../convert/drafting";
import { isPort, type Drafted } from "../convert/types";
import { showsVolatility } from "../ir/foreign-code";
import { foreignFunctions } from "../ir/volatile";
import { formatLag, parseLag } from "../snowflake/lag";
import { idOf } from "../sql/names";
import { listOf, sentences } from "../util/wording";
import { needsWarehouse, WAREHOUSE_VARIABLE } from "./define";
import type { Fate } from "./fates";
import type { TaskGraph } from "./graph";
import type { Lag } from "./lags";
import { sourceWarnings } from "./sources";
import type { Tables } from "./tables";
import { isTriggered } from "./timing";

function aiWarnings(draft: Drafted, full: boolean): string[] {
  const { load, choices, helper } = draft;
  if (isPort(draft) || !load.calls.some(isAi)) return [];
  const [name, target] = [idOf(draft.name), idOf(load.target.name)];
  const governable = load.target.kind === "table" ? [load.target, ...(load.target.columns ?? [])] : [];
  return sentences([
    choices.frozenWhere === undefined &&
      `Creating ${name} runs the AI functions on every row: all are paid for again, and the answers may be worded differently. --frozen-where keeps the old rows.`,
    helper &&
      `${idOf(helper.name)} holds the answers of the AI filter. It cannot be backfilled, since ${target} has no row for what the filter refused, so every source row is paid for once more.`,
    helper &&
      governable.some(({ governance }) => governance.length) &&
      `${idOf(helper.name)} holds source values without the policies and tags of ${target}. Grant it to nobody, or add them.`,
    full && `Each full refresh of ${name} pays for the AI functions on every row outside a frozen region.`,
  ]);
}

/** A port calls a function once for each row, as the task did, and so does not care. */
function functionWarnings(draft: Drafted): string[] {
  return (isPort(draft) ? [] : foreignFunctions(draft.load.calls, draft.objects))
    .filter((udf) => !udf.immutable && !showsVolatility(udf))
    .map(
      ({ name }) =>
        `${idOf(name)} is not declared IMMUTABLE, and is taken here to give the same result for the same arguments. If it does not, ${idOf(draft.name)} will hold other values than the task wrote.`,
    );
}

/** Existing dynamic tables that will read a dynamic table once the target is one. */
function readerWarnings(draft: Drafted, lag: Lag, full: boolean, catalog: Catalog): string[] {
  const readers = catalog.dependantsOf(draft.load.target);
  if (!readers.length) return [];
  const target = idOf(draft.load.target.name);
  const seconds = parseLag(lag.text ?? "");
  return readers.flatMap((reader) => {
    if (!isDynamic(reader)) {
      const through = catalog
        .dependantsOf(reader)
        .filter(isDynamic)
        .map(({ name }) => idOf(name));
      if (!through.length) return [];
      return `${listOf(through)} will read a dynamic table through the view ${idOf(reader.name)}. Wrap that view in DYNAMIC_TABLE_REFRESH_BOUNDARY before cutover.`;
    }
    const own = parseLag(reader.properties.TARGET_LAG ?? "");
    return sentences([
      typeof own === "number" &&
        typeof seconds === "number" &&
        own < seconds &&
        `${idOf(reader.name)} reads ${target} with a lag of ${formatLag(own)}, which may not be shorter than the new table's. Pass --target-lag, or raise it, before cutover.`,
      full && `${idOf(reader.name)} reads ${target}, and may no longer be able to refresh incrementally.`,
    ]);
  });
}

/** `existing` is what the input has under the name of the new table. */
export function tableWarnings(draft: Drafted, existing: Relation, tables: Tables, lag: Lag): string[] {
  const { choices, load, objects } = draft;
  const { mode, cause } = tables.modeOf(draft);
  const name = idOf(draft.name);
  const overruled = choices.refreshMode && choices.refreshMode !== mode ? `, whatever --refresh-mode says` : "";
  const frozen = choices.frozenWhere !== undefined;
  return [
    ...sentences([
      cause &&
        `${name} needs full refreshes because of ${cause}${overruled}. Each one computes the whole table, so weigh its cost against the lag.`,
      frozen &&
        isPort(draft) &&
        `--frozen-where does not apply to ${name}: a custom incremental table has no frozen region, and keeps its old rows anyway.`,
      frozen &&
        !backfills(draft) &&
        `${name} cannot be backfilled from ${idOf(load.target.name)}, because ${draft.inheritance.parts.iceberg ? "it is an Iceberg table" : "it drops a column"}. Its first load computes every row, frozen or not, and pays for any AI function in it.`,
      existing.kind !== "undefined" &&
        `The input already defines ${name}. If that is another table, choose a different --suffix.`,
    ]),
    ...draft.inheritance.warnings,
    ...sourceWarnings(draft, mode === "FULL"),
    ...aiWarnings(draft, mode === "FULL"),
    ...functionWarnings(draft),
    ...(mode === "FULL" ? [] : draft.refreshing.doubts).map(
      (doubt) =>
        `${name} uses ${doubt}. Users report that this refreshes incrementally, but Snowflake documents only equalities. If the CREATE fails, filter that side in a subquery.`,
    ),
    ...lag.warnings,
    ...readerWarnings(draft, lag, mode === "FULL", objects.catalog),
  ];
}

export function taskWarnings(
  task: Task,
  drafts: readonly Drafted[],
  graph: TaskGraph,
  { fate, reason }: Fate,
): string[] {
  const root = graph.rootOf(task);
  const retires = fate === "retires";
  return sentences([
    drafts.some(needsWarehouse) &&
      `The task is serverless, and a dynamic table needs a warehouse. Pass --warehouse, or fill in ${WAREHOUSE_VARIABLE}.`,
    retires &&
      root &&
      isTriggered(root) &&
      drafts.some(({ choices }) => !choices.targetLag) &&
      "The task runs within seconds of a change. The shortest target lag, used here, is one minute.",
    fate === "trigger" && `The task stays, to refresh the new table, because ${reason}.`,
    retires &&
      task.state === "suspended" &&
      "The task is suspended. The new table will refresh from the moment that it is created.",
    fate !== "trimmed" &&
      task.whenStreams.length > 0 &&
      drafts.some(isPort) &&
      "Its WHEN starts no warehouse while the stream is empty. A custom incremental table may run, and be billed, even when nothing has changed.",
    drafts.length > 1 && "Its tables are no longer written together: each refreshes by itself.",
  ]);
}
