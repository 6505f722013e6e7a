import type { BlockerPage } from "../pages";

export const missingDefinition: BlockerPage = {
  title: "The input lacks a definition",
  paragraphs: [
    "The task uses a stream, table, view or procedure that the input does not define. Without it there is no " +
      "telling what the task reads or writes.",
  ],
  help:
    "Without the definition there is no telling what the task does. Export it with GET_DDL, or export the " +
    "whole database with `task2dt export-script`, and add the file to the input.",
  liftedBy: [],
};
