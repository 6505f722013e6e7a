import type { Catalog, Relation, Scope, StoredQuery, UserFunction } from "../catalog/types";
import { idOf, type Name } from "../sql/names";

/** The objects that one task names, each under the one full name that its rewritten SQL uses. */
export class Objects {
  private readonly names = new Map<Relation, Name>();
  private readonly relations = new Map<string, Relation>();
  private readonly functions = new Map<string, UserFunction>();
  /** What the user should know about how names were bound. */
  readonly notes = new Set<string>();

  constructor(readonly catalog: Catalog) {}

  resolve(written: Name, scope: Scope): Relation {
    const relation = this.catalog.resolve(written, scope, this.notes);
    this.nameOf(relation, written);
    return relation;
  }

  /** A use may say more than the definition does, where that has no context of its own. */
  nameOf(relation: Relation, written: Name = []): Name {
    let name = this.names.get(relation);
    if (!name) {
      name = written.length > relation.name.length ? written : relation.name;
      this.names.set(relation, name);
      this.relations.set(idOf(name), relation);
    }
    return name;
  }

  /** The relation behind a name that `nameOf` gave. */
  named(name: Name): Relation {
    const relation = this.relations.get(idOf(name));
    if (!relation) throw new Error(`${idOf(name)} was never resolved`);
    return relation;
  }

  resolveFunction(written: Name, scope: Scope): UserFunction | null {
    const found = this.catalog.resolveFunction(written, scope);
    if (found) for (const name of [written, found.name]) this.functions.set(idOf(name), found);
    return found;
  }

  get namesFunctions(): boolean {
    return this.functions.size > 0;
  }

  functionNamed(name: Name): UserFunction | undefined {
    return this.functions.size ? this.functions.get(idOf(name)) : undefined;
  }
}

/** The query that a view reads through. A materialized view holds rows of its own, as a table does. */
export function viewQuery(relation: Relation): StoredQuery | null {
  return relation.kind === "view" && !relation.materialized ? relation.query : null;
}
