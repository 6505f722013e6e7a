/** The columns of the new table: the target's, less those that the user drops, with those that they replace. */
import type { Output } from "../../transforms/shared/stored-columns";
import type { Column } from "../catalog/types";
import { isSequence } from "../dialect/functions";
import { blocker } from "../findings";
import type { Blocker } from "../findings/types";
import { isColumnOf, valuesOfColumn } from "../ir/blocks";
import { isDefaultKeyword } from "../ir/insert-columns";
import { findColumn } from "../ir/scope";
import type { BoundDml } from "../ir/tree";
import { locateIn } from "../normalize/load";
import { NULL } from "../sql/expr/build";
import { columnsIn, contains } from "../sql/expr/inspect";
import { sqlText } from "../sql/expr/rewrite";
import { idOf, parseName } from "../sql/names";
import { parseExpression } from "../sql/parse";
import type { Expr } from "../sql/tree";
import { UsageError } from "../util/errors";
import { liftedIf, type Context } from "./types";

export interface Layout {
  /** The old table's. */
  readonly columns: readonly Column[];
  /** One for each of `columns`. */
  readonly outputs: readonly Output[];
  readonly dropped: ReadonlySet<Column>;
  /** The key that a port numbers on, with --generated-keys continue. */
  readonly numbered?: Column;
}

/** The config may name a column as SQL would, or as it is stored. */
export function columnCalled(name: string, columns: readonly Column[] | null): Column | undefined {
  return findColumn(columns, parseName(name)?.[0]?.value ?? name) ?? findColumn(columns, name);
}

export function layoutOf(columns: readonly Column[], { choices, load }: Context): Layout {
  const chosen = new Map(
    Object.entries(choices.columns ?? {}).flatMap(([name, choice]) => {
      const column = columnCalled(name, columns);
      return column ? [[column, choice] as const] : [];
    }),
  );
  const outputs = columns.map((column): Output => {
    const choice = chosen.get(column);
    return { column, derived: choice && "replace" in choice ? choice.replace : (column.computed ?? undefined) };
  });
  const dropped = new Set([...chosen].flatMap(([column, choice]) => ("drop" in choice ? [column] : [])));
  if (!chosen.size) return { columns, outputs, dropped };
  for (const [index, { column, derived }] of outputs.entries()) {
    const readable = (other: Output, at: number): boolean =>
      !dropped.has(other.column) && (!other.derived || at < index);
    const known = derived && chosen.has(column) ? outputs.filter(readable).map((other) => other.column) : null;
    const unknown =
      known && derived && columnsIn(parseExpression(derived)).find(({ name }) => !findColumn(known, name.value));
    if (unknown) {
      throw new UsageError(
        `The replacement for ${idOf([...load.target.name, column.name])} reads ${sqlText(unknown)}, which is none of the table's other columns.`,
      );
    }
  }
  return { columns, outputs, dropped };
}

/** The values that the statement inserts into the column, as far as they stand in its outermost list. */
function valuesOf({ verb, source, clauses }: BoundDml, { name }: Column): (Expr | undefined)[] {
  return clauses.flatMap(({ action, values }) => {
    const value = values.get(name.value);
    if (action !== "insert") return [];
    if (value && isDefaultKeyword(value)) return [undefined];
    return verb === "insert" && source && value && isColumnOf(source, value)
      ? valuesOfColumn(source, value.name.value)
      : [value];
  });
}

export const isNumbered = (column: Column): boolean =>
  column.identity || (column.default !== null && contains(parseExpression(column.default), isSequence));

/** `kept` says that no column can be dropped, as in a port. */
export function generatedKeys({ outputs, dropped }: Layout, { load }: Context, kept: boolean): Blocker[] {
  const sequences = new Set(load.calls.filter(isSequence));
  const candidates = sequences.size ? outputs : outputs.filter(({ column }) => isNumbered(column));
  const generated = candidates.flatMap(({ column, derived }) => {
    const numbered = isNumbered(column);
    const values = valuesOf(load.write.exact, column);
    const omitted = numbered && values.includes(undefined);
    const drawn = values.flatMap((value) => columnsIn(value ?? NULL).filter((ref) => sequences.delete(ref)));
    if (!omitted && !drawn.length) return [];
    const message = `${idOf([...load.target.name, column.name])} takes its numbers from ${column.identity && omitted ? "its identity" : "a sequence"}, which no dynamic table can continue.`;
    return [
      liftedIf(
        blocker("generated-key", message, locateIn(load, drawn[0])),
        derived ? "a replacement in the config" : dropped.has(column) && !kept && "dropping it in the config",
      ),
    ];
  });
  const stray = [...sequences].map((ref) =>
    blocker(
      "generated-key",
      `It draws numbers from ${sqlText(ref)}, which no dynamic table can continue.`,
      locateIn(load, ref),
    ),
  );
  return [...generated, ...stray];
}
