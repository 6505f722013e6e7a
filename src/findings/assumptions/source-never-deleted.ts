import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { goneKeyProbes, historyProbes } from "../probes/history";
import { tablesIn } from "../wording";

export const sourceNeverDeleted: AssumptionPage = {
  title: "Source rows are never deleted",
  paragraphs: [
    "The task does not remove a row when its source row is deleted. A SELECT does. If the target is meant to " +
      "outlive its source, port the task. If not, the old table holds rows that it should have lost.",
  ],
  probing:
    "Counts the rows that CHANGES shows as deleted, as far back as retention allows. " +
    "With no stream it counts the keys that are gone since one earlier time, and so cannot pass.",
  message: (assumption, { target }) =>
    `Rows of ${tablesIn(assumption)} are never deleted. Otherwise the new table loses them, while ${idOf(target)} does not.`,
  probes: (subject) =>
    !subject.streams.length
      ? goneKeyProbes(subject)
      : historyProbes(
          subject,
          "rows deleted",
          () => `SELECT COUNT(*) AS found FROM row_versions_gone
WHERE METADATA$ROW_ID NOT IN (SELECT METADATA$ROW_ID FROM row_versions_new)`,
        ),
};
