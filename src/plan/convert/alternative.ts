/** The SELECT that a task would get with the flags that answer its blockers. */
import { DROP_LOGGING } from "../../analysis/body/steps";
import type { Catalog } from "../../catalog/types";
import { assume } from "../../findings";
import { ASSUMPTION_IDS, type Blocker } from "../../findings/types";
import type { Alternative, Options } from "../types";
import { assumeFlag } from "./evidence";
import { convertTask } from "./task";
import type { Context, Conversion } from "./types";

interface Remedy {
  readonly flag: string;
  readonly apply: (options: Options) => Options;
}

function remedyFor({ id, help }: Blocker): Remedy | null {
  if (id === "clock-column") return { flag: "--clock drop", apply: (options) => ({ ...options, clock: "drop" }) };
  const logging = id === "side-effect" ? new RegExp(`${DROP_LOGGING} (\\w+) `).exec(help)?.[1] : undefined;
  if (logging)
    return {
      flag: `${DROP_LOGGING} ${logging}`,
      apply: (options) => ({ ...options, dropLogging: [...(options.dropLogging ?? []), logging] }),
    };
  const fixed = {
    "append-only-stream": "source-insert-only",
    "stream-static-join": "dimensions-stable",
    "no-row-order": "unique-key",
  } as const;
  const assumed =
    id === "source-purged" || id === "source-updated"
      ? ASSUMPTION_IDS.find((candidate) => help.includes(`${assumeFlag(candidate)} `))
      : fixed[id as keyof typeof fixed];
  return assumed
    ? { flag: assumeFlag(assumed), apply: (options) => ({ ...options, assume: [...(options.assume ?? []), assumed] }) }
    : null;
}

export function partiesOf({ task, load, objects }: Context) {
  return {
    task: task.name,
    target: objects.nameOf(load.target),
    streams: load.streams.map((stream) => objects.nameOf(stream)),
  };
}

export function alternativeFor(conversion: Conversion, catalog: Catalog, given: Options): Alternative | null {
  const flags = new Set<string>();
  let options: Options = { ...given, strategy: "declarative" };
  let { blockers } = conversion;
  for (;;) {
    const open = blockers.filter(
      ({ id, liftedBy }) =>
        id !== "port-unavailable" && id !== "multiple-targets" && (!liftedBy || liftedBy === "custom-incremental"),
    );
    const remedies = open.map(remedyFor);
    const fresh = remedies.filter((remedy) => remedy !== null).filter(({ flag }) => !flags.has(flag));
    if (remedies.includes(null) || !fresh.length) return null;
    for (const { flag, apply } of fresh) if (!flags.has(flag) && flags.add(flag)) options = apply(options);
    const { drafts, ...next } = convertTask(conversion.task, catalog, options);
    if (drafts.length) {
      return {
        flags: [...flags].join(" "),
        query: drafts.flatMap(({ helper, query }) => [...(helper ? [helper.query] : []), query]).join(";\n\n"),
        assumptions: drafts.flatMap((draft) => draft.premises.map((premise) => assume(premise, partiesOf(draft)))),
      };
    }
    blockers = next.blockers;
  }
}
