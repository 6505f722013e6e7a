/** Tells the statements that only record a run from those that derive a table. */
import type { Catalog, Relation, Step } from "../../catalog/types";
import { isAggregate } from "../../dialect/calls";
import { contains } from "../../sql/expr/inspect";
import type { Dml } from "../../sql/tree";
import { tablesRead, unwrapQuery, walk } from "../../sql/walk";
import { emptiesAny, tableUses } from "./work-tables";

/** It reads a table, or files on a stage, other than those that `isOwn` names. */
export function readsElsewhere(tree: Dml, isOwn: (table: ReturnType<typeof tablesRead>[number]) => boolean): boolean {
  if (!tablesRead(tree).every(isOwn)) return true;
  let staged = false;
  walk(tree, { source: ({ kind }) => void (staged ||= kind === "stage") });
  return staged;
}

/** `INSERT … SELECT CURRENT_TIMESTAMP(), COUNT(*) FROM …`: one row for each run, whatever it finds. */
export function insertsOneRow(tree: Dml): boolean {
  const body = tree.kind === "insert" && !tree.overwrite ? unwrapQuery(tree.query).body : null;
  if (body?.kind !== "select") return body?.kind === "values";
  return !body.from.length || (!body.groupBy && body.items.some(({ expr }) => contains(expr, isAggregate)));
}

/** The tables that the steps empty, and fill with the rows of other tables. */
export function rebuiltBy(steps: readonly Step[], catalog: Catalog): Set<Relation> {
  if (!emptiesAny(steps)) return new Set();
  const derives = (step: Step): boolean =>
    step.kind === "dml" && tablesRead(step.statement).length > 0 && !insertsOneRow(step.statement);
  const rebuilt = [...tableUses(steps, catalog)].filter(
    ([, uses]) =>
      uses.some(({ kind }) => kind === "empty") && uses.some(({ kind, step }) => kind === "fill" && derives(step)),
  );
  return new Set(rebuilt.map(([table]) => table));
}
