/** The decisions that flags of the conversion answer. Flags that help only together are one decision. */
import { cronGap } from "../../catalog/schedules";
import type { Task } from "../../catalog/types";
import type { Conversion } from "../../convert/types";
import { flagOf } from "../../findings/remedies";
import type { Remedy } from "../../findings/types";
import { columnsOf } from "../../ir/columns";
import type { Choices } from "../../prove/choices";
import { formatLag, MIN_LAG_SECONDS } from "../../snowflake/lag";
import { idOf } from "../../sql/names";
import { commonest, distinctBy, groupBy } from "../../util/collections";
import { counted, listOf, sentences } from "../../util/wording";
import { barsSelect, CHOICE_OF, withRemedy, type Offer } from "../alternative";
import { goesByClock } from "../fates";
import { convertTask } from "../limits";
import { consumingTasks, streamsOver } from "../target-readers";
import { chosenLag, periodOf } from "../timing";
import { questionOf } from "./questions";
import { mergedTargets } from "./targets";
import { worthOf, type WhatIf, type Effect, type Ranked, type Standing } from "./what-if";

/** Beyond this many sets of flags, the rare ones that differ only in the logs that they drop are one. */
const MOST_APART = 20;
const DAY = 86_400;

type Remedies = readonly Remedy[];
const flagsOf = (remedies: Remedies): string => remedies.map(flagOf).join(" ");
const valueOf = (remedies: Remedies, option: Remedy["option"]) =>
  remedies.find((each) => each.option === option)?.value;
/** Any lag lifts what another does. */
const keyOf = (remedy: Remedy): string => (remedy.option === "target-lag" ? remedy.option : flagOf(remedy));
/** Each once, in one order. */
const united = (remedies: Remedies): Remedy[] =>
  distinctBy(remedies, keyOf).sort((a, b) => (flagOf(a) < flagOf(b) ? -1 : 1));

function within(remedies: Remedies): (remedy: Remedy) => boolean {
  const keys = new Set(remedies.map(keyOf));
  return (remedy) => keys.has(keyOf(remedy));
}

function setsOf({ offers }: Standing): Remedies[] {
  const all = [...offers.values()].flat().map(({ remedies }) => united(remedies));
  const groups = [...groupBy(all, flagsOf).values()].sort((a, b) => b.length - a.length);
  const apart = Math.min(MOST_APART, groups.filter(({ length }) => length > 1 || groups.length <= MOST_APART).length);
  const sets = groups.map(([first = []]) => first);
  const alike = groupBy(sets.slice(apart), (set) => flagsOf(set.filter(({ option }) => option !== "drop-logging")));
  return [...sets.slice(0, apart), ...[...alike.values()].map((group) => united(group.flat()))];
}

/** The tasks that only their timetable may keep, each with the lag that is nearest to it. */
function timetabled({ planning: { candidates, graph }, decided }: Standing): Map<Task, string> {
  return new Map(
    candidates.flatMap(({ task, drafts, remainder }) => {
      const root = graph.rootOf(task);
      const isOpen = drafts.some((draft) => chosenLag(draft) === null) && !remainder;
      if (!root || !isOpen || decided.fates.get(task)?.fate === "retires") return [];
      if (periodOf(root) !== null && !goesByClock(root)) return [];
      const seconds = periodOf(root) ?? (root.schedule?.kind === "cron" ? cronGap(root.schedule.text) : DAY);
      return [[task, formatLag(Math.max(MIN_LAG_SECONDS, seconds))] as const];
    }),
  );
}

/** --order-by also overrules the identity or load time by which another task's rows are ordered. */
function ordersByItself({ drafts }: Conversion): boolean {
  return drafts.some(
    ({ transform, load, objects }) =>
      transform.endsWith("per-key") &&
      load.streams.some(({ source }) => columnsOf(source, objects.catalog)?.some((it) => it.identity || it.default)),
  );
}

interface Tried {
  readonly remedies: Remedies;
  readonly effect: Effect;
  /** The offer that each task would take. */
  readonly taken: ReadonlyMap<Task, Offer>;
}

export function flagDecisions(standing: Standing, effectOf: (change: WhatIf) => Effect): Ranked[] {
  const { planning, decided, offers } = standing;
  const { catalog, candidates } = planning;
  const lags = timetabled(standing);
  for (const [task, own] of offers) {
    const shortest = own.map(({ remedies }) => valueOf(remedies, "target-lag")).find(Boolean);
    if (shortest) lags.set(task, shortest);
  }

  function attempt(remedies: Remedies): Tried {
    const isGiven = within(remedies);
    const options = remedies.reduce(withRemedy, planning.options);
    const targetLag = valueOf(remedies, "target-lag");
    const taken = new Map<Task, Offer>();
    for (const [task, own] of offers) {
      const offer = own.find((each) => each.remedies.every(isGiven));
      if (offer) taken.set(task, offer);
    }
    const reordered = new Set(valueOf(remedies, "order-by") ? candidates.filter(ordersByItself) : []);
    const revise = (planned: Conversion): Conversion => {
      const conversion = taken.get(planned.task)?.conversion ?? planned;
      const goesFurther =
        conversion !== planned &&
        conversion.lifted?.some((found) => barsSelect(found) && found.remedy && isGiven(found.remedy));
      if (goesFurther || reordered.has(planned)) return convertTask(planned.task, catalog, options);
      if (!targetLag) return conversion;
      const drafts = conversion.drafts.map((draft) => ({ ...draft, choices: { targetLag, ...draft.choices } }));
      return { ...conversion, drafts };
    };
    const touched = [...taken.keys(), ...(targetLag ? lags.keys() : []), ...[...reordered].map(({ task }) => task)];
    const effect = effectOf({ touched, options, revise });
    // Any lag has this effect, so the flag gets the one that suits most of the tasks that it helps.
    const value = targetLag && commonest(effect.improved.flatMap((task) => lags.get(task) ?? []));
    return { remedies: value ? united([...remedies, { option: "target-lag", value }]) : remedies, taken, effect };
  }

  /** A table may move only once the consumers of its streams have their SELECT, by flags of their own. */
  function withConsumers(tried: Tried): Tried {
    if (tried.effect.improved.length) return tried;
    const consumers = [...tried.taken].flatMap(([task, { conversion }]) =>
      conversion.drafts
        .flatMap(({ load }) => streamsOver(load.target, catalog))
        .flatMap((stream) => consumingTasks(stream, catalog, task)),
    );
    const wider = united([...tried.remedies, ...consumers.flatMap((task) => offers.get(task)?.[0]?.remedies ?? [])]);
    return wider.length > tried.remedies.length ? attempt(wider) : tried;
  }

  const [lag] = lags.values();
  const sets = [...setsOf(standing), ...(lag ? [[{ option: "target-lag", value: lag } as const]] : [])];
  const helpful = distinctBy(sets.map(attempt).map(withConsumers), ({ remedies }) => flagsOf(remedies));
  const alone = new Map(candidates.map((conversion) => [conversion.task, conversion]));
  const lagged = decided.tables.drafts.filter(({ task }) => decided.fates.get(task)?.fate === "retires").length;

  function entriesOf(task: Task, { remedies, taken }: Tried): [string, Choices][] {
    const offer = taken.get(task);
    const targetLag = valueOf(remedies, "target-lag") && lags.get(task);
    if (!offer && !targetLag) return [];
    return ((offer?.conversion ?? alone.get(task))?.drafts ?? []).map(({ load, choices }) => {
      // An entry replaces a general list, so it repeats what that holds.
      const all = (offer?.remedies ?? []).reduce(withRemedy, choices);
      const chosen = (offer?.remedies ?? []).map(({ option }) => [CHOICE_OF[option], all[CHOICE_OF[option]]] as const);
      return [idOf(load.target.name), { ...Object.fromEntries(chosen), ...(targetLag && { targetLag }) }];
    });
  }

  return helpful.flatMap((tried) => {
    const { remedies, effect } = tried;
    const isGiven = within(remedies);
    const [part] = helpful
      .filter((other) => other !== tried && other.remedies.every(isGiven) && worthOf(other.effect) > 0)
      .sort((a, b) => worthOf(b.effect) - worthOf(a.effect));
    const worth = worthOf(effect) - (part ? worthOf(part.effect) : 0);
    if (worth <= 0) return [];
    const { question, tradeoff } = questionOf(remedies);
    const own = [...new Set(effect.improved.flatMap((task) => lags.get(task) ?? []))];
    const others = valueOf(remedies, "target-lag") && (lagged || own.length > 1);
    const isOverruled = Object.values(planning.options.targets ?? {}).some((own) =>
      remedies.some(({ option }) => CHOICE_OF[option] in own),
    );
    const notes = sentences([
      effect.lost.length && `${listOf(effect.lost.map(({ name }) => idOf(name)))} would no longer convert.`,
      isOverruled && "Entries of your config win over these flags, so answer with `--suggest-config`.",
      others &&
        `The flag sets the lag of every table, where \`--suggest-config\` gives each of these its own${own.length > 1 ? ` (${listOf(own)})` : ""}.`,
      part && `${counted(part.effect.improved.length, "task needs", "tasks need")} only \`${flagsOf(part.remedies)}\`.`,
    ]);
    const targets = mergedTargets(effect.improved.flatMap((task) => entriesOf(task, tried)));
    const words = { question, tradeoff: [tradeoff, ...notes].join(" ") };
    return [{ flags: flagsOf(remedies), ...words, about: effect.improved, effect, worth, config: { targets } }];
  });
}
