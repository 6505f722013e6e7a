import type { BlockerPage } from "../pages";

export const keepsHistory: BlockerPage = {
  title: "The target holds row versions that the source no longer has",
  paragraphs: [
    "A change log, a soft delete and a Type 2 dimension hold row versions that the source no longer has. They " +
      "cannot be recomputed, so the table must be carried over and kept up change by change.",
  ],
  help:
    "The target holds earlier versions of rows, which no SELECT over the source can recompute. Only a custom " +
    "incremental table, or the task, can keep them.",
  liftedBy: ["Custom incremental"],
};
