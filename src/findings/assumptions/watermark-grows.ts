import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { watermarkProbes } from "../probes/arrival";
import { NEEDS_FIRST_ROW } from "../types";
import { rankingIn, tablesIn } from "../wording";

export const watermarkGrows: AssumptionPage = {
  title: "Each new row is later than all before it",
  paragraphs: [
    "The task reads the rows that are past a watermark: the greatest value that it has loaded. A row that arrives " +
      "with that value or an earlier one, or with NULL, is never read, and neither is an update that leaves the " +
      "value as it was. The SELECT reads them all, so the old table is the incomplete one. Rows that arrive " +
      "between the same two runs may share a value.",
    "A watermark with no COALESCE is NULL while the target is empty, and no row passes it. One that is set from " +
      "the source moves back if no row is past it. For these, no run may have left the target empty.",
  ],
  probing:
    "Counts NULL values, and the recent rows that are no later than an earlier row. It samples one point in " +
    "time, so it can fail but never pass.",
  message: (assumption, { target }) =>
    `Each new or updated row of ${tablesIn(assumption)} has a later ${rankingIn(assumption)} than all before it` +
    `${assumption.details.includes(NEEDS_FIRST_ROW) ? ", and no run has left the target empty" : ""}. ` +
    `Otherwise ${idOf(target)} misses rows today, and the new table adds them.`,
  probes: watermarkProbes,
};
