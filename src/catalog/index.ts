import type { Name } from "../sql/names";
import { append, once } from "../util/collections";
import { bulkGrantsOn } from "./ddl/grants";
import { collationAt, retentionOf } from "./ddl/parameters";
import { limitDepths } from "./depths";
import { link } from "./link";
import { Migrations } from "./migrations";
import { searchOtherFiles } from "./other-files";
import { replay } from "./replay";
import type { Catalog, CatalogOptions, OtherFile, Problem, Relation, Script, Stream, Table, View } from "./types";

/** Called for each script as it is read, and then for each task as its body is followed. */
export type ReadingProgress = (done: number, total: number, what: "scripts" | "tasks") => void;

/** Reads the scripts into one catalog. `problems` are those met while the files were opened. */
export function buildCatalog(
  scripts: readonly Script[],
  options: CatalogOptions,
  problems: readonly Problem[] = [],
  others: Iterable<OtherFile> = [],
  onProgress?: ReadingProgress,
  migrations = new Migrations(
    scripts.map(({ file, text }) => ({ path: file, text })),
    options.migrationTool,
  ),
): Catalog {
  let done = 0;
  const estate = replay(scripts, options, migrations, () => onProgress?.(done++, scripts.length, "scripts"));
  const { tasks, resolver, accesses } = link(estate, (index) => onProgress?.(index, estate.allTasks.length, "tasks"));
  searchOtherFiles(others, estate, { tasks, resolver, accesses });
  const relations = estate.relations.values().filter(({ kind }) => kind !== "undefined");
  limitDepths(relations, resolver);

  const isCatalogLinked = (name: Name): boolean => name.length === 3 && !!estate.linkedDatabases.get(name.slice(0, 1));
  const streams = new Map<Relation, Stream[]>();
  for (const relation of relations) {
    if (relation.kind === "stream") append(streams, relation.source, relation);
    if (relation.kind === "table" && isCatalogLinked(relation.name)) relation.iceberg = "external";
  }
  const dependants = once(() => {
    const readers = new Map<Relation, (View | Table)[]>();
    for (const relation of relations) {
      if (relation.kind !== "view" && (relation.kind !== "table" || relation.variety !== "dynamic")) continue;
      for (const read of resolver.readBy(relation)) append(readers, read, relation);
    }
    return readers;
  });

  return {
    tasks,
    relations,
    problems: [...problems, ...estate.problems],
    migrations,
    mentions: estate.mentions,
    resolve: (name, scope, notes) => resolver.resolve({ name, scope }, notes),
    resolveFunction: (name, scope) => resolver.resolveFunction({ name, scope }),
    writersOf: (relation, asker) => accesses.writes.of(relation, asker),
    readersOf: (relation) => accesses.readersOf(relation),
    doubtsAbout: (relation) => accesses.doubtsAbout(relation),
    consumersOf: (stream, asker) => accesses.consumers.of(stream, asker),
    streamsOn: (relation) => streams.get(relation) ?? [],
    dependantsOf: (relation) => dependants().get(relation) ?? [],
    bulkGrantsOn: ({ name }) => bulkGrantsOn(estate, "TABLES", name),
    collationAt: (name) => collationAt(estate, name),
    retentionOf: (table) => retentionOf(estate, table),
    isCatalogLinked,
  };
}
