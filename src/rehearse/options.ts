import type { Rehearsal } from "../plan/types";

export interface RehearsalOptions {
  readonly seed?: number;
  /** How many histories must match. */
  readonly histories?: number;
}

export const DEFAULT_SEED = 1;
export const DEFAULT_HISTORIES = 60;

export function notRehearsed(reason: string, { seed = DEFAULT_SEED }: RehearsalOptions): Rehearsal {
  return { status: "not-rehearsed", reason, seed, histories: 0, counterexamples: [], standIns: [] };
}
