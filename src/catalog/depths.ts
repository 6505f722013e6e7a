/** Bounds how deep views and derived tables stand on one another, so that all later code may recurse through them. */
import { idOf } from "../sql/names";
import type { Mutable } from "../util/collections";
import { postOrder } from "../util/graph";
import type { Resolver } from "./resolver";
import type { Relation, Table, View } from "./types";

const MAX_DEPTH = 100;

/** A table that lists its columns with their types is known without its query. */
function restsOnQuery(relation: Relation): relation is View | Table {
  if (relation.kind !== "table") return relation.kind === "view";
  return relation.query !== null && !relation.columns?.every(({ type }) => type);
}

/** Makes the queries past the limit unreadable. */
export function limitDepths(relations: readonly Relation[], resolver: Resolver): void {
  const derived = relations.filter(restsOnQuery);
  if (derived.length <= MAX_DEPTH) return;
  const depths = new Map<Relation, number>();
  const below = (relation: View | Table) => resolver.readBy(relation).filter(restsOnQuery);
  for (const relation of postOrder(derived, below)) {
    const depth = 1 + below(relation).reduce((deepest, each) => Math.max(deepest, depths.get(each) ?? 0), 0);
    depths.set(relation, depth);
    if (depth <= MAX_DEPTH || !relation.query) continue;
    const message = `${idOf(relation.name)} stands on more than ${MAX_DEPTH} levels of views and derived tables`;
    const problem = { message, location: relation.location, cause: "limit" } as const;
    (relation as Mutable<View | Table>).query = { snippet: relation.query.snippet, tree: null, reads: null, problem };
  }
}
