/** Rehearses conversions in child processes. DuckDB is loaded only there. */
import type { Rehearsals, TablePlan } from "../plan/types";
import type { RehearsalOptions } from "./options";
import { rehearseInChildren, type PoolSettings } from "./processes/pool";

/** Helper tables have no old table to be compared with, and get no entry. */
export function rehearseTables(
  tables: readonly TablePlan[],
  { seed, histories, onProgress }: RehearsalOptions & Pick<PoolSettings, "onProgress"> = {},
): Promise<Rehearsals> {
  const replayable = tables.filter(({ replay }) => replay !== null);
  return rehearseInChildren(replayable, { seed, histories }, { onProgress });
}
