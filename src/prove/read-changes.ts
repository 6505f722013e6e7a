/** Finds out how a statement picks the rows that have changed since its last run. */
import type { Relation } from "../catalog/types";
import { perBatch, unrecognised, type Blocked } from "../ir/blocked";
import { carriesStream, isSubquery } from "../ir/blocks";
import type { Objects } from "../ir/objects";
import type { FromInput } from "../ir/tree";
import { isVolatile } from "../ir/volatile";
import type { Load } from "../normalize/load";
import { withoutTouchedKeys } from "../normalize/without-touched-keys";
import { withoutWatermark, type WatermarkTest } from "../normalize/without-watermark";
import { contains, isColumn } from "../sql/expr/inspect";
import { sqlText } from "../sql/expr/rewrite";
import { idOf } from "../sql/names";
import type { Expr } from "../sql/tree";
import type { Progress, Watermark, WholeTable } from "./change-source";
import { inControlTable, notAWatermark } from "./control-table";

/** The same in every run. */
const isFixed = (expr: Expr, objects: Objects): boolean =>
  !contains(expr, (node) => isColumn(node) || isSubquery(node) || isVolatile(node, objects));

function inTarget({ mark, passesAtFirst, at }: WatermarkTest, objects: Objects): Progress | Blocked {
  const { column, among, fallback: floor } = mark;
  if (!mark.isMax) return unrecognised(`It compares with a row of ${idOf(mark.table.name)}, and not with a MAX.`, at);
  if (floor && !isFixed(floor, objects))
    return perBatch(`Its first run took the rows past ${sqlText(floor)}, and nothing records what that was.`, floor);
  return { kind: "watermark", column, among, floor, needsFirstRow: !floor && !passesAtFirst };
}

/** The source with the choice of changed rows taken out, and what made that choice. Null where streams are read. */
export function changesOf(
  load: Load,
  source: FromInput,
  objects: Objects,
): { readonly kind: "changes"; readonly source: FromInput; readonly changes: Watermark | WholeTable | null } | Blocked {
  const { inputs } = load.binder;
  if (carriesStream(source)) {
    const { statement, replacesGroups } = load.write;
    const touched = (statement.on ?? replacesGroups) ? withoutTouchedKeys(source, inputs) : null;
    return { kind: "changes", source: touched?.source ?? source, changes: touched && { kind: "table", touched } };
  }
  const keeper: Relation = load.control?.table ?? load.target;
  const test = withoutWatermark(source, [keeper], inputs);
  if (!test && load.control) return notAWatermark(load.control);
  if (!test) return { kind: "changes", source, changes: { kind: "table", touched: null } };
  const progress = load.control ? inControlTable(test, load, load.control, objects) : inTarget(test, objects);
  if (progress.kind === "blocked") return progress;
  const { value, inclusive, at, mark } = test;
  const changes = { value, inclusive, at, looksBack: mark.looksBack, ...progress };
  return { kind: "changes", source: test.withFloor(progress.floor), changes };
}
