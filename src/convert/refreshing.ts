/** All that the plan asks of a SELECT's tree, worked out while the tree is at hand. */
import { isDynamic } from "../catalog/objects";
import { isClock } from "../dialect/functions";
import { blocksBeneath, exprsOfBlock } from "../ir/blocks";
import { showsVolatility } from "../ir/foreign-code";
import type { Block } from "../ir/tree";
import { foreignFunctions } from "../ir/volatile";
import { walkTree } from "../ir/walk";
import { tablesOf } from "../normalize/load";
import type { BoundQuery } from "../snowflake/environment";
import { frozenFaults } from "../snowflake/frozen";
import { derivesKey, judgeQuery } from "../snowflake/refresh";
import { collect } from "../sql/expr/inspect";
import { sqlText } from "../sql/expr/rewrite";
import { idOf } from "../sql/names";
import type { Expr } from "../sql/tree";
import { isPort, type Context, type Draft, type Refreshing } from "./types";

const OF_PORT: Refreshing = { causes: [], doubts: [], fullBecause: null, derivesKey: false, clock: null, faults: [] };

function treeOf({ load, asWritten }: Draft & Context, blocks: readonly Block[]): BoundQuery {
  const { inputs, omitted } = load.binder;
  const source = { id: -1, source: { kind: "query", blocks, cte: null }, alias: null, join: ",", on: null } as const;
  return { source, inputs, omitted: asWritten ? omitted : undefined };
}

/** Snowflake would refresh it incrementally, and so leave old rows as they are, where the task worked all out anew. */
function restamping(tree: BoundQuery, { load, objects }: Context): string | null {
  if (!load.rebuild || !objects.namesFunctions) return null;
  const exprs: Expr[] = [];
  walkTree(tree, { expr: (expr) => exprs.push(expr) });
  const udf = foreignFunctions(exprs, objects).find(showsVolatility);
  return udf ? `the clock or random value in ${idOf(udf.name)}` : null;
}

function clockInFilters(blocks: readonly Block[]): string | null {
  for (const block of [...blocks, ...blocksBeneath(blocks.flatMap(({ inputs }) => inputs))]) {
    const [clock] = collect(exprsOfBlock(block).slice(block.items.length), isClock);
    if (clock) return sqlText(clock);
  }
  return null;
}

/** It reads a dynamic table, or a task's target that may become one, or a view that may hide either. */
const mayReadDynamic = ({ load, objects: { catalog } }: Context): boolean =>
  tablesOf(load).some((table) => table.kind === "view" || isDynamic(table) || catalog.writersOf(table).length > 0);

export function refreshingOf(draft: Draft & Context): Refreshing {
  if (isPort(draft)) return OF_PORT;
  const { blocks, helper, columns, choices, task, objects } = draft;
  const environment = { catalog: objects.catalog, scope: task.scope };
  const tree = treeOf(draft, blocks);
  const above = helper && judgeQuery(treeOf(draft, helper.blocks), environment);
  const own = judgeQuery(tree, environment);
  const causes = above ? [...above.causes, ...own.causes] : own.causes;
  const fullBecause = causes[0]?.construct ?? restamping(tree, draft);
  const mayBeFull = fullBecause !== null || choices.refreshMode === "FULL" || mayReadDynamic(draft);
  const [frozen, names] = [choices.frozenWhere, columns.map(({ name }) => name.value)];
  return {
    causes,
    doubts: above ? [...above.doubts, ...own.doubts] : own.doubts,
    fullBecause,
    derivesKey: mayBeFull && derivesKey(tree, objects.catalog),
    clock: clockInFilters(blocks),
    faults: frozen === undefined ? [] : frozenFaults(frozen, tree, names, environment),
  };
}
