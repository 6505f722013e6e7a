/** What other flags would make of a task. */
import type { Catalog, Relation } from "../catalog/types";
import { ACCEPTED } from "../convert/surveyed";
import { isPort, stands, type Conversion, type ListKey, type PlanOptions } from "../convert/types";
import { flagOf } from "../findings/remedies";
import type { Blocker, Remedy } from "../findings/types";
import { columnsOf } from "../ir/columns";
import type { Choices } from "../prove/choices";
import { constant } from "../util/collections";
import { ownBlockers } from "./conflicts";
import { wordedAssumptions } from "./define";
import { convertTask, queryOrReason } from "./limits";
import { readerBlockers } from "./target-readers";
import type { Alternative } from "./types";

const SPLIT: Remedy = { option: "split" };

/** The list of an entry of `targets` replaces the general one, so it gets the value too. */
function withListed(options: PlanOptions, key: ListKey, value: string): PlanOptions {
  const added = (lists: PlanOptions["tried"]) => ({ [key]: [...new Set(lists?.[key]).add(value)] });
  return { ...options, ...added(options), tried: { ...options.tried, ...added(options.tried) } };
}

/** The choice that each flag makes. */
export const CHOICE_OF = {
  assume: "assume",
  clock: "clock",
  "drop-logging": "dropLogging",
  "generated-keys": "generatedKeys",
  "order-by": "orderBy",
  split: "split",
  "target-lag": "targetLag",
} as const satisfies Record<Remedy["option"], keyof Choices>;

export function withRemedy(options: PlanOptions, { option, value }: Remedy): PlanOptions {
  if (option === "assume" || option === "drop-logging") return withListed(options, CHOICE_OF[option], value);
  return { ...options, [CHOICE_OF[option]]: value ?? true };
}

interface Goal {
  isMet(conversion: Conversion): boolean;
  /** The remedies to try next. None if they cannot reach the goal. */
  next(conversion: Conversion): Remedy[];
}

const converts = ({ drafts }: Conversion): boolean => drafts.length > 0;
export const areSelects = (conversion: Conversion): boolean => converts(conversion) && !conversion.drafts.some(isPort);
export const barsSelect = (found: Blocker): boolean => stands(found) || found.liftedBy === "custom-incremental";

const remediesOf = (blockers: readonly Blocker[]): Remedy[] =>
  blockers.flatMap(({ remedy }) => (remedy && remedy.option !== "split" ? remedy : []));

/** It only follows from the task's other blockers. */
export const isConsequence = ({ id }: Blocker): boolean =>
  ["port-unavailable", "split-unavailable", "multiple-targets"].includes(id);

/** A remedy for each blocker, or none at all. */
function remediesForAll(blockers: readonly Blocker[]): Remedy[] {
  const causes = blockers.filter((found) => !isConsequence(found));
  const remedies = remediesOf(causes);
  return remedies.length === causes.length ? remedies : [];
}

const EVERY_SELECT: Goal = {
  isMet: areSelects,
  next: ({ blockers }) => {
    const remedies = remediesForAll(blockers.filter(barsSelect));
    return remedies.some(({ option }) => option === "generated-keys") ? [] : remedies;
  },
};

const EVERY_TABLE: Goal = { isMet: converts, next: ({ blockers }) => remediesForAll(blockers.filter(stands)) };

/** A log is kept, unless the split itself cannot keep it. */
const isWorthLifting = (found: Blocker): boolean =>
  stands(found) && (found.remedy?.option !== "drop-logging" || found.id === "split-unavailable");
const SOME_TABLE: Goal = { isMet: converts, next: ({ blockers }) => remediesOf(blockers.filter(isWorthLifting)) };

const MOVED_SELECTS: Goal = { isMet: areSelects, next: ({ lifted = [] }) => remediesForAll(lifted.filter(barsSelect)) };

/** What the plan would hold against each table, whatever becomes of other tasks. */
function stuckTables({ drafts }: Conversion): Map<Relation, Blocker[]> {
  const found = drafts.map(
    (draft) =>
      [draft.load.target, [...ownBlockers(draft), ...readerBlockers(draft, false, new Map())].filter(stands)] as const,
  );
  return new Map(found.filter(([, blockers]) => blockers.length));
}

/** A task as it converts with some remedies. */
export interface Offer {
  readonly conversion: Conversion;
  readonly remedies: readonly Remedy[];
}

/** A flag that only served a table which stays is not asked for. */
function withoutIdle({ conversion, remedies }: Offer): Offer {
  const { drafts, lifted = [] } = conversion;
  const isUsed = (remedy: Remedy): boolean =>
    (remedy.option !== "assume" && remedy.option !== "generated-keys") ||
    drafts.some(({ assumptions }) => assumptions.some(({ id }) => id === remedy.value)) ||
    lifted.some(({ liftedBy }) => liftedBy === flagOf(remedy));
  return { conversion, remedies: remedies.filter(isUsed) };
}

export const isRefuted = ({ conversion }: Offer): boolean =>
  conversion.blockers.some(({ liftedBy }) => liftedBy === ACCEPTED);

const onDemand = (queries: readonly (() => string)[]) => () => queries.map(queryOrReason);

export function alternativeOf(offer: Offer): Alternative {
  const [{ drafts, remainder }, remedies] = [offer.conversion, offer.remedies];
  return {
    flags: remedies.map(flagOf).join(" "),
    verdict: drafts.some(isPort) ? "custom-incremental" : "declarative",
    trimmed: remainder !== undefined,
    targets: drafts.map(({ load, objects }) => objects.nameOf(load.target)),
    queries: onDemand(drafts.flatMap(({ helper, query }) => (helper ? [constant(helper.query), query] : query))),
    assumptions: drafts.flatMap(wordedAssumptions),
    surveys: drafts.flatMap(({ survey }) => survey ?? []),
    refuted: isRefuted(offer),
  };
}

/** The survey would stand in for the flag, once the other flags are given. */
const isSurveyed = ({ option, value }: Remedy, { drafts }: Conversion): boolean =>
  option === "assume" && drafts.every(({ survey }) => survey?.settled.includes(value));

/** Adds remedies for as long as the blockers give new ones. Each round converts the task once. */
function pursue(goal: Goal, from: Offer, catalog: Catalog, given: PlanOptions): Offer | null {
  const tried = new Map(from.remedies.map((remedy) => [flagOf(remedy), remedy]));
  const survey = given.survey && { ...given.survey, asIfAccepted: goal.isMet === areSelects };
  const tryingAll = (): PlanOptions => [...tried.values()].reduce(withRemedy, { ...given, survey });
  const convert = (stuck?: Map<Relation, Blocker[]>): Conversion =>
    convertTask(from.conversion.task, catalog, tryingAll(), stuck, from.conversion);
  for (let { conversion } = from; ; conversion = convert()) {
    if (tried.size && goal.isMet(conversion)) {
      // A SELECT is offered even so: the stream on its target may retire with a consumer that the same flags convert.
      const stuck = goal === EVERY_SELECT ? new Map<Relation, Blocker[]>() : stuckTables(conversion);
      const settled = stuck.size ? convert(stuck) : conversion;
      const remedies = [...tried.values()].filter((remedy) => !isSurveyed(remedy, settled));
      return goal.isMet(settled)
        ? { conversion: settled, remedies: remedies.length ? remedies : [...tried.values()] }
        : null;
    }
    const fresh = goal.next(conversion).filter((remedy) => !tried.has(flagOf(remedy)));
    if (!fresh.length) return null;
    for (const remedy of fresh) tried.set(flagOf(remedy), remedy);
  }
}

const ARRIVAL_NAMES = [/LOAD|INGEST|ARRIV|SYNC|ETL|INSERT/i, /UPDAT|MODIF|CHANG/i];

/** For an upsert with no ranking, the source's one timestamp whose name says that it grows as rows arrive. */
function arrivalColumn({ blockers, body: { loads, objects } }: Conversion): string | null {
  const source = loads.length === 1 && loads[0]?.streams[0]?.source;
  if (!source || !blockers.some((found) => found.id === "no-row-order" && barsSelect(found))) return null;
  const times = (columnsOf(source, objects.catalog) ?? []).filter(({ type }) => type?.family === "timestamp");
  const [column, rival] =
    ARRIVAL_NAMES.map((pattern) => times.filter(({ name }) => pattern.test(name.value))).find(({ length }) => length) ??
    [];
  return column && !rival ? column.name.text : null;
}

/** The task as --split, and whatever that needs, would trim it. */
function trimming(conversion: Conversion, catalog: Catalog, options: PlanOptions): Offer | null {
  const { task, body, blockers, ifSplit } = conversion;
  const hasRest = body.writes.length > 1 || body.blockers.some(stands);
  if (!hasRest || blockers.some((found) => found.id === "sub-minute-latency" && stands(found))) return null;
  // A task whose tables all convert by themselves was held back by the plan, perhaps for only one of them.
  const isHeld = blockers.some((found) => found.id === "multiple-targets" && !stands(found));
  const start = ifSplit ?? (isHeld ? convertTask(task, catalog, options) : conversion);
  const reached = pursue(SOME_TABLE, { conversion: start, remedies: options.split ? [] : [SPLIT] }, catalog, options);
  return reached?.conversion.remainder ? reached : null;
}

/**
 * The sets of flags that would improve on the plan for one task. First come those that move all of its tables, as
 * SELECTs and then as any dynamic tables. Then comes the least that moves some and trims the task, and then what would
 * make those SELECTs. Each is worked out only when it is asked for, and costs no conversion unless a blocker has a
 * remedy. `conversion` has the task's blockers and drafts as planned, and is not all SELECTs yet.
 */
export function* offersFor(conversion: Conversion, catalog: Catalog, options: PlanOptions): Generator<Offer> {
  const { drafts, remainder } = conversion;
  const movesWhole = drafts.length > 0 && !remainder;
  const planned = { conversion, remedies: [] };
  const whole = { ...options, split: false };
  const select = pursue(EVERY_SELECT, planned, catalog, { ...whole, strategy: "declarative" });
  if (select) yield select;
  const column = arrivalColumn(conversion);
  if (column) {
    const remedy = { option: "order-by", value: column } as const;
    const start = { conversion: convertTask(conversion.task, catalog, withRemedy(whole, remedy)), remedies: [remedy] };
    const ordered = pursue(EVERY_SELECT, start, catalog, whole);
    if (ordered) yield ordered;
  }
  if (movesWhole) return;
  const any = pursue(EVERY_TABLE, planned, catalog, whole);
  if (any?.conversion.drafts.some(isPort) || (any && !select)) yield any;
  const trimmed = drafts.length ? planned : trimming(conversion, catalog, options);
  if (trimmed && trimmed !== planned) yield withoutIdle(trimmed);
  const selects = trimmed?.conversion.drafts.some(isPort) && pursue(MOVED_SELECTS, trimmed, catalog, options);
  if (selects) yield withoutIdle(selects);
}
