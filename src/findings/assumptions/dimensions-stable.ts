import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { dimensionProbes } from "../probes/stability";
import { tablesIn } from "../wording";

export const dimensionsStable: AssumptionPage = {
  title: "Joined rows exist in time and never change",
  paragraphs: [
    "The task joins each row once, on arrival. The SELECT joins it to the tables as they are now, so a " +
      "changed or late dimension row rewrites history. Which is right depends on whether you want the value " +
      "then or the value now.",
  ],
  probing:
    "Compares each joined table with its earlier self through Time Travel. Changed or deleted rows fail. " +
    "Added rows are UNKNOWN, since they may have come late.",
  message: (assumption, { target }) =>
    `Rows of ${tablesIn(assumption)} exist before the rows that join to them, and never change. ` +
    `Otherwise the new table restates old rows, while ${idOf(target)} keeps what it found at the time.`,
  probes: dimensionProbes,
};
