import { isTemporary, type Head } from "../../sql/head";
import type { Name } from "../../sql/names";
import { withoutQuotes } from "../../sql/strings";
import type { EstateDraft, RelationDraft, TableDraft } from "../estate";
import type { Defined } from "../types";
import { readColumns } from "./columns";
import { attach, lifecyclePolicyIn, readGovernance } from "./governance";
import { atOption, readOptions } from "./options";
import { collateColumns } from "./parameters";
import type { Reader } from "./reader";
import { storedQuery } from "./relations";

const VARIETIES = ["dynamic", "external", "hybrid", "event"] as const;
const FLAGS = ["COPY GRANTS", "COPY TAGS", "REQUIRE USER", "READ ONLY"];

/** Completes a table made LIKE one that came later in the input, which may be waiting for another in turn. */
export function finishTable({ unfinished, relations }: EstateDraft, table: RelationDraft): void {
  const chain: (() => void)[][] = [];
  for (let next: RelationDraft | undefined = table, waiting; next && (waiting = unfinished.get(next));) {
    unfinished.delete(next);
    chain.push(waiting.steps);
    next = relations.find(waiting.model.name, waiting.model.scope);
  }
  for (const step of chain.reverse().flat()) step();
}

function copyShape(reader: Reader, table: TableDraft, name: Name, clone: boolean): void {
  const { estate, scope } = reader;
  const copy = (): void => {
    const model = estate.relations.find(name, scope);
    if (model?.kind !== "table" || model === table) return;
    table.columns ??= model.columns;
    table.addedColumns = model.addedColumns;
    table.query = model.query;
    table.createdAt = model.createdAt;
    table.defaultCollation = model.defaultCollation;
    table.scope = model.query ? model.scope : table.scope;
    table.keys = model.keys;
    table.clusterBy ??= model.clusterBy;
    // Snowflake applies no storage lifecycle policy to a clone.
    const inherited = model.governance.filter((clause) => !clone || !lifecyclePolicyIn(clause));
    table.governance = table.governance.reduce(attach, inherited);
    if (clone) table.properties = { ...model.properties, ...table.properties };
  };
  const model = estate.relations.find(name, scope);
  const isReady = model && !estate.unfinished.has(model);
  if (isReady && (reader.session.migration || estate.relations.rival(model.name, scope.file) === model)) copy();
  else estate.unfinished.set(table, { model: { name, scope }, steps: [copy] });
}

/** Reads a clause that both CREATE and ALTER take, if one comes next. */
export function acceptTableClause(reader: Reader, table: TableDraft): boolean {
  if (atOption(reader)) {
    // Older dumps spell TARGET_LAG as LAG.
    const { LAG, ...options } = readOptions(reader);
    table.properties = { ...table.properties, ...options, ...(LAG ? { TARGET_LAG: LAG } : {}) };
  } else if (reader.accept("CLUSTER", "BY")) table.clusterBy = (reader.accept("LINEAR"), reader.insideBracket());
  else if (reader.accept("FROZEN", "WHERE") || reader.accept("IMMUTABLE", "WHERE")) {
    table.frozenWhere = reader.insideBracket();
  } else {
    const clause = readGovernance(reader);
    if (clause) table.governance = attach(table.governance, clause);
    return clause !== null;
  }
  return true;
}

/** Passes over a clause that says nothing about the rows or columns. */
function skipClause(reader: Reader): void {
  if (reader.acceptPhrase(FLAGS)) return;
  if (reader.at("WITH", "LOCATION")) reader.next();
  else if (reader.acceptAny("AT", "BEFORE")) reader.skip();
  else if (reader.accept("USING", "TEMPLATE")) while (!reader.done && !atOption(reader)) reader.skip();
  else if (reader.accept("EXECUTE", "AS", "USER")) {
    reader.name();
    if (reader.accept("USE", "SECONDARY", "ROLES")) reader.list(() => reader.next());
  } else reader.fail("a table's option");
}

/** Reads an option that has no equals sign, if one comes next. */
function acceptBareOption(reader: Reader, table: TableDraft): boolean {
  const name = atOption(reader)
    ? undefined
    : reader.acceptPhrase(["PARTITION BY", "START AT", "BACKFILL FROM", "COMMENT"]);
  if (!name) return false;
  const { start } = reader.token;
  if (reader.atIdentifier()) reader.name();
  else reader.skip();
  table.properties = { ...table.properties, [name]: reader.since(start) };
  return true;
}

/** Says whether the table is made LIKE another, or as its CLONE. */
function readClauses(reader: Reader, table: TableDraft): boolean {
  let isCopy = false;
  while (!reader.done) {
    const { start, key } = reader.token;
    if (key === "(" && !table.columns && !reader.at("(", "SELECT") && !reader.at("(", "WITH")) {
      table.columns = readColumns(reader, table);
    } else if (reader.accept("AS") || key === "SELECT" || key === "(") {
      table.query = storedQuery(reader.rest());
      table.filled = { by: "query", location: table.location };
      break;
    } else if (reader.accept("REFRESH", "USING")) table.refreshUsing = reader.insideBracket();
    else if (reader.acceptAny("LIKE", "CLONE")) {
      isCopy = true;
      const model = reader.name();
      copyShape(reader, table, model, key === "CLONE");
      if (key === "CLONE") table.filled = { by: "clone", location: table.location, model, scope: reader.scope };
    } else if (reader.accept("WITH", "DATA", "METRIC", "FUNCTION")) {
      while (!reader.accept("ON")) reader.skip();
      reader.skip();
      table.extras = [...table.extras, reader.since(start).replace(/^with\s+/i, "")];
    } else if (!acceptBareOption(reader, table) && !acceptTableClause(reader, table)) skipClause(reader);
  }
  return isCopy;
}

export function readTable(reader: Reader, head: Head, { name, scope, location, origin, owner }: Defined): TableDraft {
  const { modifiers } = head;
  const variety = VARIETIES.find((word) => modifiers.has(word.toUpperCase())) ?? "plain";
  const table: TableDraft = {
    kind: "table",
    name,
    location,
    origin,
    owner,
    // The query of a CTAS runs once, in the session that creates it.
    scope: variety === "plain" && reader.scope.schema ? reader.scope : scope,
    variety,
    transient: modifiers.has("TRANSIENT"),
    temporary: isTemporary(head),
    iceberg: null,
    columns: null,
    addedColumns: [],
    query: null,
    filled: null,
    formerNames: [],
    createdAt: reader.estate.mentions.length,
    keys: [],
    clusterBy: null,
    governance: [],
    properties: {},
    frozenWhere: null,
    refreshUsing: null,
    extras: [],
  };
  if (reader.done && variety !== "event") reader.fail("the table's columns");
  const isCopy = readClauses(reader, table);
  if (modifiers.has("ICEBERG")) {
    const catalog = withoutQuotes(table.properties.CATALOG ?? "SNOWFLAKE").toUpperCase();
    table.iceberg = catalog === "SNOWFLAKE" ? "managed" : "external";
  }
  if (!isCopy) collateColumns(reader.estate, table);
  return table;
}
