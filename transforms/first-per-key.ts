/**
 * A write that only inserts the keys that the target lacks.
 *
 *   MERGE INTO t USING (SELECT * FROM stream QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) = 1) s
 *   ON t.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.ts)
 * becomes
 *   SELECT id, ts FROM source QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) = 1
 *
 * The target keeps a row from the key's first batch. That is the first of all its rows if they arrive in the order of
 * the ranking, which is `in-order`.
 */
import { perBatch, type Blocked } from "../src/ir/blocked";
import { isDescending } from "../src/ir/ranking";
import type { BoundAssumption, Derivation } from "../src/prove/derivation";
import type { Keyed } from "../src/prove/keyed";
import { SymbolicRow } from "../src/prove/truth-assignments";
import { sort } from "../src/sql/expr/build";
import { operand } from "../src/sql/expr/inspect";
import { assumedIf, keyAssumptions, notNullAssumptions } from "./shared/assumptions";
import type { RowOrder } from "./shared/row-order";
import { firstRows, insertedRows, isInserted, unrankedRows } from "./shared/select";
import { Updates } from "./shared/updates";

export function firstPerKey(keyed: Keyed, order: RowOrder | Blocked): Derivation | Blocked {
  const { write, branch, ranking } = keyed;
  const updates = new Updates(keyed);
  const notNull = keyed.prove((assignment) => {
    const row = new SymbolicRow(assignment, "row");
    const inserted = keyed.effect(row, "insert", false);
    // If a row ranks first and is then not inserted, the key's other rows are lost in that batch but not in the next.
    return !keyed.effect(row, "insert", true) && (inserted ? updates.writesRow(inserted.clause, "insert") : !ranking);
  });
  if (!notNull)
    return updates.blocker ?? perBatch("A condition applies after the batch is ranked, or lets a key in twice.");

  const assumptions: BoundAssumption[] = [
    { id: "source-insert-only" },
    ...keyAssumptions(keyed),
    ...notNullAssumptions(keyed, notNull),
  ];

  if (keyed.hasOnlyKey()) {
    // All the rows of a key are alike, so it does not matter which one stays, as long as only one does.
    const once =
      ranking && ranking !== "other"
        ? ranking.breaksTies && !ranking.dropsNulls
        : branch.distinct !== null && keyed.isKey(branch.distinct);
    if (once || !ranking) {
      const query = { ...unrankedRows(write), distinct: true };
      assumptions.push(...assumedIf(!once, "one-change-per-batch"));
      return { kind: "derived", transform: "first-per-key", query, assumptions };
    }
  }
  if (order.kind === "blocked") return order;
  if (!order.added && order.sorts[0] && isDescending(order.sorts[0])) {
    return perBatch("It keeps the latest row of the first batch in which a key appears.", order.sorts[0]);
  }
  const sorts = order.added ? order.sorts.map((item) => sort(operand(item), false)) : order.sorts;
  assumptions.push({ id: "in-order", exprs: sorts }, { id: "no-ties", exprs: sorts });
  return {
    kind: "derived",
    transform: "first-per-key",
    query: order.added || order.shortened ? firstRows(write, sorts, isInserted(write)) : insertedRows(write),
    assumptions: [...assumptions, ...assumedIf(order.added, "one-change-per-batch")],
    order: sorts,
    lifted: order.lifted,
  };
}
