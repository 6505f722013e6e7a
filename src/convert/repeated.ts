/** What each route must assume, or say, to run once a statement that the task runs twice. */
import { keyAssumptions } from "../../transforms/shared/assumptions";
import type { AssumptionFacts, AssumptionId } from "../findings/types";
import { unrecognised, type Blocked } from "../ir/blocked";
import type { Derivation } from "../prove/derivation";
import { Keyed } from "../prove/keyed";
import { insertsOfNewRows, mayFire, type Write } from "../prove/write";
import { isWindowCall } from "../sql/expr/inspect";
import { idOf } from "../sql/names";
import { sentences } from "../util/wording";
import { assumptionsOf } from "./assumptions";
import type { Context } from "./types";

/** Every keyed SELECT assumes already that the key is stored as it is, and is not NULL. */
export function selectOfRepeated(shape: Derivation, write: Write, { load }: Context): Derivation | Blocked {
  const [branch] = write.branches;
  const assumes = (id: AssumptionId): boolean => shape.assumptions.some((each) => each.id === id);
  const also = (id: AssumptionId): Derivation => ({ ...shape, assumptions: [...shape.assumptions, { id }] });
  if (!load.repeated?.needsOneRow || branch.groupBy || (branch.windowed && assumes("no-ties"))) return shape;
  if (!assumes("unique-key")) return also("one-change-per-batch");
  if (assumes("source-insert-only")) return shape;
  // With a stable key, only an update gives two rows for one key, so it is enough that its old row does nothing.
  return write.clauses.some((clause) => mayFire(clause, branch, "update-old"))
    ? unrecognised("It runs its MERGE twice, and both rows of an update in the stream can act in the second run.")
    : also("key-stable");
}

export interface PortOfRepeated {
  /** Why one run cannot stand for two. */
  readonly reasons: readonly string[];
  readonly assumptions: readonly AssumptionFacts[];
  readonly warnings: readonly string[];
}

export function portOfRepeated(write: Write | null, { load, objects }: Context): PortOfRepeated {
  if (!load.repeated) return { reasons: [], assumptions: [], warnings: [] };
  const { needsKey, needsOneRow, castsKey } = load.repeated;
  const twice = `The task runs its statement on ${idOf(load.target.name)} twice, and a port runs it once.`;
  const [insert] = write && needsKey ? insertsOfNewRows(write) : [];
  const keyed = write?.key && insert && write.branches.length === 1 ? new Keyed(write, write.key, insert) : null;
  const notNull = keyed ? keyAssumptions(keyed).filter(({ id }) => id === "key-not-null") : [];
  const why = castsKey
    ? "The key is not stored as the source has it, so the second run may not find a row that the first has inserted."
    : needsOneRow
      ? "Nothing shows that a batch has one row for each key. Two for a new key are both inserted, and the second run then changes them or fails."
      : needsKey && !keyed && "The second run inserts each row with a NULL key again.";
  return {
    reasons: sentences([why && `${twice} ${why} Remove the second statement if it is there only for its row counts.`]),
    assumptions: keyed && notNull.length ? assumptionsOf(keyed.write, { assumptions: notNull }, objects) : [],
    warnings: sentences([
      notNull.length > 0 && `${twice} The task inserts a row with a NULL key two times, and the port one time.`,
      load.calls.some(isWindowCall) &&
        `${twice} Where rows tie in its ranking, the task's second run may pick another than its first.`,
    ]),
  };
}
