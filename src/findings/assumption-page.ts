/** Apart from the other pages, since `types.ts` takes its ids from those, and this one needs `types.ts`. */
import type { Page } from "./pages";
import type { Probe, ProbeSubject } from "./probes/probe";
import type { AssumptionFacts, Parties } from "./types";

export interface AssumptionPage extends Page {
  /** What its probes do. */
  readonly probing: string;
  readonly message: (assumption: AssumptionFacts, parties: Parties) => string;
  readonly probes: (subject: ProbeSubject) => readonly Probe[];
}
