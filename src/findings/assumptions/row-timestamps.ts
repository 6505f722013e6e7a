import type { AssumptionPage } from "../assumption-page";
import { commitTimeProbes } from "../probes/settings";
import { tablesIn } from "../wording";

export const rowTimestamps: AssumptionPage = {
  title: "The source has had ROW_TIMESTAMP = TRUE for all its rows",
  paragraphs: [
    "`--clock commit-time`, or an upsert with no other order, reads METADATA$ROW_LAST_COMMIT_TIME. It is NULL for rows written before " +
      "ROW_TIMESTAMP was set, and it moves when a row is updated.",
  ],
  probing: "Counts the source rows that have no commit time.",
  message: (assumption) =>
    `ROW_TIMESTAMP = TRUE was set on ${tablesIn(assumption)} before any of today's rows were written. ` +
    "Otherwise older rows get NULL for their load time or their order in the new table.",
  probes: commitTimeProbes,
};
