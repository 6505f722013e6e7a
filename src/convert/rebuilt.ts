/** The route to `AS SELECT`, for a load that empties its table first. */
import { rebuild } from "../../transforms/rebuild";
import { blocker } from "../findings";
import { printQuery } from "../ir/print";
import { locateIn } from "../normalize/load";
import { idOf } from "../sql/names";
import { clockBlocker, type Clocks } from "./clocks";
import { comparedColumns, refused, sessionAssumptions, withHelper } from "./drafting";
import type { Layout } from "./outputs";
import { failed, liftedIf, type Attempt, type Context } from "./types";

const DRAW_ONCE =
  "Work the value out from the row, as HASH or MD5 of its key does, or keep the drawn values in a lasting table that the others read.";

export function rebuilt(clocks: Clocks, layout: Layout, context: Context): Attempt {
  const { load, objects, choices } = context;
  const target = idOf(load.target.name);
  if (load.streams.length)
    return failed(
      blocker(
        "batch-dependent",
        `${target} is emptied on each run, so it holds the latest batch only.`,
        locateIn(load),
      ),
    );
  if (load.others.includes(load.target))
    return failed(blocker("unsupported-query", `It fills ${target} from ${target} itself.`, locateIn(load)));
  if (load.sharedRandom) return failed(blocker("procedural-logic", load.sharedRandom, locateIn(load), DRAW_ONCE));

  const kept = layout.outputs.filter(({ column }) => !layout.dropped.has(column));
  const stamped = [...clocks].filter(([column]) => !layout.dropped.has(column));
  const drops = choices.clock === "drop" && stamped.length > 0 && stamped.length < kept.length;
  const dropped = new Set([...layout.dropped, ...(drops ? clocks.keys() : [])]);
  const result = rebuild(
    load,
    layout.columns,
    kept.filter(({ column }) => !dropped.has(column)),
    objects,
  );
  if (result.kind === "blocked") return failed(refused(result, context));
  const made = withHelper(result.blocks, () => result.text ?? printQuery(result.blocks), context, result.complete);
  const by = drops ? "--clock drop" : "a full refresh, which stamps every row anew as the task did";
  return {
    blockers: stamped.map(([column, source]) => liftedIf(clockBlocker(column, source, context), by)),
    warnings: [],
    draft: {
      transform: "rebuild",
      ...made,
      ...(made.query() === result.text && { blocks: result.written, asWritten: true }),
      columns: layout.columns.filter((column) => !dropped.has(column)),
      compared: comparedColumns(layout, dropped, clocks, context),
      key: [],
      keysInFlight: null,
      assumptions: sessionAssumptions(context),
    },
  };
}
