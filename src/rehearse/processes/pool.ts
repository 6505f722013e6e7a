import { availableParallelism } from "node:os";
import type { Rehearsal, Rehearsals, TablePlan } from "../../plan/types";
import type { RehearsalOptions } from "../options";
import { Child } from "./child";
import type { Limits } from "./protocol";

/** Each child may grow to the memory cap, so a large machine does not get one per core. */
const MAX_CHILDREN = 8;

export interface PoolSettings {
  readonly onProgress?: (done: number, total: number) => void;
  readonly children?: number;
  readonly limits?: Limits;
}

/** A minute, or more where many histories are asked for. */
const limitsFor = ({ histories = 0 }: RehearsalOptions): Limits => ({
  seconds: Math.min(Math.max(60, histories), 86_400),
  megabytes: 1024,
});

/** The results are in the order of the tables, whichever child finished first. */
export async function rehearseInChildren(
  tables: readonly TablePlan[],
  options: RehearsalOptions,
  { onProgress, children = Math.min(availableParallelism(), MAX_CHILDREN), limits = limitsFor(options) }: PoolSettings,
): Promise<Rehearsals> {
  const results: [string, Rehearsal][] = [];
  const queue = [...tables.entries()].reverse();
  const pool = Array.from({ length: children }, () => new Child());
  let done = 0;
  const drain = async (child: Child): Promise<void> => {
    try {
      for (let next; (next = queue.pop());) {
        const [position, table] = next;
        results[position] = [table.id, await child.rehearse({ table, options, limits })];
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
