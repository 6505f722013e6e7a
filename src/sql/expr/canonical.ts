/** The canonical form of an expression: a string that `a + b` and `(B + A)` share, so that they can be compared. */
import { memoized } from "../../util/collections";
import { idOf } from "../names";
import type { Expr } from "../tree";
import { unbracket } from "./inspect";
import { sqlText } from "./rewrite";

const SYNONYMS: Readonly<Record<string, string>> = {
  NVL: "COALESCE",
  IFNULL: "COALESCE",
  SUBSTR: "SUBSTRING",
  LEN: "LENGTH",
  DATE: "TO_DATE",
};
const UNORDERED = new Set(["AND", "OR", "+", "*", "=", "<>", "IS DISTINCT FROM"]);
const MIRRORED: Readonly<Record<string, string>> = { ">": "<", ">=": "<=" };

const described = memoized(describe);
const hasArgs = ({ args }: Expr): boolean => args.length > 0;

function describe(expr: Expr): string {
  if (expr.kind === "column")
    return `${expr.binding ?? idOf(expr.qualifier)}.${expr.name.value.length}:${expr.name.value}`;
  const args = expr.args.map(canonical);
  switch (expr.kind) {
    case "literal":
      return expr.type === "string" ? JSON.stringify(expr.value) : `${expr.type}:${expr.value}`;
    case "operator": {
      const mirrored = expr.quantifier ? undefined : MIRRORED[expr.operator];
      if (mirrored) args.reverse();
      else if (UNORDERED.has(expr.operator) && !expr.quantifier) args.sort();
      return `${expr.negated ? "!" : ""}${mirrored ?? expr.operator}${expr.quantifier ?? ""}(${args.join()})`;
    }
    case "call":
      if (expr.name === "COUNT" && !expr.distinct && args.join() === "number:1") return "COUNT(*)";
      return `${SYNONYMS[expr.name] ?? expr.name}${expr.distinct ? " DISTINCT" : ""}${expr.options}(${args.join()})`;
    case "cast": {
      const { family, precision, scale, zone, sql } = expr.type;
      if (family === "date" && expr.form !== "TRY_CAST") return `TO_DATE(${args.join()})`;
      const type = family === "other" || family === "structured" ? sql : [family, precision, scale, zone].join();
      return `${expr.form === "TRY_CAST" ? "try" : "cast"} ${type}(${args.join()})`;
    }
    case "case":
      return `case ${expr.hasOperand} ${expr.hasElse}(${args.join()})`;
    case "path":
      return `path ${JSON.stringify(expr.steps)}(${args.join()})`;
    case "sort":
      return `sort ${expr.descending} ${expr.nulls}(${args.join()})`;
    case "window":
      return `over ${expr.frame}(${args.join()})`;
    case "named-argument":
      return `${expr.name}=>${args.join()}`;
    case "keyword":
      return expr.word;
    case "lambda":
      return `${expr.parameters.join()}->${args.join()}`;
    case "star":
    case "subquery":
    case "variable":
    case "interval":
      return sqlText(expr);
    default:
      return `${expr.kind}(${args.join()})`;
  }
}

/** Equal for two expressions only if they mean the same: brackets, case, synonyms and operand order aside. */
export function canonical(expr: Expr): string {
  const bare = unbracket(expr);
  return bare.args.some(hasArgs) ? described(bare) : describe(bare);
}

/** `x::DATE` is `TO_DATE(x)`, and `a LIKE b` is `LIKE(a, b)`. */
const mayBeCall = ({ kind }: Expr): boolean => kind === "call" || kind === "cast" || kind === "operator";

export function same(left: Expr, right: Expr): boolean {
  if (left === right) return true;
  const a = unbracket(left);
  const b = unbracket(right);
  if (a.args.length !== b.args.length || (a.kind !== b.kind && !(mayBeCall(a) && mayBeCall(b)))) return false;
  if (a.kind !== "column" || b.kind !== "column") return canonical(a) === canonical(b);
  if (a.binding !== b.binding || a.name.value !== b.name.value) return false;
  return a.binding !== undefined || idOf(a.qualifier) === idOf(b.qualifier);
}

export function distinctExprs<Node extends Expr>(exprs: readonly Node[]): Node[] {
  if (exprs.length < 2) return exprs.slice();
  const seen = new Set<string>();
  return exprs.filter((expr) => {
    const form = canonical(expr);
    return !seen.has(form) && seen.add(form);
  });
}
