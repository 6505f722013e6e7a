import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { nullProbes } from "../probes/data";
import { columnsAre } from "../wording";

export const keyNotNull: AssumptionPage = {
  title: "No key part is NULL",
  paragraphs: [
    "NULL never equals NULL in the MERGE's ON clause, so the task inserts another row on every run, and never " +
      "updates or deletes it. GROUP BY and PARTITION BY put NULLs together. The old table is the wrong one.",
    "Under NOT IN, one NULL key in the target stops every later insert instead.",
  ],
  probing: "Counts the source rows with a NULL in the key.",
  message: (assumption, { target }) =>
    `${columnsAre(assumption, "The key is")} never NULL. Otherwise the task never matches that key and inserts it again, ` +
    `so ${idOf(target)} is wrong today; the new table does not repeat it.`,
  probes: (subject) => nullProbes(subject, "rows with a NULL key", (where) => where),
};
