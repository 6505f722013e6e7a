/** What a deploy of the patched files does that their reviewer would not see in the diff. */
import { transitiveSources } from "../../ir/lineage";
import { idOf } from "../../sql/names";
import { sentences } from "../../util/wording";
import type { PatchContext } from "../context";
import type { PatchTarget } from "../repository/members";
import { where } from "../repository/statements";
import { isHistory } from "../revision";
import { thingsNeeded } from "./needs";

/** CREATE OR REPLACE of a source reinitializes the dynamic tables that read it. That of a schema drops them. */
function replacements(target: PatchTarget, { references, targets }: PatchContext): string[] {
  const name = idOf(target.name);
  const harm = target.tables.some(({ strategy }) => strategy === "custom-incremental")
    ? `${name} then stops refreshing until it is created again`
    : `${name} then loses the rows that came from it`;
  const underViews = target.sources.flatMap((source) => transitiveSources(source, references.catalog));
  return [...new Set([...thingsNeeded(target, references), ...underViews])].flatMap((thing) => {
    const statement = references.about(thing).findLast(({ head }) => head?.modifiers.has("REPLACE"));
    if (!statement || isHistory(statement) || targets.some(({ relation }) => relation === thing)) return [];
    const kind = statement.head?.kind ?? "";
    const replaces = `${where(statement)} replaces ${idOf(thing.name)} each time that it runs`;
    if (kind === "TABLE") return [`${replaces}. ${harm}. Use CREATE TABLE IF NOT EXISTS or CREATE OR ALTER TABLE.`];
    if (kind !== "SCHEMA" && kind !== "DATABASE") return [];
    return [`${replaces}, and drops all that it holds before a guard can stop it. Use CREATE ${kind} IF NOT EXISTS.`];
  });
}

export function hazardsOf(target: PatchTarget, context: PatchContext): string[] {
  const { relation, tables } = target;
  const name = idOf(target.name);
  const bulk = relation.kind === "table" ? context.references.catalog.bulkGrantsOn(relation) : [];
  const grantees = [...new Set(bulk.map(({ grantee }) => grantee))].join(", ");
  return sentences([
    ...replacements(target, context),
    ...[...context.streams.values()]
      .filter(({ fate, source }) => fate === "moves" && idOf(source) === name)
      .map(
        (stream) =>
          `A deploy that changes the query of ${name} reinitializes it, and ${idOf(stream.name)} then shows every row ` +
          "again. The first deploy may count as a change: try it with EXPLAIN CHANGES.",
      ),
    bulk.length && `Grants on all or future TABLES do not cover ${name}. Grant SELECT ON DYNAMIC TABLE to ${grantees}.`,
    tables.some(({ definition }) => definition.iceberg === "external") &&
      `${name} is externally managed, which has no CREATE OR ALTER. A deploy will not apply later edits to it.`,
  ]);
}
