/** The statements that made an object what it is. The catalog itself holds only the outcome. */
import type { Catalog, Relation } from "../../catalog/types";
import type { Location } from "../../sql/location";
import { tokenize } from "../../sql/tokens";

export interface Change {
  readonly verb: string;
  /** Its place in the order of the whole input. */
  readonly position: number;
  readonly location: () => Location;
  /** Whether it has these keywords in a row. */
  readonly says: (...keys: string[]) => boolean;
}

const HISTORIES = new WeakMap<Catalog, Map<Relation, Change[]>>();

function histories(catalog: Catalog): Map<Relation, Change[]> {
  const all = new Map<Relation, Change[]>();
  catalog.mentions.forEach(({ verb, names: [name], scope, origin: { script, start, end } }, position) => {
    if (!name || !["CREATE", "DEFINE", "ALTER", "DROP"].includes(verb)) return;
    const says = (...keys: string[]): boolean =>
      tokenize(script.text.slice(start, end)).some((_, i, tokens) =>
        keys.every((key, k) => tokens[i + k]?.key === key),
      );
    const relation = catalog.resolve(name, scope);
    if (!all.has(relation)) all.set(relation, []);
    all.get(relation)?.push({ verb, position, says, location: () => script.locate(start) });
  });
  return all;
}

/** Each CREATE, ALTER and DROP under the relation's name, in order. */
export function historyOf(relation: Relation, catalog: Catalog): readonly Change[] {
  const all = HISTORIES.get(catalog) ?? histories(catalog);
  HISTORIES.set(catalog, all);
  return all.get(relation) ?? [];
}
