/** The questions that only the user can answer, ranked by what they unlock. */
import type { Decision } from "../types";
import { flagDecisions } from "./flags";
import { excludeDecision, exportDecision, variableDecision, warehouseDecision } from "./input";
import { whatIf, type Standing } from "./what-if";

export function decisionsOf(standing: Standing): Decision[] {
  const effectOf = whatIf(standing);
  return [
    ...flagDecisions(standing, effectOf),
    exportDecision(standing),
    excludeDecision(standing, effectOf),
    warehouseDecision(standing),
    variableDecision(standing),
  ]
    .filter((decision) => decision !== null)
    .sort((a, b) => b.worth - a.worth)
    .map(({ flags, question, tradeoff, about, effect: { converts, selects, retires }, config }) => {
      return { flags, question, tradeoff, tasks: about.map(({ name }) => name), converts, selects, retires, config };
    });
}
