/** CHANGES has no METADATA$ROW_ID, and with APPEND_ONLY it may have no metadata columns at all. */
import type { Column } from "../../src/catalog/types";
import type { Binder } from "../../src/ir/bind";
import { blocked, type Blocked } from "../../src/ir/blocked";
import { blocksOf, positionOf } from "../../src/ir/blocks";
import { metadataValue } from "../../src/ir/change-kinds";
import { edited, type Sql } from "../../src/ir/statement-text";
import { ACTION, IS_UPDATE, METADATA_COLUMNS, ROW_ID, type Place } from "../../src/ir/tree";
import type { Load } from "../../src/normalize/load";
import { replace, type Edit } from "../../src/sql/edits";
import { fold } from "../../src/sql/expr/fold";
import { constantOf, contains } from "../../src/sql/expr/inspect";
import { sqlText } from "../../src/sql/expr/rewrite";
import { columnList } from "../../src/sql/layout";
import { idOf, sqlOf, type Name } from "../../src/sql/names";
import { nameOfSource } from "../../src/sql/sources";
import type { Cte, Expr, ExprOf, Insert, Merge, MergeClause, Select, Source } from "../../src/sql/tree";
import { exprsOf, walk } from "../../src/sql/walk";

const EXCLUDES_METADATA =
  "Its * EXCLUDE names metadata columns that append-only CHANGES may not have. List the columns instead.";

const unavailable = (message: string, at?: Blocked["at"]): Blocked => blocked("port-unavailable", message, at);
const isMetadata = (expr: Expr): boolean => expr.kind === "column" && METADATA_COLUMNS.includes(expr.name.value);

interface StreamFacts {
  readonly name: Name;
  readonly appendOnly: boolean;
  readonly columns: readonly Column[] | null;
}

const isStream = (source: Source, { name }: StreamFacts): boolean =>
  source.kind === "table" && !source.cte && idOf(source.name) === idOf(name);
const lostColumns = ({ appendOnly }: StreamFacts): readonly string[] => (appendOnly ? METADATA_COLUMNS : [ROW_ID]);

/** A place where a `*` hands on a metadata column that CHANGES would not give, and it counts although nothing names it. */
function unnamedMetadata({ inputs, unnamedUses }: Binder, stream: StreamFacts): Place | undefined {
  const isLost = (expr: Expr | undefined): boolean => {
    const input = expr?.kind === "column" ? inputs[expr.binding ?? -1] : undefined;
    if (expr?.kind !== "column" || !input) return false;
    if (input.source.kind === "table") return !!input.source.stream && lostColumns(stream).includes(expr.name.value);
    const items = blocksOf(input).map((block) => block.items[positionOf(input, expr.name.value) ?? -1]);
    return items.some((item) => item?.starred && isLost(item.expr));
  };
  return unnamedUses.find(({ columns }) => columns.some(isLost))?.at;
}

/** The stream, or `SELECT * FROM` it at any depth. */
function hasStreamColumns(source: Source, ctes: readonly Cte[], stream: StreamFacts): boolean {
  const [cte, namesake] = ctes.filter(
    ({ name }) => source.kind === "table" && source.cte && idOf([name]) === idOf(source.name),
  );
  const { body } = (source.kind === "subquery" ? source : cte)?.query ?? {};
  if (body?.kind !== "select") return isStream(source, stream);
  const renamed = namesake ?? cte?.columns[0] ?? source.columnAliases[0] ?? source.modifiers[0];
  const [only, joined] = body.from;
  const whole = body.items.map(({ expr }) => sqlText(expr)).join() === "*";
  const others = ctes.filter((it) => it !== cte);
  return whole && !renamed && !!only && !joined && hasStreamColumns(only.source, others, stream);
}

/** EXCLUDE may name only columns that exist. Null where the `*` cannot be written without the others. */
function excludeEdit(star: ExprOf<"star">, select: Select, ctes: readonly Cte[], stream: StreamFacts): Edit | null {
  const kept = star.exclude.filter(({ value }) => !lostColumns(stream).includes(value));
  if (!stream.appendOnly && star.excludeRange)
    return replace(star.excludeRange, kept.length ? ` EXCLUDE${columnList(kept)}` : "");
  const wanted = star.qualifier.at(-1)?.value;
  const [covered, other] = select.from.filter(({ source }) => !wanted || nameOfSource(source)?.value === wanted);
  const isPlain = !star.args.length && !star.rename.length && star.ilike === null;
  if (!covered || other || !hasStreamColumns(covered.source, ctes, stream) || !stream.columns || !isPlain) return null;
  const prefix = star.qualifier.length ? `${sqlOf(star.qualifier)}.` : "";
  const listed = stream.columns.filter(({ name }) => !star.exclude.some(({ value }) => value === name.value));
  return replace(star, listed.map(({ name }) => prefix + name.text).join(", "));
}

/** The columns are constants only as long as each one of those names is the stream's own, on a row of the stream. */
function foldingBlocker(
  tree: Merge | Insert,
  selects: readonly Select[],
  stream: StreamFacts,
  targetColumns: readonly Column[],
): Blocked | null {
  const named = [
    ...targetColumns.map(({ name }) => name),
    ...selects.flatMap(({ items }) => items.flatMap(({ alias, expr }) => (alias && !isMetadata(expr) ? alias : []))),
  ];
  const nullable = selects.some(({ from }) =>
    from.some(
      ({ join, source }) =>
        join === "RIGHT" ||
        join === "FULL" ||
        (join === "LEFT" && (source.kind !== "table" || source.cte || isStream(source, stream))),
    ),
  );
  const unclear = nullable || named.some(({ value }) => value === ACTION || value === IS_UPDATE);
  return unclear && exprsOf(tree).some(isMetadata)
    ? unavailable("Append-only CHANGES may lack the metadata columns, and here they cannot be replaced by constants.")
    : null;
}

function clauseEdits({ clauses }: Merge, constant: (expr: Expr) => unknown): Edit[] {
  const live = clauses.filter(({ condition }) => !condition || constant(condition) !== false);
  const isLast = (clause: MergeClause): boolean =>
    live.findLast(({ matched }) => matched === clause.matched) === clause;
  return clauses.flatMap((clause, index) => {
    const { condition, action, start, end } = clause;
    if (!live.includes(clause)) return live.length ? [{ start, end: clauses[index + 1]?.start ?? end, text: "" }] : [];
    const always = condition && constant(condition) === true && isLast(clause);
    return always ? [{ start, end: action.start, text: `WHEN ${clause.matched ? "" : "NOT "}MATCHED THEN ` }] : [];
  });
}

function foldEdits(tree: Merge | Insert, selects: readonly Select[]): Edit[] {
  const folded = (expr: Expr): Expr =>
    fold(expr, (node) => (node.kind === "column" ? metadataValue(node.name.value, "insert") : undefined));
  const constant = (expr: Expr): unknown => (contains(expr, isMetadata) ? constantOf(folded(expr)) : undefined);
  const edits = tree.kind === "merge" ? clauseEdits(tree, constant) : [];
  const bare = new Set(
    selects.flatMap(({ items }) =>
      items.filter(({ alias, expr }) => !alias && isMetadata(expr)).map(({ expr }) => expr),
    ),
  );
  for (const { where, from } of selects) {
    const last = from.at(-1);
    if (where && last && constant(where) === true) edits.push({ start: last.end, end: where.end, text: "" });
  }
  walk(tree, {
    expr(expr, clause, parent) {
      // A subquery has edits of its own, and a number in GROUP BY or ORDER BY is a position: there, nothing is worked out.
      const whole =
        !parent && clause !== "group" && clause !== "order" && !contains(expr, ({ kind }) => kind === "subquery");
      if (whole ? !contains(expr, isMetadata) : !isMetadata(expr)) return;
      const alias =
        bare.has(expr) && expr.kind === "column" ? ` AS ${expr.name.value.replace("$", "_").toLowerCase()}` : "";
      edits.push(replace(expr, sqlText(folded(expr)) + alias));
    },
  });
  return edits;
}

/** False if no edit or blocker below can apply. */
export const mayUseMetadata = (texts: readonly Sql[], { binder }: Load, stream: StreamFacts): boolean =>
  texts.some(({ snippet }) => /METADATA\$(ACTION|ISUPDATE|ROW_ID)|\$\d/i.test(snippet.text)) ||
  unnamedMetadata(binder, stream) !== undefined;

/** The statement without the metadata columns that CHANGES lacks. */
export function withoutLostMetadata(
  sql: Sql<Merge | Insert>,
  load: Load,
  stream: StreamFacts,
): { readonly kind: "edited"; readonly sql: Sql<Merge | Insert> } | Blocked {
  const { tree } = sql;
  if (!mayUseMetadata([sql], load, stream)) return { kind: "edited", sql };
  const rowId = exprsOf(tree).find((expr) => expr.kind === "column" && expr.name.value === ROW_ID);
  if (rowId) return unavailable(`It reads ${ROW_ID}, which CHANGES does not give a dynamic table.`, rowId);
  const pastSource = (expr: Expr): boolean =>
    expr.kind === "column" && Number(/^\$(\d+)$/.exec(expr.name.text)?.[1]) > (stream.columns?.length ?? Infinity);
  const positional = exprsOf(tree).find(pastSource);
  if (positional)
    return unavailable(
      `${sqlText(positional)} may be one of the stream's metadata columns. Name the column instead.`,
      positional,
    );
  const place = unnamedMetadata(load.binder, stream);
  if (place)
    return unavailable(
      `A * takes in the stream's ${ROW_ID}, which CHANGES does not give a dynamic table. List the columns instead.`,
      place,
    );
  const selects: Select[] = [];
  const ctes: Cte[] = [];
  walk(tree, {
    body: (body) =>
      void (body.kind === "select" ? selects.push(body) : body.kind === "query" && ctes.push(...body.ctes)),
  });
  const edits: Edit[] = [];
  for (const select of selects) {
    for (const { expr } of select.items) {
      if (expr.kind !== "star" || !expr.exclude.some(({ value }) => lostColumns(stream).includes(value))) continue;
      const edit = excludeEdit(expr, select, ctes, stream);
      if (!edit) return unavailable(EXCLUDES_METADATA, expr);
      edits.push(edit);
    }
  }
  const unclear = stream.appendOnly && foldingBlocker(tree, selects, stream, load.columns?.columns ?? []);
  return (
    unclear || { kind: "edited", sql: edited(sql, stream.appendOnly ? [...edits, ...foldEdits(tree, selects)] : edits) }
  );
}
