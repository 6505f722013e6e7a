/** The assumptions that several transforms make in the same way. */
import type { Column } from "../../src/catalog/types";
import type { AssumptionId } from "../../src/findings/types";
import {
  asStored,
  effectOfCast,
  keepsDistinct,
  withCollation,
  withoutLosslessCasts,
} from "../../src/ir/assignment-casts";
import { perBatch, type Blocked } from "../../src/ir/blocked";
import { viewOf } from "../../src/ir/change-kinds";
import { mayBeNull, nullCauses } from "../../src/ir/nulls";
import type { Inputs } from "../../src/ir/tree";
import { typeOf } from "../../src/ir/types";
import { streamOf } from "../../src/prove/change-source";
import type { BoundAssumption, Derivation } from "../../src/prove/derivation";
import type { Keyed } from "../../src/prove/keyed";
import { insertsOfNewRows, type Write } from "../../src/prove/write";
import type { DataType } from "../../src/sql/data-types";
import { cast } from "../../src/sql/expr/build";
import { distinctExprs, same } from "../../src/sql/expr/canonical";
import { columnsIn, conjuncts, constantOf, contains, isOperator, operand } from "../../src/sql/expr/inspect";
import { sqlText } from "../../src/sql/expr/rewrite";
import { parseDataType } from "../../src/sql/parse";
import type { Expr } from "../../src/sql/tree";

/** The assumption about these expressions, or none if there are none. */
export function about(id: AssumptionId, exprs: readonly Expr[]): BoundAssumption[] {
  return exprs.length ? [{ id, exprs: distinctExprs(exprs) }] : [];
}

export const assumedIf = (isNeeded: boolean, id: AssumptionId): BoundAssumption[] => (isNeeded ? [{ id }] : []);

/** Every SELECT reads the rows that predate a stream, which the task never saw unless the stream showed them. */
export function withHistory(derived: Derivation | Blocked, { parts }: Write): Derivation | Blocked {
  const sawAll = parts.every(({ changes }) => streamOf(changes)?.showInitialRows ?? true);
  if (derived.kind === "blocked" || sawAll) return derived;
  return { ...derived, assumptions: [...derived.assumptions, { id: "history-complete" }] };
}

/** The condition is never true of a row in which the value is NULL. */
function excludesNull(condition: Expr, value: Expr): boolean {
  if (condition.kind !== "operator" || condition.quantifier) return false;
  if (condition.operator === "IS NULL") return condition.negated === true && same(operand(condition), value);
  if (isOperator(condition, "IN", "LIKE", "ILIKE", "BETWEEN")) return same(operand(condition), value);
  const { args } = condition;
  const compares = isOperator(condition, "=", "<>", "<", "<=", ">", ">=");
  return compares && args.some((side) => same(side, value)) && args.some((side) => constantOf(side) !== undefined);
}

function nullable(keyed: Keyed, values: readonly Expr[], filters: readonly Expr[]): Expr[] {
  const excludes = (value: Expr) => (filter: Expr) =>
    conjuncts(keyed.view(filter)).some((condition) => excludesNull(condition, value));
  return values.filter((value) => mayBeNull(value, keyed.write.inputs) && !filters.some(excludes(value)));
}

const TEXT = parseDataType("VARCHAR");

/** `values-not-null`. A JSON null passes IS NOT NULL and yet is NULL to a SUM, so a VARIANT is tested as text. */
export function notNullAssumptions(keyed: Keyed, values: readonly Expr[]): BoundAssumption[] {
  if (!values.length) return [];
  const shown = values.map((value) =>
    typeOf(value, keyed.write.inputs)?.family === "variant" ? cast(value, TEXT) : value,
  );
  return about("values-not-null", nullable(keyed, shown, keyed.branch.where));
}

/** The key parts that can be NULL in a row that is inserted, and would then never match. */
function nullableKey(keyed: Keyed): Expr[] {
  const { branch, inserts, insert } = keyed;
  const filters = branch.where.concat(branch.after, inserts.length === 1 ? insert.condition : []);
  const plain: Expr[] = [];
  for (const { column, value, nullSafe } of keyed.key) {
    const sought = keyed.view(value);
    const type = typeOf(sought, keyed.write.inputs);
    // Storing makes a JSON null NULL, and so one key with an absent value, even where ON matches NULLs.
    const stored = type?.family === "variant" ? asStored(sought, type, column.type) : sought;
    if (!nullSafe || stored !== sought) plain.push(stored);
  }
  return nullable(keyed, plain, filters);
}

/** A key that is written to be NULL for some rows cannot be assumed never to be. */
export function nullKeyBlocker(keyed: Keyed): Blocked | null {
  const part = nullableKey(keyed).find((value) => !nullCauses(value, keyed.write.inputs));
  return part
    ? perBatch(
        `The key ${sqlText(part)} is NULL for some rows, which never match and are inserted anew in each batch.`,
        part,
      )
    : null;
}

/** `no-rounding`: the value is the same once cast to the type. An empty detail stands for an unknown type. */
export function fitsAssumption(value: Expr, type: DataType | null): BoundAssumption {
  return { id: "no-rounding", exprs: [value], details: [type?.sql ?? ""] };
}

/** What a comparison with the stored value needs, where `whyIncomparable` passes it for want of a type. */
export function comparisonAssumptions({ type }: Column, value: Expr, inputs: Inputs): BoundAssumption[] {
  return effectOfCast(value, type, inputs) === "unknown" ? [fitsAssumption(value, type)] : [];
}

/** The SELECT cannot repeat the cast into a column whose type the input does not show, so it must change nothing. */
export function untypedColumnAssumptions(write: Write, made: readonly BoundAssumption[]): BoundAssumption[] {
  if (write.columns.every(({ type }) => type)) return [];
  const [insert] = insertsOfNewRows(write);
  const fitted = made.flatMap(({ id, exprs = [], details }) => (id === "no-rounding" && !details?.[0] ? exprs : []));
  const values = write.columns.flatMap(({ name, type }) => (type ? [] : (insert?.values.get(name.value) ?? [])));
  return distinctExprs(values.map(viewOf(write.branches[0])))
    .filter((value) => columnsIn(value).length && !contains(value, (node) => fitted.some((other) => same(other, node))))
    .map((value) => fitsAssumption(value, null));
}

/** `column-stable`. Under their collation, the probe would take a change from 'ab' to 'AB' for none. */
export function stableAssumptions({ write }: Keyed, values: readonly Expr[]): BoundAssumption[] {
  const exact = (value: Expr): Expr =>
    typeOf(value, write.inputs)?.family === "text" ? withCollation(value, "", write.inputs) : value;
  return about("column-stable", values.map(exact));
}

const oneSpelling = (value: Expr): BoundAssumption => ({
  id: "column-stable",
  exprs: [value],
  details: ["uncast key"],
});

/** A key that storing rounds is not found again. Two that it merges are one row there, and two in the SELECT. */
function storedKeyAssumptions({ key, view, write: { inputs } }: Keyed): BoundAssumption[] {
  return key.flatMap(({ column: { type }, value }) => {
    const source = withoutLosslessCasts(view(value), inputs);
    const effect = effectOfCast(source, type, inputs);
    if (keepsDistinct(effect) || constantOf(source) !== undefined) return [];
    // ON casts the incoming value to these types just as storing does, and so finds it again.
    const found = effect === "merges" && ["float", "boolean", "date"].includes(type?.family ?? "");
    // No two values of one type are written as the same text without being rounded.
    const merges = effect === "merges" || (effect === "unknown" && type !== null && type.family !== "text");
    return [...(found ? [] : [fitsAssumption(source, type)]), ...(merges ? [oneSpelling(source)] : [])];
  });
}

/** What it takes for one source key to be one row of the target. A NULL key never matches. */
export function keyAssumptions(keyed: Keyed, nullMatters = true): BoundAssumption[] {
  return [
    ...about("key-not-null", nullMatters ? nullableKey(keyed) : []),
    ...keyed.unparsedKey().map(oneSpelling),
    ...about("no-collisions", keyed.hashed),
    ...storedKeyAssumptions(keyed),
  ];
}
