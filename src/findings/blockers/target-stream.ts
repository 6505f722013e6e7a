import type { BlockerPage } from "../pages";

export const targetStream: BlockerPage = {
  id: "target-stream",
  title: "A stream on the target cannot move",
  paragraphs: [
    "Cutover recreates each stream on the target as a stream on the dynamic table. That is impossible if the " +
      "stream is append-only, if the table needs FULL refresh, or if a custom incremental table starts from " +
      "that stream.",
  ],
  help:
    "A dynamic table takes only standard streams, and only if it refreshes incrementally, so this stream's " +
    "readers would fall silent. Convert those readers to SELECTs too, or give them a standard stream.",
  liftedBy: [],
};
