/** `in-order` is made unasked only of something that can be expected to grow as rows arrive. */
import type { Choices } from "../../src/analysis/choices";
import { typeOf } from "../../src/analysis/query/infer-types";
import { perBatch } from "../../src/analysis/query/refusals";
import type { Refusal } from "../../src/analysis/query/types";
import type { Keyed } from "../../src/analysis/write/keyed";
import type { Shape } from "../../src/analysis/write/shape";
import { operand } from "../../src/sql/expr/inspect";
import { sqlText } from "../../src/sql/expr/rewrite";

const TIMES = ["date", "time", "timestamp"];
/** A type does not tell a version from a quantity, so the name must. Doubt only costs a port. */
const COUNTERS =
  /seq|version|revision|offset|lsn|scn|pos|epoch|batch|index|order|number|time|date|stamp|updat|modif|creat|load|(^|[^a-z])(id|ts|at|no|rev|ver|ms)([^a-z]|$)/i;

export function withPlausibleOrder(shape: Shape, keyed: Keyed, { assume }: Choices): Shape | Refusal {
  const [leading] = shape.order ?? [];
  const ranksItself = keyed.ranking !== null || keyed.branch.groupBy !== null;
  if (!leading || !ranksItself || shape.lifted || !shape.needs.some(({ id }) => id === "in-order")) return shape;
  const value = operand(leading);
  if (TIMES.includes(typeOf(value, keyed.write.inputs)?.family ?? "") || COUNTERS.test(sqlText(value))) return shape;
  const message = `Each batch is ranked by ${sqlText(value)}, but between batches arrival decides, and nothing suggests that rows arrive in that order.`;
  const refusal = { ...perBatch(message, value), unless: "in-order" } as const;
  return assume?.includes("in-order") ? { ...shape, lifted: { ...refusal, by: "--assume in-order" } } : refusal;
}
