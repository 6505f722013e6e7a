/** What a dynamic table takes over from the table that it replaces. */
import type { Column, Grant, Table } from "../catalog/types";
import { listOf } from "../util/wording";
import { identifierOf, idOf, type Name } from "../sql/names";
import { tokenize } from "../sql/tokens";
import { columnChanges, namesWhere, tableChanges } from "./definition-changes";
import { columnClauses, governanceKind, tableClauses } from "./definition-grammar";
import { icebergColumns, icebergProperties, withPrecision, type DefinitionNotes } from "./definition-iceberg";
import type { Definition } from "./types";

export interface Inheritance extends DefinitionNotes {
  readonly parts: Pick<Definition, "transient" | "columns" | "iceberg" | "properties" | "clusterBy" | "governance">;
}

interface Replacement {
  /** Null for a helper table, and where the input lacks the old table's DDL. */
  readonly target: Table | null;
  /** Of the new table. */
  readonly name: Name;
  /** Without those that are dropped. */
  readonly columns: readonly Column[];
  /** Asked for with --iceberg. */
  readonly iceberg?: boolean;
  readonly backfills?: boolean;
  readonly bulkGrants?: readonly Grant[];
}

const CARRIED = new Set(
  `EXTERNAL_VOLUME,TARGET_FILE_SIZE,PARTITION BY,PATH_LAYOUT,ICEBERG_VERSION,TABLE_PROPERTIES,DATA_RETENTION_TIME_IN_DAYS,
  MAX_DATA_EXTENSION_TIME_IN_DAYS,COMMENT,ROW_TIMESTAMP`.split(/,\s*/),
);

/** Which of the columns a list of expressions reads. */
function columnsIn(sql: string, names: ReadonlySet<string>): string[] {
  if (!names.size) return [];
  const tokens = tokenize(sql);
  const read = tokens.filter(
    ({ kind }, i) => (kind === "word" || kind === "quoted") && tokens[i + 1]?.key !== "(" && tokens[i - 1]?.key !== ":",
  );
  return [...new Set(read.map((token) => identifierOf(token).value))].filter((name) => names.has(name));
}

/** The stored names of the columns that the new table lacks, and where to note what that changes. */
interface Carrying {
  readonly dropped: ReadonlySet<string>;
  readonly notes: DefinitionNotes;
}

/** A policy is never left out: a CREATE that fails is better than unprotected data. */
function carryGovernance(governance: readonly string[], owner: string, grammar: readonly string[], carrying: Carrying) {
  const { dropped, notes } = carrying;
  return governance.filter((sql) => {
    const kind = governanceKind(sql);
    const what = `${kind.toLowerCase()} of ${owner}`;
    const missing = kind.endsWith("POLICY") ? columnsIn(/\([^]*/.exec(sql)?.[0] ?? "", dropped) : [];
    if (!grammar.includes(kind) && kind === "CONTACT") {
      notes.changes.push(`The ${what} does not carry over.`);
      return false;
    }
    if (!grammar.includes(kind)) {
      notes.faults.push(
        `This kind of dynamic table cannot be created with the ${what}, so its rows would be unprotected.`,
      );
    } else if (/\bUNKNOWN_(POLICY|TAG)\b/i.test(sql)) {
      notes.warnings.push(
        `The export hides the ${what} as #UNKNOWN_${kind === "TAG" ? "TAG" : "POLICY"}, so the CREATE will fail. ` +
          "Export the table again with a role that can see it.",
      );
    } else if (missing.length) {
      notes.faults.push(
        `The ${what} reads the dropped column ${listOf(missing)}. Keep the column, or change the policy.`,
      );
    }
    return true;
  });
}

function backfillFaults(target: Table | null, iceberg: Definition["iceberg"], dropped: ReadonlySet<string>): string[] {
  if (iceberg)
    return ["A dynamic Iceberg table cannot be backfilled, so it could not start from the old table's rows."];
  if (!target) return [];
  const old = idOf(target.name);
  if (target.variety !== "plain" && target.variety !== "dynamic") {
    return [`BACKFILL FROM takes only a regular or dynamic table, and ${old} is ${target.variety}.`];
  }
  return dropped.size
    ? [`BACKFILL FROM needs every column of ${old}, so ${listOf([...dropped])} cannot be dropped.`]
    : [];
}

/** Whether a CLUSTER BY or PARTITION BY can stay. `sql` has its brackets. */
function keepsLayout(clause: string, sql: string, grammar: readonly string[], { dropped, notes }: Carrying): boolean {
  const missing = columnsIn(sql, dropped);
  if (missing.length)
    notes.warnings.push(`${clause} ${sql} reads the dropped column ${listOf(missing)}, and is left out.`);
  else if (!grammar.includes(clause))
    notes.changes.push(`${clause} ${sql} is left out: this kind of dynamic table has none.`);
  return !missing.length && grammar.includes(clause);
}

function typedColumns({ target, columns }: Replacement, iceberg: Definition["iceberg"], notes: DefinitionNotes) {
  const structured = namesWhere(columns, ({ type }) => type?.family === "structured");
  if (structured && !iceberg) notes.faults.push(`A dynamic table cannot hold the structured type of ${structured}.`);
  if (structured && iceberg) {
    notes.warnings.push(
      `Snowflake's pages disagree on whether a dynamic Iceberg table can hold the structured type of ${structured}.`,
    );
  }
  const untyped = namesWhere(columns, ({ type }) => !type);
  if (untyped && columns.some(({ type }) => type)) {
    notes.changes.push(`The input gives no type for ${untyped}, so all columns take their types from the query.`);
  }
  if (target?.iceberg) return columns.map(withPrecision);
  return iceberg ? icebergColumns(columns, notes) : columns;
}

export function inherit(input: Replacement): Inheritance {
  const { target, name, backfills, bulkGrants = [] } = input;
  const iceberg = target?.iceberg ?? (input.iceberg ? "managed" : null);
  const grammar = tableClauses(iceberg);
  const dropped = new Set(
    target?.columns?.filter((column, at) => column !== input.columns[at]).map(({ name }) => name.value),
  );
  if (dropped.size) for (const column of input.columns) dropped.delete(column.name.value);
  const notes: DefinitionNotes = {
    changes: [...columnChanges(input.columns), ...(target ? tableChanges(target, bulkGrants) : [])],
    warnings: [],
    faults: backfills ? backfillFaults(target, iceberg, dropped) : [],
  };
  if (backfills && input.columns.some(({ computed }) => computed !== null)) {
    notes.warnings.push(
      "Snowflake's documentation does not say whether BACKFILL FROM takes a table with virtual columns.",
    );
  }
  const expiry = backfills && target?.governance.find((sql) => governanceKind(sql) === "STORAGE LIFECYCLE POLICY");
  if (expiry) {
    notes.warnings.push(
      `BACKFILL FROM does not copy a lifecycle policy, so 2_create.sql runs ${expiry.replace("WITH", "ADD")} on ${idOf(name)}.`,
    );
  }
  const carrying = { dropped, notes };
  // A backfill copies the other policies and the tags by itself.
  const carry = (governance: readonly string[], owner: string, clauses: readonly string[]): readonly string[] =>
    backfills ? governance : carryGovernance(governance, owner, clauses, carrying);
  const columnGrammar = columnClauses(iceberg);
  const columns = typedColumns(input, iceberg, notes).map((column) =>
    column.governance.length
      ? { ...column, governance: carry(column.governance, `column ${column.name.value}`, columnGrammar) }
      : column,
  );
  const carries = ([option, sql]: readonly [string, string]): boolean =>
    CARRIED.has(option) && (option !== "PARTITION BY" || keepsLayout(option, sql, grammar, carrying));
  const clusterBy = target?.clusterBy ?? null;
  const properties: Readonly<Record<string, string>> = {
    ...Object.fromEntries(Object.entries(target?.properties ?? {}).filter(carries)),
    ...(iceberg && icebergProperties(target, name, columns, notes)),
  };
  if (iceberg && target?.transient)
    notes.changes.push("The table is no longer transient: a dynamic Iceberg table cannot be.");
  const parts = {
    transient: !iceberg && (target?.transient ?? false),
    columns,
    iceberg,
    properties: Object.entries(properties)
      .filter(([option, sql]) => sql && grammar.includes(option))
      .sort(([a], [b]) => grammar.indexOf(a) - grammar.indexOf(b)),
    clusterBy: clusterBy && keepsLayout("CLUSTER BY", `(${clusterBy})`, grammar, carrying) ? clusterBy : null,
    governance: target?.governance.length ? carry(target.governance, idOf(target.name), grammar) : [],
  };
  return { parts, ...notes };
}
