import type { BlockerPage } from "../pages";

export const noRowOrder: BlockerPage = {
  title: "Nothing says which row of a key is the latest",
  paragraphs: [
    "The upsert relies on the order in which rows arrive. A table does not record that order, and the source " +
      "has no declared key, identity column or load-time default to stand in for it.",
  ],
  help:
    "The task keeps the row that arrived last or first, and a SELECT cannot see arrival order. Name a column " +
    "that grows with --order-by, or pass --assume unique-key if the source has one row per key.",
  liftedBy: ["Custom incremental", "`--order-by`", "`--assume unique-key`"],
};
