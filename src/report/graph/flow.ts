/** How rows travel through tasks, streams and tables, today and after cutover. */
import { finalName } from "../../plan/names";
import type { Pipeline, TablePlan, TaskPlan } from "../../plan/types";
import { idOf, type Name } from "../../sql/names";
import { reachable } from "../../util/graph";

export type FlowNode =
  | { readonly kind: "task"; readonly name: Name; readonly task: TaskPlan }
  | { readonly kind: "dynamic table"; readonly name: Name; readonly table: TablePlan }
  | { readonly kind: "table" | "stream"; readonly name: Name };

/** Its ends are positions in `FlowChart.nodes`. A `control` edge carries no rows: one task starts another, or a refresh. */
interface FlowEdge {
  readonly from: number;
  readonly to: number;
  readonly kind: "rows" | "control";
}

export interface FlowChart {
  readonly nodes: readonly FlowNode[];
  readonly edges: readonly FlowEdge[];
}

export const parentsOf = ({ after, finalizes }: TaskPlan): readonly Name[] =>
  finalizes ? [...after, finalizes] : after;

/** A MERGE reads its own target, which is no input. */
export function inputsOf({ writes }: TaskPlan, read: readonly Name[]): Name[] {
  const written = new Set(writes.map(idOf));
  return read.filter((name) => !written.has(idOf(name)));
}

class FlowBuilder {
  readonly nodes: FlowNode[] = [];
  private readonly edges = new Map<string, FlowEdge>();
  private readonly relations = new Map<string, number>();

  relation(name: Name, known?: FlowNode): number {
    const id = idOf(name);
    const at = this.relations.get(id) ?? this.nodes.length;
    this.relations.set(id, at);
    // A name is taken for a table until something tells more.
    if (at === this.nodes.length || known) this.nodes[at] = known ?? { kind: "table", name };
    return at;
  }

  link(from: number, to: number, kind: FlowEdge["kind"] = "rows"): void {
    if (from !== to) this.edges.set(`${from} ${to}`, { from, to, kind });
  }

  /** Adds the tasks and the order among them. `connect` links each to its tables. */
  tasks(tasks: readonly TaskPlan[], connect: (task: TaskPlan, at: number) => void): void {
    const named = new Map<string, number>();
    // Of several copies of a parent, the one in the child's file is meant.
    const keys = (name: Name, { location }: TaskPlan): string[] => [`${idOf(name)}\n${location.file}`, idOf(name)];
    const placed = tasks.map((task) => {
      const at = this.nodes.push({ kind: "task", name: task.name, task }) - 1;
      for (const key of keys(task.name, task)) named.set(key, at);
      connect(task, at);
      return { task, at };
    });
    for (const { task, at } of placed) {
      for (const name of parentsOf(task)) {
        const [parent] = keys(name, task).flatMap((key) => named.get(key) ?? []);
        if (parent !== undefined) this.link(parent, at, "control");
      }
    }
  }

  readsAndWrites(task: TaskPlan, at: number): void {
    for (const { name, source } of task.streams)
      this.link(this.relation(source), this.relation(name, { kind: "stream", name }));

    for (const name of inputsOf(task, task.reads)) this.link(this.relation(name), at);
    for (const name of task.writes) this.link(at, this.relation(name));
  }

  done(): FlowChart {
    return { nodes: this.nodes, edges: [...this.edges.values()] };
  }
}

export function flowBefore(tasks: readonly TaskPlan[]): FlowChart {
  const flow = new FlowBuilder();

  flow.tasks(tasks, (task, at) => flow.readsAndWrites(task, at));
  return flow.done();
}

/** By then each dynamic table has its target's name. */
export function flowAfter(plan: {
  tasks: readonly TaskPlan[];
  pipelines: readonly Pick<Pipeline, "tables">[];
}): FlowChart {
  const flow = new FlowBuilder();
  for (const table of plan.pipelines.flatMap(({ tables }) => tables)) {
    const from = table.sources.map(({ name }) => flow.relation(name));
    const name = finalName(table);
    const to = flow.relation(name, { kind: "dynamic table", name, table });
    for (const source of from) flow.link(source, to);
  }

  const remaining = plan.tasks.filter((task) => task.fate !== "retires");
  flow.tasks(remaining, (task, at) => {
    if (task.fate === "stays") flow.readsAndWrites(task, at);
    if (task.fate === "trimmed") {
      const moved = new Set(task.tables.map((table) => idOf(finalName(table))));
      const writes = task.writes.filter((name) => !moved.has(idOf(name)));
      flow.readsAndWrites({ ...task, reads: task.streams.map(({ name }) => name), writes }, at);
    }
    for (const { target } of task.tables) if (target) flow.link(at, flow.relation(target), "control");
  });
  return flow.done();
}

/** The connected parts, in the order of their first nodes. */
export function components({ nodes, edges }: FlowChart): FlowChart[] {
  const neighbours = nodes.map((): number[] => []);
  for (const { from, to } of edges) {
    neighbours[from]?.push(to);
    neighbours[to]?.push(from);
  }
  const parts: { nodes: FlowNode[]; edges: FlowEdge[] }[] = [];
  const partOf: (typeof parts)[number][] = [];
  const places = nodes.map((node, start) => {
    let part = partOf[start];
    if (!part) {
      parts.push((part = { nodes: [], edges: [] }));
      for (const at of reachable([start], (each) => neighbours[each] ?? [])) partOf[at] = part;
    }
    return part.nodes.push(node) - 1;
  });
  for (const { from, to, kind } of edges) {
    partOf[from]?.edges.push({ from: places[from] ?? 0, to: places[to] ?? 0, kind });
  }
  return parts;
}
