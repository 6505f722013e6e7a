import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { batchProbes } from "../probes/arrival";
import { keyIn } from "../wording";

export const oneChangePerBatch: AssumptionPage = {
  title: "No batch holds two rows for one key",
  paragraphs: [
    "The MERGE does not rank its batch. Two rows for a new key are both inserted, and two rows that update " +
      "one key make the task fail. The SELECT keeps one. Duplicates in the old table are a bug that exists " +
      "today.",
  ],
  probing:
    "Passes if no key has several rows. Fails if the stream now holds two for one key. Past batches are not " +
    "recorded, so anything else is UNKNOWN.",
  message: (assumption, { target }) =>
    `No run of the task meets two rows for one ${keyIn(assumption)}. Otherwise it fails, or inserts both and ` +
    `${idOf(target)} is wrong today; the new table keeps one.`,
  probes: batchProbes,
};
