import type { Catalog, Relation, Stream, Table, Task } from "../../src/catalog/types";
import { idOf, parseName } from "../../src/sql/names";
import { fixturesIn } from "../support/fixtures";

export const fixture = fixturesIn("catalog");

export function relationIn(catalog: Catalog, name: string, file = "input.sql"): Relation {
  return catalog.resolve(parseName(name)!, { database: null, schema: null, file });
}

export const tableIn = (catalog: Catalog, name: string, file?: string) => relationIn(catalog, name, file) as Table;
export const streamIn = (catalog: Catalog, name: string, file?: string) => relationIn(catalog, name, file) as Stream;
export const ids = (objects) => objects.map(({ name }) => idOf(name));
export const columnsOf = (table: Table) => table.columns?.map(({ name }) => name.value);

export function taskIn(catalog: Catalog, name: string): Task {
  return catalog.tasks.find((task) => task.name.at(-1)!.value === name && !task.supersededAt)!;
}

/** Such as "task PURGE: delete". */
export function writers(catalog: Catalog, relation: Relation, asker?: Task): string[] {
  return catalog.writersOf(relation, asker).map(({ label, verbs }) => `${label}: ${verbs.join(" ")}`);
}
