import type { BlockerPage } from "../pages";

export const sourcePurged: BlockerPage = {
  id: "source-purged",
  title: "Rows are deleted from the source",
  paragraphs: [
    "Something in the input deletes from the source, truncates it or replaces it. The target is then the only " +
      "place that still has those rows, and a SELECT would lose them at its next refresh.",
  ],
  help:
    "A SELECT would lose every row that is removed from the source, while the task's table keeps it. Stop the " +
    "purge, then pass --assume source-insert-only.",
  liftedBy: ["Custom incremental", "`--assume source-insert-only`", "`--assume source-never-deleted`"],
};
