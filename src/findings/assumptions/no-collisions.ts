import { idOf } from "../../sql/names";
import type { AssumptionPage } from "../assumption-page";
import { disagreementProbes } from "../probes/stability";
import { columnsAre, keyIn } from "../wording";

export const noCollisions: AssumptionPage = {
  title: "Different values never give the same hashed or concatenated key",
  paragraphs: [
    "The task matches on a hash, and ranks or groups by what is hashed. A value that holds the separator, or equals " +
      "the stand-in for NULL, is the likely cause of a collision.",
  ],
  probing: "Counts the keys that are made of more than one set of values.",
  message: (assumption, { target }) =>
    `${columnsAre(assumption, "The hashed values are")} always the same for one ${keyIn(assumption)}. ` +
    `Otherwise the new table has several rows for a key that has one in ${idOf(target)}.`,
  probes: disagreementProbes,
};
