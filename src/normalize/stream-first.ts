/**
 * Makes the stream the first table of its join. With no stream, that is the table whose rows a RIGHT JOIN keeps.
 *
 *     FROM shops RIGHT JOIN orders_stream ON …
 * becomes
 *     FROM orders_stream LEFT JOIN shops ON …
 */
import { carriesStream, keepsRightRows } from "../ir/blocks";
import { eachBlock, register } from "../ir/registry";
import type { FromInput } from "../ir/tree";
import { conjuncts } from "../sql/expr/inspect";

export const isInnerJoin = ({ join }: FromInput): boolean => join === "," || join === "INNER" || join === "CROSS";

export const streamFirst = eachBlock((block, registry) => {
  if (block.inputs.length < 2) return block;
  const position = block.inputs.findIndex(block.inputs.some(carriesStream) ? carriesStream : keepsRightRows);
  const [carrier, ...after] = block.inputs.slice(position);
  const [first, ...between] = block.inputs.slice(0, Math.max(0, position));
  if (!carrier || !first || carrier.source.kind === "flatten" || after.some(keepsRightRows)) return block;
  // A stream that is inner-joined by its own name can be traced where it stands.
  const movable = carrier.join === "RIGHT" ? !between.length : carrier.source.kind === "query" && isInnerJoin(carrier);
  if (!movable || between.some(keepsRightRows)) return block;

  const on = between.length ? null : carrier.on;
  const join = carrier.join === "RIGHT" ? "LEFT" : on ? "INNER" : "CROSS";
  const moved = [register(registry, { ...carrier, join: ",", on: null }), register(registry, { ...first, join, on })];
  const where = on ? block.where : [...conjuncts(carrier.on), ...block.where];
  return { ...block, inputs: [...moved, ...between, ...after], where };
});
