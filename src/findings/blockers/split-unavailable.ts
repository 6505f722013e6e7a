import type { BlockerPage } from "../pages";

export const splitUnavailable: BlockerPage = {
  title: "After a split, the remaining statements would not behave as they do today",
  paragraphs: [
    "With --split, the statements that stay must see what they saw before. So a table stays with its task if one of " +
      "them reads it, needs its row count, or changes what it is made from.",
    "The whole task stays if a branch, a loop or a procedure that is not read decides what runs, if a statement " +
      "needs a value that only its JavaScript has, if it shares a work table with another task, or if a rollback could not run what stays in one transaction.",
  ],
  help: "What stays in the task would not behave as it does today. Remove this cause, or keep the task whole.",
  liftedBy: [],
};
