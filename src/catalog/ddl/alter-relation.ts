/** ALTER TABLE, ALTER VIEW and ALTER STREAM. */
import { idOf, type Name } from "../../sql/names";
import { words } from "../../util/collections";
import { attempt } from "../attempt";
import type { RelationDraft, TableDraft } from "../estate";
import { qualify, scopeInside } from "../names/scopes";
import type { Key } from "../types";
import { addColumns, alterColumns, dropColumns, renameColumn } from "./alter-columns";
import { acceptConstraint, acceptKeyKind, readColumnNames, readRely } from "./columns";
import { detach, policiesIn } from "./governance";
import { readOptions, readUnset } from "./options";
import type { Reader } from "./reader";
import { markUnreadable } from "./relations";
import { acceptTableClause } from "./tables";

/** Actions that leave the definition as it is. A comma starts a list of tables to refresh. */
const OPERATIONS = words("REFRESH SUSPEND RESUME RECLUSTER CONVERT ,");
const LONGER_OPERATIONS = ["SET SECURE", "RENAME CONSTRAINT", "MODIFY DATA METRIC"];
const EXTRAS = ["SEARCH OPTIMIZATION", "DATA METRIC FUNCTION"];

/** Reads `CONSTRAINT name`, `PRIMARY KEY` or `UNIQUE (columns)`, and gives a test for that key. */
function acceptKeyReference(reader: Reader): ((key: Key) => boolean) | null {
  if (reader.accept("CONSTRAINT")) {
    const { value } = reader.identifier();
    // Snowflake makes up the name of a key that has none, and trusting a dropped key is the greater harm.
    return (key) => (key.name ? key.name === value : value.startsWith("SYS_CONSTRAINT"));
  }
  const kind = acceptKeyKind(reader);
  if (!kind) return null;
  const columns = reader.at("(") ? idOf(readColumnNames(reader)) : null;
  return (key) => key.kind === kind && (columns === null || idOf(key.columns) === columns);
}

/** Reads the rest of the statement, if it starts with one of the phrases. */
function acceptRest(reader: Reader, phrases: readonly string[]): string | null {
  const phrase = reader.acceptPhrase(phrases);
  if (!phrase) return null;
  const { text } = reader.rest();
  while (!reader.done) reader.next();
  return `${phrase} ${text}`.trim();
}

/** A column may be named TAG or CONTACT. Real ones are SET and UNSET, never added or dropped. */
const atColumnName = (reader: Reader): boolean => reader.at("TAG") || reader.at("CONTACT");

function add(reader: Reader, table: TableDraft): void {
  if (table.variety === "external" && acceptRest(reader, ["FILES", "PARTITION"])) return;
  const extra = acceptRest(reader, EXTRAS);
  if (extra) table.extras = [...table.extras, extra];
  else if (acceptConstraint(reader, table)) while (reader.accept(",") && acceptConstraint(reader, table));
  else if (atColumnName(reader) || !acceptTableClause(reader, table)) addColumns(reader, table);
}

function drop(reader: Reader, table: TableDraft): void {
  const extra = acceptRest(reader, EXTRAS);
  const isDropped = acceptKeyReference(reader);
  if (extra) table.extras = table.extras.filter((each) => !each.startsWith(extra));
  else if (isDropped) {
    table.keys = table.keys.filter((key) => !isDropped(key));
    reader.acceptAny("CASCADE", "RESTRICT");
  } else if (reader.accept("CLUSTERING", "KEY")) table.clusterBy = null;
  else {
    const remaining = atColumnName(reader) ? null : detach(reader, table.governance);
    if (remaining) table.governance = remaining;
    else dropColumns(reader, table);
  }
}

function unset(reader: Reader, table: TableDraft): void {
  const remaining = detach(reader, table.governance);
  if (remaining) table.governance = remaining;
  else if (reader.acceptAny("FROZEN", "IMMUTABLE")) table.frozenWhere = (reader.accept("WHERE"), null);
  else table.properties = readUnset(reader, table.properties);
}

function modify(reader: Reader, table: TableDraft): void {
  const isMeant = acceptKeyReference(reader);
  if (!isMeant) return alterColumns(reader, table);
  const rely = readRely(reader);
  table.keys = table.keys.map((key) => (isMeant(key) ? { ...key, rely } : key));
}

function alterTable(reader: Reader, table: TableDraft): void {
  if (OPERATIONS.has(reader.token.key) || reader.acceptPhrase(LONGER_OPERATIONS)) return;
  do {
    if (reader.accept("ADD")) add(reader, table);
    else if (reader.accept("DROP")) drop(reader, table);
    else if (reader.accept("RENAME")) renameColumn((reader.accept("COLUMN"), reader), table);
    else if (reader.acceptAny("ALTER", "MODIFY")) modify(reader, table);
    else if (reader.accept("UNSET")) unset(reader, table);
    else if (reader.accept("SET") || reader.at("CLUSTER")) while (acceptTableClause(reader, table));
    else reader.fail("an action of ALTER TABLE");
  } while (reader.accept(","));
  if (!reader.done) reader.fail("the end of the statement");
}

function move(reader: Reader, relation: RelationDraft, swap: boolean): void {
  const { estate, scope } = reader;
  const fileOf = (value: RelationDraft): string => estate.relations.fileOf(value) ?? scope.file;
  const written = reader.name();
  const [from, file] = [relation.name, fileOf(relation)];
  const other = swap ? estate.relations.find(written, scope) : undefined;
  const to = other?.name ?? qualify(written, scope.schema ? scope : scopeInside(from, scope));
  for (const table of [relation, other]) {
    if (table?.kind !== "table") continue;
    if (swap) table.filled = { by: "swap", location: reader.sql.locate(0) };
    else table.formerNames = [...table.formerNames, from];
  }
  // A deploy that swaps in a table built at run time leaves a table of that name, which we know only as it was.
  if (swap && !other) return;
  const otherFile = other && fileOf(other);
  if (other) estate.relations.remove(other);
  estate.relations.rename(relation, to, otherFile ?? file);
  if (other) estate.relations.rename(other, from, file);
}

function alter(reader: Reader, relation: RelationDraft): void {
  if (reader.accept("RENAME", "TO")) move(reader, relation, false);
  else if (reader.accept("SWAP", "WITH")) move(reader, relation, true);
  else if (relation.kind === "table") alterTable(reader, relation);
  else if (relation.kind === "stream" && reader.accept("SET")) {
    relation.properties = { ...relation.properties, ...readOptions(reader) };
  } else if (relation.kind === "view") {
    relation.governed ||= /\b(set|add)\s+[a-z\s]+\bpolicy\b/i.test(reader.text);
    relation.policies = [...relation.policies, ...policiesIn(reader.text)];
  }
}

export function alterRelation(reader: Reader, kind: string, name: Name): void {
  const { estate } = reader;
  reader.change(estate.relations, name, (relation) => {
    // Snowflake refuses ALTER VIEW on a table, so the statement means a view of that name somewhere else.
    if (kind === "VIEW" && relation.kind === "table") return;
    const apply = (): void => {
      const what = () => `Cannot follow this change to ${idOf(relation.name)}`;
      const { problem } = attempt(reader.sql, () => alter(reader, relation), what);
      if (problem)
        markUnreadable(estate, relation.name, estate.relations.fileOf(relation) ?? reader.scope.file, problem);
    };
    const waiting = reader.at("RENAME", "TO") || reader.at("SWAP") ? undefined : estate.unfinished.get(relation)?.steps;
    if (waiting) waiting.push(apply);
    else apply();
  });
}
