import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { nullProbes } from "../probes/data";
import { columnsAre } from "../wording";

export const valuesNotNull: AssumptionPage = {
  title: "Values that the task adds up, orders by or branches on are never NULL",
  paragraphs: [
    "A total plus NULL is NULL, so one batch of NULLs wipes a running total for good, whereas SUM skips them. " +
      "A comparison with NULL takes no branch. Where a total was wiped, the old table is the wrong one.",
  ],
  probing: "Counts the source rows with a NULL in one of the named columns.",
  message: (assumption, { target }) =>
    `${columnsAre(assumption, "The values are")} never NULL. Otherwise the task can wipe a running value or skip a change, ` +
    `so ${idOf(target)} may be wrong today; the new table is computed from all rows at once.`,
  // A NULL that the filter reads would hide its own row.
  probes: (subject) => nullProbes(subject, "rows with a NULL", (where) => `COALESCE(${where}, TRUE)`),
};
