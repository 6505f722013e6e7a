/** A query's values as the columns of the new table store them. */
import type { Column } from "../../src/catalog/types";
import { asReadBack, asStored } from "../../src/ir/assignment-casts";
import { blockOver, blocksOf, exprsOfBlock, itemOf, withBlocks } from "../../src/ir/blocks";
import { overValues } from "../../src/ir/insert-columns";
import { ROW_ID, type Block, type FromInput, type Inputs, type Item } from "../../src/ir/tree";
import { typeOf } from "../../src/ir/types";
import { mergeSubqueries } from "../../src/normalize/merge-subqueries";
import type { Write } from "../../src/prove/write";
import { NULL } from "../../src/sql/expr/build";
import { collect, constantOf } from "../../src/sql/expr/inspect";
import { sqlText } from "../../src/sql/expr/rewrite";
import type { Expr } from "../../src/sql/tree";
import { exposed } from "./over-table";

/** A column of the new table. */
export interface Output {
  readonly column: Column;
  /** SQL over the other columns, for a virtual or replaced one. */
  readonly derived?: string;
  /** Over the tables at the bottom, in place of what the task inserts. */
  readonly value?: Expr;
}

/** The outputs as they would be stored, given the value that the statement has for each column. */
export function storedItems(outputs: readonly Output[], valueOf: (output: Output) => Expr, inputs: Inputs): Item[] {
  const values = outputs.map((output) => (output.derived ? undefined : valueOf(output)));
  const readBack = (name: string): Expr | undefined => {
    const position = outputs.findIndex(({ column }) => column.name.value === name);
    const [output, value] = [outputs[position], values[position]];
    return output && value && asReadBack(value, output.column, inputs);
  };
  return outputs.map(({ column, derived = "" }, position) => {
    const value = (values[position] ??= overValues(derived, readBack));
    return itemOf(column.name, asStored(value, typeOf(value, inputs), column.type));
  });
}

/** The parts of a UNION ALL agree in their types, so that none is coerced to another's. */
export function haveOneType(input: FromInput, inputs: Inputs): boolean {
  const blocks = blocksOf(input);
  if (blocks.length < 2) return true;
  const typeAt = (expr: Expr): string => {
    const type = typeOf(expr, inputs);
    return type ? [type.family, type.scale, type.zone].join() : sqlText(expr);
  };
  const values = (position: number): Expr[] =>
    blocks.flatMap(({ items }) => items[position]?.expr ?? []).filter((expr) => constantOf(expr) !== null);
  return (blocks[0]?.items ?? []).every((_, position) => new Set(values(position).map(typeAt)).size < 2);
}

/** With `perPart`, a row-by-row SELECT over a UNION ALL is written as the UNION ALL of that SELECT over each part. */
export function selectFrom(
  input: FromInput,
  items: readonly Item[],
  perPart: boolean,
  rest: Partial<Block> = {},
): Block[] {
  const parts = blocksOf(input);
  const [first] = parts;
  const named = (part: Block): Block => ({
    ...part,
    items: part.items.map((item, index) => ({ ...item, name: first?.items[index]?.name ?? item.name })),
  });
  const inputs = parts.length > 1 && perPart ? parts.map((part) => withBlocks(input, [named(part)])) : [input];
  const blocks = inputs.map((part) => mergeSubqueries(blockOver([part], items, rest)));
  const possible = blocks.filter(({ where }) => !where.some((condition) => constantOf(condition) === false));
  return possible.length ? possible : blocks;
}

/** A transform's query, with the new table's columns and without the nesting that it no longer needs. */
export function storedQuery(query: Block, outputs: readonly Output[], write: Write, united: boolean): Block[] {
  const [source = write.source] = query.inputs;
  const stamps = outputs.map(({ value }) => value).filter((value) => value !== undefined);
  const { input, rewrite } = exposed(source, stamps);
  const values = new Map<string, Expr>();
  for (const { name, expr } of query.items) values.set(name.value, expr);
  const valueOf = ({ column, value }: Output): Expr =>
    value ? rewrite(value) : (values.get(column.name.value) ?? NULL);
  const { where, qualify, distinct } = query;
  const perPart = !qualify.length && !distinct && (united || haveOneType(write.source, write.inputs));
  return selectFrom(input, storedItems(outputs, valueOf, write.inputs), perPart, { where, qualify, distinct });
}

const isRowId = (node: Expr): boolean => node.kind === "column" && node.name.value === ROW_ID;

export const readsRowId = (blocks: readonly Block[]): boolean =>
  blocks.some((it) => collect(exprsOfBlock(it), isRowId)[0] ?? it.inputs.some((input) => readsRowId(blocksOf(input))));
