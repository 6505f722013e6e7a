/** The one registry of blockers, assumptions and transforms. `explain` and the reference pages both come from it. */
import type { Problem } from "../catalog/types";
import { indent } from "../sql/layout";
import type { Location } from "../sql/location";
import { ASSUMPTION_PAGES } from "./assumptions";
import { BLOCKER_PAGES } from "./blockers";
import type { Page } from "./pages";
import { withoutModels } from "./probes/models";
import type { Probe, ProbeContext } from "./probes/probe";
import { TRANSFORM_PAGES } from "./transforms";
import type { Assumption, AssumptionFacts, Blocker, BlockerId, Parties } from "./types";
import { shortener } from "./wording";

/** Each page with its id, and whole as text: paragraphs with a blank line between them, examples indented by four spaces. */
function explained<Id extends string, Entry extends Page>(pages: Record<Id, Entry>, more: (page: Entry) => string[]) {
  return (Object.entries(pages) as [Id, Entry][]).map(([id, page]) => ({
    id,
    ...page,
    explanation: [...page.paragraphs, ...more(page)].join("\n\n"),
  }));
}

export const BLOCKERS = explained(BLOCKER_PAGES, ({ help, liftedBy }) =>
  liftedBy.length ? [help, `Lifted by: ${liftedBy.join("; ")}.`] : [help],
);

export const ASSUMPTIONS = explained(ASSUMPTION_PAGES, ({ probing }) => [`Probe: ${probing}`]);

export const TRANSFORMS = explained(TRANSFORM_PAGES, ({ before, after }) => [
  "The task:",
  indent(before, "    "),
  "The dynamic table:",
  indent(after, "    "),
]);

export function blocker(id: BlockerId, message: string, location: Location, help = BLOCKER_PAGES[id].help): Blocker {
  return { id, message, help, location, liftedBy: null };
}

const HELP_BY_CAUSE = {
  limit:
    "That is a limit of task2dt (docs/limits.md), and no fault in the SQL. Convert it by hand, or make it smaller.",
  unbound: "Plan a copy of the SQL with the name or the script written out in that place.",
};

/** For SQL that could not be read. `what` starts the message. */
export function unreadBlocker({ message, location, cause }: Problem, what = ""): Blocker {
  const id = cause === "unbound" ? "missing-definition" : "parse-error";
  return blocker(id, what + message.replace(/\.?$/, "."), location, cause && HELP_BY_CAUSE[cause]);
}

export function assume(assumption: AssumptionFacts, parties: Parties): Assumption {
  const { task, target, streams } = parties;
  const short = shortener([target, ...streams, ...assumption.tables]);
  const message = ASSUMPTION_PAGES[assumption.id].message(
    { ...assumption, tables: assumption.tables.map(short) },
    { task: task.slice(-1), target: short(target), streams: streams.map(short) },
  );
  return { message, ...assumption };
}

/** The read-only queries that check an assumption on real data. It holds if all of them pass. */
export function probeOf(
  assumption: AssumptionFacts,
  parties: Parties,
  surroundings: ProbeContext = {},
): readonly Probe[] {
  return withoutModels({ ...assumption, ...parties, ...surroundings }, ASSUMPTION_PAGES[assumption.id].probes);
}
