/** The route to `REFRESH USING`. */
import { port } from "../../transforms/custom-incremental";
import { rerunOf } from "../../transforms/custom-incremental/without-stream";
import { haveOneType } from "../../transforms/shared/stored-columns";
import { isAggregate } from "../dialect/calls";
import { sessionEffect } from "../dialect/parameters";
import { blocker } from "../findings";
import { overValues, withDefaults } from "../ir/insert-columns";
import { findColumn } from "../ir/scope";
import { locate } from "../ir/statement-text";
import type { BoundDml } from "../ir/tree";
import { findVolatile, isVolatile } from "../ir/volatile";
import { walkTree } from "../ir/walk";
import { withFollowUpDeletes } from "../normalize/follow-up-deletes";
import { Inliner } from "../normalize/inline";
import { isPrintable } from "../normalize/statements-to-write";
import type { Write } from "../prove/write";
import { judgePort } from "../snowflake/custom-incremental";
import { columnsIn, isWindowCall } from "../sql/expr/inspect";
import { idOf } from "../sql/names";
import type { Expr } from "../sql/tree";
import { constant, once } from "../util/collections";
import { sentences } from "../util/wording";
import { assumptionsOf, inOrderOfIds } from "./assumptions";
import type { Clocks } from "./clocks";
import { comparedColumns, keyOfDraft, refused, sessionAssumptions } from "./drafting";
import { emptyBatchBlocker, skippingEmptyBatches, skipsEmptyBatches, writesOnEmptyBatch } from "./empty-batch";
import { withNumbers } from "./numbering";
import type { Layout } from "./outputs";
import { portOfRepeated } from "./repeated";
import { failed, isIceberg, type Attempt, type Context } from "./types";

function whyNot({ columns }: Layout, context: Context): string[] {
  const { load } = context;
  const target = idOf(load.target.name);
  const lenient = Object.entries(load.parameters).find(
    ([name, value]) => sessionEffect(name) === "merge" && /MERGE$/i.test(name) && /FALSE/i.test(value),
  );
  const virtual = columns.find(({ computed }) => computed !== null);
  const reasons = [
    load.streams.length > 1 &&
      `It reads ${load.streams.length} streams, and a custom incremental table can start from only one.`,
    load.streams.length > 0 && load.rebuild && "REFRESH USING cannot empty the table.",
    isIceberg(context) &&
      `A dynamic Iceberg table cannot be backfilled, so it would start without the rows that only ${target} holds.`,
    lenient &&
      load.write.exact.verb !== "insert" &&
      `It relies on ${lenient[0]} = FALSE, which a dynamic table cannot set.`,
    virtual && `${target} has the virtual column ${idOf([virtual.name])}, which BACKFILL FROM cannot copy.`,
    load.sharedRandom,
  ];
  return sentences(reasons);
}

/** Each run leaves no row that a follow-up DELETE matches, so only the rows that a batch writes need its test. */
function withDeletesFolded({ columns }: Layout, { load, objects }: Context): BoundDml | null {
  const { exact } = load.write;
  if (!load.followUpDeletes.length) return exact;
  const clauses = withFollowUpDeletes(load, exact.clauses, columns, objects);
  const tested = columnsIn(...load.followUpDeletes.flatMap(({ sql }) => sql.tree.where ?? []));
  // The test must see each value once, as it is stored. A row that one INSERT turns down must not fall to the next.
  const isExact =
    tested.every(({ name }) => findColumn(columns, name.value)?.type) &&
    !findVolatile(
      clauses.map(({ condition }) => condition),
      objects,
    ) &&
    clauses.filter(({ action }) => action === "insert").length < 2;
  return isExact && isPrintable(exact, load.binder) ? { ...exact, clauses } : null;
}

/** The values that a port inserts, with the defaults and replacements that it adds to the task's. */
function insertedValues({ clauses }: BoundDml, { columns, outputs }: Layout): Expr[] {
  return clauses
    .filter(({ action }) => action === "insert")
    .flatMap(({ values }) => {
      const all = withDefaults(values, columns);
      return outputs.flatMap(({ column, derived }) =>
        derived ? overValues(derived, (name) => all.get(name)) : (all.get(column.name.value) ?? []),
      );
    });
}

/** False if each row that it writes depends on one change, or on the latest change of a key, whenever it runs. */
function dependsOnCuts(dml: BoundDml, { load: { binder }, objects }: Context): boolean {
  const appends = dml.verb === "insert";
  let depends = false;
  walkTree(
    { source: dml.source, dml, inputs: binder.inputs, omitted: binder.omitted },
    {
      expr: (expr, clause) => {
        if (appends && (isAggregate(expr) || isWindowCall(expr))) depends = true;
        if ((clause === "where" || clause === "on") && isVolatile(expr, objects)) depends = true;
      },
      block: ({ distinct, groupBy }) => {
        if (appends && (distinct || groupBy)) depends = true;
      },
    },
  );
  return depends;
}

export function ported(write: Write | null, clocks: Clocks, layout: Layout, context: Context): Attempt {
  const { load, objects, task } = context;
  const unavailable = (reasons: readonly string[]): Attempt =>
    failed(...reasons.map((reason) => blocker("port-unavailable", reason, locate(load.sql))));
  const repeated = portOfRepeated(write, context);
  const reasons = [...whyNot(layout, context), ...repeated.reasons];
  if (load.write.united && !(write && haveOneType(write.source, write.inputs))) {
    reasons.push("REFRESH USING takes one statement, and a UNION ALL of its INSERTs could change their values' types.");
  }
  const [stream] = load.streams;
  const rerun = stream ? null : rerunOf(load, write, objects);
  if (rerun?.kind === "blocked") return unavailable([rerun.message, ...reasons]);
  if (reasons.length) return unavailable(reasons);
  const whole = withDeletesFolded(layout, context);
  if (!whole)
    return unavailable(["REFRESH USING takes one statement, and the DELETE that follows this one would be a second."]);
  const writesAlways = !rerun && writesOnEmptyBatch(whole, context);
  if (writesAlways && whole.deleting)
    return unavailable(["It replaces its slice even when its stream is empty, so each extra refresh would lose rows."]);
  const skips = writesAlways && skipsEmptyBatches(task);
  const statement = skips ? skippingEmptyBatches(whole, context) : whole;
  if (!statement) return failed(emptyBatchBlocker(context));
  // The text of a split that is only offered may wait, and must not keep what the task's own inliner holds.
  const inliner = context.choices.split ? context.inliner : new Inliner(objects);
  const result = port(load, statement, write, layout.outputs, inliner);
  if (result.kind === "blocked") return failed(refused(result, context, load.text(statement)));
  const { numbered } = layout;
  const query = numbered ? constant(withNumbers(result.text(), numbered, layout.columns)) : once(result.text);
  const { inputs, omitted } = load.binder;
  const exprs = [...omitted.exprs, ...insertedValues(statement, layout).map((value) => [value, "dml"] as const)];
  const tree = { source: statement.source, dml: statement, inputs, omitted: { ...omitted, exprs } };
  const judged = judgePort(tree, layout.columns, { catalog: objects.catalog, scope: task.scope });
  if (judged.refused.length) return unavailable(judged.refused);

  const target = idOf(load.target.name);
  const warnings = [
    load.write.caveat,
    layout.columns.some(({ type }) => type?.inferred) &&
      `The types of ${target} are inferred from its CREATE TABLE … AS, and may be wider than its own. If BACKFILL FROM refuses them, add its GET_DDL to the input.`,
    numbered &&
      `New rows of ${target} are numbered on from its highest ${idOf([numbered.name])}, with gaps. Those numbers differ from the ones that the old table would have given, ` +
        "and one that was deleted before the cutover may be issued again. Let nothing store the new table's numbers before the cutover. After it, rollback stops at the first new key.",
    ...repeated.warnings,
    rerun &&
      "It reads no CHANGES, so each refresh reads its tables as the task did. Snowflake's documentation does not say when it skips the refresh of such a table: check that parity's changes_seen passes.",
    writesAlways &&
      !skips &&
      `It writes to ${target} even when its stream is empty. Snowflake may skip a refresh that finds no change, and those writes would then be missing.`,
    load.followUpDeletes.length > 0 &&
      `The DELETE that follows is applied to each batch's rows only. Create the table after it has run, or the rows that it has yet to remove from ${target} stay.`,
    !load.write.exact.clauses.some(({ action }) => action === "insert") &&
      `It never inserts, so something else fills ${target}. That writer will fail once the table is dynamic.`,
    stream?.on === "dynamic table" &&
      `Snowflake's documentation does not say whether CHANGES can read a dynamic table such as ${idOf(stream.source.name)}.`,
    layout.dropped.size > 0 && `A port keeps every column of ${target}, so the config's drops do not apply.`,
  ];
  const compared = comparedColumns(layout, new Set(), clocks, context);
  const draft = {
    transform: "custom-incremental",
    query,
    blocks: [],
    batches: {
      writesWhenEmpty: !!stream && writesAlways && !skips,
      dependsOnCuts: dependsOnCuts(statement, context),
    },
    helper: null,
    columns: layout.columns,
    compared,
    ...keyOfDraft(write, compared),
    assumptions: inOrderOfIds([
      ...(write && rerun ? assumptionsOf(write, rerun, objects) : []),
      ...repeated.assumptions,
      ...sessionAssumptions(context),
    ]),
  } as const;
  return {
    blockers: [],
    warnings: [...judged.open, ...sentences(warnings)],
    draft,
  };
}
