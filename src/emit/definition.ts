import type { Column } from "../catalog/types";
import { closed, indent } from "../sql/layout";
import { sqlOf } from "../sql/names";
import { quoteString } from "../sql/strings";
import { columnClauses, governanceKind, tableClauses } from "./definition-grammar";
import type { Definition } from "./types";

type Verb = "CREATE" | "CREATE IF NOT EXISTS" | "CREATE OR ALTER" | "CREATE OR REPLACE";

type Clause = readonly [name: string, sql: string | null];

/** A clause that the grammar lacks comes last. Snowflake then gives an error, where leaving it out would go unnoticed. */
function inOrder(clauses: readonly Clause[], grammar: readonly string[]): string[] {
  const rank = (name: string): number => (grammar.includes(name) ? grammar.indexOf(name) : grammar.length);
  const stated = clauses.filter((clause): clause is readonly [string, string] => !!clause[1]);
  return stated.sort((a, b) => rank(a[0]) - rank(b[0])).map((clause) => clause[1]);
}

const bracketed = (name: string, sql: string | null): Clause => [name, sql && `${name} (${closed(sql.trim())})`];
const option = (name: string, value: string): Clause => [name, `${name} = ${value}`];

const governanceClauses = (governance: readonly string[]): Clause[] =>
  governance.map((sql) => [governanceKind(sql), sql]);

function columnList({ columns, iceberg, refreshMode }: Definition, governed: boolean): string {
  // The reference shows a list with all its types, and one with none. REFRESH USING needs them, even if inferred.
  const typed = columns.every(({ type }) => type && (!type.inferred || refreshMode === "CUSTOM_INCREMENTAL"));
  const line = ({ name, type, collation, comment, governance }: Column): string => {
    const plain = typed && type ? `${name.text} ${type.sql}` : name.text;
    if (!collation && comment === null && !governance.length) return plain;
    const clauses: Clause[] = [
      ["COLLATE", typed && collation ? `COLLATE ${quoteString(collation)}` : null],
      ["COMMENT", comment === null ? null : `COMMENT ${quoteString(comment)}`],
      ...governanceClauses(governed ? governance : []),
    ];
    return [plain, ...inOrder(clauses, columnClauses(iceberg))].join(" ");
  };
  return columns.length ? ` (\n${indent(columns.map(line).join(",\n"))}\n)` : "";
}

function head({ name, transient, iceberg }: Definition, verb: Verb): string {
  const kind = iceberg ? "DYNAMIC ICEBERG TABLE" : transient ? "TRANSIENT DYNAMIC TABLE" : "DYNAMIC TABLE";
  return `${verb === "CREATE IF NOT EXISTS" ? `CREATE ${kind} IF NOT EXISTS` : `${verb} ${kind}`} ${sqlOf(name)}`;
}

/**
 * The whole statement. Iceberg has no IF NOT EXISTS, and externally managed Iceberg no OR ALTER: those become a plain
 * CREATE. CREATE OR ALTER cannot state policies or tags; it keeps those of a table that exists.
 */
export function renderDefinition(definition: Definition, wanted: Verb = "CREATE"): string {
  const { iceberg, targetLag, backfillFrom, startAtStream, startAtTime, user } = definition;
  const lacking =
    (wanted === "CREATE IF NOT EXISTS" && iceberg) || (wanted === "CREATE OR ALTER" && iceberg === "external");
  const verb = lacking ? "CREATE" : wanted;
  const grammar = tableClauses(iceberg);
  // A backfill copies the policies and tags, and forbids stating them. The scripts add a lifecycle policy afterwards.
  const governed = verb !== "CREATE OR ALTER" && !backfillFrom;
  const clauses: Clause[] = [
    targetLag === null
      ? option("SCHEDULER", "DISABLE")
      : option("TARGET_LAG", targetLag.toUpperCase() === "DOWNSTREAM" ? "DOWNSTREAM" : quoteString(targetLag)),
    option("WAREHOUSE", definition.warehouse),
    option("REFRESH_MODE", definition.refreshMode),
    ...definition.properties.map(([name, value]): Clause =>
      name === "PARTITION BY" ? [name, `${name} ${value}`] : option(name, value),
    ),
    bracketed("CLUSTER BY", definition.clusterBy),
    ["COPY GRANTS", verb === "CREATE OR REPLACE" && grammar.includes("COPY GRANTS") ? "COPY GRANTS" : null],
    ...governanceClauses(governed ? definition.governance : []),
    bracketed("FROZEN WHERE", definition.frozenWhere),
    ["BACKFILL FROM", backfillFrom && `BACKFILL FROM ${sqlOf(backfillFrom)}`],
    bracketed("START AT", startAtStream && `STREAM => ${quoteString(sqlOf(startAtStream))}`),
    bracketed("START AT", startAtTime ? `TIMESTAMP => ${startAtTime}` : null),
    ["EXECUTE AS USER", user && `EXECUTE AS USER ${user}`],
  ];
  const query = indent(definition.query.trim());
  const body =
    definition.refreshMode === "CUSTOM_INCREMENTAL" ? `REFRESH USING (\n${query}\n)` : `AS\n${closed(query)}`;
  const options = indent(inOrder(clauses, grammar).join("\n"));
  return `${head(definition, verb)}${columnList(definition, governed)}\n${options}\n${body};`;
}
