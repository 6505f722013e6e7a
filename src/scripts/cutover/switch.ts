/** What a cutover switches, worked out once for the scripts that make, undo and finish it. */
import type { Comparison } from "../../emit/types";
import type { Pipeline, StreamPlan, TablePlan, TaskPlan } from "../../plan/types";
import { distinctBy } from "../../util/collections";
import { idOf, lastPart, parseName, withSuffix, type Name } from "../../sql/names";
import { stringValue } from "../../sql/strings";
import { tokenize } from "../../sql/tokens";
import { rootOf, type Root } from "../runs";

/** An old table and its replacement. The dynamic table goes from `shadow` to `target`, the old one to `aside`. */
export interface TablePair {
  readonly table: TablePlan;
  readonly comparison: Comparison;
  readonly target: Name;
  readonly shadow: Name;
  readonly aside: Name;
}

export interface StreamMove {
  readonly stream: StreamPlan;
  readonly pair: TablePair;
}

interface Graph extends Root {
  /** Its root retires, and with it all that follows. */
  readonly retires: boolean;
}

export interface Switch {
  readonly pipeline: Pipeline;
  readonly pairs: readonly TablePair[];
  readonly moves: readonly StreamMove[];
  /** The pipeline's tasks, after those that stay but wait for a stream that it retires. */
  readonly edited: readonly TaskPlan[];
  /** Those of the edited tasks, and of the consumers of streams that move. */
  readonly graphs: readonly Graph[];
  /** The tasks whose root the input lacks. */
  readonly rootless: readonly TaskPlan[];
  /** The tables that read a target, directly or through others. New names make them reinitialize. */
  readonly downstream: readonly TablePlan[];
}

function downstreamOf({ tables, dependants }: Pipeline): TablePlan[] {
  const rebound = new Set(
    [...tables.flatMap(({ target }) => (target ? [target] : [])), ...dependants.map(({ name }) => name)].map(idOf),
  );
  return tables.filter((table) => {
    const reads = table.sources.some(({ name, shadow }) => shadow !== null || rebound.has(idOf(name)));
    if (reads) rebound.add(idOf(table.definition.name));
    return reads;
  });
}

/** The tasks that stay and whose WHEN tests a retired stream. A WHEN need not qualify it, so the last part is compared. */
function waitersOf({ neighbours, streams }: Pipeline): TaskPlan[] {
  const retired = new Set(streams.filter(({ fate }) => fate === "retires").map(({ name }) => lastPart(name).value));
  const testsRetired = (when: string): boolean =>
    tokenize(when).some(({ kind, text }) => {
      const name = kind === "string" ? parseName(stringValue(text)) : null;
      return name !== null && retired.has(lastPart(name).value);
    });
  return neighbours.filter(
    ({ fate, when, whenAfter }) => fate === "stays" && when !== whenAfter && testsRetired(when ?? ""),
  );
}

export function pairsOf({ tables }: Pipeline): TablePair[] {
  return tables.flatMap((table): TablePair[] => {
    const { target, comparison, definition } = table;
    if (!target || !comparison) return [];
    return [{ table, comparison, target, shadow: definition.name, aside: withSuffix(target, "_PRE_CUTOVER") }];
  });
}

export function switchOf(pipeline: Pipeline): Switch {
  const { tasks, neighbours, streams } = pipeline;
  const pairs = pairsOf(pipeline);
  const byTarget = new Map(pairs.map((pair) => [idOf(pair.target), pair]));
  const moves = streams.flatMap((stream) => {
    const pair = stream.fate === "moves" ? byTarget.get(idOf(stream.source)) : undefined;
    return pair ? [{ stream, pair }] : [];
  });
  const consumers = new Set(moves.flatMap(({ stream }) => stream.consumers.map(idOf)));
  const edited = [...waitersOf(pipeline), ...tasks];
  const paused = [...edited, ...neighbours.filter(({ name }) => consumers.size && consumers.has(idOf(name)))];
  const retired = new Set(tasks.filter(({ fate }) => fate === "retires").map(({ name }) => idOf(name)));
  const graphs = paused.flatMap((task): Graph[] => {
    const root = rootOf(task);
    return root ? [{ ...root, retires: task.root !== null && retired.has(idOf(task.root)) }] : [];
  });
  return {
    pipeline,
    pairs,
    moves,
    edited,
    graphs: distinctBy(graphs, ({ kind, name }) => `${kind} ${idOf(name)}`),
    rootless: paused.filter((task) => !rootOf(task)),
    downstream: downstreamOf(pipeline),
  };
}
