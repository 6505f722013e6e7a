/** What REFRESH USING allows. */
import type { Column, Relation } from "../catalog/types";
import { throughViews } from "../ir/lineage";
import { contains } from "../sql/expr/inspect";
import { idOf } from "../sql/names";
import type { Expr, Insert, Merge } from "../sql/tree";
import type { BoundTree, FromInput } from "../ir/tree";
import { CONSTRUCTS, describeUse, type ConstructId, type ConstructUse } from "../dialect/constructs";
import { bindRefreshUsing, type Environment } from "./environment";
import { builtin } from "../dialect/functions";
import { isExternallyManaged } from "./source-rules";
import { usesOf } from "./uses";
import { listOf } from "../util/wording";

const UNDEFINED =
  "The input does not show what it does. REFRESH USING takes only scalar functions that hold no subquery and are written in SQL or marked IMMUTABLE.";
const MARK = "Mark it IMMUTABLE if the same arguments always give the same result.";
const ONCE = "It is expected to be evaluated once, when a row is written, as in the task.";
const OWNER = "A refresh runs in no session, as the table's owner, so the value may differ from the task's.";

const REMARKS: Partial<Record<ConstructId, string>> = {
  clock: ONCE,
  "clock-filter": ONCE,
  random: ONCE,
  context: OWNER,
  session: OWNER,
  "unknown-function": UNDEFINED,
  "unknown-function-outside-select": UNDEFINED,
  "volatile-udf": MARK,
  "volatile-udf-outside-select": MARK,
};

/** Which clause holds it makes no difference here. */
const sentence = (start: string, use: ConstructUse): string =>
  [`${start} ${describeUse({ ...use, clause: undefined })}.`, REMARKS[use.id]].filter(Boolean).join(" ");

function columnFaults(columns: readonly Column[]): string[] {
  const untyped = columns.filter(({ type }) => !type).map(({ name }) => name.value);
  const banned = columns
    .filter(({ type }) => type && (type.family === "structured" || /^INTERVAL\b/i.test(type.sql)))
    .map(({ name, type }) => `A custom incremental table cannot hold the ${type?.sql} column ${name.value}.`);
  return untyped.length
    ? [`REFRESH USING needs the type of every column, and the input gives none for ${listOf(untyped)}.`, ...banned]
    : banned;
}

function geospatialKey(on: readonly Expr[], columns: readonly Column[]): string[] {
  const shapes = new Set(columns.filter(({ type }) => type?.family === "geospatial").map(({ name }) => name.value));
  const isGeospatial = (node: Expr): boolean =>
    node.kind === "call"
      ? builtin(node.name)?.construct === "geospatial"
      : node.kind === "column" && shapes.has(node.name.value);
  const found = on.some((condition) => contains(condition, isGeospatial));
  return found ? ["REFRESH USING does not allow a geospatial value in the ON clause of its MERGE."] : [];
}

/** A stream that is not standard becomes CHANGES(INFORMATION => APPEND_ONLY). */
function readsAppendOnly({ source, item }: FromInput): boolean {
  if (source.kind === "table" && source.stream) return source.stream.relation.mode !== "standard";
  return !!item?.source.modifiers.some(({ start, end }) =>
    /^CHANGES[^]*APPEND_ONLY/i.test(item.text.slice(start, end)),
  );
}

function appendOnlyFaults(appendOnly: readonly Relation[], { catalog }: Environment): string[] {
  return throughViews(appendOnly, catalog)
    .filter((relation) => isExternallyManaged(relation, catalog))
    .map(
      ({ name }) =>
        `REFRESH USING cannot read APPEND_ONLY changes of ${idOf(name)}, which an external catalog manages.`,
    );
}

/** `columns` are those of the table that it writes. `open` is what Snowflake's documentation does not settle. */
export function judgePort(tree: BoundTree, columns: readonly Column[], env: Environment) {
  const appendOnly: Relation[] = [];
  const uses = usesOf(tree, env, (input) => {
    if (input.source.kind === "table" && readsAppendOnly(input)) appendOnly.push(input.source.relation);
  });
  const all = (port: "refused" | "open", start: string): string[] => [
    ...new Set(uses.filter(({ id }) => CONSTRUCTS[id].port === port).map((use) => sentence(start, use))),
  ];
  return {
    refused: [
      ...all("refused", "REFRESH USING does not allow"),
      ...geospatialKey(tree.dml?.on ?? [], columns),
      ...appendOnlyFaults(appendOnly, env),
      ...columnFaults(columns),
    ],
    open: all("open", "Snowflake's documentation does not say whether REFRESH USING allows"),
  };
}

/** The same, for the statement of a table in the input. */
export function judgeRefreshUsing(statement: Merge | Insert, columns: readonly Column[], env: Environment) {
  const judged = judgePort(bindRefreshUsing(statement, env), columns, env);
  if (statement.kind === "insert" && statement.overwrite && !statement.deleting)
    judged.refused.unshift("REFRESH USING allows INSERT OVERWRITE only with DELETING WHERE.");
  return judged;
}
