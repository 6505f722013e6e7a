import type { BlockerPage } from "../pages";

export const surveyDiffers: BlockerPage = {
  title: "The account's rows break an assumption",
  paragraphs: [
    "In a survey, a probe found rows that break an assumption, or the proposed SELECT gave other rows than the " +
      "old table holds. Either table may be the right one. The message counts the rows in doubt.",
  ],
  help:
    "A custom incremental table keeps today's rows. For a SELECT, mend the data and survey again. If the SELECT's " +
    "rows are the ones you want, accept the assumption and the kind of difference in the config: --assume does not " +
    "overrule a survey.",
  liftedBy: ["Custom incremental", "`accept` in the config"],
};
