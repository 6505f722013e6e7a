import type { Refusal } from "./types";

/** The result depends on where batches are cut. */
export const perBatch = (message: string, at?: Refusal["at"]): Refusal => ({ id: "batch-dependent", message, at });

/** No transform applies, and no other blocker says why. */
export const unrecognised = (message: string, at?: Refusal["at"]): Refusal => ({
  id: "unrecognised-shape",
  message,
  at,
});
