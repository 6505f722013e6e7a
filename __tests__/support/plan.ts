import { buildPlan } from "../../src/plan";
import { catalogOf } from "./catalog";

/** The plan for one SQL text, or for several by path. */
export function planOf(input, options = {}, rehearsals = undefined) {
  return buildPlan(catalogOf(input, options), options, rehearsals);
}
