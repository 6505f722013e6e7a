import { listOf } from "../../util/wording";
import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { settingProbes } from "../probes/settings";

export const sessionSettings: AssumptionPage = {
  title: "The task's own time zone and formats equal the account's",
  paragraphs: [
    "A task can set session parameters, and a dynamic table cannot. If they differ from the account's, dates " +
      "are cut or parsed differently. Write the zone or the format into the query to remove the assumption.",
  ],
  probing: "Compares each parameter with the account's value.",
  message: ({ details }, { task }) =>
    `The account has the same settings as ${idOf(task)}${details.length ? `: ${listOf(details)}` : ""}. ` +
    "A dynamic table cannot set them, so otherwise its dates and times come out differently.",
  probes: settingProbes,
};
