import type { BlockerPage } from "../pages";

export const proceduralLogic: BlockerPage = {
  title: "The body has branches, loops or dynamic SQL, or the order of its statements matters",
  paragraphs: [
    "The body has branches, loops or dynamic SQL, or statements that do not reduce to one per target. " +
      "Transactions, work tables, status returns and a second run that changes nothing do not count.",
    "It also applies where the order of the statements shows in the result: the task reads a table before it, or a " +
      "later task of its graph, changes that table, or it draws a random value once and uses it in several queries.",
  ],
  help:
    "A dynamic table runs one statement, the same at every refresh. Rewrite the logic as one MERGE or INSERT " +
    "per target, with CASE or WHERE in place of branches, or keep the task.",
  liftedBy: [],
};
