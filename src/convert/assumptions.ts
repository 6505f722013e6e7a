/** A derivation's assumptions, as SQL over the base tables that probes and rehearsals can run. */
import { overTable, remaining } from "../../transforms/shared/over-table";
import { isAggregate } from "../dialect/calls";
import { ASSUMPTION_IDS, type AssumptionFacts, type AssumptionId, type SourceRows } from "../findings/types";
import { asStored } from "../ir/assignment-casts";
import { mapInput } from "../ir/blocks";
import { readsMetadata, viewOf } from "../ir/change-kinds";
import type { Objects } from "../ir/objects";
import { FromClause, printConditions } from "../ir/print";
import { isDescending } from "../ir/ranking";
import type { FromInput } from "../ir/tree";
import { typeOf } from "../ir/types";
import { streamOf } from "../prove/change-source";
import type { Derivation } from "../prove/derivation";
import { storedKey } from "../prove/stored-keys";
import type { Write } from "../prove/write";
import { columnsIn, contains, isWindowCall, operand } from "../sql/expr/inspect";
import type { Name } from "../sql/names";
import type { Expr } from "../sql/tree";
import { ensure } from "../util/collections";

export function assumptionOn(
  id: AssumptionId,
  tables: readonly Name[],
  details: readonly string[] = [],
): AssumptionFacts {
  return { id, tables, rows: null, expressions: [], columns: [], details };
}

export function inOrderOfIds(assumptions: readonly AssumptionFacts[]): AssumptionFacts[] {
  return assumptions.toSorted((a, b) => ASSUMPTION_IDS.indexOf(a.id) - ASSUMPTION_IDS.indexOf(b.id));
}

const AS_IT_IS = { unranked: false, withoutDistinct: false };
const unsorted = (expr: Expr): Expr => (expr.kind === "sort" ? operand(expr) : expr);

export function assumptionsOf(
  write: Write,
  shape: Pick<Derivation, "assumptions" | "order">,
  objects: Objects,
): AssumptionFacts[] {
  const [branch, other] = write.branches;
  const tables = [...new Set(write.parts.map(({ table }) => table))].map((table) => objects.nameOf(table));
  const view = viewOf(branch);
  const from = new FromClause(branch.inputs.map((input) => mapInput(overTable(input, AS_IT_IS).input, view)));
  // A mirror's key must be unique among the rows that its filter leaves out too: an update may bring one in.
  const filters = shape.assumptions.some(({ id }) => id === "unique-key") ? [] : remaining(branch.where.map(view));
  const key = storedKey(write);
  const parts = {
    where: filters.length ? printConditions(filters, from) : null,
    key: key.map((value) => from.expr(value)),
    order: (shape.order ?? []).map((sort) => ({ sql: from.expr(operand(sort)), descending: isDescending(sort) })),
  };
  const merged = new Map<AssumptionId, { columns: string[]; expressions: string[]; details: string[] }>();
  for (const { id, exprs, details } of shape.assumptions) {
    const entry = ensure(merged, id, () => ({ columns: [], expressions: [], details: [] }));
    if (details) entry.details.push(...details);
    for (const expr of exprs?.map(unsorted) ?? []) {
      entry.expressions.push(from.expr(expr));
      for (const { name } of columnsIn(expr)) if (!entry.columns.includes(name.value)) entry.columns.push(name.value);
    }
  }
  const rows: SourceRows | null = other ? null : { from: from.text(), ...parts };
  // Every row of the table counts for a watermark, whatever its key and whichever filter it fails.
  const inOrderOf = ([sql = ""]: readonly string[]): SourceRows | null =>
    rows && { from: rows.from, where: null, key: [], order: [{ sql, descending: false }] };
  return [...merged].map(([id, { columns, expressions, details }]) => {
    return {
      id,
      tables,
      rows: id === "watermark-grows" ? inOrderOf(expressions) : rows,
      expressions,
      columns,
      details,
    };
  });
}

/** A SELECT of the keys that the stream's pending rows will touch, whatever their kind and whichever filter they fail. */
export function keysInFlight(write: Write): string | null {
  const [[branch], [, other]] = [write.branches, write.parts];
  const key = (write.key ?? []).map(({ column, value }) => ({ column, value: branch.trace(value) }));
  const perRow = ({ value }: { value: Expr }): boolean =>
    !contains(value, (node) => isAggregate(node) || isWindowCall(node)) && !readsMetadata(value);
  const stream = streamOf(branch.changes);
  if (other || !stream || !key.length || !key.every(perRow)) return null;
  // Where the stream only names the groups to read, its own rows still give their keys.
  const overStream = (input: FromInput): FromInput =>
    input.id === branch.origin.id && input.source.kind === "table" && !input.source.stream
      ? { ...input, source: { ...input.source, stream: { relation: stream, name: stream.name } } }
      : input;
  const from = new FromClause(branch.inputs.map(overStream), { streams: true });
  const items = key.map(
    ({ column, value }) =>
      `${from.expr(asStored(value, typeOf(value, write.inputs), column.type))} AS ${column.name.text}`,
  );
  return `SELECT ${items.join(", ")} FROM ${from.text()}`;
}
