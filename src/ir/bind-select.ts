/** Binds the clauses of one SELECT: expands each `*`, and replaces aliases and positions by what they stand for. */
import { isAggregate, isGroupingSets } from "../dialect/calls";
import type { BlockerId } from "../findings/types";
import { columnsIn, conjuncts, constantOf, contains, isWindowCall } from "../sql/expr/inspect";
import { plainIdentifier, type Identifier } from "../sql/names";
import { nameOfItem } from "../sql/sources";
import type { Range } from "../sql/tokens";
import type { Expr, FromItem, Select } from "../sql/tree";
import type { ClauseName } from "../sql/walk";
import { blockOver, itemOf } from "./blocks";
import { commentsAround } from "./comments";
import { isTooLarge } from "./flows";
import { candidates, isOpen, passesThrough, takeName, type Visible } from "./scope";
import { expandStar, starredIn } from "./stars";
import type { Block, FromInput, Item } from "./tree";

/** What a SELECT asks of the binder of its statement. */
interface SelectBinder {
  incomplete: boolean;
  from(items: readonly FromItem[]): Visible[];
  expr(expr: Expr, scope: readonly Visible[], aliases: ReadonlyMap<string, Expr>): Expr;
  isUserAggregate(node: Expr): boolean;
  gap(id: BlockerId, message: string, at: Range): void;
  opaque(what: string, at: Range): unknown;
  omit(expr: Expr, clause: ClauseName): void;
  usesUnnamed(at: Range, columns: readonly Expr[]): void;
}

/** The items under names that differ, which are `names` as far as those go. */
export function named(items: readonly Item[], names: readonly Identifier[] = []): Item[] {
  const taken = new Set<string>();
  return items.map((item, at) => {
    const name = takeName(names[at] ?? item.name, taken, "column", at + 1);
    return name === item.name ? item : itemOf(name, item.expr, item);
  });
}

export function bindSelect(select: Select, text: string, binder: SelectBinder): Block {
  if (select.top) binder.gap("batch-dependent", "TOP applies to each batch, not to the whole table.", select);
  if (select.connectBy.length) binder.opaque("CONNECT BY", select);
  for (const condition of select.connectBy) binder.omit(condition, "where");
  const scope = binder.from(select.from);
  const aliases = new Map<string, Expr>();
  const bind = (expr: Expr): Expr => binder.expr(expr, scope, aliases);
  const comments = commentsAround(text, select.start, select.items);
  const open: FromInput[] = [];
  const stars: NonNullable<Block["stars"]>[number][] = [];
  const listed: Item[] = [];
  for (const [index, { expr, alias }] of select.items.entries()) {
    if (expr.kind === "star") {
      const inputs = candidates(expr.qualifier, scope);
      stars.push({ star: expr, inputs });
      open.push(...inputs.filter(isOpen));
      const mergesColumns = select.from.some(({ using, natural }) => using.length || natural);
      if (!inputs.length || (!expr.qualifier.length && mergesColumns)) {
        binder.incomplete = true;
        binder.opaque("This *", expr);
      }
      if (inputs.some(isOpen) && (expr.replace.length || expr.rename.length)) binder.opaque("This *", expr);
      for (const item of expandStar(expr, inputs, bind)) listed.push(item);
      continue;
    }
    const bound = bind(expr);
    if (aliases.size && isTooLarge(bound)) binder.opaque("A value that grows this large through aliases", expr);
    else if (alias) aliases.set(alias.value, bound);
    const name = nameOfItem({ alias, expr }) ?? plainIdentifier(`column_${index + 1}`);
    const isPosition = name.text.startsWith("$") && bound.kind === "column";
    listed.push(itemOf(isPosition ? bound.name : name, bound, comments[index]));
  }
  const items = named(listed);
  if (open[0]) passesThrough.set(items, open[0]);
  if (open.length > 1 || (open.length && select.groupBy)) binder.opaque("A * over unknown columns", select);
  const conditions = (expr: Expr | null): Expr[] => conjuncts(expr).map(bind);
  const having = conditions(select.having);
  if (select.distinct || select.groupBy) binder.usesUnnamed(select, starredIn(blockOver([], items)));
  return {
    inputs: scope.map(({ input }) => input),
    items,
    where: conditions(select.where),
    groupBy: groupByOf(select, items, bind, binder) ?? (having.length ? [] : null),
    having,
    qualify: conditions(select.qualify),
    distinct: select.distinct,
    stars,
  };
}

function groupByOf(
  { groupBy }: Select,
  items: readonly Item[],
  bind: (expr: Expr) => Expr,
  binder: SelectBinder,
): Expr[] | null {
  if (!groupBy) return items.some(({ expr }) => contains(expr, isAggregate)) ? [] : null;
  if (groupBy === "ALL") {
    const plain = items.map(({ expr }) => expr).filter((expr) => !contains(expr, isAggregate));
    const keys = plain.filter((expr) => !contains(expr, (node) => isWindowCall(node) || binder.isUserAggregate(node)));
    // Where there is nothing else, constants stay keys, since they make one row of many.
    return keys.length === items.length && !columnsIn(...keys).length
      ? keys
      : keys.filter((key) => columnsIn(key).length);
  }
  return groupBy.map((expr) => {
    if (isGroupingSets(expr)) binder.opaque("Grouping by several sets", expr);
    const position = constantOf(expr);
    return (typeof position === "number" ? items[position - 1]?.expr : undefined) ?? bind(expr);
  });
}
