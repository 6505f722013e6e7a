/** The new tables among each other: who reads whom, and the refresh mode and lag that follow from it. */
import { isDynamic } from "../catalog/objects";
import type { Catalog, Relation, Task } from "../catalog/types";
import type { DynamicTableGraph } from "../check/graph";
import { isPort, type Drafted } from "../convert/types";
import type { Feed, RefreshMode } from "../emit/types";
import { feeding, transitiveSources } from "../ir/lineage";
import { parseLag } from "../snowflake/lag";
import { applyEdits } from "../sql/edits";
import { idOf, sqlOf, type Name } from "../sql/names";
import { parseStatement } from "../sql/parse";
import { renameEdits, renameTables, unhideEdits } from "../sql/rename";
import { ensure } from "../util/collections";

/** The tasks that it replaces. */
export const tasksOf = ({ task, partners }: Drafted): Task[] => [task, ...partners];

export const isView = ({ kind }: Relation): boolean => kind === "view";

export interface Mode {
  readonly mode: RefreshMode;
  /** What forces FULL. */
  readonly cause: string | null;
}

/** The tables that convert, as they stand at one point of the planning. */
export class Tables {
  private readonly byTarget = new Map<Relation, Drafted>();
  private readonly feeds = new Map<Drafted, Feed & { upstream: Feed[] }>();
  private readonly modes = new Map<Drafted, Mode>();

  /** The drafts come upstream first. `existing` gives the input's own dynamic tables, which few plans need. */
  constructor(
    readonly drafts: readonly Drafted[],
    private readonly catalog: Catalog,
    private readonly existing: () => DynamicTableGraph,
  ) {
    for (const draft of drafts) this.byTarget.set(draft.load.target, draft);
    for (const draft of drafts) this.modes.set(draft, this.decideMode(draft));
  }

  replacing(relation: Relation): Drafted | undefined {
    return this.byTarget.get(relation);
  }

  /** The new tables that it reads by name. */
  upstream(draft: Drafted): Drafted[] {
    return draft.sources.map((source) => this.byTarget.get(source)).filter((table) => table !== undefined);
  }

  /** The streams of those, and of the tables above them. */
  feedsAbove(draft: Drafted): Feed[] {
    const feedOf = (table: Drafted) =>
      ensure(this.feeds, table, () => ({ streams: table.load.streams.map(({ name }) => name), upstream: [] }));
    if (!this.feeds.size)
      for (const table of this.drafts) feedOf(table).upstream.push(...this.upstream(table).map(feedOf));
    return this.upstream(draft).map(feedOf);
  }

  /** The dynamic tables, existing or planned, beneath a view. */
  behind(view: Relation): Relation[] {
    const beneath = isView(view) ? transitiveSources(view, this.catalog) : [];
    return beneath.filter((inner) => isDynamic(inner) || this.byTarget.has(inner));
  }

  /** What it reads by name, and the dynamic tables beneath those. */
  throughViews({ sources }: Drafted): readonly Relation[] {
    return sources.some(isView) ? sources.flatMap((source) => [source, ...this.behind(source)]) : sources;
  }

  modeOf(draft: Drafted): Mode {
    return this.modes.get(draft) ?? this.decideMode(draft);
  }

  private decideMode(draft: Drafted): Mode {
    if (isPort(draft)) return { mode: "CUSTOM_INCREMENTAL", cause: null };
    const withholds = (source: Relation): boolean => {
      const planned = this.byTarget.get(source);
      if (!planned) return isDynamic(source) && this.existing().withholdsChanges(source);
      return this.modes.get(planned)?.mode === "FULL" && !planned.refreshing.derivesKey;
    };
    const blocking = this.throughViews(draft).find(withholds);
    const cause =
      draft.refreshing.fullBecause ?? (blocking ? `the full refresh of ${idOf(blocking.name)} upstream` : null);
    return { mode: cause ? "FULL" : (draft.choices.refreshMode ?? "INCREMENTAL"), cause };
  }

  /** The query over the new tables upstream, with each view over a dynamic table behind a refresh boundary. */
  rewired(query: string, draft: Drafted): string {
    if (!draft.sources.some((source) => isView(source) || this.byTarget.has(source))) return query;
    const changes = new Map<string, Name | string>();
    for (const source of draft.sources) {
      const name = draft.objects.nameOf(source);
      const shadow = this.byTarget.get(source)?.name;
      if (shadow || this.behind(source).length)
        changes.set(idOf(name), shadow ?? `DYNAMIC_TABLE_REFRESH_BOUNDARY(${sqlOf(name)})`);
    }
    const rename = ({ name, boundary }: { name: Name; boundary: boolean }): Name | string | null => {
      const change = changes.get(idOf(name)) ?? null;
      return boundary && typeof change === "string" ? null : change;
    };
    if (!changes.size) return query;
    const shadows = this.upstream(draft).map(({ name }) => name);
    const tree = parseStatement(query);
    const edits = unhideEdits(tree, shadows);
    return edits.length ? renameTables(applyEdits(query, edits), rename) : applyEdits(query, renameEdits(tree, rename));
  }
}

/** The longest lag among the existing dynamic tables that it reads, which its own may not undercut. */
export function lagFloor(draft: Drafted): { seconds: number; of: Relation } | null {
  if (!draft.sources.some((source) => isView(source) || isDynamic(source))) return null;
  const lags = draft.sources
    .flatMap((source) => feeding(source, draft.objects.catalog, isDynamic))
    .filter(isDynamic)
    .flatMap((table) => {
      const seconds = parseLag(table.properties.TARGET_LAG ?? "");
      return typeof seconds === "number" ? [{ seconds, of: table }] : [];
    });
  return lags.sort((a, b) => b.seconds - a.seconds)[0] ?? null;
}
