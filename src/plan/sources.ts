/** What Snowflake asks of the tables that a dynamic table reads, beyond what it asks of a stream's source. */
import { policiesIn } from "../catalog/ddl/governance";
import type { Relation, Table } from "../catalog/types";
import { isPort, type Drafted } from "../convert/types";
import { transitiveSources } from "../ir/lineage";
import { idOf } from "../sql/names";
import { listOf, sentences } from "../util/wording";
import { isView } from "./tables";

function throughViews(relations: readonly Relation[], { objects }: Drafted): readonly Relation[] {
  if (!relations.some(isView)) return relations;
  return [...new Set(relations.flatMap((relation) => transitiveSources(relation, objects.catalog)))];
}

/** The tables and views that the query reads, by name or through views. */
export const sourcesThroughViews = (draft: Drafted): readonly Relation[] => throughViews(draft.sources, draft);

/** The tables whose deletes a port reads. CHANGES(INFORMATION => APPEND_ONLY) ignores keys, so it has none. */
export function changedTables(draft: Drafted): Relation[] {
  if (!isPort(draft)) return [];
  const sources = new Set(draft.load.streams.filter(({ mode }) => mode === "standard").map(({ source }) => source));
  return throughViews([...sources], draft).filter(({ kind }) => kind !== "view");
}

const isTable = (relation: Relation): relation is Table => relation.kind === "table";

/** A sentence for each source whose RELY primary key makes CHANGES() identify rows by that key. */
function relyEffects(draft: Drafted): string[] {
  return changedTables(draft)
    .filter(isTable)
    .filter(({ keys }) => keys.some(({ kind, rely }) => rely && kind === "PRIMARY KEY"))
    .map(
      ({ name }) =>
        `${idOf(name)} has a RELY primary key, so CHANGES() cancels a DELETE against a later INSERT of the same key.`,
    );
}

/** An INSERT records each change, and so would lose both. A MERGE often ends in the same rows without them. */
const recordsEachChange = ({ load }: Drafted): boolean => load.sql.tree.kind === "insert";

export function sourceFaults(draft: Drafted): string[] {
  return (recordsEachChange(draft) ? relyEffects(draft) : []).map(
    (effect) =>
      `${effect} ${idOf(draft.load.target.name)} would lose both rows. Set the key to NORELY, or keep the task.`,
  );
}

function policiesOn(relation: Relation): readonly string[] {
  if (relation.kind === "view") return relation.policies;
  if (!isTable(relation)) return [];
  const governed = [relation, ...(relation.columns ?? []), ...relation.addedColumns].filter(
    ({ governance }) => governance.length,
  );
  return governed.flatMap(({ governance }) => governance.flatMap(policiesIn));
}

/** `full` says that the table needs full refreshes, which read no change history. */
export function sourceWarnings(draft: Drafted, full: boolean): string[] {
  const [name, { catalog }] = [idOf(draft.name), draft.objects];
  const ofSource = (source: Relation): string[] => {
    const policies = [...new Set(policiesOn(source))];
    return sentences([
      !full &&
        isTable(source) &&
        catalog.retentionOf(source) === 0 &&
        `${idOf(source.name)} has a retention of 0 days, and ${name} cannot refresh incrementally without one. Set DATA_RETENTION_TIME_IN_DAYS to 1 or more on that table first.`,
      policies.length > 0 &&
        `${idOf(source.name)} is read through the ${policies.length > 1 ? "policies" : "policy"} ${listOf(policies)}.` +
          (full ? "" : ` Snowflake may refuse to refresh ${name} incrementally if a policy has a subquery.`) +
          (isPort(draft) ? "" : " When a policy's answer changes, old rows change too, where the task left them."),
    ]);
  };
  const advice =
    "If the MERGE must see both, set the key to NORELY. Otherwise accept rely_keys in the config: preflight fails until then.";
  return [
    ...sourcesThroughViews(draft).flatMap(ofSource),
    ...relyEffects(draft).map((effect) => `${effect} ${advice}`),
  ];
}
