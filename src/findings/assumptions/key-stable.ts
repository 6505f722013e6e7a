import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { keyChangeProbes } from "../probes/history";
import { keyIn, tablesIn } from "../wording";

export const keyStable: AssumptionPage = {
  title: "A row's key never changes, and a deleted key is not used again",
  paragraphs: [
    "When a key changes, the task can leave the row under its old key behind. When a key is deleted and " +
      "inserted again within one batch, the MERGE meets both rows and fails or loses the new one. The SELECT " +
      "shows the source as it is, so the old table is the wrong one.",
  ],
  probing: "Counts the rows whose key has changed or passed to another row, as far back as retention allows.",
  message: (assumption, { target }) =>
    `A row of ${tablesIn(assumption)} never changes its ${keyIn(assumption)}, and a deleted key is not used again. ` +
    `Otherwise ${idOf(target)} keeps a stale row or loses a live one, and is wrong today.`,
  probes: keyChangeProbes,
};
