import type { BlockerPage } from "../pages";

export const viewBetweenDynamicTables: BlockerPage = {
  title: "A view stands between two dynamic tables",
  paragraphs: [
    "The task reads a view that has a dynamic table beneath it, existing or planned. Snowflake accepts that " +
      "only inside DYNAMIC_TABLE_REFRESH_BOUNDARY().",
    "Across the boundary the two tables refresh on their own schedules. They no longer share a snapshot, and " +
      "their lags add up.",
  ],
  help:
    "A dynamic table reads such a view only through DYNAMIC_TABLE_REFRESH_BOUNDARY(), and the two tables then " +
    "refresh independently. Read the upstream table directly to keep them in step.",
  liftedBy: ["The refresh boundary wrapper"],
};
