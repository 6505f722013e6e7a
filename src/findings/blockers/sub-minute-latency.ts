import type { BlockerPage } from "../pages";

export const subMinuteLatency: BlockerPage = {
  title: "The task runs more often than the least target lag, one minute",
  paragraphs: [
    "The lowest TARGET_LAG is one minute, so readers would see older data than they do today. A triggered " +
      "task, which has no schedule, is not blocked: it gets a lag of one minute and a warning.",
  ],
  help:
    "A dynamic table's lag is at least one minute, so its readers would see older data. Pass --target-lag '1 " +
    "minute' if that is fresh enough.",
  liftedBy: ["`--target-lag`"],
};
