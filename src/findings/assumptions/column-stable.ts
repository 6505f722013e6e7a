import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { disagreementProbes } from "../probes/stability";
import { columnsAre, keyIn } from "../wording";

export const columnStable: AssumptionPage = {
  title: "For one key, the named columns never change",
  paragraphs: [
    "A filter reads these columns, or the UPDATE leaves them out. When one changes, the old table keeps its " +
      "first value, or keeps a row that no longer passes the filter. The SELECT shows the present value. If the " +
      "first value is the one you want, port the task.",
    "It is also made of a value that has several spellings for one stored key. The texts '007' and '7' are two " +
      'groups but one INT, and so are the JSON values 1 and "1".',
  ],
  probing: "Counts the keys whose rows disagree on these columns, now and as far back as retention allows.",
  message: (assumption, { target }) =>
    `${columnsAre(assumption, "The columns that the task does not update are")} always the same for one ${keyIn(assumption)}. ` +
    // Each spelling of a key comes with a detail.
    (assumption.details.length && assumption.details.length === assumption.expressions.length
      ? `Otherwise the new table has a row for each spelling, such as 1 and "1", which ${idOf(target)} takes for one key.`
      : `Otherwise ${idOf(target)} keeps an earlier value or row, which the new table does not.`),
  probes: disagreementProbes,
};
