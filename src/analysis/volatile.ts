/** Values that come from the run of a statement, not from its rows. */
import type { Relation, UserFunction } from "../catalog/types";
import { dependence } from "../snowflake/functions";
import { SqlLimitError, SqlSyntaxError } from "../sql/cursor";
import { findNode } from "../sql/expr/inspect";
import { parseQuery } from "../sql/parse";
import type { Expr, Statement } from "../sql/tree";
import { exprsOf, tablesRead } from "../sql/walk";
import type { Objects } from "./objects";

const MAX_FUNCTIONS = 200;

export const isClock = (expr: Expr): boolean => expr.kind === "call" && dependence(expr) === "clock";
const isOfTheRun = (expr: Expr): boolean => expr.kind === "call" && (dependence(expr) ?? "arguments") !== "arguments";

export interface FunctionFacts {
  readonly volatile: boolean;
  /** It, or a function that it calls, reaches outside Snowflake. */
  readonly external: boolean;
  readonly reads: readonly Relation[];
}

function bodyOf({ body, language }: UserFunction): Statement | null {
  if (language !== "SQL" || body === null) return null;
  try {
    return parseQuery(`SELECT (${body}\n)`);
  } catch (error) {
    if (error instanceof SqlSyntaxError) return null;
    throw error;
  }
}

/** What a user's function does, through those that it calls. A SQL body that cannot be read counts as volatile. */
export function factsOf(udf: UserFunction, objects: Objects, seen = new Set<UserFunction>()): FunctionFacts {
  const tree = seen.has(udf) ? null : bodyOf(udf);
  const external = udf.external || udf.reachesOut;
  if (!tree) return { volatile: udf.language === "SQL" && !external && !seen.has(udf), external, reads: [] };
  if (seen.add(udf).size > MAX_FUNCTIONS)
    throw new SqlLimitError(`A function calls more than ${MAX_FUNCTIONS} others`, 0);
  const exprs = exprsOf(tree);
  const inner = exprs
    .flatMap((expr) => (expr.kind === "call" ? (objects.catalog.resolveFunction(expr.path, udf.scope) ?? []) : []))
    .map((called) => factsOf(called, objects, seen));
  return {
    volatile: exprs.some(isOfTheRun) || inner.some(({ volatile }) => volatile),
    external: external || inner.some((facts) => facts.external),
    reads: [
      ...tablesRead(tree).map(({ name }) => objects.resolve(name, udf.scope)),
      ...inner.flatMap(({ reads }) => reads),
    ],
  };
}

export function isVolatile(expr: Expr, objects: Objects): boolean {
  const udf = expr.kind === "call" ? objects.functionNamed(expr.path) : undefined;
  return udf ? factsOf(udf, objects).volatile : isOfTheRun(expr);
}

export const findVolatile = (expr: Expr, objects: Objects): Expr | undefined =>
  findNode(expr, (node) => isVolatile(node, objects));
