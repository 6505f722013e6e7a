import { idOf } from "../../sql/names";
import { listOf } from "../../util/wording";
import type { AssumptionPage } from "../assumption-page";
import { roundingProbes } from "../probes/data";
import { columnsAre } from "../wording";

export const noRounding: AssumptionPage = {
  title: "Each batch's value fits the target column's scale",
  paragraphs: [
    "The task rounds to the column's scale after every batch, and the errors add up. The SELECT rounds once. " +
      "The new table is the more exact one.",
    "It is also made where the task compares a stored value with an incoming one, in ON, a guard or a test for " +
      "changes, and storing may have changed that value. Where the input does not show a source column's type, " +
      "it includes that a number or time is not held as text, which sorts differently.",
  ],
  probing: "Counts the source rows whose value changes when it is cast to the column's type.",
  message: (assumption, { target }) =>
    `${columnsAre(assumption, "The values are")} exact in ${listOf([...new Set(assumption.details)].map((type) => type || "the target's type")) || "the target's type"}. ` +
    `Otherwise the task rounds after every batch and ${idOf(target)} drifts; the new table rounds once.`,
  probes: roundingProbes,
};
