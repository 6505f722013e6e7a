import type { BlockerPage } from "../pages";

export const sourceUpdated: BlockerPage = {
  title: "Source rows are updated, and the task ignores that or counts them again",
  paragraphs: [
    "Something in the input updates source rows, and the task does not undo their earlier values: it ignores " +
      "an update, or counts it again. A SELECT counts each row once, as it is now.",
  ],
  help:
    "A SELECT shows each source row once, with its present values, which is not what the task does with an " +
    "update. Pass --assume source-insert-only only if that statement has never changed a row that the task had " +
    "read, and never will.",
  liftedBy: ["Custom incremental", "`--assume source-insert-only`"],
};
