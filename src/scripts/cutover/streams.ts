/**
 * Moving the streams on a target. A new stream starts empty, so it may start only when its consumer has seen exactly
 * the rows that its new table holds. Any sooner and changes are lost or come twice.
 */
import { upstreamStreams } from "../../emit/parity-checks";
import { distinctBy } from "../../util/collections";
import { idOf, sqlOf, type Name } from "../../sql/names";
import { quoteString } from "../../sql/strings";
import { haltIf, ifThen } from "../blocks";
import { unknownStreamTest } from "../checks/streams";
import { regrant, replaceStream } from "./grants";
import type { Ledger } from "./ledger";
import { requireNotStale, shows } from "./fragments";
import type { StreamMove, TablePair, Switch } from "./switch";

export const ON_DYNAMIC_TABLE = shows(`"source_type" = 'Dynamic Table'`);

export const holdsRows = (stream: Name): string => `EXISTS (SELECT 1 FROM ${sqlOf(stream)})`;

/** The condition that the old tasks have changes left to apply. Null for a table that is rebuilt from no stream. */
export function inFlight({ comparison }: TablePair): string | null {
  const streams = distinctBy([...comparison.streams, ...upstreamStreams(comparison)], idOf);
  return streams.map((name) => `SYSTEM$STREAM_HAS_DATA(${quoteString(sqlOf(name))})`).join("\n  OR ") || null;
}

/** HASH_AGG ignores order, counts duplicates, and takes no geospatial value. */
export function rowsDiffer({ comparison }: TablePair, one: Name, other: Name): string {
  const compared = comparison.columns.filter(({ leftOut, type }) => !leftOut && type?.family !== "geospatial");
  const hash = `HASH_AGG(${compared.map(({ name }) => name.text).join(", ") || "1"})`;
  return [one, other].map((table) => `(SELECT ${hash} FROM ${sqlOf(table)})`).join("\n  <> ");
}

/** SHOW STREAMS fails past 10,000 rows, which must not bar a cutover. So only preflight looks at the whole account. */
export function requireNoOtherStreams({ pipeline, pairs }: Switch): string[] {
  const unknownStreamOn = unknownStreamTest(pipeline);
  return pairs.flatMap(({ target }) => [
    `SHOW STREAMS IN ${`DATABASE ${sqlOf(target.slice(0, -2))}`.trimEnd()};`,
    haltIf(
      shows(`\n  ${unknownStreamOn(target)}`),
      `A stream that the input lacks reads ${idOf(target)}, and would fall silent. Export it too, and run task2dt again.`,
      "unknown_stream",
    ),
  ]);
}

/** For the moment after the last refresh, while the old tasks can still be resumed. */
export function requireAtRest({ stream, pair }: StreamMove): string[] {
  const name = idOf(stream.name);
  const waiting = inFlight(pair);
  const advice = "Pause the loads, let the tasks catch up, and run this again.";
  const unread = `${name} cannot move while it holds changes that its consumer has not read. ${advice}`;
  const onTheirWay = `${name} cannot move while changes are on their way to ${idOf(pair.target)}. ${advice}`;
  return [haltIf(holdsRows(stream.name), unread), ...(waiting ? [haltIf(waiting, onTheirWay)] : [])];
}

export function moveForward(ledger: Ledger, { stream, pair }: StreamMove): string[] {
  const waiting = inFlight(pair);
  const differ = rowsDiffer(pair, pair.aside, pair.target);
  return [
    `DESCRIBE STREAM ${sqlOf(stream.name)};`,
    ifThen(`NOT ${ON_DYNAMIC_TABLE}`, [
      haltIf(
        `${holdsRows(stream.name)}\n  OR ${waiting ? `((${waiting})\n  AND ${differ})` : differ}`,
        `Changes arrived during the switch, and the consumer of ${idOf(stream.name)} would miss them. ` +
          "The tasks are still paused. Run rollback.sql, pause the loads, and start again.",
      ),
      ...replaceStream(ledger, stream.name, `DYNAMIC TABLE ${sqlOf(pair.target)}`),
    ]),
    ...regrant(ledger),
  ];
}

/** The old tasks catch up from the streams that they left, which nothing has read since. */
export function requireFresh({ pipeline }: Switch): string[] {
  const left = pipeline.streams.filter(({ fate }) => fate !== "moves");
  return left.flatMap(({ name }) => requireNotStale(name, "the old tasks", "stale_stream"));
}
