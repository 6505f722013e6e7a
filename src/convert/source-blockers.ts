/** The blockers that rule out both routes. */
import type { Relation } from "../catalog/types";
import { builtin } from "../dialect/functions";
import { blocker, unreadBlocker } from "../findings";
import type { Blocker } from "../findings/types";
import { readsStream, transitiveSources } from "../ir/lineage";
import { METADATA_COLUMNS } from "../ir/tree";
import { factsOf } from "../ir/volatile";
import { locateIn, namesAny, type Load } from "../normalize/load";
import { isSystemView, refusedSource, refusedStreamSource } from "../snowflake/source-rules";
import { sqlText } from "../sql/expr/rewrite";
import type { Location } from "../sql/location";
import { idOf } from "../sql/names";
import type { Expr } from "../sql/tree";
import { targetsOf } from "../sql/walk";
import type { Context } from "./types";

export function whereRead(relation: Relation, { load }: Pick<Context, "load">): Location {
  return locateIn(load, load.tables.find((read) => read.relation === relation)?.at);
}

export const whereWritten = (load: Load): Location => locateIn(load, targetsOf(load.sql.tree)[0]);

export function missing(relation: Relation, what: string, location: Location): Blocker {
  if (relation.kind === "undefined" && relation.problem)
    return unreadBlocker(relation.problem, `${idOf(relation.name)} cannot be read: `);
  const [database, , inSchema] = relation.name;
  const help = `Add it to the input. \`task2dt export-script ${database && inSchema ? idOf([database]) : "DATABASE"}\` prints the SQL that exports it.`;
  return blocker("missing-definition", `The input does not define ${idOf(relation.name)}, ${what}.`, location, help);
}

function missingSources(context: Context): Blocker[] {
  const { load, task, objects } = context;
  if (load.others.every(({ kind }) => kind === "table")) return [];
  const read = load.others.flatMap((relation) => transitiveSources(relation, objects.catalog));
  const unreadable = read.flatMap((view) =>
    view.kind === "view" && view.query.problem ? [{ view, ...view.query.problem }] : [],
  );
  const undefinedOnes = read.filter(
    (relation) => relation.kind === "undefined" && relation !== load.target && !isSystemView(relation),
  );
  const awaited = undefinedOnes.filter((relation) => task.whenStreams.includes(relation));
  const needsStream =
    !load.streams.length &&
    (!load.rebuild || namesAny(load, (expr) => expr.kind === "column" && METADATA_COLUMNS.includes(expr.name.value)));
  return [
    ...unreadable.map(({ view, ...problem }) => unreadBlocker(problem, `The view ${idOf(view.name)} cannot be read: `)),
    ...awaited.map((stream) =>
      missing(stream, "the stream that it reads, so its source is unknown", whereRead(stream, context)),
    ),
    ...(needsStream && !awaited.length ? undefinedOnes : []).map((relation) =>
      missing(relation, "which may be a stream, or a view over one", whereRead(relation, context)),
    ),
  ];
}

function unsupportedSources(context: Context): Blocker[] {
  const { load, objects } = context;
  const found = (what: string, location: Location): Blocker =>
    blocker("unsupported-source", `It reads ${what}, which no dynamic table can.`, location);
  const blockers = [...load.streams, ...load.others].flatMap((read) => {
    const source = read.kind === "stream" ? read.source : read;
    const own = read.kind === "stream" ? refusedStreamSource(read) : null;
    const kinds = own
      ? [[source, own] as const]
      : transitiveSources(source, objects.catalog).map((inner) => [inner, refusedSource(inner)] as const);
    const hidden =
      read.kind === "view" && readsStream(read, objects.catalog)
        ? [[read, "a view over a stream that cannot be inlined"] as const]
        : [];
    return [...kinds, ...hidden].flatMap(([relation, kind]) =>
      kind ? [found(`${idOf(relation.name)}, ${kind}`, whereRead(read, context))] : [],
    );
  });
  return [...blockers, ...load.stages.map((at) => found("files on a stage", locateIn(load, at)))];
}

function ofExpression(expr: Expr, { load, objects }: Context): Blocker | null {
  if (expr.kind === "variable") {
    const message = `Its SQL uses ${expr.name}, whose value is known only when the task runs.`;
    return blocker("procedural-logic", message, locateIn(load, expr));
  }
  if (expr.kind !== "call") return null;
  const udf = objects.functionNamed(expr.path);
  if (udf ? !factsOf(udf, objects).external : builtin(expr.name)?.depends !== "effect") return null;
  const message = udf
    ? `It calls ${idOf(udf.name)}, which reaches outside Snowflake.`
    : `It calls ${sqlText(expr).split("(")[0]}, which acts on more than the table.`;
  return blocker("side-effect", message, locateIn(load, expr));
}

export function sourceBlockers(context: Context): Blocker[] {
  return [
    ...missingSources(context),
    ...unsupportedSources(context),
    ...context.load.calls.map((expr) => ofExpression(expr, context)).filter((found) => found !== null),
  ];
}
