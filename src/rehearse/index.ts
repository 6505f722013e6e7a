/** Rehearses conversions in child processes. DuckDB is loaded only there. */
import { availableParallelism } from "node:os";
import { withOneFeed } from "../emit/parity-checks";
import type { Rehearsal, Rehearsals, TablePlan } from "../plan/types";
import type { RehearsalOptions } from "./options";
import { Child, type Caps } from "./processes/child";

/** Each child may grow to the memory cap, so a large machine does not get one per core. */
const MAX_CHILDREN = 8;

interface PoolOptions extends RehearsalOptions {
  readonly onProgress?: (done: number, total: number) => void;
  readonly children?: number;
  readonly limits?: Caps;
}

/** The tables are those that `replayedTables` gives. The results are in their order, whichever child finished first. */
export async function rehearseTables(tables: readonly TablePlan[], settings: PoolOptions = {}): Promise<Rehearsals> {
  const { seed, histories, onProgress, children = Math.min(availableParallelism(), MAX_CHILDREN) } = settings;
  // A minute, or more where many histories are asked for.
  const limits = settings.limits ?? { seconds: Math.min(Math.max(60, histories ?? 0), 86_400), megabytes: 1024 };
  const results: [string, Rehearsal][] = [];
  const queue = [...tables.entries()].reverse();
  const pool = Array.from({ length: children }, () => new Child());
  let done = 0;
  const drain = async (child: Child): Promise<void> => {
    try {
      for (let next; (next = queue.pop());) {
        const [position, planned] = next;
        const table = { ...planned, comparison: withOneFeed(planned.comparison) };
        results[position] = [table.id, await child.rehearse({ table, options: { seed, histories }, limits })];
        onProgress?.(++done, tables.length);
      }
    } finally {
      queue.length = 0;
      await child.stop();
    }
  };
  onProgress?.(0, tables.length);
  await Promise.all(pool.map(drain));
  return new Map(results);
}
