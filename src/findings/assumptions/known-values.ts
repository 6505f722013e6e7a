import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { unlistedValueProbes } from "../probes/data";
import { columnsAre } from "../wording";

export const knownValues: AssumptionPage = {
  title: "An operation column holds only the values that the task tests for",
  paragraphs: [
    "A row with another value, or NULL, fires no clause. If it ranks first in its batch, the task keeps the key's " +
      "earlier row, and the SELECT has none.",
  ],
  probing: "Counts the source rows with any other value.",
  message: (assumption, { target }) =>
    `${columnsAre(assumption, "The operation is")} always one of ${assumption.details.join(", ")}. ` +
    `Otherwise a key whose latest row has another value keeps an earlier row in ${idOf(target)}, and has none in the new table.`,
  probes: unlistedValueProbes,
};
