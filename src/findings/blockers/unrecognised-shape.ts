import type { BlockerPage } from "../pages";

export const unrecognisedShape: BlockerPage = {
  title: "No transform derives a SELECT from the statement",
  paragraphs: [
    "A transform accepts a statement only when it understands every clause and every column. What none " +
      "accepts is never guessed at: it is ported as it is, or stays a task.",
  ],
  help:
    "No SELECT is known to give the same rows as this statement. `task2dt explain` describes the shapes that " +
    "convert, such as additive-aggregate and latest-per-key.",
  liftedBy: ["Custom incremental"],
};
