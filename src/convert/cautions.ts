/** What the user should know about a load that converts. */
import { ranOnce } from "../catalog/chronology";
import { isGroupingSets } from "../dialect/calls";
import { builtin } from "../dialect/functions";
import { columnsOf } from "../ir/columns";
import { feeding } from "../ir/lineage";
import { tablesOf } from "../normalize/load";
import { placeOf } from "../sql/location";
import { idOf } from "../sql/names";
import { listOf, sentences } from "../util/wording";
import { manualWrites, placesOf } from "./neighbours";
import type { Context } from "./types";

/** Only the first doubt about each table, since one look in the account settles them all. */
function doubts({ load, objects: { catalog }, task }: Context): string[] {
  const sources = load.streams.flatMap(({ source }) => feeding(source, catalog));
  return [load.target, ...sources].flatMap((table) => {
    const doubt = catalog
      .doubtsAbout(table)
      .find(
        ({ by, label, verbs }) =>
          (by.kind !== "task" || by.task !== task) &&
          (table === load.target || verbs.some((verb) => verb !== "insert" && verb !== "load")) &&
          !catalog.writersOf(table, task).some((write) => write.label === label && write.verbs.join() === verbs.join()),
      );
    if (!doubt) return [];
    const { label, location, doing } = doubt;
    const harm =
      table === load.target
        ? "a dynamic table would refuse the write"
        : "a SELECT would lose or restate those rows too";
    return `Check that ${label} (${placeOf(location)}) leaves ${idOf(table.name)} alone: it ${doing}. If it does not, ${harm}.`;
  });
}

export function cautions(context: Context): string[] {
  const { load, objects } = context;
  const { catalog } = objects;
  const target = idOf(load.target.name);
  // A versioned migration has run, and will not run again.
  const byHand = manualWrites(context).filter(({ by, location }) => by.kind === "procedure" || !ranOnce(location));
  const unknown = new Set<string>();
  for (const call of load.calls) {
    if (call.kind !== "call" || builtin(call.name) || isGroupingSets(call)) continue;
    if (!objects.functionNamed(call.path)) unknown.add(call.name);
  }
  const undefinedSources = tablesOf(load).filter(
    (relation) => relation.kind === "undefined" && relation !== load.target && !columnsOf(relation, catalog),
  );
  const warnings = [
    byHand[0] &&
      `${target} is also written outside any task (${placesOf(byHand)}). A dynamic table takes no such writes, so they will fail after the cutover, and patch leaves ${target} out while a deployed file writes rows of its own to it.`,
    ...doubts(context),
    unknown.size > 0 &&
      `The input does not define ${listOf([...unknown])}, taken here to be scalar, and to give the same result for the same arguments. Write its name in full if it is not in the schema of ${target}.`,
    undefinedSources.length > 0 &&
      `The input does not define ${listOf(undefinedSources.map(({ name }) => idOf(name)))}, taken here to be a table that a dynamic table can read, with no collation on its columns.`,
  ];
  return sentences(warnings);
}
