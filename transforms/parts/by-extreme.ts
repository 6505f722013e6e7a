/** A ranking that is spelled as a GROUP BY: every column is a MAX_BY on one value, or the MAX of that value. */
import type { ColumnRole, Keyed } from "../../src/analysis/write/keyed";
import type { Shape } from "../../src/analysis/write/shape";
import { isAggregate } from "../../src/snowflake/expressions";
import { sort } from "../../src/sql/expr/build";
import { same } from "../../src/sql/expr/canonical";
import { collect, isCall, operand } from "../../src/sql/expr/inspect";
import { clauseFor } from "./groups";
import { about, historyNeeds, keyNeeds, notNullNeeds } from "./needs";

/** `roles` are those of the columns that do not follow from the key. */
export function latestByExtreme(keyed: Keyed, roles: readonly ColumnRole[]): Shape | null {
  const aggregates = collect(
    roles.map(({ inserted }) => inserted),
    isAggregate,
  );
  const picks = aggregates.filter((aggregate) => isCall(aggregate, "MAX_BY") && aggregate.args.length === 2);
  const order = picks[0] && operand(picks[0], 1);
  if (!order || roles.some(({ role }) => role !== "overwritten")) return null;
  const byOrder = aggregates.every((aggregate) =>
    picks.includes(aggregate)
      ? same(operand(aggregate, 1), order)
      : isCall(aggregate, "MAX") && same(operand(aggregate), order),
  );
  const always =
    clauseFor(keyed, false, 1, undefined) === keyed.insert && clauseFor(keyed, true, 1, undefined)?.action === "update";
  if (!byOrder || !always) return null;
  const sorts = [sort(order, true)];
  return {
    transform: "latest-per-key",
    needs: [
      { id: "source-insert-only" },
      ...keyNeeds(keyed),
      ...notNullNeeds(keyed, [order]),
      ...about("in-order", sorts),
      ...about("no-ties", sorts),
      ...historyNeeds(keyed.write),
    ],
    order: sorts,
  };
}
