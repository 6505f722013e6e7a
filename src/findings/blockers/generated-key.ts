import type { BlockerPage } from "../pages";

export const generatedKey: BlockerPage = {
  title: "A column takes an identity or a sequence",
  paragraphs: [
    "A dynamic table has no identity columns or defaults, and a sequence in its SELECT gives new numbers at " +
      "every refresh. A replacement gives other values than today's, so tables that store the old numbers must " +
      "be re-keyed.",
    "With --generated-keys continue, a custom incremental table keeps the numbers that were issued, and numbers new " +
      "rows on from the highest. That needs one numeric key that rises, a sequence that nothing else uses, and a " +
      "write that never deletes or sets a key itself: a deleted key could be issued again.",
  ],
  help:
    "A dynamic table cannot hand out stable numbers, and other tables may refer to them. Replace the column " +
    "in task2dt.config.json, for example with a hash of the natural key, or drop it there.",
  liftedBy: ["A replacement expression in the config", "`--generated-keys continue`"],
};
