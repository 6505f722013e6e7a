/**
 * An upsert over a source that only grows. Each row that reaches the MERGE must decide its key alone, whatever the
 * target holds: it is written, or it removes the key, or (only where nothing was ranked away for it) it does nothing.
 * The last such row then decides, which is the first in the ranking if rows arrive in order or a guard sees to it.
 */
import { typeOf } from "../src/analysis/query/infer-types";
import type { Refusal } from "../src/analysis/query/types";
import { isFaithful } from "../src/analysis/storing";
import { isTargetColumn, readsTarget } from "../src/analysis/write/key";
import type { Keyed } from "../src/analysis/write/keyed";
import { asPair } from "../src/analysis/write/pairs";
import { isDescending } from "../src/analysis/write/ranking";
import type { Need, Shape } from "../src/analysis/write/shape";
import { prove, Row, type Truth, type World } from "../src/analysis/write/worlds";
import { or } from "../src/sql/expr/build";
import { same } from "../src/sql/expr/canonical";
import { collect, operand } from "../src/sql/expr/inspect";
import { sqlText } from "../src/sql/expr/rewrite";
import type { Expr } from "../src/sql/tree";
import { about, historyNeeds, keyNeeds, notNullNeeds } from "./parts/needs";
import type { RowOrder } from "./parts/row-order";
import { isUnchanged, overlap, Updates, varyingParts } from "./parts/rows";

/** Compares the incoming row with the stored one along the ranking. */
class Guard {
  /** How many of the sorts the task's conditions compare. */
  depth = 0;

  constructor(
    private readonly keyed: Keyed,
    private readonly sorts: readonly Expr[],
  ) {}

  /** 1 if the incoming row ranks ahead of the stored one on this sort, -1 if behind, 0 if they are level. */
  private lead(world: World, index: number): number {
    return world.ask(`level on ${index}`) ? 0 : world.ask(`behind on ${index}`) ? -1 : 1;
  }

  /** The lead on the first `depth` sorts together. */
  overall(world: World, depth: number): number {
    for (let index = 0; index < depth; index++) if (this.lead(world, index)) return this.lead(world, index);
    return 0;
  }

  decide(condition: Expr, world: World): Truth | undefined {
    const [stored] = collect([condition], isTargetColumn);
    const column = this.keyed.write.columns.find(
      ({ name }) => stored?.kind === "column" && name.value === stored.name.value,
    );
    if (!column) return undefined;
    const incoming = this.keyed.inserted(column.name.value);
    const index = this.sorts.findIndex((item) => same(operand(item), incoming));
    const pair = index < 0 ? null : asPair(condition, column.name.value, incoming);
    const sort = this.sorts[index];
    if (!pair || !sort || !isFaithful(typeOf(incoming, this.keyed.write.inputs), column.type)) return undefined;
    // `t.ts <> s.ts` is a change test, unless it is part of a guard on several columns.
    if (pair(1, 2) === true && pair(2, 1) === true) return undefined;
    this.depth = Math.max(this.depth, index + 1);
    const result = pair(2, 2 + this.lead(world, index) * (isDescending(sort) ? 1 : -1));
    return typeof result === "boolean" || result === null ? result : undefined;
  }
}

interface Proof {
  readonly updates: Updates;
  readonly guard: Guard;
  readonly notNull: Expr[] | null;
  readonly removes: boolean;
  readonly ignores: boolean;
}

function attempt(keyed: Keyed, order: RowOrder, depth: number, inOrder: boolean): Proof {
  const [updates, guard] = [new Updates(keyed), new Guard(keyed, order.sorts)];
  let [removes, ignores] = [false, false];
  const notNull = prove(keyed.write.inputs, (world) => {
    const lead = depth ? guard.overall(world, depth) : 1;
    if (lead === 0 || (lead < 0 && inOrder)) return true;
    const decide = (condition: Expr): Truth | undefined => {
      const guarded = readsTarget(condition) ? guard.decide(condition, world) : undefined;
      return guarded === undefined ? updates.decide(condition, world) : guarded;
    };
    const row = new Row(world, "row", decide);
    const [absent, present] = [keyed.effect(row, "insert", false), keyed.effect(row, "insert", true)];
    if (absent) {
      if (!updates.writesRow(absent.clause, "insert")) return false;
      if (lead < 0 || !present) return !present && (lead < 0 || isUnchanged(world));
      return present.action === "update" && updates.writesRow(present.clause, "insert");
    }
    // A key that was removed forgets how far it had got, so a late row would bring it back.
    if (present) return (removes ||= present.action === "delete" && inOrder) && present.action === "delete";
    ignores = true;
    return !keyed.ranking && !isUnchanged(world);
  });
  return { updates, guard, notNull, removes, ignores };
}

const UNDECIDED =
  "What a row does depends on whether its key is in the table already, or a condition applies after the batch is ranked.";

export function latestPerKey(keyed: Keyed, order: RowOrder | Refusal): Shape | Refusal {
  if ("id" in order) return attempt(keyed, { sorts: [], added: true }, 0, true).updates.fault ?? order;
  const { write } = keyed;
  // A first pass only finds out how deep the guard goes.
  const depth = [order.sorts.length, 0]
    .map((n) => attempt(keyed, order, n, true).guard.depth)
    .reduce((a, b) => Math.max(a, b));
  const guarded = depth ? attempt(keyed, order, depth, false) : null;
  const inOrder = !guarded?.notNull;
  const { updates, guard, notNull, removes, ignores } = guarded?.notNull ? guarded : attempt(keyed, order, depth, true);
  if (!notNull || guard.depth > depth) return updates.fault ?? { id: "batch-dependent", message: UNDECIDED };

  const [leading] = order.sorts;
  const latest = leading !== undefined && isDescending(leading);
  if (inOrder && !latest)
    return {
      id: "batch-dependent",
      message: "It keeps the earliest row of the last batch in which a key appears.",
      at: leading,
    };
  const conditions = write.clauses.map(({ condition }) => keyed.condition(condition, "insert", true));
  const stale = updates
    .keptValues()
    .find((value) => overlap([value], [...order.sorts, ...varyingParts(keyed, conditions)]));
  if (stale) {
    return {
      id: "batch-dependent",
      message: `The UPDATE leaves ${sqlText(stale)} as the key's first batch wrote it.`,
      at: stale,
    };
  }
  const untested = updates.untested();
  if (untested) return untested;
  const acting = write.clauses
    .filter(({ action }) => action !== "update")
    .filter(({ action }) => removes || action === "insert");
  if (
    order.added &&
    ignores &&
    removes &&
    (write.match.length || acting.some(({ condition }) => readsTarget(condition)))
  ) {
    return { id: "batch-dependent", message: UNDECIDED };
  }

  const compared = depth ? order.sorts.slice(0, depth) : order.sorts;
  const needs: Need[] = [
    { id: "source-insert-only" },
    ...keyNeeds(keyed),
    ...notNullNeeds(keyed, [
      ...notNull,
      ...updates.blindToNull(),
      ...(inOrder ? [] : compared.map((item) => operand(item))),
    ]),
    ...(inOrder ? about("in-order", order.sorts) : []),
    ...about("no-ties", compared),
    ...(order.added ? [{ id: "one-change-per-batch" } as const] : []),
    ...about("column-stable", updates.keptValues()),
    ...historyNeeds(write),
  ];
  return {
    transform: latest ? "latest-per-key" : "first-per-key",
    needs,
    order: order.sorts,
    ranking: order.added ? "added" : "kept",
    ranked: ignores ? or(acting.map(({ condition }) => condition)) : undefined,
    removes,
    lifted: order.lifted,
  };
}
