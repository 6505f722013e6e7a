/** A port's rows cannot be computed again, so one that can no longer refresh is rebuilt from a clone of itself. */
import { renderDefinition } from "../../emit/definition";
import { lookUp } from "../../findings/probes/lookups";
import { finalName } from "../../plan/names";
import type { Pipeline } from "../../plan/types";
import { listOf } from "../../util/wording";
import { idOf, sqlOf, withSuffix } from "../../sql/names";
import { quoteString } from "../../sql/strings";
import { block, haltIf, ifThen } from "../blocks";
import { remark, scriptFile } from "../file";
import { keepLifecyclePolicy } from "../lifecycle";
import { copyReaders, regrant, replaceStream } from "./grants";
import { Ledger, stepIsNot } from "./ledger";
import { requireFree, section } from "./fragments";
import { ledgerScript } from "./script";
import { holdsRows, rowsDiffer } from "./streams";
import { switchOf, type TablePair, type Switch } from "./switch";
import { cloneTable, finalDefinition, refresh, restate, setScheduling } from "./tables";

function namesOf({ target }: TablePair) {
  return {
    rows: withSuffix(target, "_RECOVERY_ROWS"),
    /** The new table before the swap, and the broken one after it. */
    other: withSuffix(target, "_RECOVERY"),
  };
}

function rebuild(change: Switch, ledger: Ledger, pair: TablePair): string[] {
  const { table, target } = pair;
  const { rows, other } = namesOf(pair);
  const streams = change.moves.filter((move) => move.pair === pair).map(({ stream }) => stream.name);
  const { show, rows: shown } = lookUp("DYNAMIC TABLES", target);
  const definition = {
    ...finalDefinition(table),
    name: other,
    backfillFrom: rows,
    startAtStream: null,
    startAtTime: ":start_at::TIMESTAMP_LTZ",
  };
  return [
    ...streams.map((name) => haltIf(holdsRows(name), `Let the consumer of ${idOf(name)} read it, and run this again.`)),
    ...setScheduling("SUSPEND", [table], finalName),
    ifThen(`NOT EXISTS (SELECT 1 ${ledger.rows("recovery", target)})`, [
      ...[rows, other].flatMap((name) => requireFree(name, "this recovery")),
      `${show};`,
      ledger.note("recovery", target, `TO_CHAR("data_timestamp", 'YYYY-MM-DD HH24:MI:SS.FF9 TZHTZM')\n  ${shown}`),
    ]),
    cloneTable(table, rows, target),
    // A time serves every kind of source, where a stream would need the right ON clause for each.
    `LET start_at TIMESTAMP_LTZ := (SELECT IFF(:skip_missed_changes, CURRENT_TIMESTAMP(), MAX(value)::TIMESTAMP_LTZ)
  ${ledger.rows("recovery", target)});`,
    remark("This fails if the source's changes since then are gone. Then set skip_missed_changes above."),
    remark("It gets its schedule once it has taken the broken table's place."),
    renderDefinition({ ...definition, targetLag: null }, "CREATE IF NOT EXISTS"),
    ...keepLifecyclePolicy(definition, "DYNAMIC TABLE", other),
    ...copyReaders(`DYNAMIC TABLE ${sqlOf(target)}`, `DYNAMIC TABLE ${sqlOf(other)}`, true),
    ...streams.flatMap((name) => [
      haltIf(
        rowsDiffer(pair, target, other),
        `${idOf(other)} already holds changes that the consumer of ${idOf(name)} has not seen. ${idOf(target)} was left in place.`,
      ),
      ...regrant(ledger),
      ...replaceStream(ledger, name, `DYNAMIC TABLE ${sqlOf(other)}`),
      ...regrant(ledger),
    ]),
    `ALTER DYNAMIC TABLE ${sqlOf(target)} SWAP WITH ${sqlOf(other)};`,
    ...refresh([table], finalName),
  ];
}

function recover(change: Switch, ledger: Ledger, pair: TablePair): string[] {
  const { table, target } = pair;
  const { rows, other } = namesOf(pair);
  const done = ` ${idOf(target)} is back. When you have checked it, drop ${idOf(other)} and ${idOf(rows)}.`;
  return section(`${sqlOf(target)} is rebuilt only if it fails to refresh.`, [
    "broken := FALSE;",
    block({ body: refresh([table], finalName), onError: ["broken := TRUE;"] }),
    ifThen("broken", rebuild(change, ledger, pair)),
    ifThen(`EXISTS (SELECT 1 ${ledger.rows("recovery", target)})`, [
      ...(table.definition.targetLag === null ? [] : [restate(finalDefinition(table))]),
      `report := report || ${quoteString(done)};`,
    ]),
    ...setScheduling("RESUME", [table], finalName),
    ledger.erase("recovery", target),
  ]);
}

/** Null for a pipeline with no port. */
export function recoverScript(pipeline: Pipeline): string | null {
  const change = switchOf(pipeline);
  const ports = change.pairs.filter(({ comparison }) => comparison.port);
  if (!ports.length) return null;
  const ledger = new Ledger(change);
  const about = [
    `For the day when ${listOf(ports.map(({ target }) => idOf(target)))} can no longer refresh, because a source was ` +
      "replaced or its change history has expired. CREATE OR REPLACE would lose rows that cannot be computed again.",
    "This builds a new table from a clone of the broken one, swaps the two, and keeps both. It leaves alone a table " +
      "that refreshes, and can be run again. Any dynamic table downstream reinitializes.",
  ];
  const declare = [
    remark("TRUE starts from the present. The source's changes since the last good refresh never reach the table."),
    "skip_missed_changes BOOLEAN DEFAULT FALSE;",
    ...ledger.declarations,
    "broken BOOLEAN;",
    "report VARCHAR DEFAULT 'Each table refreshes.';",
  ];
  const body = [
    ...ledger.open(),
    haltIf(
      stepIsNot("done", "cleaning", "cleaned"),
      "This is for after the cutover. Until then the old table has every row: drop the new one and run 2_create.sql again.",
      "too_early",
    ),
    ...ports.map((pair) => recover(change, ledger, pair).join("\n").trimEnd()),
    "RETURN report;",
  ];
  const script = ledgerScript(pipeline, ledger, { declare, body }, "RETURN report;");
  return scriptFile(pipeline, "recover.sql", about, script);
}
