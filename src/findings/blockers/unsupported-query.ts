import type { BlockerPage } from "../pages";

export const unsupportedQuery: BlockerPage = {
  title: "No refresh mode accepts the query",
  paragraphs: [
    "The query uses something that dynamic tables refuse under every refresh mode, such as SAMPLE, " +
      "CURRENT_SESSION or a structured type.",
  ],
  help:
    "Snowflake would refuse to create this dynamic table. Rewrite the query without the construct, or keep " +
    "the task.",
  liftedBy: [],
};
