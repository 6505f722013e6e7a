/** Columns that take the clock, a UUID or anything else that belongs to the run and not to the row. */
import type { Column } from "../catalog/types";
import { blocker } from "../findings";
import type { Blocker } from "../findings/types";
import { perBatch, type Blocked } from "../ir/blocked";
import { blocksBeneath, exprsOfBlock, findInLineage, inputExprs } from "../ir/blocks";
import { withDefaults } from "../ir/insert-columns";
import { transitiveSources } from "../ir/lineage";
import { viewQuery } from "../ir/objects";
import { findVolatile, isVolatile } from "../ir/volatile";
import { locateIn, tablesOf, type Load } from "../normalize/load";
import type { Write } from "../prove/write";
import { sqlText } from "../sql/expr/rewrite";
import { idOf } from "../sql/names";
import { parseExpression } from "../sql/parse";
import type { Expr } from "../sql/tree";
import { exprsOf, walkExpr } from "../sql/walk";
import type { Context } from "./types";

/** Each such column, with the call that makes it one. */
export type Clocks = ReadonlyMap<Column, Expr>;

/** The columns whose values, defaults included, are traced to a call that passes the test. Each comes with that call. */
export function columnsFrom(
  columns: readonly Column[],
  { write, binder, calls }: Load,
  test: (call: Expr) => boolean,
): Clocks {
  const found = new Map<Column, Expr>();
  // Where the statement has no such call, only a default can bring one in.
  const inputs = calls.some(test) ? binder.inputs : null;
  const candidates = inputs ? columns : columns.filter((column) => column.default !== null);
  const clauses = candidates.length ? write.exact.clauses : [];
  const written = clauses.map(({ action, values }) => (action === "insert" ? withDefaults(values, columns) : values));
  for (const column of candidates) {
    const values = written.map((all) => all.get(column.name.value)).filter((value) => value !== undefined);
    const call = findInLineage(values, inputs ?? [], test);
    if (call) found.set(column, call);
  }
  return found;
}

export function clockBlocker(column: Column, source: Expr, { load }: Context): Blocker {
  const byDefault = column.default && source.text === column.default ? " by default" : "";
  const message = `${idOf([column.name])} takes ${sqlText(source)}${byDefault}, which a SELECT would work out anew for old rows.`;
  return { ...blocker("clock-column", message, locateIn(load, source)), remedy: { option: "clock", value: "drop" } };
}

/** A default's functions run for each row as the statement's own do, so they are judged with those. */
export function resolveDefaults(columns: readonly Column[], { load: { target }, objects }: Context): void {
  for (const { default: sql } of columns) {
    if (target.kind !== "table" || !sql?.includes("(")) continue;
    walkExpr(parseExpression(sql), {
      expr: (expr) => void (expr.kind === "call" && objects.resolveFunction(expr.path, target.scope)),
    });
  }
}

/** A view that is read as it stands, and whose rows depend on when it is read. */
export function clocksInViews({ load, objects }: Context): Blocker[] {
  return tablesOf(load)
    .flatMap((relation) => transitiveSources(relation, objects.catalog))
    .flatMap((view) => {
      const query = viewQuery(view);
      if (view.kind !== "view" || !query?.tree) return [];
      const found = exprsOf(query.tree).find((expr) => isVolatile(expr, objects, view.scope));
      if (!found) return [];
      const message = `The view ${idOf(view.name)} uses ${sqlText(found)}, which a SELECT would work out anew for old rows.`;
      return [
        blocker(
          "clock-column",
          message,
          query.snippet.locate(found.start),
          "Take it out of the view, or keep the DML (custom incremental).",
        ),
      ];
    });
}

/** The clock decides which rows are written, or how they are matched. */
export function clockInConditions(write: Write, context: Context): Blocked | null {
  const { objects } = context;
  const outer = [
    ...write.match,
    ...write.clauses.map(({ condition }) => condition),
    ...(write.key ?? []).map(({ value }) => value),
  ];
  const exprs = write.branches.flatMap(({ where, after, groupBy, inputs, trace }) => [
    ...where,
    ...after,
    ...(groupBy ?? []),
    ...inputs.flatMap(inputExprs),
    // A subquery's values count where they are used, unless DISTINCT compares them.
    ...blocksBeneath(inputs).flatMap((block) => exprsOfBlock(block).slice(block.distinct ? 0 : block.items.length)),
    ...outer.map(trace),
  ]);
  const found = findVolatile(exprs, objects, write.inputs);
  return found
    ? perBatch(`Which rows it writes depends on ${sqlText(found)}, and so on when each batch ran.`, found)
    : null;
}
