/** Proves that a query has no rows while its streams have none. */
import { isGroupingSets } from "../dialect/calls";
import { evaluate } from "../sql/expr/fold";
import { constantOf, contains, isCall, isOperator, operand } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";
import { ensure } from "../util/collections";
import { inputOf } from "./blocks";
import type { Objects } from "./objects";
import type { Block, FromInput, Inputs } from "./tree";

/** `COUNT(*) > 0`, and its other spellings. */
function requiresRows(test: Expr): boolean {
  if (!isOperator(test, ">", ">=", "<>") || !isCall(operand(test), "COUNT", "COUNT_IF")) return false;
  const bound = constantOf(operand(test, 1));
  if (typeof bound !== "number") return false;
  return isOperator(test, "<>") ? bound === 0 : isOperator(test, ">") ? bound >= 0 : bound > 0;
}

/** An aggregate with no grouping key gives one row for no rows. So does a grand total. */
function isScalar({ groupBy, items, having }: Block, objects: Objects): boolean {
  const isUserAggregate = (node: Expr): boolean =>
    node.kind === "call" && !!objects.functionNamed(node.path)?.aggregate;
  const aggregates = groupBy
    ? !groupBy.length || groupBy.some(isGroupingSets)
    : objects.namesFunctions && items.some(({ expr }) => contains(expr, isUserAggregate));
  return aggregates && !having.some(requiresRows);
}

export function isEmptyWithoutChanges(whole: FromInput, inputs: Inputs, objects: Objects): boolean {
  const known = new Map<Block, boolean>();
  const isEmpty = (input: FromInput | undefined): boolean =>
    input?.source.kind === "table"
      ? input.source.stream !== null
      : input?.source.kind === "query" &&
        input.source.blocks.every((block) => ensure(known, block, () => ofBlock(block)));

  /** It is false, needs a row of an empty subquery, or compares a column of the empty side of an outer join. */
  const fails = (test: Expr): boolean => {
    if (test.kind !== "operator" || test.quantifier) return constantOf(test) === false;
    const [kind, needed] = isOperator(test, "EXISTS", "IN")
      ? ["subquery", !test.negated]
      : ["column", isOperator(test, "IS NULL") ? test.negated : isOperator(test, "=", "<>", "<", "<=", ">", ">=")];
    const readsEmpty = (arg: Expr): boolean => arg.kind === kind && isEmpty(inputOf(arg, inputs));
    return evaluate(test) === false || (Boolean(needed) && test.args.some(readsEmpty));
  };
  const joined = (left: boolean, input: FromInput): boolean => {
    if (["LEFT", "ASOF", "ANTI", "NOT IN"].includes(input.join)) return left;
    if (input.join === "RIGHT") return isEmpty(input);
    return input.join === "FULL" ? left && isEmpty(input) : left || isEmpty(input);
  };
  const ofBlock = (block: Block): boolean =>
    !isScalar(block, objects) && (block.inputs.reduce(joined, false) || block.where.some(fails));
  return isEmpty(whole);
}
