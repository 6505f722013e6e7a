import type { BlockerPage } from "../pages";

export const sourcePurged: BlockerPage = {
  title: "Source rows are deleted, and a SELECT would lose them",
  paragraphs: [
    "Something in the input deletes from the source, truncates it or replaces it. The target is then the only " +
      "place that still has those rows, and a SELECT would lose them at its next refresh.",
    "A statement that ran before the stream existed does not count. Nor, for a table with one row per key, does " +
      "a versioned migration that emptied the source and loaded it again.",
  ],
  help:
    "A SELECT would lose every row that was ever removed from the source, while the task's table keeps it. " +
    "Stopping the purge does not bring those rows back: pass --assume source-insert-only only if the new table " +
    "may do without them.",
  liftedBy: ["Custom incremental", "`--assume source-insert-only`", "`--assume source-never-deleted`"],
};
