import type { TablePlan } from "../../plan/types";
import type { RehearsalOptions } from "../options";

/** The caps on one table's rehearsal. Time is processor time, so that a busy machine changes no result. */
export interface Limits {
  readonly seconds: number;
  readonly megabytes: number;
}

/** A parent sends one job at a time, and the child answers with a `Rehearsal`. */
export interface Job {
  readonly table: TablePlan;
  readonly options: RehearsalOptions;
  readonly limits: Limits;
}

/** What a watchdog prints before it ends its process. */
export type Breach = "time" | "memory";
