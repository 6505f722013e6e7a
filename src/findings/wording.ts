/** A premise's objects and columns, as a sentence names them. */
import { listOf } from "../snowflake/wording";
import { lastPart, quoteIdentifier, type Name } from "../sql/names";
import { tokenize } from "../sql/tokens";
import type { Premise } from "./types";

const LONGEST_EXPRESSION = 60;

export function short(name: Name): string {
  return quoteIdentifier(lastPart(name).value);
}

/** A column without its qualifier, or an expression on one line. */
function plainly(sql: string): string {
  const tokens = tokenize(sql);
  const last = tokens.at(-1);
  if (last && tokens.every(({ kind, key }, i) => (i % 2 ? key === "." : kind === "word" || kind === "quoted"))) {
    return last.key || last.text;
  }
  const line = sql.replace(/\s+/g, " ");
  return line.length > LONGEST_EXPRESSION ? `${line.slice(0, LONGEST_EXPRESSION - 3)}...` : line;
}

export function tablesIn({ tables }: Premise): string {
  return listOf(tables.map(short)) || "the source";
}

export function keyIn({ rows }: Premise): string {
  return listOf(rows?.key.map(plainly) ?? []) || "key";
}

export function rankingIn({ rows, columns }: Premise): string {
  return listOf(rows?.order.map(({ sql }) => plainly(sql)) ?? columns.map(quoteIdentifier)) || "the ranking";
}

/** "AMOUNT in ORDERS is" or "QTY and AMOUNT in ORDERS are". */
export function columnsAre(premise: Premise, otherwise: string): string {
  const { columns, expressions } = premise;
  // One VARIANT column holds many values, so its paths say more than its name.
  const paths = expressions.some((sql) => tokenize(sql).some(({ key }) => key === ":" || key === "["));
  const names = new Set(paths || !columns.length ? expressions.map(plainly) : columns.map(quoteIdentifier));
  return names.size ? `${listOf([...names])} in ${tablesIn(premise)} ${names.size > 1 ? "are" : "is"}` : otherwise;
}
