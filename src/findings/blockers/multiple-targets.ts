import type { BlockerPage } from "../pages";

export const multipleTargets: BlockerPage = {
  title: "The task writes several tables, which would no longer commit together",
  paragraphs: [
    "Each target becomes a dynamic table of its own, provided that all of them convert. They no longer commit " +
      "together: for a moment, a reader can see one table ahead of another.",
  ],
  help:
    "A dynamic table fills one table, so each target needs its own and they no longer commit together. The " +
    "task converts only if every target does, unless --split leaves it the others.",
  liftedBy: ["One dynamic table for each target", "`--split`"],
};
