/** The refresh mode that a query allows. Which sources a dynamic table may read is another matter. */
import type { Catalog, View } from "../catalog/types";
import { isGroupingSets } from "../dialect/calls";
import { CONSTRUCTS, describeUse, mayForceFull, type RefreshSupport } from "../dialect/constructs";
import { MAX_NESTING } from "../ir/columns";
import type { Block, BoundTree } from "../ir/tree";
import { firstRowKeys, keyColumns, keysOfQuery, type KeysOf } from "../ir/unique-keys";
import { isOperator } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";
import { bindView, type BoundQuery, type Environment } from "./environment";
import { usesOf } from "./uses";

interface Cause {
  /** A noun phrase, such as "EXCEPT" or "a subquery outside FROM". */
  readonly construct: string;
  readonly mode: "FULL" | "UNSUPPORTED";
  /** False where Snowflake's documentation is silent or contradicts itself. */
  readonly certain: boolean;
}

export interface Judgement {
  readonly mode: RefreshSupport;
  /** The gravest and surest first. */
  readonly causes: readonly Cause[];
  /** The constructs that count as incremental, though the documentation leaves room for FULL. */
  readonly doubts: readonly string[];
}

const weight = ({ mode, certain }: Cause): number => 2 * Number(mode === "UNSUPPORTED") + Number(certain);

export function judgeQuery(query: BoundTree, env: Environment): Judgement {
  const uses = usesOf(query, env);
  if (!uses.length) return { mode: "INCREMENTAL", causes: [], doubts: [] };
  const causes = uses
    .flatMap((use): Cause[] => {
      const { mode, or } = CONSTRUCTS[use.id];
      return mode === "INCREMENTAL" ? [] : [{ construct: describeUse(use), mode, certain: !or }];
    })
    .sort((a, b) => weight(b) - weight(a));
  return { mode: causes[0]?.mode ?? "INCREMENTAL", causes, doubts: uses.filter(mayForceFull).map(describeUse) };
}

/**
 * Snowflake derives a unique key from it, so an INCREMENTAL table can read it even if it is FULL. It goes by
 * GROUP BY, `QUALIFY ROW_NUMBER() = 1` and RELY primary keys alone, and loses a key in any join.
 */
export function derivesKey(query: BoundQuery, catalog: Catalog): boolean {
  const views = new Set<View>();
  const ofBlock = ({ inputs: [first, joined], groupBy, qualify }: Block): (readonly Expr[])[] => [
    ...firstRowKeys(qualify.filter((condition) => isOperator(condition, "="))),
    ...(groupBy ? (groupBy.some(isGroupingSets) ? [] : [groupBy]) : first && !joined ? keyColumns(first, keysOf) : []),
  ];
  const keysOf: KeysOf = (input) => {
    if (input.source.kind !== "table") return keysOfQuery(input, ofBlock);
    const { relation } = input.source;
    const readable = relation.kind === "view" && !views.has(relation) && views.add(relation).size <= MAX_NESTING;
    const view = readable && bindView(relation, catalog);
    if (view) return keysOf(view.source);
    return (relation.kind === "table" ? relation.keys : [])
      .filter(({ kind, rely }) => kind === "PRIMARY KEY" && rely)
      .map(({ columns }) => columns.map(({ value }) => value));
  };
  return keysOf(query.source).some((key) => key.length > 0);
}
