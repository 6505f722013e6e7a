import type { Column } from "../catalog/types";
import type { DataType } from "../sql/data-types";
import type { Identifier } from "../sql/names";

/** A column with no constraint and no default. */
export function plainColumn(name: Identifier, type: DataType | null): Column {
  const absent = { default: null, computed: null, collation: null, comment: null };
  return { name, type, notNull: false, identity: false, governance: [], ...absent };
}
