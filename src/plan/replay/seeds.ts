/** The statements outside any task that wrote a table: its CTAS or CLONE, seeds, backfills and erasures. */
import type { Catalog, Table, WriteAccess } from "../../catalog/types";
import { parsedOrNull } from "../../sql/cursor";
import { slice } from "../../sql/edits";
import { placeOf } from "../../sql/location";
import { parseName, sqlOf } from "../../sql/names";
import { parseStatement } from "../../sql/parse";
import { tokenize } from "../../sql/tokens";
import type { Names, Resolved } from "./names";
import { dmlOf, type Candidate, type ReplayedDml } from "./steps";

/** The query that filled the table when it was created. */
export function creatingQuery(table: Table, names: Names): Resolved | null {
  const { query, origin, scope, variety } = table;
  if (variety !== "plain") return null;
  if (query) return query.tree && names.statement(query.tree, query.snippet.text, scope);
  const created = slice(origin.script.text, origin);
  const tokens = /\bclone\b/i.test(created) ? tokenize(created) : [];
  const clone = tokens.find(({ key }, at) => key === "CLONE" && !tokens.slice(0, at).some((it) => it.key === "("));
  const model = clone && parseName(/^\s*((?:"[^"]*"|[^\s;])+)/.exec(created.slice(clone.end))?.[1] ?? "");
  const text = model ? `SELECT * FROM ${sqlOf(model)}` : "";
  const tree = parsedOrNull(parseStatement, text);
  return tree && names.statement(tree, text, scope);
}

export interface Seed extends Candidate {
  /** It changes some of the rows that it finds. Emptying the whole table only starts it afresh. */
  readonly edits: boolean;
}

function statementOf({ step, seed }: WriteAccess, id: string): ReplayedDml | null {
  if (!seed) return step?.kind === "dml" ? step : null;
  const statement = parsedOrNull(parseStatement, seed.sql.text);
  if (statement?.kind !== "insert") return null;
  return { statement, snippet: seed.sql, scope: seed.scope, transaction: null, summary: `INSERT INTO ${id}` };
}

/** A run of the task's own DML by hand reads a stream, and is one more batch. */
export function seedsOf(id: string, catalog: Catalog, names: Names): Seed[] {
  const { relation, name } = names.object(id);
  const table = relation.kind === "table" ? relation : null;
  const query = table && creatingQuery(table, names);
  const created = (table && query ? [{ ...query, at: table.location }] : []).map(({ sql, reads, at }): Seed => {
    const added = new Set(table?.addedColumns.map((column) => column.name.value));
    const listed = table?.columns?.filter((column) => !column.addedAt && !added.has(column.name.value));
    const columns = listed?.length ? ` (${listed.map((column) => column.name.text).join(", ")})` : "";
    const step = {
      ...{ kind: "dml", sql: `INSERT INTO ${sqlOf(name)}${columns}\n${sql}`, settings: {}, cleans: false },
      ...{ summary: `CREATE TABLE ${id} (${placeOf(at)})`, writes: [id], transaction: null, stays: false },
      streams: names.throughViews(reads).filter((read) => names.isStream(read)),
    } as const;
    return { step: { ...step, kind: "dml" }, reads, verbs: ["insert"], edits: false };
  });
  const written = catalog.writersOf(relation).flatMap((write): Seed[] => {
    const { by, location } = write;
    const predates = location.file === table?.location.file && location.line < table.location.line;
    const step = by.kind === "script" && !predates ? statementOf(write, id) : null;
    if (!step) return [];
    const { statement } = step;
    const seed = dmlOf({ ...step, summary: `${step.summary} (${placeOf(location)})`, transaction: null }, {}, names);
    const edits = statement.kind === "update" || (statement.kind === "delete" && statement.where !== null);
    return seed.step.writes.includes(id) && statement.kind !== "create-table-as" ? [{ ...seed, edits }] : [];
  });
  // A DELETE or an UPDATE from a source, ahead of an INSERT from that source, is half of one backfill.
  const isHalf = ({ reads }: Seed, next: Seed | undefined): boolean => {
    const sources = reads.filter((read) => read !== id);
    return sources.length > 0 && next?.verbs.join() === "insert" && sources.every((read) => next.reads.includes(read));
  };
  const paired = written.map((seed, at) => ({ ...seed, edits: seed.edits && !isHalf(seed, written[at + 1]) }));
  return [...created, ...paired].filter(({ step }) => !step.streams.length);
}
