import type { BlockerPage } from "../pages";

export const batchDependent: BlockerPage = {
  title: "The result depends on where batches were cut, as an average of averages does",
  paragraphs: [
    "An average of averages, a distinct count added batch by batch, or a total overwritten by the latest " +
      "batch gives another result when the same rows arrive in other batches. No SELECT over the source can " +
      "reproduce it. This is often a bug in the task.",
  ],
  help:
    "The same rows give another result when they arrive in other batches, so no SELECT can match, and the old " +
    "table may be wrong. Keep values that add up, such as a sum and a count, and derive the rest from them.",
  liftedBy: ["Custom incremental", "`--assume in-order`, for a ranking that is not known to follow arrival"],
};
