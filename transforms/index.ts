import { COMMIT_TIME } from "../src/dialect/functions";
import { perBatch, unrecognised, type Blocked } from "../src/ir/blocked";
import { showsEveryChange } from "../src/prove/change-source";
import type { Choices } from "../src/prove/choices";
import type { Derivation } from "../src/prove/derivation";
import { Keyed } from "../src/prove/keyed";
import { TooManyAssignments } from "../src/prove/truth-assignments";
import { insertsOfNewRows, type Write } from "../src/prove/write";
import { constantOf, contains } from "../src/sql/expr/inspect";
import type { Expr } from "../src/sql/tree";
import { additiveAggregate } from "./additive-aggregate";
import { append } from "./append";
import { firstPerKey } from "./first-per-key";
import { keepsHistory } from "./keeps-history";
import { latestPerKey } from "./latest-per-key";
import { deletesRows, mirror } from "./mirror";
import { recomputed, replacedGroups } from "./recomputed";
import { nullKeyBlocker, untypedColumnAssumptions, withHistory } from "./shared/assumptions";
import { withPlausibleOrder } from "./shared/plausible-order";
import { rowOrder, type RowOrder } from "./shared/row-order";
import { rowByRowBlocker } from "./shared/updates";
import { pastWatermark, withGreatestMark, withoutGuard } from "./shared/watermark";
import { type2 } from "./type-2";

function ranked(keyed: Keyed, order: RowOrder | Blocked): Derivation | Blocked {
  const changesRows = keyed.whenMatched.some(({ condition }) => constantOf(keyed.view(condition)) !== false);
  const derived = changesRows ? latestPerKey(keyed, order) : firstPerKey(keyed, order);
  if (derived.kind === "blocked" || !showsEveryChange(keyed.branch.changes) || !deletesRows(keyed)) return derived;
  const warning = `The task follows deletes, which suggests that source rows do change. The SELECT is shown to equal ${keyed.write.target} only for a source that is never updated or deleted from.`;
  return { ...derived, warnings: [warning] };
}

/** One source row for each key: either there is only one, or an order picks it. */
function perKey(keyed: Keyed, choices: Choices): Derivation | Blocked {
  const blocker = rowByRowBlocker(keyed);
  if (blocker) return blocker;
  const order = rowOrder(keyed, choices);
  const copy = mirror(keyed, choices);
  if (copy && order.kind === "blocked") return copy;
  if (!copy || copy.kind === "blocked" || order.kind === "blocked") return ranked(keyed, order);
  // A ranking needs `source-insert-only`. If the mirror needs it too, an order from the task or the user is preferred.
  const followsChanges = !copy.assumptions.some(({ id }) => id === "source-insert-only");
  return followsChanges || (order.added && !order.lifted) ? copy : ranked(keyed, order);
}

/** A stream shows each change once. A whole table shows each key as it is now, and so does a watermark on its updates. */
function byKey(keyed: Keyed, choices: Choices): Derivation | Blocked {
  const { changes, groupBy, distinct } = keyed.branch;
  const updates = keyed.whenMatched.length > 0;
  if (keyed.write.alwaysInserts)
    return changes.kind === "stream"
      ? type2(keyed, choices)
      : perBatch("Each run adds a version for every row that it reads.");
  const isGrouped = groupBy ?? (distinct && keyed.isKey(distinct));
  if (changes.kind === "table" && (updates || isGrouped || changes.touched)) return recomputed(keyed);
  if (groupBy) {
    const totals = additiveAggregate(keyed);
    const folded = totals.kind === "blocked" && withGreatestMark(keyed);
    return folded ? additiveAggregate(folded) : totals;
  }
  if (changes.kind === "stream" || !updates) return perKey(keyed, choices);
  if (!keyed.ranking) return recomputed(withoutGuard(keyed));
  return rowByRowBlocker(keyed) ?? ranked(keyed, rowOrder(keyed, choices));
}

function unionBlocker({ parts }: Write): Blocked {
  if (parts.some(({ changes }) => changes.kind !== "stream"))
    return unrecognised("It merges a UNION ALL of tables, whose rows could move from one part to another.");
  const instead = parts.every(({ table }) => table === parts[0]?.table)
    ? "Read the stream once, and tell its rows apart with CASE or IFF."
    : "One stream on a view that unites the tables would be one read.";
  return unrecognised(
    `It merges a UNION ALL, which is rewritten only where the new rows of all its parts are added up together. ${instead}`,
  );
}

/** Too many conditions are a limit of the prover, and say nothing about the MERGE. */
function withinLimit(derive: () => Derivation | Blocked): Derivation | Blocked {
  try {
    return derive();
  } catch (error) {
    if (!(error instanceof TooManyAssignments)) throw error;
    return unrecognised(
      "Its conditions have more combinations than task2dt's limit for one proof, so a SELECT may exist but was not found. A long condition counts as one if every clause spells it the same way.",
    );
  }
}

const isCommitTime = (node: Expr): boolean => node.kind === "column" && node.name.value === COMMIT_TIME;

/** The derivation that accounts for every clause and column of the write, or the reason why none does. */
export function transform(write: Write, choices: Choices): Derivation | Blocked {
  const derived = withHistory(byShape(write, choices), write);
  if (derived.kind === "blocked") return derived;
  const byCommit = derived.order?.some((item) => contains(item, isCommitTime));
  const added = untypedColumnAssumptions(write, derived.assumptions);
  if (byCommit) added.unshift({ id: "row-timestamps" });
  return added.length ? { ...derived, assumptions: [...derived.assumptions, ...added] } : derived;
}

function byShape(write: Write, choices: Choices): Derivation | Blocked {
  const history = write.alwaysInserts && write.key?.length ? null : keepsHistory(write);
  if (history) return history;
  if (!write.key) return replacedGroups(write) ?? pastWatermark(append(write), write);
  if (write.branches.length > 1) return unionBlocker(write);
  const [insert] = insertsOfNewRows(write);
  if (!insert) return unrecognised(`No clause inserts a new source row into ${write.target}.`);
  const keyed = new Keyed(write, write.key, insert);
  if (!keyed.keyValues.length)
    return unrecognised(
      `ON compares no plain column of ${write.target} with a value from the stream, so its rows have no key that a SELECT could keep.`,
    );
  const derived =
    keyed.keyBlocker() ?? nullKeyBlocker(keyed) ?? withinLimit(() => pastWatermark(byKey(keyed, choices), write));
  if (derived.kind === "blocked") return derived;
  return write.parts.length > 1 && derived.order ? unionBlocker(write) : withPlausibleOrder(derived, keyed, choices);
}
