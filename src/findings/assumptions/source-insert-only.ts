import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { goneRowProbes, historyProbes } from "../probes/history";
import { tablesIn } from "../wording";

export const sourceInsertOnly: AssumptionPage = {
  title: "Source rows are never updated or deleted",
  paragraphs: [
    "The task adds what arrives and never takes it back. A SELECT counts each row once, as it is now. After " +
      "an update or a delete the old table holds a row twice, or holds one that is gone, so it is usually the " +
      "old table that is wrong. If the source is purged on purpose, the old table is right and the SELECT loses " +
      "history.",
  ],
  probing:
    "Counts the rows that CHANGES shows as updated or deleted, as far back as retention allows. " +
    "With no stream it compares the table with itself at one earlier time, and so cannot pass.",
  message: (assumption, { target }) =>
    `Rows of ${tablesIn(assumption)} are never updated or deleted. Otherwise the new table follows the change, ` +
    `while ${idOf(target)} keeps the earlier values or counts the row again, and may be wrong today.`,
  probes: (subject) =>
    !subject.streams.length
      ? goneRowProbes(subject)
      : historyProbes(subject, "rows updated or deleted", () => "SELECT COUNT(*) AS found FROM row_versions_gone"),
};
