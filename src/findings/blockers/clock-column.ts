import type { BlockerPage } from "../pages";

export const clockColumn: BlockerPage = {
  title: "A column takes the clock or a UUID, which each refresh would replace",
  paragraphs: [
    "The task stamps each row once, in the statement or through a default. In a SELECT the same function " +
      "forces a full refresh, and every row gets a new value each time.",
    "A user's function counts if its code shows a clock or a random source, in SQL or in another language.",
    "`--clock commit-time` puts METADATA$ROW_LAST_COMMIT_TIME in its place. That works where the task reads a " +
      "plain table row by row.",
  ],
  help:
    "In a SELECT, every refresh would stamp all rows anew. Pass --clock drop to leave the column out, or " +
    "--clock commit-time to use the source row's commit time. Either way the values that it holds today are not " +
    "carried over.",
  liftedBy: ["Custom incremental", "`--clock drop`", "`--clock commit-time`"],
};
