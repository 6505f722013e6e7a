/** Conditions on the rows of SHOW STREAMS. They ignore case, since a catalog-linked database may store lower case. */
import { dotted, unquoted } from "../../findings/probes/lookups";
import type { Pipeline } from "../../plan/types";
import { append } from "../../util/collections";
import { idOf, type Name } from "../../sql/names";

export const STREAM_NAME = `"database_name" || '.' || "schema_name" || '.' || "name"`;

/** The reference does not say how far SHOW STREAMS qualifies a name, so a shorter one counts. */
function isNamed(shown: string, name: Name): string {
  return `ENDSWITH(UPPER('.' || ${dotted(name)}), UPPER('.' || ${unquoted(shown)}))`;
}

export const isOn = (source: Name): string => isNamed('"table_name"', source);

/** `base_tables` lists the tables under a view, with commas between them. */
function isOnViewOver(table: Name): string {
  const listed = `REPLACE(${unquoted('"base_tables"')}, ', ', ',')`;
  return `CONTAINS(UPPER(',' || ${listed} || ','), UPPER(',' || ${dotted(table)} || ','))`;
}

/** Finds the names of the objects that are tied to a table. */
export function byTable<Item extends { readonly name: Name }>(
  items: readonly Item[],
  ties: (item: Item) => readonly Name[],
) {
  const groups = new Map<string, Name[]>();
  for (const item of items) for (const id of ties(item).map(idOf)) append(groups, id, item.name);
  return (table: Name): Name[] => groups.get(idOf(table)) ?? [];
}

/**
 * Gives the condition that a stream which the plan does not know reads a target, itself or through a view. A stream
 * stays with the old table when that is renamed, so such a one would fall silent.
 */
export function unknownStreamTest({ tables, streams }: Pipeline): (target: Name) => string {
  const views = new Set(
    tables.flatMap(({ sources }) => sources.flatMap(({ name, kind }) => (kind === "view" ? idOf(name) : []))),
  );
  const onViews = streams.filter(({ source }) => views.has(idOf(source))).map(({ name }) => name);
  const streamsOn = byTable(streams, ({ source }) => [source]);
  return (target) => {
    const known = [...streamsOn(target), ...onViews];
    const reads = `(${isOn(target)}\n  OR ${isOnViewOver(target)})`;
    return [reads, ...known.map((name) => `NOT ${isNamed(STREAM_NAME, name)}`)].join("\n  AND ");
  };
}
