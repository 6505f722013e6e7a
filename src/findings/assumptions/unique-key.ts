import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { repeatProbes } from "../probes/data";
import { keyIn, tablesIn } from "../wording";

export const uniqueKey: AssumptionPage = {
  title: "The source holds at most one row per key",
  paragraphs: [
    "The SELECT copies every source row, while the MERGE keeps one per key. Snowflake does not enforce a " +
      "declared key. Two rows for one key make the task fail, insert both, or overwrite one with the other, " +
      "depending on the batch.",
  ],
  probing: "Counts the keys that have several rows.",
  message: (assumption, { target }) =>
    `There is at most one row per ${keyIn(assumption)} in ${tablesIn(assumption)}. Otherwise the new table has them all, ` +
    `while the task overwrites one with another in ${idOf(target)}, or fails.`,
  probes: (subject) => repeatProbes(subject, "keys with several rows", ({ key }) => key),
};
