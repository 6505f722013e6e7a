/**
 * A port with no stream runs its whole statement at each refresh, and Snowflake decides how many of those there are. So
 * it is offered only for a statement that changes nothing when it runs again on the same rows.
 */
import { asReadBack } from "../../src/ir/assignment-casts";
import { blocked, type Blocked } from "../../src/ir/blocked";
import { inputExprs, inputsBeneath, isColumnOf, isSubquery } from "../../src/ir/blocks";
import { flowsOf, isRowByRow, type Flow } from "../../src/ir/flows";
import type { Objects } from "../../src/ir/objects";
import { findColumn } from "../../src/ir/scope";
import type { BoundDml, FromInput, Inputs } from "../../src/ir/tree";
import { findVolatile, isRandom } from "../../src/ir/volatile";
import type { Load } from "../../src/normalize/load";
import type { BoundAssumption } from "../../src/prove/derivation";
import { repetitionOf } from "../../src/prove/idempotent";
import { Keyed } from "../../src/prove/keyed";
import { withoutStoringCast } from "../../src/prove/stored-keys";
import { insertsOfNewRows, type Write } from "../../src/prove/write";
import { same } from "../../src/sql/expr/canonical";
import { evaluate } from "../../src/sql/expr/fold";
import { collect, conjuncts } from "../../src/sql/expr/inspect";
import { substitute } from "../../src/sql/expr/rewrite";
import { idOf } from "../../src/sql/names";
import type { Expr } from "../../src/sql/tree";
import { assumedIf, keyAssumptions, nullKeyBlocker } from "../shared/assumptions";
import { markBlocker } from "../shared/watermark";

const never = (why: string): Blocked =>
  blocked("port-unavailable", `It reads no stream, so each refresh would run its whole statement, and ${why}.`);

/** Each row that the INSERT writes is one that its next run deletes. */
function fillsItsSlice({ source, clauses, deleting = [], target }: BoundDml, inputs: Inputs): boolean {
  const columns = target.source.kind === "table" ? target.source.columns : null;
  const inSlice = (flow: Flow) => (condition: Expr) => {
    const test = substitute(condition, (node) => {
      if (!isColumnOf(target, node)) return undefined;
      const [column, value] = [findColumn(columns, node.name.value), clauses[0]?.values.get(node.name.value)];
      const traced = value && flow.trace(value);
      return column && traced ? asReadBack(withoutStoringCast(traced, column), column, inputs) : node;
    });
    return (
      evaluate(test) === true || [...flow.where, ...flow.after].flatMap(conjuncts).some((filter) => same(filter, test))
    );
  };
  return (
    source !== null &&
    !collect(deleting, isSubquery).length &&
    flowsOf(source).every((flow) => flow.kind === "flow" && deleting.every(inSlice(flow)))
  );
}

interface Rerun {
  readonly kind: "harmless";
  readonly assumptions: readonly BoundAssumption[];
}

const harmless = (...assumptions: BoundAssumption[]): Rerun => ({ kind: "harmless", assumptions });

/** The assumptions under which a second run changes nothing, or why it may. */
export function rerunOf(load: Load, write: Write | null, objects: Objects): Rerun | Blocked {
  const { statement } = load.write;
  const { inputs } = load.binder;
  const target = idOf(load.target.name);
  if (load.control) return never(`could not update ${idOf(load.control.table.name)} too`);
  if (load.rebuild) return never("REFRESH USING cannot empty the table");
  if (statement.deleting) {
    if (load.calls.some((expr) => isRandom(expr, objects))) return never("draw its random values anew");
    return fillsItsSlice(statement, inputs)
      ? harmless()
      : never(`add rows to ${target} that the next one may not delete`);
  }
  if (!statement.on && !load.others.includes(load.target)) return never(`add rows to ${target} again`);
  const readsItself = ({ source }: FromInput): boolean => source.kind === "table" && source.relation === load.target;
  const [insert] = write ? insertsOfNewRows(write) : [];
  if (!write || !insert || inputsBeneath(write.source).some(readsItself))
    return never(`may change ${target} each time`);

  const [branch] = write.branches;
  const { changes } = branch;
  if (changes.kind === "watermark" && (branch.groupBy || markBlocker(write, changes)))
    return never(`may change ${target} each time`);
  if (!write.key) {
    const takesEachOnce =
      changes.kind === "watermark" && !changes.inclusive && !changes.looksBack && isRowByRow(branch);
    const filters = [
      ...branch.where,
      ...branch.inputs.flatMap(inputExprs),
      ...write.clauses.map(({ condition }) => condition),
    ];
    return takesEachOnce && !findVolatile(filters, objects, inputs) ? harmless() : never(`add rows to ${target} again`);
  }
  const second = repetitionOf(
    { ...statement, source: write.source, clauses: write.clauses },
    write.columns,
    inputs,
    objects,
  );
  if (second.kind === "changes") return never(`a second run ${second.why}`);
  const keyed = new Keyed(write, write.key, insert);
  if (keyed.keyBlocker() ?? nullKeyBlocker(keyed))
    return never(`may not find the rows that it has written to ${target}`);
  const isUnique = keyed.ranking !== null || (branch.groupBy !== null && keyed.isKey(branch.groupBy));
  return harmless(...assumedIf(second.needsOneRow && !isUnique, "unique-key"), ...keyAssumptions(keyed));
}
