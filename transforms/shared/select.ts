/** The queries that transforms return. Each is the task run once, on an empty target, with the whole source as its batch. */
import { blockOver, itemOf } from "../../src/ir/blocks";
import type { Block, Item } from "../../src/ir/tree";
import { insertsOfNewRows, varyingKey, type Write } from "../../src/prove/write";
import { isFirstRow, or, TRUE } from "../../src/sql/expr/build";
import { storedIdentifier } from "../../src/sql/names";
import type { Expr } from "../../src/sql/tree";
import { exposed, overTable, remaining, type OverTable } from "./over-table";

/** True of the rows that the task would insert. */
export const isInserted = (write: Write): Expr => or(insertsOfNewRows(write).map(({ condition }) => condition));

function select(write: Write, { input, rewrite }: OverTable, where: Expr, qualify: readonly Expr[] = []): Block {
  const items: Item[] = [];
  insertsOfNewRows(write)[0]?.values.forEach((value, name) =>
    items.push(itemOf(storedIdentifier(name), rewrite(value))),
  );
  return blockOver([input], items, { where: remaining([rewrite(where)]), qualify: remaining(qualify.map(rewrite)) });
}

/** `SELECT <inserted values> FROM <the task's query> WHERE <condition>`, with the task's grouping or ranking. */
export function insertedRows(write: Write, condition = isInserted(write)): Block {
  return select(write, overTable(write.source, { unranked: false, withoutDistinct: write.key !== null }), condition);
}

const unranked = ({ source }: Write): OverTable => overTable(source, { unranked: true, withoutDistinct: true });

/** As `insertedRows` without the task's ranking, for a source in which the rows of a key need none. */
export const unrankedRows = (write: Write): Block => select(write, unranked(write), isInserted(write));

/** `… WHERE <among> QUALIFY ROW_NUMBER() OVER (PARTITION BY <key> ORDER BY <sorts>) = 1 AND <kept>`. */
export function firstRows(write: Write, sorts: readonly Expr[], among: Expr, kept = TRUE): Block {
  const table = unranked(write);
  const { input, rewrite } = exposed(table.input, sorts);
  const ranked = { input, rewrite: (expr: Expr) => rewrite(table.rewrite(expr)) };
  return select(write, ranked, among, [isFirstRow(varyingKey(write), sorts), kept]);
}
