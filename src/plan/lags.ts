/** Target lags: the graph's period, or DOWNSTREAM where a reader refreshes the table at least as often. */
import type { Task } from "../catalog/types";
import type { Drafted } from "../convert/types";
import { formatLag, MIN_LAG_SECONDS } from "../snowflake/lag";
import { idOf } from "../sql/names";
import { append } from "../util/collections";
import { sentences } from "../util/wording";
import type { Fate } from "./fates";
import type { TaskGraph } from "./graph";
import { lagFloor, type Tables } from "./tables";
import { chosenLag, periodOf } from "./timing";

export interface Lag {
  /** Null where a task triggers the refresh. */
  readonly text: string | null;
  readonly warnings: readonly string[];
}

export function lagsOf(tables: Tables, graph: TaskGraph, fates: ReadonlyMap<Task, Fate>): Map<Drafted, Lag> {
  const readers = new Map<Drafted, Drafted[]>();
  const wanted = new Map<Drafted, number>();
  const floors = new Map<Drafted, ReturnType<typeof lagFloor>>();
  for (const draft of tables.drafts.filter(({ task }) => fates.get(task)?.fate === "retires")) {
    const above = tables.upstream(draft);
    for (const upstream of above) append(readers, upstream, draft);
    let floor = lagFloor(draft);
    for (const upstream of above) {
      const other = floors.get(upstream);
      if (other && (!floor || other.seconds > floor.seconds)) floor = other;
    }
    floors.set(draft, floor);
    wanted.set(draft, Math.max(MIN_LAG_SECONDS, chosenLag(draft) ?? periodOf(graph.rootOf(draft.task)) ?? 0));
  }

  const effective = new Map<Drafted, number>();
  const lags = new Map<Drafted, Lag>();
  for (const draft of tables.drafts.toReversed()) {
    const [own, floor] = [wanted.get(draft), floors.get(draft)];
    if (own === undefined) {
      const ignored = `--target-lag does not apply to ${idOf(draft.name)}, which its task refreshes.`;
      lags.set(draft, { text: null, warnings: chosenLag(draft) === null ? [] : [ignored] });
      continue;
    }
    const seconds = Math.max(own, floor?.seconds ?? 0);
    const pulled = Math.min(...(readers.get(draft) ?? []).map((reader) => effective.get(reader) ?? Infinity));
    effective.set(draft, Math.min(seconds, pulled));
    const raised = floor && floor.seconds > own && pulled > seconds;
    const fastest = pulled < seconds && readers.get(draft)?.find((reader) => effective.get(reader) === pulled);
    lags.set(draft, {
      text: pulled <= seconds ? "DOWNSTREAM" : formatLag(seconds),
      warnings: sentences([
        raised &&
          `The lag of ${idOf(draft.name)} is ${formatLag(seconds)}, not ${formatLag(own)}: it cannot be shorter than that of ${idOf(floor.of.name)} upstream.`,
        fastest &&
          `${idOf(draft.name)} follows its reader ${idOf(fastest.name)}, and so has a lag of ${formatLag(pulled)}, not ${formatLag(seconds)}. ${tables.modeOf(draft).mode === "FULL" ? "Each of those refreshes computes the whole table" : "More refreshes cost more"}: a longer --target-lag for the reader slows both.`,
      ]),
    });
  }
  return lags;
}
