/** The offers that are fit to put to the user. */
import type { Conversion } from "../../convert/types";
import { lastPart } from "../../sql/names";
import { once } from "../../util/collections";
import { areSelects, offersFor, type Offer } from "../alternative";
import type { Planning } from "../settle";

/** A task's offers, best first. What would improve on a split is offered once the split is chosen. */
export function offering({ alone, catalog, options }: Planning): (planned: Conversion) => Offer[] {
  const names = once(() => {
    const fed = alone.flatMap(({ body }) => [
      ...body.fedLogs,
      ...body.loads.flatMap(({ target, streams }) => (streams.length ? [target] : [])),
    ]);
    return new Set(fed.map(({ name }) => lastPart(name).value.toUpperCase()));
  });
  // The flag holds for every task, and another may feed a table of that name from its stream.
  const dropsData = (glob: string): boolean => names().has(glob.toUpperCase()) || /[*?]/.test(glob);
  return (planned) => {
    const offers: Offer[] = [];
    if (areSelects(planned) && !planned.remainder) return offers;
    for (const offer of offersFor(planned, catalog, options)) {
      if (offer.remedies.some(({ option, value }) => option === "drop-logging" && dropsData(value))) continue;
      offers.push(offer);
      if (offer.conversion.remainder) break;
    }
    return offers;
  };
}
