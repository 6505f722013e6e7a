import type { BlockerPage } from "../pages";

export const appendOnlyStream: BlockerPage = {
  title: "The stream is append-only, and hides updates and deletes that a SELECT would follow",
  paragraphs: [
    "An APPEND_ONLY stream reports inserts and nothing else, so the target keeps each row as it first " +
      "arrived. A SELECT sees the source as it is now: an update rewrites the row, and a DELETE or TRUNCATE " +
      "removes it.",
    "If only old rows are purged, `--frozen-where` can protect them: rows of the frozen region are copied " +
      "from the old table and never recomputed. A row must be frozen before the purge reaches it.",
  ],
  help:
    "A SELECT would follow the updates and deletes that this stream hides. Pass --assume source-insert-only if " +
    "there have never been any; if only old rows are purged, add --frozen-where, since FROZEN WHERE keeps rows " +
    "that were frozen before the purge.",
  liftedBy: ["Custom incremental", "`--assume source-insert-only`"],
};
