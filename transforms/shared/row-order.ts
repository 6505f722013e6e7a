/** Where the order of a key's rows comes from. */
import type { Column } from "../../src/catalog/types";
import { COMMIT_TIME, isClock } from "../../src/dialect/functions";
import { blocked, type Blocked } from "../../src/ir/blocked";
import { readsMetadata } from "../../src/ir/change-kinds";
import { hasCommitTime } from "../../src/ir/columns";
import { isTargetColumn } from "../../src/ir/keys";
import { hasColumn, isOpen } from "../../src/ir/scope";
import type { Choices } from "../../src/prove/choices";
import type { Derivation } from "../../src/prove/derivation";
import type { Keyed } from "../../src/prove/keyed";
import { asPair } from "../../src/prove/pairs";
import { column, sort } from "../../src/sql/expr/build";
import { collect, columnsIn, conjuncts, contains, operand } from "../../src/sql/expr/inspect";
import { substitute } from "../../src/sql/expr/rewrite";
import { idOf, plainIdentifier } from "../../src/sql/names";
import { parseExpression, parseSortList } from "../../src/sql/parse";
import type { Expr } from "../../src/sql/tree";

export interface RowOrder {
  readonly kind: "order";
  /** `sort` nodes. Those that were `added` put the latest arrival first. */
  readonly sorts: readonly Expr[];
  /** The task does not rank by them itself. */
  readonly added: boolean;
  /** The task ranks by these and then by the row id, which a table lacks and which only breaks ties. */
  readonly shortened?: boolean;
  readonly lifted?: Derivation["lifted"];
}

export function noRowOrder({ write, branch }: Keyed): Blocked {
  const source = idOf(branch.table.name);
  const message = `Which row of a key ends up in ${write.target} depends on when it arrived, and no column of ${source} is known to say so.`;
  return { unless: "unique-key", ...blocked("no-row-order", message) };
}

/** `WHEN MATCHED AND s.ts > t.ts` names the order by itself. */
function guardOrder(keyed: Keyed): Expr[] {
  const updates = keyed.write.clauses.filter(({ action }) => action === "update");
  for (const condition of updates.flatMap((clause) => conjuncts(keyed.condition(clause.condition, "insert", true)))) {
    const [stored] = collect([condition], isTargetColumn);
    if (stored?.kind !== "column") continue;
    const incoming = keyed.inserted(stored.name.value);
    const wins = asPair(condition, stored.name.value, incoming);
    if (wins && wins(1, 2) !== wins(2, 1)) return [sort(incoming, wins(1, 2) === true)];
  }
  return [];
}

function userOrder(keyed: Keyed, text: string): RowOrder | Blocked {
  const input = keyed.branch.origin;
  const blocker = noRowOrder(keyed);
  const values = parseSortList(text).map((item) => operand(item));
  const unknown = columnsIn(...values).find(({ name }) =>
    name.value === COMMIT_TIME
      ? !(input.source.kind === "table" && hasCommitTime(input.source.relation))
      : !hasColumn(input, name.value) && !isOpen(input),
  );
  if (unknown)
    return {
      ...blocker,
      message: `${blocker.message} It has no column ${idOf([unknown.name])}, which --order-by names.`,
    };
  const bind = (value: Expr): Expr =>
    substitute(value, (node) => (node.kind === "column" ? column(node.name, input.id) : undefined));
  return {
    kind: "order",
    sorts: values.map((value) => sort(bind(value), true)),
    added: true,
    lifted: { ...blocker, by: "--order-by" },
  };
}

/** An identity column, one that defaults to the time of loading, or else the time of the row's commit. */
function arrivalOrder(keyed: Keyed): Expr[] {
  const { id, source } = keyed.branch.origin;
  const columns = (source.kind === "table" && source.columns) || [];
  const varies = ({ name }: Column): boolean => !keyed.isFixed(column(name, id));
  const stamped = ({ default: fallback, type }: Column): boolean =>
    fallback !== null && type?.family === "timestamp" && contains(parseExpression(fallback), isClock);
  const found = columns.find((it) => it.identity && varies(it)) ?? columns.find((it) => stamped(it) && varies(it));
  const committed =
    source.kind === "table" &&
    hasCommitTime(source.relation) &&
    /^TRUE$/i.test(source.relation.properties.ROW_TIMESTAMP ?? "");
  const name = found?.name ?? (committed ? plainIdentifier(COMMIT_TIME) : undefined);
  return name ? [sort(column(name, id), true)] : [];
}

export function rowOrder(keyed: Keyed, { orderBy }: Choices): RowOrder | Blocked {
  const own = keyed.ranking && keyed.ranking !== "other" ? keyed.ranking.order.map(keyed.view) : [];
  // METADATA$ROW_ID tells rows apart, but says nothing of which came later.
  const rowId = own.findIndex(readsMetadata);
  const varying = (rowId < 0 ? own : own.slice(0, rowId)).filter((item) => !keyed.isFixed(item));
  if (varying.length) return { kind: "order", sorts: varying, added: false, shortened: rowId >= 0 };
  const guarded = guardOrder(keyed);
  if (guarded.length) return { kind: "order", sorts: guarded, added: true };
  if (orderBy !== undefined) return userOrder(keyed, orderBy);
  const arrival = arrivalOrder(keyed);
  return arrival.length ? { kind: "order", sorts: arrival, added: true } : noRowOrder(keyed);
}
