import type { BlockerPage } from "../pages";

export const rehearsalDiffers: BlockerPage = {
  title: "The rehearsal contradicted the conversion",
  paragraphs: [
    "On a history that keeps every listed assumption, the old statement and the new query gave different " +
      "rows. The conversion is withheld. The report shows the rows.",
  ],
  help:
    "The new query gave other rows than the task, which is a bug in task2dt, so the conversion is withheld. " +
    "Please report it with the counterexample; --strategy custom-incremental keeps the task's own statement.",
  liftedBy: [],
};
