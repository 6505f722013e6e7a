import type { BlockerPage } from "../pages";

export const sharedStream: BlockerPage = {
  title: "Several statements consume one stream",
  paragraphs: [
    "The first statement to commit empties the stream, so the others see only what arrives later. Each target " +
      "holds a share of the rows that depends on timing, and is probably incomplete today.",
  ],
  help:
    "Whichever statement commits first takes the rows, so these tables are probably missing some today. Put the " +
    "statements in one transaction, or give each a CLONE of the stream: a new stream would skip the changes " +
    "that are waiting.",
  liftedBy: ["One table for all its writers"],
};
