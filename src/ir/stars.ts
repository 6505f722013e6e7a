import type { Identifier } from "../sql/names";
import { nodeOf } from "../sql/nodes";
import { ilikePattern } from "../sql/strings";
import type { Expr, ExprOf } from "../sql/tree";
import { itemOf } from "./blocks";
import { columnNames, hasColumn, isOpen } from "./scope";
import type { Block, FromInput, Item } from "./tree";

/** The items of a block that a `*` gave it. */
export const starredIn = ({ items }: Block): Expr[] => items.filter(({ starred }) => starred).map(({ expr }) => expr);

/** The items that a `*` stands for, with its ILIKE, EXCLUDE, REPLACE and RENAME applied. */
export function expandStar(star: ExprOf<"star">, inputs: readonly FromInput[], bind: (expr: Expr) => Expr): Item[] {
  const pattern = star.ilike === null ? null : ilikePattern(star.ilike);
  // What REPLACE and RENAME name is a column, even of a table whose definition is missing.
  const named = [...star.replace, ...star.rename.map(({ from }) => from)];
  const unlisted = named.filter(({ value }) => !inputs.some((input) => hasColumn(input, value)));
  const open = inputs.find(isOpen);
  const items: Item[] = [];
  for (const input of inputs) {
    for (const name of input === open ? [...columnNames(input), ...unlisted] : columnNames(input)) {
      const isIt = ({ value }: Identifier): boolean => value === name.value;
      if (pattern?.test(name.value) === false || star.exclude.some(isIt)) continue;
      const replacement = star.replace.length ? star.args[star.replace.findIndex(isIt)] : undefined;
      const renamed = star.rename.find(({ from }) => isIt(from))?.to ?? name;
      const ref = nodeOf({ kind: "column", name, qualifier: [], binding: input.id }, star, [], [name.text]);
      items.push(replacement ? itemOf(renamed, bind(replacement)) : itemOf(renamed, ref, { starred: true }));
    }
  }
  return items;
}
