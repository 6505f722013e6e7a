import { idOf } from "../../sql/names";
import { listOf } from "../../util/wording";
import type { AssumptionPage } from "../assumption-page";
import { earlyRowProbes } from "../probes/history";
import { tablesIn } from "../wording";

export const historyComplete: AssumptionPage = {
  title: "The old table was built from all the rows now in the source",
  paragraphs: [
    "A stream starts empty, so the task never saw rows that were there before it. The SELECT reads them. " +
      "Unless they were loaded some other way, the old table is incomplete. Rows that were loaded into the " +
      "target from elsewhere are absent from the new table.",
    "Where the input shows such rows, or rows that were removed or changed by hand, the task is ported unless " +
      "`--assume history-complete` is given.",
  ],
  probing:
    "Counts the rows that the source held when the stream was created. Past retention it is UNKNOWN, and the " +
    "parity check settles the matter.",
  message: (assumption, { target, streams }) =>
    `${idOf(target)} was built from all rows now in ${tablesIn(assumption)}: none predate ` +
    `${listOf(streams.map(idOf)) || "the stream"}. Otherwise it is incomplete today, and the new table adds those rows.`,
  probes: earlyRowProbes,
};
