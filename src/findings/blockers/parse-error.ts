import type { BlockerPage } from "../pages";

export const parseError: BlockerPage = {
  title: "A statement could not be read",
  paragraphs: [
    "The task's statement, or a definition that it needs, is not valid SQL or uses syntax that task2dt does " +
      "not know. Only that statement is affected.",
  ],
  help:
    "Nothing is converted from SQL that was not fully understood. Correct the statement, or export it again " +
    "with `task2dt export-script`; if Snowflake accepts it as it is, please report it.",
  liftedBy: [],
};
