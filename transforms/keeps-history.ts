/**
 * Blocks the writes whose target records what happened to the source, which no SELECT over its present rows can give:
 *
 *   INSERT INTO audit SELECT id, METADATA$ACTION FROM stream
 *   MERGE … WHEN MATCHED THEN UPDATE SET is_current = FALSE
 */
import { isAggregate } from "../src/dialect/calls";
import { blocked, type Blocked } from "../src/ir/blocked";
import { KINDS, readsMetadata, viewOf, type Kind } from "../src/ir/change-kinds";
import { isTargetColumn, readsTarget } from "../src/ir/keys";
import type { Clause } from "../src/ir/tree";
import { showsEveryChange } from "../src/prove/change-source";
import { mayFire, type Branch, type Write } from "../src/prove/write";
import { same } from "../src/sql/expr/canonical";
import { collect, columnsIn, constantOf, contains, isColumn } from "../src/sql/expr/inspect";
import { sqlText } from "../src/sql/expr/rewrite";
import { idOf } from "../src/sql/names";

const history = (message: string, at?: Blocked["at"]): Blocked => blocked("keeps-history", message, at);

function recordsChanges(write: Write, branch: Branch, clause: Clause): Blocked | null {
  if (clause.action === "delete") return null;
  const fires = (kind: Kind): boolean => mayFire(clause, branch, kind);
  if (!fires("insert")) {
    if (!KINDS.some(fires)) return null;
    // A clause may take the deleted rows off a total, as long as another adds the new ones.
    const subtracts =
      branch.groupBy !== null &&
      write.parts.some((part) => write.clauses.some((other) => mayFire(other, part, "insert")));
    if (!subtracts && (!write.key || !fires("update-new"))) {
      return history(
        `${write.target} records how source rows were updated or deleted, which the source no longer shows.`,
        clause,
      );
    }
  }
  const recording = write.columns.find(({ name }) => {
    const value = clause.values.get(name.value);
    if (!value || !readsMetadata(branch.trace(value))) return false;
    const inserted = viewOf(branch)(value);
    // An aggregate may be signed by the kind of row. One to which a new row adds nothing counts changes.
    if (branch.groupBy && (clause.action !== "insert" || constantOf(inserted) === undefined)) return false;
    return KINDS.some((kind) => fires(kind) && !same(viewOf(branch, kind)(value), inserted));
  });
  return recording ? history(`${idOf([recording.name])} records what kind of change each row was.`, clause) : null;
}

/** The update marks the old row instead of replacing it: it sets nothing that comes from the stream. */
function marksRow(write: Write, clause: Clause): boolean {
  const view = viewOf(write.branches[0]);
  for (const value of clause.values.values())
    if (contains(view(value), (node) => isColumn(node) || isAggregate(node))) return false;
  const inserted = write.clauses.find(({ action }) => action === "insert")?.values;
  return write.columns.some(({ name }) => {
    const [value, first] = [clause.values.get(name.value), inserted?.get(name.value)];
    return value && first && !same(view(value), view(first));
  });
}

export function keepsHistory(write: Write): Blocked | null {
  for (const branch of write.parts) {
    for (const clause of showsEveryChange(branch.changes) ? write.clauses : []) {
      const found = recordsChanges(write, branch, clause);
      if (found) return found;
    }
  }
  const current = write.match.find(
    (condition) =>
      readsTarget(condition) && columnsIn(condition).length === collect([condition], isTargetColumn).length,
  );
  if (current)
    return history(
      `ON matches only the rows where ${sqlText(current)}, so ${write.target} keeps earlier versions beside them.`,
      current,
    );
  const marking = write.clauses.find((clause) => clause.action === "update" && marksRow(write, clause));
  return marking ? history(`An UPDATE marks rows of ${write.target} and keeps their old values.`, marking) : null;
}
