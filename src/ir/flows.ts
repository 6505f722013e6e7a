/** What a query does to a stream's rows, whatever its nesting: filter, then group or rank, then filter again. */
import type { Relation } from "../catalog/types";
import { substitute } from "../sql/expr/rewrite";
import type { Expr } from "../sql/tree";
import { perBatch, unrecognised, type Blocked } from "./blocked";
import { blocksOf, carriesStream, hasWindows, isColumnOf, keepsRightRows, mapInput, positionOf } from "./blocks";
import type { Block, FromInput } from "./tree";
import { isLookup } from "./unique-keys";

/** One way from a table to the result. A UNION ALL has several. All its expressions read `inputs` alone. */
export interface Flow {
  readonly kind: "flow";
  /** The stream, or the first table of a query that reads none. */
  readonly origin: FromInput;
  /** The origin, with the FLATTENs and tables joined to it. */
  readonly inputs: readonly FromInput[];
  readonly where: readonly Expr[];
  readonly groupBy: readonly Expr[] | null;
  readonly windowed: boolean;
  /** The values that the last DISTINCT compares. */
  readonly distinct: readonly Expr[] | null;
  /** Those of a DISTINCT whose rows a window function then sees. */
  readonly distinctBeforeWindow?: readonly Expr[] | null;
  /** The conditions that apply once rows are grouped or ranked. */
  readonly after: readonly Expr[];
  /** Rewrites an expression over the query's columns as one over `inputs`. */
  readonly trace: (expr: Expr) => Expr;
}

/** Something beside the stream decides which of its rows get through: an inner join, or a FLATTEN. */
export const isFilteredByJoin = ({ inputs }: Flow): boolean => inputs.slice(1).some(({ join }) => join !== "LEFT");

/** Past this, inlining an alias that each later one uses twice would never end. */
const MAX_NODES = 200_000;
/** A little above the deepest expression that the parser reads. */
const MAX_DEPTH = 1500;

/** How many of the nodes `left` the expression leaves. Negative if it takes more, or is too deep. */
function nodesLeft(expr: Expr, left: number, depth: number): number {
  let rest = depth > MAX_DEPTH ? -1 : left - 1;
  for (let at = 0; rest >= 0 && at < expr.args.length; at++) rest = nodesLeft(expr.args[at] as Expr, rest, depth + 1);
  return rest;
}

export const isTooLarge = (expr: Expr): boolean => nodesLeft(expr, MAX_NODES, 0) < 0;

function extend(block: Block, carrier: FromInput, below: Flow): Flow | Blocked {
  const { trace } = below;
  const windowed = hasWindows(block);
  const reduced = below.groupBy !== null || below.windowed;
  const position = block.inputs.indexOf(carrier);
  const outerJoined = block.inputs.slice(position).some(keepsRightRows);
  if (outerJoined || carrier.join === "LEFT") {
    return perBatch(
      "The stream is not the first table of its outer join, so rows without a partner in a batch may be written again.",
    );
  }
  // A LEFT JOIN on a unique key gives the same rows before a ranking as after it.
  const looksUp = (input: FromInput): boolean => input === carrier || (!below.groupBy && !position && isLookup(input));
  if (reduced && (!block.inputs.every(looksUp) || block.groupBy || windowed)) {
    return perBatch("The batch is grouped or ranked, and then joined, grouped or ranked again.");
  }
  if (block.groupBy && (below.distinct || windowed)) {
    return perBatch("The aggregate is combined with DISTINCT or a window, which sees one batch at a time.");
  }
  if (below.distinct && block.inputs.length > 1)
    return perBatch("DISTINCT sees one batch at a time, and its rows are then joined.");
  if (position > 0 && below.inputs.length > 1) {
    return unrecognised("The stream is read inside a join that is itself joined.");
  }
  const inputs: FromInput[] = [];
  for (const input of block.inputs) {
    const traced = mapInput(input, trace);
    if (input !== carrier) inputs.push(traced);
    else
      inputs.push({ ...(below.inputs[0] ?? below.origin), join: traced.join, on: traced.on }, ...below.inputs.slice(1));
  }
  const where = block.where.map(trace);
  return {
    kind: "flow",
    origin: below.origin,
    inputs,
    where: reduced ? below.where : [...below.where, ...where],
    groupBy: block.groupBy?.map(trace) ?? below.groupBy,
    windowed: below.windowed || windowed,
    distinct: block.distinct ? block.items.map(({ expr }) => trace(expr)) : below.distinct,
    distinctBeforeWindow: windowed ? below.distinct : below.distinctBeforeWindow,
    after: [...below.after, ...(reduced ? where : []), ...block.having.map(trace), ...block.qualify.map(trace)],
    trace,
  };
}

const flowOver = (origin: FromInput): Flow => ({
  kind: "flow",
  origin,
  inputs: [origin],
  where: [],
  groupBy: null,
  windowed: false,
  distinct: null,
  distinctBeforeWindow: null,
  after: [],
  trace: (expr) => expr,
});

/** The flow as the reader of `input` sees it, through the items of this block. */
function selected(input: FromInput, block: Block, flow: Flow): Flow | Blocked {
  const items: Expr[] = [];
  for (const { expr } of block.items) {
    if (isTooLarge(expr)) return tooLarge;
    const item = flow.trace(expr);
    // A bare column stands for a value that has passed this test below.
    if (item !== expr && expr.args.length && isTooLarge(item)) return tooLarge;
    items.push(item);
  }
  const valueOf = (node: Expr): Expr | undefined =>
    isColumnOf(input, node) ? items[positionOf(input, node.name.value) ?? -1] : undefined;
  return { ...flow, trace: (expr) => substitute(expr, valueOf) };
}

/** With `whole`, a UNION ALL counts as one table. */
export function flowsOf(input: FromInput, whole = false): (Flow | Blocked)[] {
  const blocks = blocksOf(input);
  if (!blocks.length || (whole && blocks.length > 1)) return [flowOver(input)];
  const streamed = carriesStream(input);
  const flows: (Flow | Blocked)[] = [];
  for (const block of blocks) {
    const carriers = streamed ? block.inputs.filter(carriesStream) : block.inputs.slice(0, 1);
    const carrier = carriers[0];
    if (!carrier || carriers.length > 1) flows.push(carrier ? twoStreams : noStream);
    else {
      for (const below of flowsOf(carrier, whole)) {
        const flow = below.kind === "blocked" ? below : extend(block, carrier, below);
        flows.push(flow.kind === "blocked" ? flow : selected(input, block, flow));
      }
    }
  }
  return flows;
}

/** The flow of a query that has just one. */
export function soleFlow(input: FromInput | null): Flow | null {
  const [flow, other] = input ? flowsOf(input) : [];
  return flow?.kind === "flow" && !other ? flow : null;
}

/** It treats each row by itself: it neither groups nor ranks. */
export const isRowByRow = ({ groupBy, windowed }: Flow): boolean => !groupBy && !windowed;

/** The table or stream that a flow starts from. */
export function relationOf({ origin: { source } }: Flow): Relation | null {
  return source.kind === "table" ? (source.stream?.relation ?? source.relation) : null;
}

const noStream = perBatch("One part of the UNION ALL reads no stream, and so is written again in each batch.");
const twoStreams = perBatch("A stream is joined to a stream, so rows meet only if they arrive in the same batch.");
const tooLarge: Blocked = unrecognised("Its expressions grow too large once aliases are spelled out.");
