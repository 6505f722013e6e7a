import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { orderProbes } from "../probes/arrival";
import { keyIn, rankingIn } from "../wording";

export const inOrder: AssumptionPage = {
  title: "A key's rows arrive in the order of the ranking",
  paragraphs: [
    "The task ranks rows only within a batch; between batches, arrival decides. The SELECT ranks all rows. " +
      "When a row comes late, the old table keeps a row that its own ranking would not choose. The ranking must " +
      "not be NULL either.",
  ],
  probing:
    "Counts NULL rankings, and the keys for which a recent row is out of order with an earlier one. It " +
    "samples one point in time, so it can fail but never pass.",
  message: (assumption, { target }) =>
    `Rows for one ${keyIn(assumption)} arrive in the order of ${rankingIn(assumption)}, which is never NULL. ` +
    `Otherwise arrival picks the row in ${idOf(target)}, which is then wrong today; the new table goes by the ranking.`,
  probes: orderProbes,
};
