import type { BlockerPage } from "../pages";

export const otherWriter: BlockerPage = {
  title: "Something else writes the target, and nothing can write a dynamic table",
  paragraphs: [
    "Another task, a pipe or an alert writes the same table. A dynamic table holds only what its own definition gives, " +
      "so the other writer would fail after cutover and its rows would be missing.",
    "Tasks that each only append a stream's rows become one table over a UNION ALL, and tasks that run the same " +
      "statement on the same stream become one table. They must have one owner and the same settings, and all retire.",
    "A script, or a procedure that no task calls, rules out only the SELECT: its seeds, clones, swaps and " +
      "erasures are in the old table and not in the source. A custom incremental table starts from the old " +
      "table's rows, and so keeps them.",
  ],
  help:
    "Only its own refresh can write a dynamic table, so the other writer would fail and its changes would be " +
    "lost. Merge the writers into one statement, or give each its own table under a view.",
  liftedBy: [
    "One table for all its writers",
    "Custom incremental, for past writes",
    "`--assume history-complete`, for past writes",
  ],
};
