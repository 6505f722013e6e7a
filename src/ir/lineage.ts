/** What a relation reads, through views and dynamic tables. */
import { isDynamic } from "../catalog/objects";
import type { Catalog, Relation } from "../catalog/types";
import type { Expr } from "../sql/tree";
import { postOrder, reachable } from "../util/graph";
import { viewQuery, type Objects } from "./objects";
import type { Sql } from "./statement-text";
import type { Place } from "./tree";
import { lookedUp } from "./volatile";

/** What the query of a view or a table names. */
function sourcesRead(relation: Relation, catalog: Catalog): Relation[] {
  if (relation.kind !== "view" && relation.kind !== "table") return [];
  return (relation.query?.reads ?? []).map((name) => catalog.resolve(name, relation.scope));
}

const underView = (relation: Relation, catalog: Catalog): Relation[] =>
  viewQuery(relation) ? sourcesRead(relation, catalog) : [];

/** The relations and, under each view, all that it reads, nearest first. Streams are not looked through. */
export function throughViews(relations: readonly Relation[], catalog: Catalog): Relation[] {
  if (!relations.some(viewQuery)) return [...new Set(relations)];
  return [...reachable(relations, (each) => underView(each, catalog))];
}

/** The same for one relation, with each after what it reads. */
export function transitiveSources(relation: Relation, catalog: Catalog): Relation[] {
  return viewQuery(relation) ? postOrder([relation], (each) => underView(each, catalog)) : [relation];
}

/** What some statements name, with the views and temporary tables that are inlined into them. */
export interface Usage {
  /** Those statements and definitions. */
  readonly texts: readonly Sql[];
  /** Each call in them, and each variable and sequence. */
  readonly calls: readonly Expr[];
  readonly stages: readonly Place[];
  /** Each read of an object that is not inlined. */
  readonly tables: readonly { readonly relation: Relation; readonly at: Place }[];
}

/** All that the statements read, through views and SQL functions too. */
export function reachedBy({ tables, calls }: Usage, objects: Objects): Relation[] {
  const named = [...tables.map(({ relation }) => relation), ...lookedUp(calls, objects)];
  return postOrder(named, (each) => underView(each, objects.catalog));
}

export function readsStream(relation: Relation, catalog: Catalog): boolean {
  return transitiveSources(relation, catalog).some(({ kind }) => kind === "stream");
}

/** The relation and all that feeds it, through the views and dynamic tables that `follows` accepts. */
export function feeding(relation: Relation, catalog: Catalog, follows?: (through: Relation) => boolean): Relation[] {
  const isFollowed = (each: Relation): boolean =>
    (each.kind === "view" || isDynamic(each)) && !!each.query?.reads && (follows?.(each) ?? true);
  if (!isFollowed(relation)) return [relation];
  return [...reachable([relation], (each) => (isFollowed(each) ? sourcesRead(each, catalog) : []))];
}
