/** All that a task does to one table: its statements, bound into one tree and reduced to one write. */
import { plainColumn } from "../catalog/objects";
import type { Column, Properties, Relation, Step, Stream, Task } from "../catalog/types";
import { builtin } from "../dialect/functions";
import { keepsValues } from "../ir/assignment-casts";
import { Binder } from "../ir/bind";
import { DmlBinder } from "../ir/bind-dml";
import { blocksOf } from "../ir/blocks";
import { collationOf } from "../ir/collations";
import { columnsOf } from "../ir/columns";
import { reachedBy, type Usage } from "../ir/lineage";
import type { Objects } from "../ir/objects";
import { printDml } from "../ir/print-dml";
import { columnNames, findColumn } from "../ir/scope";
import { locate, restated, type Sql } from "../ir/statement-text";
import type { BoundDml, Item, Place } from "../ir/tree";
import { typeOf } from "../ir/types";
import { evaluate } from "../sql/expr/fold";
import { constantOf } from "../sql/expr/inspect";
import type { Location } from "../sql/location";
import type { Identifier } from "../sql/names";
import type { Range } from "../sql/tokens";
import type { Delete, Dml, Expr, Insert, InsertInto, Merge } from "../sql/tree";
import { exprsOf, unwrapQuery } from "../sql/walk";
import type { Inliner, Scoped } from "./inline";
import { deleteAndInsert } from "./replace-slice";
import { statementsToWrite, type BoundStep, type OneWrite } from "./statements-to-write";

/** What a CREATE TABLE in a task's body says of the table. */
export interface CreatedTable {
  /** Null where it leaves them to its query. */
  readonly columns: readonly Column[] | null;
  readonly hasPolicy: boolean;
}

/** One statement on the table, or one INTO of a multi-table INSERT. */
export interface TableStatement {
  readonly sql: Scoped<Dml>;
  readonly into?: InsertInto;
  /** It fills a table that the task has just made anew. */
  readonly created?: CreatedTable;
}

export interface TargetColumns {
  readonly columns: readonly Column[];
  /** Taken from the INSERT's column list, for want of a definition. */
  readonly guessed: boolean;
}

/** A DELETE from the target, on its own columns alone, that follows each run of the load. */
export interface FollowUpDelete {
  readonly sql: Scoped<Delete>;
  /** The child task that runs it, if it is not part of the body. */
  readonly task: Task | null;
}

/** A table that a load reads, and that the task updates afterwards, as it does to keep a watermark. */
export interface ControlTable {
  readonly table: Relation;
  readonly sql: Scoped<Dml>;
  readonly step: Step;
}

/** What the proof that a second run changes nothing has taken for granted, which each route must settle in its own way. */
export interface Idempotent {
  readonly kind: "idempotent";
  /** ON does not match a NULL key, so the second run would insert such a row again. */
  readonly needsKey: boolean;
  /** Nothing shows that the source has one row for each key. */
  readonly needsOneRow: boolean;
  /** The target may store a key otherwise than the source has it. */
  readonly castsKey: boolean;
}

export interface Load extends Usage {
  readonly control?: ControlTable;
  readonly target: Relation;
  /** The first statement that writes it, where a finding points unless it knows better. */
  readonly sql: Scoped<Dml>;
  /** Null where the input does not tell. */
  readonly columns: TargetColumns | null;
  readonly write: OneWrite;
  /** It holds the inputs that the write's columns are bound to, and the gaps in the tree. */
  readonly binder: Binder;
  /** The table is emptied first. */
  readonly rebuild: boolean;
  /** It inserts, and removes no row. */
  readonly appends: boolean;
  /** Its SQL names in full each function that the input defines, so only an unknown one keeps a bare name. */
  readonly callsBareFunction: boolean;
  readonly streams: readonly Stream[];
  /** The tables and views that it reads besides. */
  readonly others: readonly Relation[];
  readonly followUpDeletes: readonly FollowUpDelete[];
  /** Why its random values, which the task works out once and uses again, can be neither ported nor rebuilt. */
  readonly sharedRandom: string | null;
  /** The task runs its one statement twice, and the second run changes nothing. */
  readonly repeated?: Idempotent;
  /** The session parameters that its statements run under. */
  readonly parameters: Properties;
  /** `write.exact`, or what a pass has made of it, as text with full names. Its author's words stay where they can. */
  readonly text: (statement: BoundDml) => Sql<Merge | Insert>;
}

/** What a load names, with each stream's source in the stream's place. */
export const tablesOf = ({ streams, others }: Load): Relation[] => [...streams.map(({ source }) => source), ...others];

/** The statement stands in the task as it is. */
export const isAuthored = ({ combined, exact }: OneWrite, statement: BoundDml): boolean =>
  !combined && statement === exact;

/** Some expression node of its texts passes the test. */
export const namesAny = ({ texts }: Load, test: (node: Expr) => boolean): boolean =>
  texts.some(({ tree }) => exprsOf(tree).some(test));

export const locateIn = (load: Load, at?: Range | Place): Location => locate(load.sql, at, load.texts);

export function empties(tree: Dml): boolean {
  return (
    tree.kind === "truncate" ||
    (tree.kind === "delete" && !tree.from.length && (!tree.where || evaluate(tree.where) === true))
  );
}

function listedColumns({ sql: { tree }, into }: TableStatement): readonly Identifier[] | null {
  if (tree.kind !== "merge") return into ? into.columns : tree.kind === "insert" ? tree.columns : null;
  return tree.clauses.flatMap(({ action }) => (action.kind === "insert" ? [action.columns] : []))[0] ?? null;
}

const guessedColumns = (statement: TableStatement): Column[] | null =>
  listedColumns(statement)?.map((name) => plainColumn(name, null)) ?? null;

export function bindStatement({ sql, into }: TableStatement, binder: Binder, target: DmlBinder): BoundDml | null {
  const { tree } = sql;
  switch (tree.kind) {
    case "merge":
      return target.merge(tree);
    case "multi-insert":
      return into ? target.insertInto(tree, into) : null;
    case "insert":
    case "create-table-as":
      if (tree.kind === "insert" && tree.deleting) return null;
      return target.insert(binder.add(binder.subquery(unwrapQuery(tree.query))), tree.columns, tree.query);
    case "update":
    case "delete":
      return tree.from.length > 1 ? null : target.updateOrDelete(tree);
    case "truncate":
      return null;
  }
}

/** A task that replaces its table decides the names and types itself. Other DDL adds only comments and policies. */
function createdColumns(
  created: CreatedTable,
  defined: readonly Column[] | null,
  { source }: BoundDml,
  complete: boolean,
) {
  const own =
    created.columns ?? (source && complete ? columnNames(source).map((name) => plainColumn(name, null)) : null);
  return own?.map((entry) => {
    const { comment = null, governance = [] } = findColumn(defined, entry.name.value) ?? {};
    return { ...entry, comment, governance };
  });
}

/** Each later part of the UNION ALL fits the types of the first, which are then the union's too. */
function keepsFirstTypes({ source }: BoundDml, { inputs, gaps }: Binder): boolean {
  const [first, ...later] = source ? blocksOf(source) : [];
  const fits = ({ expr }: Item, position: number): boolean => {
    const stored = first?.items[position]?.expr ?? expr;
    return (
      constantOf(expr) === null ||
      (keepsValues(typeOf(expr, inputs), typeOf(stored, inputs)) && !collationOf(expr, inputs))
    );
  };
  return !gaps.length && later.every(({ items }) => items.every(fits));
}

/** Null where the statements amount to no one write. */
export function loadOf(
  target: Relation,
  written: readonly TableStatement[],
  inliner: Inliner,
  rest: Pick<Load, "followUpDeletes" | "sharedRandom" | "parameters">,
): Load | null {
  const { objects } = inliner;
  const all = written.flatMap(deleteAndInsert);
  const emptied = all[0] !== undefined && empties(all[0].sql.tree);
  const statements = all.slice(emptied ? 1 : 0);
  const [first, second] = statements;
  // A later OVERWRITE or CREATE throws away what the statements before it wrote.
  const replacing = statements.filter(
    ({ sql: { tree }, created }) => created ?? ("overwrite" in tree && tree.overwrite),
  );
  if (!first || replacing.some(({ sql }) => sql !== first.sql) || (first.created && emptied)) return null;
  if (first.sql.tree.kind === "create-table-as" && !first.created) return null;

  const defined = columnsOf(target, objects.catalog);
  // The INSERTs that follow a CREATE TABLE … AS go into the columns of its query.
  const isInferred = second && first.created && !first.created.columns;
  const inferred = isInferred ? loadOf(target, [first], inliner, rest)?.columns?.columns : null;
  const known = first.created ? (first.created.columns ?? inferred ?? null) : (defined ?? guessedColumns(first));
  const binder = new Binder(inliner.lookupFor(first.sql));
  const dml = new DmlBinder(binder, { relation: target, name: objects.nameOf(target), columns: known });
  const steps: BoundStep[] = [];
  for (const entry of statements) {
    const statement = binder.within(inliner.lookupFor(entry.sql), () => bindStatement(entry, binder, dml));
    if (!statement) return null;
    steps.push({ statement, targetReads: second ? readsOf(target, inliner.usageOf([entry.sql]), objects) : 0 });
  }
  const rebuild = emptied || replacing.length > 0;
  const write = statementsToWrite(steps, first.created ? known : defined, binder, !first.into);
  if (!write || (rebuild && write.exact.verb !== "insert")) return null;
  if (isInferred && !(inferred && keepsFirstTypes(write.exact, binder))) return null;

  const usage = inliner.usageOf([...new Set(statements.map(({ sql }) => sql))]);
  const read = [...new Set(usage.tables.map(({ relation }) => relation))];
  const { created } = first;
  const columns = !created
    ? known
    : created.hasPolicy && target.kind !== "table"
      ? null
      : createdColumns(created, defined, write.exact, !binder.incomplete);
  return {
    texts: usage.texts,
    calls: usage.calls,
    stages: usage.stages,
    tables: usage.tables,
    followUpDeletes: rest.followUpDeletes,
    sharedRandom: rest.sharedRandom,
    parameters: rest.parameters,
    target,
    sql: first.sql,
    columns: columns ? { columns, guessed: !created && !defined } : null,
    write,
    binder,
    rebuild,
    appends: write.exact.verb === "insert" && !write.exact.deleting && !rebuild,
    callsBareFunction: usage.calls.some(
      (expr) =>
        expr.kind === "call" && !expr.name.includes(".") && !builtin(expr.name) && !objects.functionNamed(expr.path),
    ),
    streams: read.filter((relation) => relation.kind === "stream"),
    others: read.filter((relation) => relation.kind !== "stream"),
    text: (statement) =>
      (isAuthored(write, statement) ? inliner.spelled(first.sql) : restated(first.sql, printDml(statement))) as Sql<
        Merge | Insert
      >,
  };
}

/** How often the statements read the table. A read through a view or a function counts as any number. */
export function readsOf(target: Relation, usage: Usage, objects: Objects): number {
  const tables = usage.tables.filter(({ relation }) => relation !== target);
  return reachedBy({ ...usage, tables }, objects).includes(target) ? Infinity : usage.tables.length - tables.length;
}
