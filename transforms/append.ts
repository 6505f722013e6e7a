/**
 * An INSERT that treats each row by itself. If the source only grows, its batches add up to the whole table.
 *
 *   INSERT INTO t SELECT id, UPPER(name) FROM stream WHERE ok
 * becomes
 *   SELECT id, UPPER(name) FROM source WHERE ok
 */
import { perBatch, type Blocked } from "../src/ir/blocked";
import { exprsOfClause } from "../src/ir/blocks";
import type { Derivation } from "../src/prove/derivation";
import type { Branch, Write } from "../src/prove/write";
import { contains, isWindowCall } from "../src/sql/expr/inspect";
import type { Expr } from "../src/sql/tree";
import { insertedRows } from "./shared/select";

function combinesRows(write: Write, branch: Branch): string | null {
  if (branch.groupBy) return `Each batch adds its own aggregates to ${write.target} as new rows.`;
  if (branch.distinct)
    return "DISTINCT removes duplicates within a batch, and keeps those that arrive in different batches.";
  const isWindowed = (expr: Expr): boolean => contains(branch.trace(expr), isWindowCall);
  const windowed = branch.after.some(isWindowed) || write.clauses.some((it) => exprsOfClause(it).some(isWindowed));
  return windowed ? "Its window function sees one batch at a time." : null;
}

export function append(write: Write): Derivation | Blocked {
  if (write.parts.some(({ changes }) => changes.kind === "table"))
    return perBatch(`Each run adds rows to ${write.target} that earlier runs have added already.`);
  const message = write.branches.map((branch) => combinesRows(write, branch)).find(Boolean);
  if (message) return perBatch(message);
  return {
    kind: "derived",
    transform: "append",
    query: insertedRows(write),
    assumptions: [{ id: "source-insert-only" }],
  };
}
