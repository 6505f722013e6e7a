/** The port: the task's own statement, on SELF and CHANGES, in the shapes that Snowflake documents. */
import type { Column, Relation } from "../../src/catalog/types";
import { isAggregate } from "../../src/dialect/calls";
import { blocked, type Blocked } from "../../src/ir/blocked";
import { isSubquery } from "../../src/ir/blocks";
import { columnsOf } from "../../src/ir/columns";
import { commentsAround } from "../../src/ir/comments";
import { insertColumns, isDefaultKeyword, overValues, withDefaults } from "../../src/ir/insert-columns";
import { mayBeNull } from "../../src/ir/nulls";
import type { Objects } from "../../src/ir/objects";
import { commented } from "../../src/ir/print";
import { edited, textOf, type Sql } from "../../src/ir/statement-text";
import type { BoundDml } from "../../src/ir/tree";
import type { Inliner, Scoped } from "../../src/normalize/inline";
import { isAuthored, type Load } from "../../src/normalize/load";
import type { Write } from "../../src/prove/write";
import { applyEdits, insertAt, replace, type Edit } from "../../src/sql/edits";
import { column, NULL } from "../../src/sql/expr/build";
import { contains, isWindowCall } from "../../src/sql/expr/inspect";
import { sqlText } from "../../src/sql/expr/rewrite";
import { bracketed, closed, columnList, dedent, indent } from "../../src/sql/layout";
import { plainIdentifier, sqlOf, type Identifier } from "../../src/sql/names";
import { qualifiersOf, replaceTable } from "../../src/sql/rename";
import { nameOfSource, nameOfTarget } from "../../src/sql/sources";
import type { Range } from "../../src/sql/tokens";
import type { Expr, FromItem, Insert, Merge, MergeAction, Select, SelectItem } from "../../src/sql/tree";
import { tablesRead, unwrapQuery } from "../../src/sql/walk";
import { constant } from "../../src/util/collections";
import type { Output } from "../shared/stored-columns";
import { mayUseMetadata, withoutLostMetadata } from "./metadata";

const written = (outputs: readonly Output[]): Column[] => outputs.map(({ column }) => column);

/** A value for each column in order: what the statement gives, or else the default, which a dynamic table lacks. */
function completed(names: readonly Identifier[], values: readonly Expr[], outputs: readonly Output[]): Expr[] {
  const given = new Map(names.map(({ value }, index) => [value, values[index] ?? NULL]));
  const all = withDefaults(given, written(outputs));
  return outputs.map(({ column, derived }) =>
    derived ? overValues(derived, (name) => all.get(name)) : (all.get(column.name.value) ?? NULL),
  );
}

const list = (texts: readonly string[]): string =>
  texts.join(", ").length > 80 ? `(\n${indent(texts.join(",\n"), "    ")}\n  )` : `(${texts.join(", ")})`;

/** The clause with its columns listed, if they are not yet. */
function actionEdit(action: MergeAction, source: Identifier, outputs: readonly Output[]): Edit | null {
  if (action.kind === "delete") return null;
  const columns = written(outputs);
  const fromSource = columns.map(({ name }) => column(name, undefined, source));
  if (action.kind === "update") {
    return action.byName
      ? replace(action, `UPDATE SET ${fromSource.map((value) => `${value.name.text} = ${sqlText(value)}`).join(", ")}`)
      : null;
  }
  const [names, given] = [insertColumns(action.columns, columns), action.byName ? fromSource : action.values];
  const values = completed(names, given, outputs);
  const complete = action.columns?.length === columns.length && values.every((value) => action.values.includes(value));
  const text = `INSERT ${list(columns.map(({ name }) => name.text))}\n  VALUES ${list(values.map((value) => dedent(sqlText(value))))}`;
  return complete ? null : replace(action, text);
}

function portMerge(sql: Sql<Merge>, renames: readonly Edit[], outputs: readonly Output[]): string {
  const { target, clauses, using } = sql.tree;
  const { source } = using[0] as FromItem;
  // A name inside the source's subquery is in the way of no edit below.
  const isApart = ({ start, end }: Edit): boolean =>
    source.kind === "subquery" && start > source.start && end < source.end;
  if (!renames.every(isApart)) return portMerge(edited(sql, renames), [], outputs);
  const name = nameOfSource(source) ?? plainIdentifier("src");
  const edits = [...renames, replace(target, target.alias ? "SELF" : `SELF AS ${nameOfTarget(target).text}`)];
  if (source.kind !== "subquery") {
    const end = source.modifiers[0]?.end ?? source.end;
    edits.push(replace(source, `(SELECT * FROM ${textOf(sql, { start: source.start, end })}) AS ${name.text}`));
  } else if (!source.alias) edits.push(insertAt(source.end, ` AS ${name.text}`));
  edits.push(...clauses.flatMap(({ action }) => actionEdit(action, name, outputs) ?? []));
  return dedent(applyEdits(sql.snippet.text, edits, sql.tree));
}

/** Its items can be reordered and renamed: each is worked out from one row, and nothing refers to an alias. */
function hasMovableItems({ from, distinct, items, where }: Select): boolean {
  const isRenamed = ({ alias, expr }: SelectItem): boolean =>
    expr.kind !== "column" || expr.name.value !== alias?.value;
  const aliases = new Set(items.filter(isRenamed).map(({ alias }) => alias?.value));
  const reachesFurther = (own?: string) => (node: Expr) =>
    isSubquery(node) ||
    isWindowCall(node) ||
    isAggregate(node) ||
    node.kind === "star" ||
    (node.kind === "column" && !node.qualifier.length && node.name.value !== own && aliases.has(node.name.value));
  return (
    from.length > 0 &&
    !distinct &&
    !items.some(({ expr, alias }) => contains(expr, reachesFurther(alias?.value))) &&
    !(where && contains(where, reachesFurther()))
  );
}

/** INSERT INTO SELF takes no column list, and cannot start with WITH. */
function portInsert(sql: Sql<Insert>, renames: readonly Edit[], outputs: readonly Output[]): string {
  const renamed = (range: Range): string => dedent(applyEdits(sql.snippet.text, renames, range));
  const { deleting, target } = sql.tree;
  const head = deleting
    ? `INSERT OVERWRITE INTO SELF AS ${nameOfTarget(target).text}\nDELETING WHERE (${closed(renamed(deleting))})`
    : "INSERT INTO SELF";
  const query = unwrapQuery(sql.tree.query);
  const names = insertColumns(sql.tree.columns, written(outputs));
  const select = query.body.kind === "select" && !query.ctes.length ? query.body : null;
  const listed = select?.items.every(({ expr }) => expr.kind !== "star") ? select : null;
  const refs: Expr[] = names.map((name) => column(name));
  const values = completed(names, refs, outputs);
  const text = renamed(query);
  if (
    text.toUpperCase().startsWith("SELECT") &&
    values.length === refs.length &&
    values.every((value, index) => value === refs[index])
  ) {
    return `${head}\n${text}`;
  }
  const named = (value: Expr, index: number): string => {
    const name = outputs[index]?.column.name.text;
    return sqlText(value) === name ? name : `${dedent(sqlText(value))} AS ${name}`;
  };
  const last = listed?.items.at(-1);
  const movable =
    listed && !listed.groupBy && !query.orderBy.length && !listed.top && !listed.qualify && hasMovableItems(listed);
  if (!listed || !last || !movable) {
    return `${head}\nSELECT\n${indent(values.map(named).join(",\n"))}\nFROM ${bracketed(text)} AS batch${columnList(names)}`;
  }
  const comments = commentsAround(sql.snippet.text, listed.start, listed.items);
  const own = listed.items.map(({ expr }) => expr);
  const lines = completed(names, own, outputs).map((value, index, all) => {
    const line = `${named(value, index)}${index < all.length - 1 ? "," : ""}`;
    return commented(line, comments[own.indexOf(value)] ?? { above: [], beside: [] });
  });
  const rest = renamed({ start: listed.from[0]?.start ?? last.end, end: query.end });
  return `${head}\nSELECT\n${indent(lines.join("\n"))}\nFROM ${rest}`;
}

/** A port assumes nothing of the data, so the MERGE that stands for two statements must be right for NULL keys too. */
function nullKeyBlocker(load: Load, write: Write | null): Blocked | null {
  const test = load.write.exact.nullKeyTest;
  if (!test) return null;
  const neverNull = write?.branches.every(({ trace }) =>
    write.key?.every(({ value }) => !mayBeNull(trace(value), write.inputs)),
  );
  const message = `REFRESH USING takes one statement, and a MERGE would not treat a NULL key as its ${test} does. With NOT EXISTS instead, it can be ported.`;
  return neverNull ? null : blocked("port-unavailable", message);
}

/** What the statement has that REFRESH USING has no place for. */
function unportable(tree: Merge | Insert): Blocked | null {
  if (tree.kind === "insert") return null;
  const values = tree.clauses.flatMap(({ action }) => (action.kind === "update" ? action.assignments : []));
  const reset = values.find(({ value }) => isDefaultKeyword(value))?.value;
  if (reset)
    return blocked("port-unavailable", "It sets a column back to its default, and a dynamic table has none.", reset);
  return tree.using.length > 1
    ? blocked("port-unavailable", "USING is followed by a join. Put it in a subquery.", tree.on)
    : null;
}

/** What takes the place of each object that the port cannot name: SELF for the target, and CHANGES for the stream. */
type StandIns = ReadonlyMap<Relation, string>;

function portText(sql: Sql<Merge | Insert>, standIns: StandIns, outputs: readonly Output[], objects: Objects): string {
  const { snippet, tree } = sql;
  const qualifiers = qualifiersOf(tree);
  const edits = tablesRead(tree).flatMap((table) => {
    const standIn = standIns.get(objects.named(table.name));
    return standIn ? replaceTable(table, standIn, qualifiers) : [];
  });
  if (tree.kind === "insert") return portInsert({ snippet, tree }, edits, outputs);
  return portMerge({ snippet, tree }, edits, outputs);
}

/** A function of its own, so that the text that waits keeps none of the load's trees alive. */
function deferred(sql: Scoped, standIns: StandIns, outputs: readonly Output[], inliner: Inliner): () => string {
  return () => portText(inliner.spelled(sql as Scoped<Merge | Insert>), standIns, outputs, inliner.objects);
}

const hasModifiers = ({ tree }: Sql): boolean => tablesRead(tree).some(({ modifiers }) => modifiers.length > 0);

/**
 * `write` is null where the load could not be read as one. A plan may count thousands of ports that it does not show, so
 * a text that nothing can refuse is made only when it is asked for.
 */
export function port(
  load: Load,
  statement: BoundDml,
  write: Write | null,
  outputs: readonly Output[],
  inliner: Inliner,
): { readonly kind: "port"; readonly text: () => string } | Blocked {
  const { objects } = inliner;
  const [stream] = load.streams;
  const facts = stream && {
    name: objects.nameOf(stream),
    appendOnly: stream.mode !== "standard",
    columns: columnsOf(stream.source, objects.catalog),
  };
  const standIns = new Map([[load.target, "SELF"]]);
  if (stream) {
    const information = facts?.appendOnly ? "APPEND_ONLY" : "DEFAULT";
    standIns.set(stream, `${sqlOf(objects.nameOf(stream.source))} CHANGES(INFORMATION => ${information})`);
  }
  const nullKey = nullKeyBlocker(load, write);
  if (nullKey) return nullKey;
  const isPlain = isAuthored(load.write, statement) && !load.binder.gaps.length && !load.sql.temporaries.size;
  if (isPlain && !load.texts.some(hasModifiers) && !(facts && mayUseMetadata(load.texts, load, facts)))
    return { kind: "port", text: deferred(load.sql, standIns, outputs, inliner) };

  const sql = load.text(statement);
  const folded = unportable(sql.tree) ?? (facts && withoutLostMetadata(sql, load, facts));
  if (folded?.kind === "blocked") return folded;
  const own = folded?.sql ?? sql;
  for (const { name, modifiers } of tablesRead(own.tree)) {
    const relation = objects.named(name);
    if (!modifiers[0] || !standIns.has(relation)) continue;
    const at = load.tables.find((read) => read.relation === relation)?.at;
    return blocked("port-unavailable", `${modifiers[0].keyword} cannot be combined with CHANGES or SELF.`, at);
  }
  return { kind: "port", text: constant(portText(own, standIns, outputs, objects)) };
}
