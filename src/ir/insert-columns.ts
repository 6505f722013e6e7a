/** Lines a statement's values up with the columns of its target. */
import type { Column } from "../catalog/types";
import { NULL } from "../sql/expr/build";
import { substitute } from "../sql/expr/rewrite";
import type { Identifier } from "../sql/names";
import { parseExpression } from "../sql/parse";
import type { Expr } from "../sql/tree";

/** The columns that the values of an INSERT go to, in order. */
export function insertColumns(list: readonly Identifier[] | null, columns: readonly Column[]): readonly Identifier[] {
  return list ?? columns.filter(({ computed }) => computed === null).map(({ name }) => name);
}

/** An expression over the target's columns, such as a default, as one over their values. */
export function overValues(sql: string, valueOf: (name: string) => Expr | undefined): Expr {
  return substitute(parseExpression(sql), (node) => (node.kind === "column" ? valueOf(node.name.value) : undefined));
}

export const isDefaultKeyword = (value: Expr): boolean => value.kind === "keyword" && value.word === "DEFAULT";

/** The given values, with the default or NULL for every other column. */
export function withDefaults(given: ReadonlyMap<string, Expr>, columns: readonly Column[]): Map<string, Expr> {
  const values = new Map<string, Expr>();
  for (const [name, value] of given) if (!isDefaultKeyword(value)) values.set(name, value);
  for (const { name, default: fallback } of columns) {
    if (!values.has(name.value))
      values.set(name.value, fallback === null ? NULL : overValues(fallback, (other) => values.get(other)));
  }
  return values;
}
