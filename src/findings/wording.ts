/** An assumption's objects and columns, as a sentence names them. */
import { idOf, lastPart, quoteIdentifier, type Name } from "../sql/names";
import { tokenize } from "../sql/tokens";
import { listOf } from "../util/wording";
import type { AssumptionFacts } from "./types";

const LONGEST_EXPRESSION = 60;

/** Cuts a name down to its last part, or to as many as tell it from the others. */
export function shortener(names: readonly Name[]): (name: Name) => Name {
  return (name) => {
    const { value } = lastPart(name);
    const others = names.filter(
      (other) => other !== name && lastPart(other).value === value && idOf(other) !== idOf(name),
    );
    if (!others.length) return name.slice(-1);
    const clashes = (length: number) =>
      others.some((other) => idOf(other.slice(-length)) === idOf(name.slice(-length)));
    return name.slice(-([1, 2].find((length) => !clashes(length)) ?? name.length));
  };
}

/** A column without its qualifier, or an expression on one line. */
function plainly(sql: string): string {
  const name = /^(?:[A-Z_]\w*\.)?([A-Z_]\w*)$/i.exec(sql)?.[1];
  if (name) return name.toUpperCase();
  const tokens = tokenize(sql);
  const last = tokens.at(-1);
  if (last && tokens.every(({ kind, key }, i) => (i % 2 ? key === "." : kind === "word" || kind === "quoted"))) {
    return last.key || last.text;
  }
  const line = sql.replace(/\s+/g, " ");
  return line.length > LONGEST_EXPRESSION ? `${line.slice(0, LONGEST_EXPRESSION - 3)}...` : line;
}

export function tablesIn({ tables }: AssumptionFacts): string {
  return listOf(tables.map(idOf)) || "the source";
}

export function keyIn({ rows }: AssumptionFacts): string {
  return listOf(rows?.key.map(plainly) ?? []) || "key";
}

/** The part of the ranking that the assumption is about. A guard between batches may compare less than all of it. */
export function rankingOf({ rows, expressions }: AssumptionFacts): readonly string[] {
  return expressions.length ? expressions : (rows?.order.map(({ sql }) => sql) ?? []);
}

export function rankingIn(assumption: AssumptionFacts): string {
  return (
    listOf(assumption.rows ? rankingOf(assumption).map(plainly) : assumption.columns.map(quoteIdentifier)) ||
    "the ranking"
  );
}

/** "AMOUNT in ORDERS is" or "QTY and AMOUNT in ORDERS are". */
export function columnsAre(assumption: AssumptionFacts, otherwise: string): string {
  const { columns, expressions } = assumption;
  // One VARIANT column holds many values, so its paths say more than its name.
  const paths = expressions.some(
    (sql) => /[:[]/.test(sql) && tokenize(sql).some(({ key }) => key === ":" || key === "["),
  );
  const names = new Set(paths || !columns.length ? expressions.map(plainly) : columns.map(quoteIdentifier));
  return names.size ? `${listOf([...names])} in ${tablesIn(assumption)} ${names.size > 1 ? "are" : "is"}` : otherwise;
}
