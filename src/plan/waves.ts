/** The order in which to move pipelines: a few safe gains first, and no table before those that feed it. */
import { idOf } from "../sql/names";
import { append, ensure } from "../util/collections";
import { postOrder } from "../util/graph";
import { environmentsOf, placesOf } from "./environments";
import type { Pipeline, TablePlan, TaskPlan } from "./types";

const FIRST_WAVE = 5;
/** Each wave may be this many times the size of the one before. */
const GROWTH = 4;
const COPY = "another folder's copy takes its place in the waves";

/** The risk of an assumption, by what a survey says of it. */
const DOUBT = { holds: 0, unknown: 1, broken: 8 };

type Unplaced = Omit<Pipeline, "wave">;
/** A table is a node too, by its name, so that its readers and writers are never paired. */
type FlowNode = Unplaced | TaskPlan | string;

/** How much there is to check before the cutover, and to undo after it. */
function riskOf({ tasks, neighbours, tables, streams, dependants }: Unplaced): number {
  const perTable = tables.map(
    ({ strategy, assumptions, changes }) =>
      (strategy === "declarative" ? 1 : 4) +
      assumptions.reduce((sum, { evidence }) => sum + DOUBT[evidence?.status ?? "unknown"], changes.length),
  );
  const perTask = tasks.map(({ warnings, leftOut }) => warnings.length + leftOut.length);
  const moved = streams.filter(({ fate }) => fate === "moves").length;
  // A cutover pauses the whole graph.
  const around = 3 * moved + dependants.length + Math.log2(1 + neighbours.length);
  return [...perTable, ...perTask].reduce((sum, each) => sum + each, around);
}

/** What a node reads, or is written by. Pipelines depend on each other only through tasks that stay, or views. */
function upstreamIn(pipelines: readonly Unplaced[], tasks: readonly TaskPlan[]): (node: FlowNode) => FlowNode[] {
  const writers = new Map<string, FlowNode[]>();
  for (const task of tasks.filter(({ fate }) => fate === "stays"))
    for (const table of task.writes) append(writers, idOf(table), task);
  for (const pipeline of pipelines)
    for (const { target } of pipeline.tables) if (target) append(writers, idOf(target), pipeline);
  const written = (plans: readonly TaskPlan[]): string[] => {
    const ids: string[] = [];
    for (const { reads, streams } of plans) ids.push(...reads.map(idOf), ...streams.map(({ source }) => idOf(source)));
    return ids.filter((id) => writers.has(id));
  };
  const read = new Map<FlowNode, FlowNode[]>(writers);
  return (node) =>
    ensure(read, node, () => (typeof node === "string" ? [] : written("gain" in node ? node.tasks : [node])));
}

/** An account holds one copy of a task or a table. These are the others. */
function spareCopies(pipelines: readonly Unplaced[], tasks: readonly TaskPlan[]): Set<Unplaced> {
  const others = new Set(environmentsOf(tasks).others);
  const isOther = (pipeline: Unplaced) => +pipeline.tasks.flatMap(placesOf).some((place) => others.has(place));
  const held = new Set<string>();
  const spare = new Set<Unplaced>();
  for (const pipeline of others.size ? pipelines.toSorted((a, b) => isOther(a) - isOther(b)) : pipelines) {
    const names = pipeline.tasks.map(({ name }) => `task ${idOf(name)}`);
    for (const { target } of pipeline.tables) if (target) names.push(idOf(target));
    if (names.some((name) => held.has(name))) spare.add(pipeline);
    else for (const name of names) held.add(name);
  }
  return spare;
}

/** `begun` are the new tables that the input defines already. They stay in front, so that a wave holds between its stages. */
export function inWaves(
  pipelines: readonly Unplaced[],
  tasks: readonly TaskPlan[],
  begun: ReadonlySet<TablePlan>,
): Pipeline[] {
  const fit = pipelines.filter(({ gain }) => gain !== "worse");
  const spare = spareCopies(fit, tasks);
  const risks = fit
    .filter((each) => !spare.has(each))
    .map((pipeline) => ({ pipeline, risk: riskOf(pipeline), isBegun: +pipeline.tables.some((it) => begun.has(it)) }));
  const byRisk = risks.sort((a, b) => b.isBegun - a.isBegun || a.risk - b.risk).map(({ pipeline }) => pipeline);
  const better = byRisk.filter(({ gain }) => gain === "better");
  const neutral = byRisk.filter(({ gain }) => gain === "neutral");
  const moving = new Set<FlowNode>([...better, ...neutral]);
  const upstream = upstreamIn(pipelines, tasks);
  const order = postOrder(moving, upstream);

  /** Each node's wave, which for a table or a task that stays is the latest upstream. A cycle is cut where it closes. */
  function place(choose: (pipeline: FlowNode, earliest: number) => number): Map<FlowNode, number> {
    const waves = new Map<FlowNode, number>();
    for (const node of order) {
      const latest = upstream(node).reduce((most, other) => Math.max(most, waves.get(other) ?? 0), 0);
      waves.set(node, moving.has(node) ? choose(node, latest + 1) : latest);
    }
    return waves;
  }

  const depths = place((_, earliest) => earliest);
  // What gains comes first, with the pipelines that it has to wait for.
  const urgent = postOrder<FlowNode>(better, upstream).filter((node) => moving.has(node));
  const free = [better, urgent, neutral].map((some) => some.filter((node) => depths.get(node) === 1));
  const first = new Set(free.find((some) => some.length)?.slice(0, FIRST_WAVE));
  const lastUrgent = urgent.at(-1);
  const sizes = [0, first.size];
  let floor = 2;
  const waves = place((pipeline, earliest) => {
    let wave = first.has(pipeline) ? 1 : Math.max(earliest, floor);
    while (wave > 1 && (sizes[wave] ?? 0) >= FIRST_WAVE * GROWTH ** (wave - 1)) wave++;
    sizes[wave] = (sizes[wave] ?? 0) + 1;
    if (pipeline === lastUrgent) floor = sizes.length;
    return wave;
  });
  return pipelines.map((pipeline) => ({
    wave: moving.has(pipeline) ? (waves.get(pipeline) ?? 1) : null,
    ...pipeline,
    reasons: spare.has(pipeline) ? [...pipeline.reasons, COPY] : pipeline.reasons,
  }));
}
