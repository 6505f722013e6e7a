/** Decides which tasks convert together. Blocking one task can block another, so it repeats until none is new. */
import type { Catalog, Relation, Task } from "../catalog/types";
import { DynamicTableGraph } from "../check/graph";
import { stands, type Conversion, type Drafted, type PlanOptions } from "../convert/types";
import { blocker } from "../findings";
import type { Blocker } from "../findings/types";
import { feeding } from "../ir/lineage";
import { locate } from "../ir/statement-text";
import { idOf } from "../sql/names";
import { once } from "../util/collections";
import { topological } from "../util/graph";
import { earlyRead, lostSignals, ownBlockers, sharedBlockers, tooFast } from "./conflicts";
import { tableId } from "./define";
import type { TaskGraph } from "./graph";
import type { Readers } from "./order";
import { Tables } from "./tables";
import { readerBlockers } from "./target-readers";
import type { Rehearsals } from "./types";

export interface Planning {
  /** Every task, as it is judged by itself. */
  readonly alone: readonly Conversion[];
  readonly candidates: readonly Conversion[];
  /** The tasks that an earlier migration has cut over. */
  readonly switched: readonly Conversion[];
  readonly graph: TaskGraph;
  readonly readers: Readers;
  readonly catalog: Catalog;
  readonly options: PlanOptions;
  readonly rehearsals: Rehearsals;
}

interface Settled {
  readonly tables: Tables;
  /** By task, beyond those of the task by itself. */
  readonly blockers: ReadonlyMap<Task, readonly Blocker[]>;
  /** Those that stand against one table of a task, by its target. */
  readonly stuck: ReadonlyMap<Relation, readonly Blocker[]>;
  /** The tables as they were rehearsed, of the tasks that a rehearsal blocked. */
  readonly withheld: ReadonlyMap<Task, Tables>;
}

export function settle(
  conversions: readonly Conversion[],
  { switched, graph, readers, catalog, options, rehearsals }: Planning,
): Settled {
  const stuck = new Map<Relation, readonly Blocker[]>();
  const against = ({ load }: Drafted, found: Blocker[]): Blocker[] => {
    if (found.some(stands)) stuck.set(load.target, found);
    return found;
  };
  const blockers = new Map(
    conversions.map((entry) => [
      entry.task,
      [...tooFast(entry, graph, options), ...entry.drafts.flatMap((draft) => against(draft, ownBlockers(draft)))],
    ]),
  );
  const converted = new Map(
    conversions
      .filter(({ task, drafts }) => drafts.length && !blockers.get(task)?.some(stands))
      .map(({ task, drafts }) => [task, drafts]),
  );
  const earlier = new Map(switched.map(({ task, drafts }) => [task, drafts]));
  // A task that only fills a work table moves with the one that reads it, or not at all. So does a part of a union.
  const owners = new Map(
    [...conversions, ...switched].flatMap(({ task, body, drafts, partners = [] }) =>
      drafts.length ? [...body.folded, ...partners].map((each) => [each, task] as const) : [],
    ),
  );
  const ownerOf = (task: Task): Task => owners.get(task) ?? task;
  const moved = { get: (task: Task) => converted.get(ownerOf(task)) ?? earlier.get(ownerOf(task)) };
  const withheld = new Map<Task, Tables>();
  const block = (task: Task, found: readonly Blocker[]): void => {
    blockers.get(ownerOf(task))?.push(...found);
    converted.delete(ownerOf(task));
  };

  const drafts = [...converted.values()].flat();
  const byTarget = new Map(drafts.map((draft) => [draft.load.target, draft]));
  const { sorted, cyclic } = topological(drafts, (draft) =>
    draft.sources.flatMap((source) => feeding(source, catalog)).flatMap((source) => byTarget.get(source) ?? []),
  );
  for (const { task, load } of cyclic) {
    const message = `${idOf(load.target.name)} would read itself, or a table that does, through other tables or views.`;
    block(task, [blocker("unsupported-query", message, locate(load.sql))]);
  }
  const existing = once(() => new DynamicTableGraph(catalog));
  for (;;) {
    const tables = new Tables(
      sorted.filter(({ task }) => converted.has(task)),
      catalog,
      existing,
    );
    const before = converted.size;
    const found = [];
    // From the end of each chain, in one pass: once a port is blocked, the table that feeds it may be free again.
    for (const task of new Set(tables.drafts.toReversed().map((draft) => draft.task))) {
      const own = converted.get(task) ?? [];
      const shared = own.flatMap((draft) => against(draft, sharedBlockers(draft, tables, moved)));
      if (shared.some(stands)) block(task, shared);
      else found.push({ task, own, shared });
    }
    if (converted.size < before) continue;

    for (const writer of tables.drafts.toReversed()) {
      for (const reader of converted.has(writer.task) ? readers.early(writer) : []) {
        const own = converted.get(reader);
        if (own) block(reader, [earlyRead(writer, reader, own)]);
      }
      for (const [consumer, found] of converted.has(writer.task) ? lostSignals(writer, moved) : [])
        block(consumer, [found]);
    }
    if (converted.size < before) continue;

    const differing = (rehearsals.size ? found : []).flatMap(({ task, own }) =>
      own.filter((draft) => rehearsals.get(tableId(draft))?.status === "differs").map((draft) => ({ task, draft })),
    );
    for (const { task, draft } of differing) {
      const message = `The rehearsal of ${idOf(draft.load.target.name)} ended with different rows on the two sides, so the conversion is withheld.`;
      withheld.set(task, tables);
      block(task, [blocker("rehearsal-differs", message, locate(draft.load.sql))]);
    }
    if (differing.length) continue;
    for (const { task, shared } of found) blockers.get(task)?.push(...shared);
    for (const { task, body } of conversions.filter(({ drafts }) => !drafts.length)) {
      blockers
        .get(task)
        ?.push(...body.loads.flatMap((load) => readerBlockers({ load, task, objects: body.objects }, false, moved)));
    }
    return { tables, blockers, stuck, withheld };
  }
}
