/** Copies of one name in sibling folders. An account holds only one of them, so no script may hold two. */
import { foldersAbove } from "../catalog/names/places";
import type { Task } from "../catalog/types";
import type { Drafted } from "../convert/types";
import { blocker } from "../findings";
import type { Blocker } from "../findings/types";
import { placeOf } from "../sql/location";
import { idOf } from "../sql/names";
import { append, groupBy } from "../util/collections";

const PRODUCTION = /(?<![a-z])(?<!(?:non|pre).)(prd|prod|production)(?![a-z])[^/]*\/?$/i;

/** Of a folder's tasks, the part that must be copies for it to count as an environment. */
const LEAST_SHARE = 1 / 3;

const repeated = <Item>(items: readonly Item[], key: (item: Item) => unknown): Item[][] =>
  [...groupBy(items, key).values()].filter((group) => group.length > 1);

/** A blocker for each task whose name, or whose table's, another task of its pipeline has too. */
export function copiesThatMeet(drafts: readonly Drafted[], pipelineOf: (task: Task) => unknown): Map<Task, Blocker> {
  const tasks = [...new Set(drafts.map(({ task }) => task))];
  const named = [
    ...drafts.map(({ task, load }) => ({ task, name: idOf(load.target.name) })),
    ...tasks.map((task) => ({ task, name: `Task ${idOf(task.name)}` })),
  ];
  const meeting = repeated(named, ({ name }) => name).flatMap((copies) =>
    repeated(copies, ({ task }) => pipelineOf(task)),
  );
  return new Map(
    meeting.flatMap((copies) =>
      copies.map(({ task, name }, at) => {
        const other = placeOf(copies[at ? 0 : 1]?.task.location ?? task.location);
        const message = `${name} has another definition at ${other}, and both would move in one pipeline.`;
        return [task, blocker("several-copies", message, task.location)] as const;
      }),
    ),
  );
}

type Defined = Pick<Task, "name" | "location">;

interface Environments<T> {
  /** The tasks that have a copy. */
  readonly copies: readonly T[];
  /** Folders, which end in a slash, or files. */
  readonly kept: readonly string[];
  readonly others: readonly string[];
}

/** The file, and each folder around it, outermost first. */
export const placesOf = ({ location: { file } }: Defined): string[] => [...foldersAbove(file).reverse(), file];

/** For each name, one copy is kept: that of the folder with most tasks, where production's count twice. */
export function environmentsOf<T extends Defined>(tasks: readonly T[]): Environments<T> {
  const groups = repeated(tasks, ({ name }) => idOf(name));
  const held = new Map<string, T[][]>();
  for (const copies of groups) {
    const paths = copies.map(placesOf);
    const fork = paths[0]?.findIndex((place, depth) => paths.some((path) => path[depth] !== place)) ?? -1;
    for (const place of new Set(paths.flatMap((path) => path[fork] ?? []))) append(held, place, copies);
  }
  const sizes = groupBy(groups.length ? tasks.flatMap(placesOf) : [], (place) => place);
  const merit = (place: string): number => (sizes.get(place)?.length ?? 0) * (PRODUCTION.test(place) ? 2 : 1);
  const kept = new Set<string>();
  const others = new Set<string>();
  const settled = new Set<T[]>();
  for (const [place, own] of [...held].sort(([a], [b]) => merit(b) - merit(a))) {
    if (own.some((copies) => settled.has(copies))) others.add(place);
    else {
      kept.add(place);
      for (const copies of own) settled.add(copies);
    }
  }
  // A folder with a stray copy among tasks of its own is no environment: only what is around the copy goes.
  const copied = groupBy(groups.flat().flatMap(placesOf), (place) => place);
  const isEnvironment = (place: string): boolean =>
    (copied.get(place)?.length ?? 0) >= LEAST_SHARE * (sizes.get(place)?.length ?? 0);
  const left = new Set(
    groups.flat().flatMap((task) => {
      const path = placesOf(task);
      const from = path.findIndex((place) => others.has(place));
      return from < 0 ? [] : (path.slice(from).find(isEnvironment) ?? task.location.file);
    }),
  );
  const isOutermost = (place: string): boolean =>
    !foldersAbove(place).some((folder) => folder !== place && left.has(folder));
  return { copies: groups.flat(), kept: [...kept].filter(isOutermost), others: [...left].filter(isOutermost) };
}
