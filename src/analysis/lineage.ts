/** What lies beneath views. */
import type { Catalog, Relation } from "../catalog/types";
import { tablesRead } from "../sql/walk";
import { viewQuery } from "./objects";

/** The relation and all that it reads through views, each after what it reads. Streams are not looked through. */
export function beneath(relation: Relation, catalog: Catalog, seen = new Set<Relation>()): Relation[] {
  if (seen.has(relation)) return [];
  seen.add(relation);
  const tree = viewQuery(relation)?.tree;
  if (!tree || relation.kind !== "view") return [relation];
  const read = tablesRead(tree).map(({ name }) => catalog.resolve(name, relation.scope));
  return [...read.flatMap((inner) => beneath(inner, catalog, seen)), relation];
}

export function readsStream(relation: Relation, catalog: Catalog): boolean {
  return beneath(relation, catalog).some(({ kind }) => kind === "stream");
}
