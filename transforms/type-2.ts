/**
 * A Type 2 dimension whose periods come from the source's own times.
 *
 *   UPDATE t SET valid_to = s.ts, is_current = FALSE FROM stream s WHERE t.id = s.id AND t.is_current;
 *   INSERT INTO t SELECT id, v, ts, NULL, TRUE FROM stream;
 * becomes
 *   SELECT id, v, ts, LEAD(ts) OVER (PARTITION BY id ORDER BY ts), LEAD(ts) OVER (…) IS NULL FROM source
 *
 * The UPDATE must find a row as the INSERT wrote it, and must not find it again once it has closed it. Each row is then
 * closed once, by the next row of its key to arrive. That is the next in time, if rows arrive in order and one a batch.
 */
import type { Column } from "../src/catalog/types";
import { asStored, effectOfCast } from "../src/ir/assignment-casts";
import { blocked, type Blocked } from "../src/ir/blocked";
import { readsMetadata } from "../src/ir/change-kinds";
import { isRowByRow } from "../src/ir/flows";
import { isTargetColumn, readsTarget } from "../src/ir/keys";
import { nullCauses } from "../src/ir/nulls";
import { findColumn } from "../src/ir/scope";
import { castType, typeOf } from "../src/ir/types";
import type { Choices } from "../src/prove/choices";
import type { Derivation } from "../src/prove/derivation";
import type { Keyed } from "../src/prove/keyed";
import { asPair } from "../src/prove/pairs";
import { and, call, FALSE, isNull, literal, NULL, over, sort, TRUE } from "../src/sql/expr/build";
import { canonical, same } from "../src/sql/expr/canonical";
import { fold } from "../src/sql/expr/fold";
import {
  columnsIn,
  conjuncts,
  constantOf,
  contains,
  isColumn,
  isOperator,
  operand,
  unbracket,
  type Constant,
} from "../src/sql/expr/inspect";
import { sqlText } from "../src/sql/expr/rewrite";
import type { Expr } from "../src/sql/tree";
import { about, keyAssumptions } from "./shared/assumptions";
import { remaining } from "./shared/over-table";
import { mayGrow } from "./shared/plausible-order";
import { insertedRows } from "./shared/select";

const history = (why: string, at?: Blocked["at"]): Blocked =>
  blocked("keeps-history", `It keeps versions of each key, and ${why}`, at);

/** A date that stands for "still open", which no real change has. */
const isFarFuture = (expr: Expr): boolean =>
  contains(expr, (node) => /^(2[2-9]|[3-9]\d)\d\d-/.test(String(constantOf(node)))) && !columnsIn(expr).length;

const uncast = (expr: Expr): Expr => (castType(expr) ? operand(expr) : expr);
const plainNull = (expr: Expr): Expr => (constantOf(uncast(expr)) === null ? NULL : expr);

/** What a test of the stored row gives for a row with these values, none of whose times is NULL. */
function truthFor(test: Expr, valueOf: (name: string) => Expr, isTime: (value: Expr) => boolean): Constant | undefined {
  const value = (expr: Expr): Expr => (isColumn(expr) ? plainNull(unbracket(valueOf(expr.name.value))) : expr);
  const decided = (node: Expr): Expr | undefined => {
    if (isColumn(node)) return constantOf(value(node)) === undefined ? node : { ...value(node) };
    if (node.kind !== "operator" || !isOperator(node, "IS NULL", "=")) return undefined;
    const [a = NULL, b] = node.args.map((arg) => value(unbracket(arg)));
    if (!b) return isTime(a) || isFarFuture(a) ? literal(Boolean(node.negated)) : undefined;
    if (isFarFuture(a) && same(uncast(a), uncast(b))) return TRUE;
    return (isTime(a) && isFarFuture(b)) || (isTime(b) && isFarFuture(a)) ? FALSE : undefined;
  };
  return constantOf(fold(test, decided));
}

/** The one value of the source from which the UPDATE takes the end of a period, as the INSERT stores it. */
function timeOf(keyed: Keyed, closing: readonly Expr[]): Expr | undefined {
  const { inputs, columns } = keyed.write;
  const stored = columns.flatMap(({ name }) => keyed.insert.values.get(name.value) ?? []);
  const follows = (expr: Expr, time: Expr): boolean =>
    same(expr, time) || (!isColumn(expr) && expr.args.every((arg) => follows(arg, time)));
  const varying = closing.map(keyed.view).filter((value) => !keyed.isFixed(value));
  return stored.find((value) => {
    const time = keyed.view(value);
    return (
      varying.length > 0 && !keyed.isFixed(time) && mayGrow(time, inputs) && varying.every((end) => follows(end, time))
    );
  });
}

export function type2(keyed: Keyed, { assume }: Choices): Derivation | Blocked {
  const { write, branch, insert, view } = keyed;
  const { inputs, columns } = write;
  const [close, other] = keyed.whenMatched;
  if (close?.action !== "update" || other) return history("closes them in more than one way.", other);
  if (!isRowByRow(branch) || branch.distinct)
    return history("ranks or groups each batch, so which versions it keeps depends on the batches.");
  const conditions = [...write.match, ...conjuncts(close.condition)];
  const filters = conditions.filter((it) => !readsTarget(it));
  const spell = (exprs: readonly Expr[]): string =>
    [...new Set(remaining(exprs.map(view)).map(canonical))].sort().join();
  if (spell(filters) !== spell([insert.condition]))
    return history("the rows that close one are not those that open the next.", close);

  const closing = new Map([...close.values].filter(([name]) => findColumn(columns, name)));
  const time = timeOf(keyed, [...closing.values()]);
  // `s.ts > t.valid_from` always holds where rows arrive in order, and with no ties.
  const isLater = (test: Expr, { name, type }: Column): boolean =>
    !!time &&
    !closing.has(name.value) &&
    same(keyed.inserted(name.value), view(time)) &&
    effectOfCast(view(time), type, inputs) === "lossless" &&
    asPair(view(test), name.value, view(time))?.(1, 2) === true;
  const comparesRows = (test: Expr): boolean => columnsIn(test).some((ref) => !isTargetColumn(ref));
  const tests = conditions.filter(
    (test) => readsTarget(test) && !(comparesRows(test) && columns.some((entry) => isLater(test, entry))),
  );
  const changeTest = tests.find(comparesRows);
  if (changeTest) return history(`${sqlText(changeTest)} compares the incoming row with the stored one.`, changeTest);
  if (
    !time ||
    [...closing.values()].some(readsTarget) ||
    keyed.key.some(({ column }) => closing.has(column.name.value))
  )
    return history("no time in the source says when each one ends.", close);
  const isTime = (value: Expr): boolean => {
    const causes = nullCauses(value, inputs);
    return (
      contains(value, (node) => same(node, view(time))) &&
      !!causes?.every((cause) => contains(view(time), (node) => same(node, cause)))
    );
  };
  const opened = truthFor(and(tests), (name) => keyed.inserted(name), isTime);
  const closed = truthFor(and(tests), (name) => view(closing.get(name) ?? insert.values.get(name) ?? NULL), isTime);
  if (opened !== true || (closed !== false && closed !== null))
    return history("its UPDATE is not shown to find the open one alone.", close);

  // Versions are kept because rows change. A source whose own rows change has lost the earlier ones.
  const used = [...branch.where, ...[...conditions, insert.condition].map(branch.trace)];
  const hasOneRow = keyed.declaredKeys().some((key) => key.every((part) => keyed.isFixed(part)));
  const updated = {
    ...history("the source seems to be updated in place, so that it holds only the latest."),
    unless: "source-insert-only",
  } as const;
  const isUpdated = hasOneRow || used.some(readsMetadata);
  if (isUpdated && !assume?.includes("source-insert-only")) return updated;

  const stored = (value: Expr, { type }: Column): Expr => asStored(value, typeOf(value, inputs), type);
  const key = keyed.key
    .filter(({ value }) => constantOf(view(value)) === undefined)
    .map((part) => stored(part.value, part.column));
  const next = (value: Expr): Expr => over(call("LEAD", value), key, [sort(time, false)]);
  const values = new Map(insert.values);
  for (const entry of columns) {
    const [open = NULL, end] = [insert.values, closing].map((given) => given.get(entry.name.value));
    if (!end) continue;
    const [whileOpen, afterwards] = [open, end].map((value) => constantOf(plainNull(view(value))));
    const ended = afterwards === undefined ? next(stored(end, entry)) : stored(end, entry);
    const chosen =
      whileOpen === null && afterwards === undefined
        ? ended
        : whileOpen === true && afterwards === false
          ? isNull(next(time))
          : call("IFF", isNull(next(time)), stored(open, entry), ended);
    values.set(entry.name.value, chosen);
  }
  const order = [sort(view(time), true)];
  return {
    kind: "derived",
    transform: "type-2",
    query: insertedRows({ ...write, clauses: [{ ...insert, values }] }),
    assumptions: [
      { id: "source-insert-only" },
      ...keyAssumptions(keyed),
      ...about("in-order", order),
      ...about("no-ties", order),
      { id: "one-change-per-batch" },
    ],
    order,
    lifted: isUpdated ? { ...updated, by: "--assume source-insert-only" } : undefined,
  };
}
