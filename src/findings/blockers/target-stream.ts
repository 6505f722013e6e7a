import type { BlockerPage } from "../pages";

export const targetStream: BlockerPage = {
  title: "A stream, materialized view or custom incremental table on the target cannot move to the new table",
  paragraphs: [
    "Cutover recreates each stream on the target as a stream on the dynamic table. That is impossible if the " +
      "stream is append-only or on a view, if the table needs FULL refresh, or if a custom incremental table " +
      "starts from that stream. It would show other rows if the task rebuilds the table, or deletes rows and " +
      "inserts them again, or if it is on a dynamic table downstream, which reinitializes.",
    "A materialized view or an existing custom incremental table over the target blocks it too. Neither can go " +
      "on from another table of the same name.",
  ],
  help:
    "This stream's readers would fall silent, or see other rows than they do today. Keep the task, unless those " +
    "readers can become SELECTs too. Do not replace the stream while it holds changes: a new one starts empty.",
  liftedBy: [],
};
