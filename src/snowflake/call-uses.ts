/** Which construct a function call is, given the clause that it stands in. */
import type { UserFunction } from "../catalog/types";
import { idOf } from "../sql/names";
import type { ExprOf } from "../sql/tree";
import type { Clause } from "../sql/walk";
import type { ConstructId } from "./constructs";
import { isGroupingSets, windowOf } from "./expressions";
import { builtin, dependence, isGeospatial } from "./functions";

/** `clause` is given where it is the place of the call that matters. */
type Found = readonly [id: ConstructId, phrase: string, clause?: Clause] | null;

const APPROXIMATE = /^(APPROX(IMATE)?_COUNT_DISTINCT|HLL|APPROX_PERCENTILE|APPROX_TOP_K)$/;
const CONTEXT = /^CURRENT_(ACCOUNT|ACCOUNT_NAME|DATABASE|ORGANIZATION_NAME|REGION|ROLE|SCHEMA|WAREHOUSE)$/;
const ORDER_MATTERS = /^(LISTAGG|ARRAY_?AGG)$/;
const NO_FIXED_RESULT = /^(MODE|DATASKETCHES_HLL|ACCUMULATE|(APPROX_\w+|\w*HLL)_(ACCUMULATE|COMBINE))$/;
const CUMULATIVE = /^(ROWS|RANGE) (BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW|UNBOUNDED PRECEDING)$/;

function aggregateUse(call: ExprOf<"call">, clause: Clause): Found {
  const { name } = call;
  if (name === "ANY_VALUE") return ["any-value", name];
  if (/^(MEDIAN|PERCENTILE_(CONT|DISC))$/.test(name)) return ["percentile", name];
  if (APPROXIMATE.test(name) && clause !== "select") return ["approximate-outside-select", name, clause];
  if (ORDER_MATTERS.test(name) && !call.args.some(({ kind }) => kind === "within-group")) {
    return ["unordered-aggregate", `${name} without WITHIN GROUP`];
  }
  return NO_FIXED_RESULT.test(name) ? ["unordered-aggregate", name] : null;
}

/** For a call that no function of the input answers. */
export function builtinUse(call: ExprOf<"call">, clause: Clause): Found {
  const { name } = call;
  if (isGroupingSets(call)) return ["grouping-sets", name];
  const entry = builtin(name);
  if (!entry) {
    if (clause === "select") return ["unknown-function", `the unknown function ${name}`];
    return ["unknown-function-outside-select", `the unknown function ${name}`, clause];
  }
  if (entry.ai) return clause === "select" ? ["ai", name] : ["ai-outside-select", name, clause];
  switch (dependence(call)) {
    case "clock":
      return ["where", "having", "qualify"].includes(clause) ? ["clock-filter", name, clause] : ["clock", name, clause];
    case "random":
      return ["random", name];
    case "session":
      if (name === "CURRENT_SESSION") return ["current-session", name];
      return [name === "GETVARIABLE" ? "variable" : CONTEXT.test(name) ? "context" : "session", name];
    case "task":
    case "effect":
      return ["task-function", name];
    default:
  }
  if (isGeospatial(name)) return ["geospatial", `the geospatial function ${name}`];
  if (/_STRUCTURED$|^MAP_CONSTRUCT$/.test(name)) return ["structured", `the structured value of ${name}`];
  if (entry.kind === "table") return [name === "FLATTEN" ? "flatten" : "table-function", name];
  const frame = /^(DENSE_|PERCENT_)?RANK$/.test(name) && windowOf(call)?.frame;
  if (frame && !CUMULATIVE.test(frame)) return ["ranking-frame", `${name} over a sliding frame`];
  return aggregateUse(call, clause);
}

/** What a user's function is in itself. What the body of a SQL function holds comes on top. */
export function userFunctionUse(udf: UserFunction, clause: Clause): Found {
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
