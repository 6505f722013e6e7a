import type { BlockerPage } from "../pages";

export const unsupportedSource: BlockerPage = {
  title: "The source is one that dynamic tables cannot read, such as an external table or a stage",
  paragraphs: [
    "The task reads an external table, a directory table, a stage or a materialized view. A dynamic table " +
      "accepts none of them, in a SELECT or under CHANGES. Hybrid and temporary tables and Snowflake's own views are " +
      "blocked too: the documentation does not list them as sources.",
  ],
  help:
    "Dynamic tables cannot read external tables, directory tables, stages or materialized views. Keep a task " +
    "or pipe that lands the rows in a plain table, and convert what reads that table.",
  liftedBy: [],
};
