/** The constructs that are clauses of a query, or parts of its FROM. */
import type { DataType } from "../sql/data-types";
import { collect, columnsIn, conjuncts } from "../sql/expr/inspect";
import { tokenize } from "../sql/tokens";
import type { Expr, ExprOf, QueryBody, SourceModifier } from "../sql/tree";
import type { ConstructId, ConstructUse } from "../dialect/constructs";
import { isAggregate, nodesOf, windowOf } from "../dialect/calls";
import { findColumn } from "../ir/scope";
import type { Block, FromInput } from "../ir/tree";
import { isSemiJoin } from "../ir/walk";

function use(id: ConstructId, phrase: string, { start }: { start: number }): ConstructUse {
  return { id, phrase, offset: start };
}

export function typeConstruct(type: DataType | null): ConstructId | null {
  return type?.family === "geospatial" || type?.family === "structured" ? type.family : null;
}

function outerJoinUse(condition: Expr): ConstructUse[] {
  const sides = condition.args.map((side) => columnsIn(side));
  const operator = condition.kind === "operator" ? condition.operator : null;
  const compares = sides.length > 1 && sides.every((columns) => columns.length);
  if (operator === "=" && compares) return [];
  const nullSafe =
    condition.kind === "operator"
      ? condition.operator === "IS DISTINCT FROM" && condition.negated
      : condition.kind === "call" && condition.name === "EQUAL_NULL";
  if (nullSafe && compares) return [use("outer-join-unlisted", "an outer join on a NULL-safe equality", condition)];
  // A column that could not be bound may come from either side.
  const tables = new Set(sides.flat().map(({ binding, name }) => binding ?? name.value));
  return tables.size > 1
    ? [use("outer-join", "an outer join on something other than an equality", condition)]
    : [use("outer-join-filter", "an outer join whose ON also filters one side", condition)];
}

const MODIFIERS: Readonly<Record<string, ConstructId>> = {
  SAMPLE: "sample",
  UNPIVOT: "pivot",
  MATCH_RECOGNIZE: "match-recognize",
  CHANGES: "changes",
};

function modifierUse(modifier: SourceModifier, all: readonly SourceModifier[], text: string): ConstructUse[] {
  const { keyword } = modifier;
  if (MODIFIERS[keyword]) return [use(MODIFIERS[keyword], keyword, modifier)];
  if (keyword === "PIVOT") {
    const any = tokenize(text.slice(modifier.start, modifier.end)).some(({ key }) => key === "ANY");
    return any || modifier.queries.length ? [use("pivot", "PIVOT without a fixed list", modifier)] : [];
  }
  return all.some((other) => other.keyword === "CHANGES")
    ? [use("bounded-changes", `CHANGES with ${keyword}`, modifier)]
    : [use("time-travel", `Time Travel with ${keyword}`, modifier)];
}

export function inputUses(input: FromInput): ConstructUse[] {
  const { item, join, on } = input;
  const source = item?.source;
  const uses: ConstructUse[] = [];
  item?.source.modifiers.forEach((modifier, _, all) => uses.push(...modifierUse(modifier, all, item.text)));
  if (item && join === "ASOF") uses.push(use("asof-join", "ASOF JOIN", item));
  if (source?.kind === "subquery" && source.lateral) uses.push(use("lateral", "a LATERAL subquery", source));
  if (isSemiJoin(input)) uses.push(use("subquery", "a subquery outside FROM", on ?? { start: 0 }));
  const outer = join === "LEFT" || join === "RIGHT" || join === "FULL";
  if (!outer || !on) return uses;
  const conditions = conjuncts(on).map(outerJoinUse);
  const onlyFilters = conditions.every(([found]) => found?.id === "outer-join-filter");
  if (onlyFilters) return [...uses, use("outer-join-unlisted", "an outer join with no equality", on)];
  return [...uses, ...conditions.flat()];
}

/** Aggregates and windows for which all rows are one group. */
function wholeTableUses({ items, groupBy, qualify }: Block): ConstructUse[] {
  const isWhole = (node: Expr): node is ExprOf<"call"> =>
    node.kind === "call" &&
    (windowOf(node)?.args.every(({ kind }) => kind === "sort") ?? (!groupBy?.length && isAggregate(node)));
  const exprs = [...items.map(({ expr }) => expr), ...qualify];
  const calls = collect(exprs, isWhole).flatMap(nodesOf).filter(isWhole);
  return calls.map((call) => use("whole-table", `${call.name} over the whole table`, call));
}

const mayHaveColumnUses = ({ source, item }: FromInput): boolean =>
  source.kind === "flatten" ||
  item?.source.kind === "function" ||
  (source.kind === "table" && (source.columns?.some(({ type }) => typeConstruct(type)) ?? false));

/** The columns of its inputs that a SELECT cannot read incrementally. */
function columnUses({ inputs, items, where }: Block): ConstructUse[] {
  const starred = new Set(items.flatMap(({ starred, expr }) => (starred ? [expr] : [])));
  return columnsIn(...items.map(({ expr }) => expr), ...where).flatMap((ref) => {
    const { source, item } = inputs.find(({ id }) => id === ref.binding) ?? {};
    const name = ref.name.value;
    const renamed =
      item?.source.kind === "function" && item.source.call.name === "FLATTEN" && item.source.columnAliases[0];
    if (source?.kind === "flatten" ? name === "SEQ" : renamed && name === renamed.value)
      return starred.has(ref)
        ? use("flatten-star", "* over FLATTEN", ref)
        : use("flatten-seq", "the SEQ column of FLATTEN", ref);
    const stored = source?.kind === "table" && source.relation.kind === "table" ? source.columns : null;
    const id = typeConstruct(findColumn(stored, name)?.type ?? null);
    return id ? use(id, `the ${id} column ${name}`, ref) : [];
  });
}

export const blockUses = (block: Block): ConstructUse[] =>
  block.inputs.some(mayHaveColumnUses) ? [...columnUses(block), ...wholeTableUses(block)] : wholeTableUses(block);

export function bodyUses(body: QueryBody): ConstructUse[] {
  switch (body.kind) {
    case "query":
      return [
        ...body.ctes.filter((cte) => cte.recursive).map((cte) => use("recursion", "a recursive CTE", cte)),
        ...(body.limit ? [use("limit", "LIMIT", body.limit)] : []),
      ];
    case "set":
      return body.operators.flatMap((operator, i) =>
        operator.startsWith("UNION") ? [] : [use("set-operator", operator, body.operands[i + 1] ?? body)],
      );
    case "select":
      return [
        ...(body.top ? [use("limit", "TOP", body)] : []),
        ...(body.connectBy[0] ? [use("recursion", "CONNECT BY", body.connectBy[0])] : []),
      ];
    case "values":
      return [];
  }
}
