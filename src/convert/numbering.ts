/**
 * --generated-keys continue: a port that numbers each new row on from the highest key that it holds.
 *
 *     … USING (SELECT DISTINCT shop FROM …) s … INSERT (sk, shop) VALUES (NULL, s.shop)
 * becomes
 *     … USING (SELECT s.*, issued.highest + ROW_NUMBER() OVER (ORDER BY NULL) AS next_sk
 *              FROM (SELECT DISTINCT shop FROM …) s CROSS JOIN (SELECT MAX(sk) AS highest FROM SELF) AS issued) s …
 */
import { taskOf } from "../catalog/objects";
import type { Catalog, Column, Table, Task } from "../catalog/types";
import { isSequence } from "../dialect/functions";
import { isColumnOf, valuesOfColumn } from "../ir/blocks";
import { isDefaultKeyword } from "../ir/insert-columns";
import { applyEdits, replace, slice } from "../sql/edits";
import { columnsIn } from "../sql/expr/inspect";
import { bracketed, columnList, indent } from "../sql/layout";
import { idOf, lastPart } from "../sql/names";
import { parseExpression, parseStatement } from "../sql/parse";
import { nameOfSource } from "../sql/sources";
import { tokenize } from "../sql/tokens";
import type { Expr, Insert, Merge } from "../sql/tree";
import { exprsOf, walk } from "../sql/walk";
import { append, memoized } from "../util/collections";
import { sentences } from "../util/wording";
import { isNumbered, type Layout } from "./outputs";
import type { Context } from "./types";

export type Numbering =
  { readonly kind: "continues"; readonly column: Column } | { readonly kind: "refused"; readonly reason: string };

/** The last part of the name of each sequence that the text draws from. */
function sequencesIn(text: string): string[] {
  const tokens = /NEXTVAL/i.test(text) ? tokenize(text) : [];
  return tokens.flatMap(({ key }, at) => {
    const name =
      key === "NEXTVAL"
        ? tokens[at - 2]
        : key === "GETNEXTVAL"
          ? tokens.slice(at + 1).find((_, i, rest) => rest[i + 1]?.key === ")")
          : undefined;
    return name ? name.text.replaceAll('"', "").toUpperCase() : [];
  });
}

/** The tables whose defaults, and the tasks whose statements, draw from each sequence. */
const sequenceUsers = memoized((catalog: Catalog) => {
  const users = new Map<string, (Table | Task)[]>();
  const note = (user: Table | Task, text: string): void =>
    sequencesIn(text).forEach((name) => append(users, name, user));
  for (const table of catalog.relations.filter((relation) => relation.kind === "table"))
    for (const column of table.columns ?? []) note(table, column.default ?? "");
  for (const task of catalog.tasks.filter(({ supersededAt }) => !supersededAt))
    for (const step of task.steps) if (step.kind === "dml") note(task, step.snippet.text);
  return users;
});

/** What gives the column its value in each INSERT: a sequence, its default (undefined), or something else. */
function valuesInserted(column: Column, { load }: Context): (Expr | undefined)[] {
  const { source, clauses } = load.write.exact;
  return clauses.flatMap(({ action, values }) => {
    const value = values.get(column.name.value);
    if (action !== "insert") return [];
    if (!value || isDefaultKeyword(value)) return [undefined];
    const inner = source && isColumnOf(source, value) ? valuesOfColumn(source, value.name.value) : [];
    return inner.length ? inner : [value];
  });
}

/** A NEXTVAL in a SELECT list can give way to NULL if nothing but the key uses it, and it tells no rows apart. */
function isOnlyTheKey(column: Column, { load }: Context): boolean {
  const { source, on, clauses } = load.write.exact;
  const others = clauses.flatMap(({ condition, values }) => [
    condition ?? [],
    [...values].flatMap(([name, value]) => (name === column.name.value ? [] : value)),
  ]);
  let isUsed = columnsIn(...(on ?? []), ...others.flat()).some(
    (ref) => source && isColumnOf(source, ref) && valuesOfColumn(source, ref.name.value).some(isSequence),
  );
  for (const { tree } of load.texts) {
    walk(tree, {
      body: (body) => {
        const drawn = body.kind === "select" ? body.items.find(({ expr }) => isSequence(expr)) : undefined;
        if (body.kind !== "select" || !drawn) return;
        const refs = columnsIn(
          ...body.items.map(({ expr }) => expr),
          ...[body.where, body.qualify].filter((expr) => !!expr),
        );
        isUsed ||=
          body.distinct || refs.some(({ name, qualifier }) => !qualifier.length && name.value === drawn.alias?.value);
      },
    });
    isUsed ||=
      exprsOf(tree).some(isSequence) &&
      /\b(UNION(?!\s+ALL)|EXCEPT|MINUS|INTERSECT)\b/i.test(exprsOf(tree)[0]?.text ?? "");
  }
  return !isUsed;
}

/** Null if no column takes a number. */
export function numberingOf({ outputs }: Layout, context: Context): Numbering | null {
  const { load, task, objects } = context;
  const drawn = load.calls.filter(isSequence);
  if (!drawn.length && !outputs.some(({ column }) => isNumbered(column))) return null;
  const [column, second] = outputs.flatMap(({ column: each, derived }) => {
    const values = !derived && (drawn.length || isNumbered(each)) ? valuesInserted(each, context) : [];
    return values.some((value) => (value ? isSequence(value) : isNumbered(each))) ? [each] : [];
  });
  if (!column) return null;
  const name = idOf([column.name]);
  const values = valuesInserted(column, context);
  const isPlainDefault = column.identity || (column.default !== null && isSequence(parseExpression(column.default)));
  const own = objects.catalog.writersOf(load.target, task).filter((write) => taskOf(write)[0] === task);
  const sequences = [
    ...drawn.flatMap((expr) => (expr.kind === "column" ? lastPart(expr.qualifier).value.toUpperCase() : [])),
    ...sequencesIn(column.default ?? ""),
  ];
  const users = sequences.flatMap((sequence) => sequenceUsers(objects.catalog).get(sequence) ?? []);
  const rival = users.find((user) => idOf(user.name) !== idOf(user.kind === "task" ? task.name : load.target.name));
  const isShared = task.steps.some(
    (step) =>
      step.kind === "dml" &&
      !own.some((write) => write.step === step) &&
      sequencesIn(step.snippet.text).some((each) => sequences.includes(each)),
  );
  const [reason] = sentences([
    (load.followUpDeletes.length > 0 ||
      own.some(({ verbs }) => verbs.some((verb) => verb !== "insert" && verb !== "update"))) &&
      "the task deletes rows, so a key could be issued twice",
    outputs.some((other) =>
      [other.derived, other.column.default].some(
        (sql) => sql && columnsIn(parseExpression(sql)).some((ref) => ref.name.value === column.name.value),
      ),
    ) && `another column is worked out from ${name}`,
    second && `${idOf([second.name])} takes numbers too`,
    column.type?.family !== "number" && `${name} is not known to be a number`,
    (column.counting?.increment ?? 1) < 1 && `${name} counts down`,
    (values.some((value) => (value ? !isSequence(value) : !isPlainDefault)) ||
      load.write.exact.clauses.some(({ action, values: set }) => action === "update" && set.has(column.name.value))) &&
      `the task also gives ${name} values of its own`,
    (drawn.length > values.filter(Boolean).length || (drawn.length > 0 && !isOnlyTheKey(column, context))) &&
      "the statement uses the sequence's numbers for more than that column",
    (rival ?? isShared) &&
      `${rival ? idOf(rival.name) : "another statement"} draws from the same sequence, and would get the same numbers`,
  ]);
  return reason ? { kind: "refused", reason } : { kind: "continues", column };
}

/** `query` is a port whose INSERTs list every column. */
export function withNumbers(query: string, key: Column, columns: readonly Column[]): string {
  const sequences = exprsOf(parseStatement(query)).filter(isSequence);
  const text = applyEdits(
    query,
    sequences.map((expr) => replace(expr, "NULL")),
  );
  const tree = parseStatement(text) as Merge | Insert;
  const { start = 1, increment = 1 } = key.counting ?? {};
  const floor = start - increment;
  const issued = `CROSS JOIN (SELECT GREATEST(COALESCE(MAX(${key.name.text}), ${floor}), ${floor}) AS highest FROM SELF) AS task2dt_issued`;
  const next = `task2dt_issued.highest + ${increment === 1 ? "" : `${increment} * `}ROW_NUMBER() OVER (ORDER BY NULL)`;
  if (tree.kind === "insert") {
    const items = columns.map(({ name }) => (name === key.name ? `${next} AS ${name.text}` : `new_rows.${name.text}`));
    const rows = `${bracketed(slice(text, tree.query))} AS new_rows${columnList(columns.map(({ name }) => name))}`;
    return `INSERT INTO SELF\nSELECT\n${indent(items.join(",\n"))}\nFROM ${rows}\n${issued}`;
  }
  const edits = tree.using.flatMap(({ source }) => {
    const alias = nameOfSource(source)?.text ?? "";
    const numbered = `SELECT ${alias}.*, ${next} AS task2dt_key\nFROM ${slice(text, source)}\n${issued}`;
    const values = tree.clauses.flatMap(({ action }) =>
      action.kind === "insert" ? action.values.filter((_, at) => action.columns?.[at]?.value === key.name.value) : [],
    );
    return [
      replace(source, `${bracketed(numbered)} AS ${alias}`),
      ...values.map((value) => replace(value, `${alias}.task2dt_key`)),
    ];
  });
  return applyEdits(text, edits);
}
