import type { BlockerPage } from "../pages";

export const portUnavailable: BlockerPage = {
  title: "The statement needs a custom incremental table, and cannot run in one",
  paragraphs: [
    "The task needs a custom incremental table, and cannot have one. The causes are an Iceberg target, which " +
      "cannot be backfilled; METADATA$ROW_ID; a table function; several streams; and a session parameter " +
      "that changes the statement's result.",
    "Another is a statement that would write rows for an empty batch, where the task is skipped while its stream is " +
      "empty.",
    "With no stream, each refresh runs the whole statement. It is then ported only if a second run changes nothing, " +
      "and if the task can retire.",
  ],
  help:
    "No SELECT is equal to this task, and its statement cannot run as a custom incremental refresh either. " +
    "Remove this cause, or lift the task's other blockers.",
  liftedBy: [],
};
