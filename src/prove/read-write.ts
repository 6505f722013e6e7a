/** From a load's normalized statement to the form that the transforms read. */
import type { Column } from "../catalog/types";
import { blocked, perBatch, unrecognised, type Blocked } from "../ir/blocked";
import { blocksOf } from "../ir/blocks";
import { viewOf } from "../ir/change-kinds";
import { flowsOf, isRowByRow, isTooLarge, relationOf, type Flow } from "../ir/flows";
import { isTrueOfEveryRow, splitKey } from "../ir/keys";
import type { Objects } from "../ir/objects";
import type { FromInput } from "../ir/tree";
import { withFollowUpDeletes } from "../normalize/follow-up-deletes";
import type { Load } from "../normalize/load";
import { remainingSubquery } from "../normalize/semi-joins-to-joins";
import { and } from "../sql/expr/build";
import { same } from "../sql/expr/canonical";
import { constantOf, contains, isColumn } from "../sql/expr/inspect";
import { idOf } from "../sql/names";
import { parseExpression } from "../sql/parse";
import type { Expr } from "../sql/tree";
import { changesOf } from "./read-changes";
import { withBareTargetKeys } from "./stored-keys";
import type { Branch, Write } from "./write";

const UNTRACED = unrecognised("The rows that it writes cannot be traced to a table or a stream.");
const NEVER = parseExpression("1 = 0");
const isNever = (part: Expr): boolean => constantOf(part) === false || (!contains(part, isColumn) && same(part, NEVER));

/** Where the parts of a UNION ALL only filter and are then grouped together, the union is one source of rows. */
function groupedTogether(source: FromInput, parts: readonly Branch[]): Branch | undefined {
  const [flow, other] = parts.length > 1 ? flowsOf(source, true) : [];
  if (!parts[0] || other || flow?.kind !== "flow" || !flow.groupBy) return undefined;
  // A part for deleted rows shows that the source changes, which this shape would have to assume away.
  const takesNewRows = (part: Flow): boolean =>
    !part.where.some((filter) => constantOf(viewOf(part)(filter)) === false);
  const plain = flowsOf(flow.origin).every(
    (part) => part.kind === "flow" && isRowByRow(part) && !part.distinct && takesNewRows(part),
  );
  return plain ? { table: parts[0].table, changes: parts[0].changes, ...flow } : undefined;
}

export function readWrite(load: Load, columns: readonly Column[], objects: Objects): Write | Blocked {
  const { statement } = load.write;
  const { on } = statement;
  const { inputs, gaps } = load.binder;
  const target = idOf(objects.nameOf(load.target));
  if (gaps[0]) return gaps[0];
  if (statement.deleting)
    return perBatch(
      `Each run replaces a slice of ${target}, and keeps the other rows as earlier runs wrote them.`,
      statement.deleting[0],
    );
  if (!statement.source || blocksOf(statement.source).some(({ items }) => items.some(({ expr }) => isTooLarge(expr))))
    return UNTRACED;
  const read = changesOf(load, statement.source, objects);
  if (read.kind === "blocked") return read;
  const { source, changes } = read;
  if (changes?.kind === "table" && !on && !load.streams.length) {
    if (load.others.includes(load.target))
      return unrecognised(
        `It picks its rows by what ${target} holds. The one such test that is rewritten is a watermark on its first table: value > (SELECT MAX(column) FROM ${target}), with no cast that loses anything.`,
      );
    const message = `Each run adds to ${target} what its query finds at that time, and keeps the rows of earlier runs.`;
    return blocked("keeps-history", message);
  }
  const subquery = remainingSubquery({ ...statement, source });
  if (subquery)
    return unrecognised("A subquery outside FROM looks rows up as they were when each batch ran.", subquery);
  const flows = flowsOf(source);
  const untraced = flows.find((flow) => flow.kind === "blocked");
  if (untraced?.id === "batch-dependent" && changes?.kind === "table" && !load.streams.length)
    return unrecognised(
      `Its query groups or joins in several steps, and it could not be shown that no key ever leaves it. A key that does stays in ${target}. If none should, replace the MERGE by INSERT OVERWRITE, which converts.`,
    );
  if (untraced) return load.write.noSelect ? unrecognised(load.write.noSelect) : untraced;
  const parts: Branch[] = [];
  for (const flow of flows) {
    const table = flow.kind === "flow" && relationOf(flow);
    if (!table) return UNTRACED;
    if (table.kind === "stream")
      parts.push({ table: table.source, changes: { kind: "stream", stream: table }, ...flow });
    else if (changes) parts.push({ table, changes, ...flow });
    else return UNTRACED;
  }

  const own = statement.clauses;
  const inserts = own.filter(({ action }) => action === "insert");
  const appends = !on || (inserts.length === 1 && on.some(isNever));
  const { key, match } = appends ? { key: null, match: [] } : splitKey([withBareTargetKeys(and(on), inputs)], columns);
  const clauses = withFollowUpDeletes(load, appends ? inserts : own, columns, objects);
  const together = key && !changes && groupedTogether(source, parts);
  const [first, ...rest] = together ? [together] : parts;
  if (!first) throw new Error("Every input has a flow");
  return {
    kind: "write",
    target,
    columns,
    source,
    branches: [first, ...rest],
    parts,
    inputs,
    key,
    alwaysInserts: statement.alwaysInserts ?? false,
    replacesGroups: load.write.replacesGroups,
    nullKeyActs: Boolean(statement.nullKeyTest ?? changes) || (key?.some(({ standIns }) => standIns) ?? false),
    match: match.filter((condition) => !isTrueOfEveryRow(condition, clauses)),
    clauses,
  };
}
