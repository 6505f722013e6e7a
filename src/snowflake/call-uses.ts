/** Which construct a function call is, given the clause that it stands in. */
import type { UserFunction } from "../catalog/types";
import { isGroupingSets, windowOf } from "../dialect/calls";
import type { ConstructId } from "../dialect/constructs";
import { builtin, dependence } from "../dialect/functions";
import { idOf } from "../sql/names";
import type { ExprOf } from "../sql/tree";
import type { ClauseName } from "../sql/walk";

/** `clause` is given where it is the place of the call that matters. */
type Found = readonly [id: ConstructId, phrase: string, clause?: ClauseName] | null;

const CUMULATIVE = /^(ROWS|RANGE) (BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW|UNBOUNDED PRECEDING)$/;

/** A function with a refresh rule of its own. Some rules apply only to one form or place of the call. */
function listedUse(id: ConstructId, call: ExprOf<"call">, clause: ClauseName): Found {
  const { name } = call;
  switch (id) {
    case "geospatial":
      return [id, `the geospatial function ${name}`];
    case "structured":
      return [id, `the structured value of ${name}`];
    case "approximate-outside-select":
      return clause === "select" ? null : [id, name, clause];
    case "unordered-aggregate":
      return call.args.some(({ kind }) => kind === "within-group") ? null : [id, `${name} without WITHIN GROUP`];
    case "ranking-frame": {
      const frame = windowOf(call)?.frame;
      return frame && !CUMULATIVE.test(frame) ? [id, `${name} over a sliding frame`] : null;
    }
    default:
      return [id, name];
  }
}

/** For a call that resolves to no function of the input. */
export function builtinUse(call: ExprOf<"call">, clause: ClauseName): Found {
  const { name } = call;
  if (isGroupingSets(call)) return ["grouping-sets", name];
  const entry = builtin(name);
  if (!entry) {
    if (clause === "select") return ["unknown-function", `the unknown function ${name}`];
    return ["unknown-function-outside-select", `the unknown function ${name}`, clause];
  }
  if (entry.ai) return clause === "select" ? ["ai", name] : ["ai-outside-select", name, clause];
  if (entry.construct) return listedUse(entry.construct, call, clause);
  const depends = dependence(call);
  if (depends === "clock")
    return [["where", "having", "qualify"].includes(clause) ? "clock-filter" : "clock", name, clause];
  if (depends === "random" || depends === "session") return [depends, name];
  if (depends === "task" || depends === "effect") return ["task-function", name];
  return entry.kind === "table" ? ["table-function", name] : null;
}

/** The rule for a user's function by its declaration. The body of a SQL function is judged separately. */
export function userFunctionUse(udf: UserFunction, clause: ClauseName): Found {
  const name = idOf(udf.name);
  if (udf.external) return ["external-function", `the external function ${name}`];
  if (!udf.returns) return ["udtf", `the table function ${name}`];
  if (udf.aggregate) return ["udaf", `the user-defined aggregate ${name}`];
  if (udf.immutable) return null;
  const phrase = `the VOLATILE function ${name}`;
  if (clause === "select") return udf.language === "SQL" ? null : ["volatile-udf", phrase];
  const id = udf.language === "SQL" ? "volatile-sql-outside-select" : "volatile-udf-outside-select";
  return [id, phrase, clause];
}
