import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { repeatProbes } from "../probes/data";
import { keyIn, rankingIn, rankingOf } from "../wording";

export const noTies: AssumptionPage = {
  title: "The ranking never ties within a key",
  paragraphs: [
    "Among rows that tie, ROW_NUMBER picks any. The task and the SELECT may pick differently, and a refresh " +
      "may pick anew. Neither table is wrong, but they are not equal. Add a column that breaks the tie.",
  ],
  probing: "Counts the groups of rows that share a key and a ranking.",
  message: (assumption, { target }) =>
    `No two rows for one ${keyIn(assumption)} have the same ${rankingIn(assumption)}. Otherwise either may win, ` +
    `and the new table may not pick the one in ${idOf(target)}.`,
  probes: (subject) => repeatProbes(subject, "ties", ({ key }) => [...key, ...rankingOf(subject)]),
};
