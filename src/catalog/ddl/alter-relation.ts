/** ALTER TABLE, ALTER VIEW and ALTER STREAM. */
import { idOf, type Name } from "../../sql/names";
import type { RelationDraft, TableDraft } from "../estate";
import { words } from "../keywords";
import { qualify, scopeInside } from "../names/scopes";
import { attempt } from "../snippets";
import type { Key } from "../types";
import { addColumns, alterColumns, dropColumns, renameColumn } from "./alter-columns";
import { acceptConstraint, acceptKeyKind, keyNames, readColumnNames, readRely } from "./columns";
import { detach } from "./governance";
import { readOptions, without } from "./options";
import type { Reader } from "./reader";
import { rename, spoil } from "./relations";
import { acceptTableClause } from "./tables";

/** Actions that leave the definition as it is. */
const OPERATIONS = words("REFRESH SUSPEND RESUME RECLUSTER CONVERT");
const EXTRAS = [
  ["SEARCH", "OPTIMIZATION"],
  ["DATA", "METRIC", "FUNCTION"],
];

/** Reads `CONSTRAINT name`, `PRIMARY KEY` or `UNIQUE (columns)`, and gives a test for that key. */
function acceptKeyReference(reader: Reader): ((key: Key) => boolean) | null {
  if (reader.accept("CONSTRAINT")) {
    const { value } = reader.identifier();
    // A name that we have lost track of may be any key's, and trusting a dropped key is the greater harm.
    return (key) => (keyNames.get(key) ?? value) === value;
  }
  const kind = acceptKeyKind(reader);
  if (!kind) return null;
  const columns = reader.at("(") ? idOf(readColumnNames(reader)) : null;
  return (key) => key.kind === kind && (columns === null || idOf(key.columns) === columns);
}

function add(reader: Reader, table: TableDraft): void {
  const extra = EXTRAS.find((keys) => reader.at(...keys));
  if (extra) table.extras = [...table.extras, [extra.join(" "), ...restAfter(reader, extra)].join(" ")];
  else if (table.variety === "external" && (reader.at("FILES") || reader.at("PARTITION"))) restAfter(reader, []);
  else if (acceptConstraint(reader, table)) while (reader.accept(",") && acceptConstraint(reader, table));
  else if (reader.at("TAG") || reader.at("CONTACT") || !acceptTableClause(reader, table)) addColumns(reader, table);
}

function restAfter(reader: Reader, keys: readonly string[]): string[] {
  reader.expect(...keys);
  const { text } = reader.rest();
  while (!reader.done) reader.next();
  return text ? [text] : [];
}

function drop(reader: Reader, table: TableDraft): void {
  const extra = EXTRAS.find((keys) => reader.at(...keys));
  const isDropped = acceptKeyReference(reader);
  if (isDropped) {
    table.keys = table.keys.filter((key) => !isDropped(key));
    reader.acceptAny("CASCADE", "RESTRICT");
  } else if (extra) {
    const dropped = [extra.join(" "), ...restAfter(reader, extra)].join(" ");
    table.extras = table.extras.filter((each) => !each.startsWith(dropped));
  } else if (reader.accept("CLUSTERING", "KEY")) table.clusterBy = null;
  else {
    const remaining = reader.at("TAG") || reader.at("CONTACT") ? null : detach(reader, table.governance);
    if (remaining) table.governance = remaining;
    else dropColumns(reader, table);
  }
}

function unset(reader: Reader, table: TableDraft): void {
  const remaining = detach(reader, table.governance);
  if (remaining) table.governance = remaining;
  else if (reader.acceptAny("FROZEN", "IMMUTABLE")) table.frozenWhere = (reader.accept("WHERE"), null);
  else
    table.properties = without(
      table.properties,
      reader.list(() => reader.next().key),
    );
}

function modify(reader: Reader, table: TableDraft): void {
  const isMeant = acceptKeyReference(reader);
  if (!isMeant) return alterColumns(reader, table);
  const rely = readRely(reader);
  table.keys = table.keys.map((key) => (isMeant(key) ? { ...key, rely } : key));
}

function alterTable(reader: Reader, table: TableDraft): void {
  if (OPERATIONS.has(reader.peek().key) || reader.at("RENAME", "CONSTRAINT") || reader.at("MODIFY", "DATA", "METRIC"))
    return;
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
  // A deploy that swaps in a table built at run time leaves a table of that name, which we know only as it was.
  if (swap && !other) return;
  const otherFile = other && fileOf(other);
  if (other) estate.relations.remove(other);
  rename(estate, relation, to, otherFile ?? file);
  if (other) rename(estate, other, from, file);
}

function alter(reader: Reader, relation: RelationDraft): void {
  if (reader.accept("RENAME", "TO")) move(reader, relation, false);
  else if (reader.accept("SWAP", "WITH")) move(reader, relation, true);
  else if (relation.kind === "table") alterTable(reader, relation);
  else if (relation.kind === "stream" && reader.accept("SET")) {
    relation.properties = { ...relation.properties, ...readOptions(reader) };
  } else if (relation.kind === "view") {
    if (reader.peek(1).key === "SECURE") relation.secure = reader.at("SET");
    relation.governed ||= /\b(set|add)\s+[a-z\s]+\bpolicy\b/i.test(reader.text);
  }
}

export function alterRelation(reader: Reader, name: Name): void {
  const { estate } = reader;
  reader.change(estate.relations, name, (relation) => {
    const apply = (): void => {
      const what = `Cannot follow this change to ${idOf(relation.name)}`;
      const { problem } = attempt(reader.sql, () => alter(reader, relation), what);
      if (problem) spoil(estate, relation.name, estate.relations.fileOf(relation) ?? reader.scope.file, problem);
    };
    const waiting = reader.at("RENAME", "TO") || reader.at("SWAP") ? undefined : estate.unfinished.get(relation);
    if (waiting) waiting.push(apply);
    else apply();
  });
}
