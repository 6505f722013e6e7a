import { finalName } from "../../plan/names";
import type { Pipeline } from "../../plan/types";
import { idOf, sqlOf } from "../../sql/names";
import { listOf, sentences } from "../../util/wording";
import { block, haltIf, ifThen } from "../blocks";
import { remark, scriptFile } from "../file";
import { finish, section } from "./fragments";
import { copyReaders, regrant, replaceStream } from "./grants";
import { commitGraphs, pause, recordState, requireEditable, restoreState } from "./graphs";
import { handBack } from "./hand-back";
import { Ledger, stepIs } from "./ledger";
import { ACCEPT_NEW_KEYS, issuesKeys, requireNoNewKeys } from "./new-keys";
import { atStep, ledgerScript } from "./script";
import { holdsRows, inFlight, ON_DYNAMIC_TABLE, requireFresh, rowsDiffer } from "./streams";
import { switchOf, type StreamMove, type Switch } from "./switch";
import { firstName, readsShadow, refresh, restate, setScheduling, swapBack } from "./tables";
import { undoFate } from "./tasks";
import { catchUp, clonesOf, requireFreshClones } from "./trimmed";

/**
 * While the old tasks catch up, a moved stream stays on its dynamic table, which goes on feeding the consumer. A table
 * downstream cannot: under its _DT name it would reinitialize and send every row again. So it stays suspended.
 */
function waitsFrozen({ moves, downstream }: Switch): boolean {
  const tables = new Set(downstream);
  return moves.some(({ pair }) => tables.has(pair.table));
}

function about(change: Switch): string[] {
  const streams = listOf(change.moves.map(({ stream }) => idOf(stream.name)));
  return sentences([
    "Undoes 4_cutover.sql, finished or not: the old tables get their names back, and the old tasks catch up. It drops " +
      "no table, and can be run again. It works until cleanup, or until an old stream goes stale: by default 14 days " +
      "after the cutover, and on a shared table after that table's retention.",
    clonesOf(change).length &&
      "A trimmed task has consumed its streams meanwhile. So this runs the moved write once, from the clones that the cutover made, and then drops those.",
    issuesKeys(change) && "It stops once a new table has issued keys, since other tables may hold them.",
    change.moves.length &&
      `The consumer of ${streams} has seen changes that the old table is about to get. So the stream moves back ` +
        "only when the old tasks have caught up, and until then this script ends with an error that says so. " +
        `Pause the loads ${waitsFrozen(change) ? "BEFORE the first run" : "for that"}, and run it again until it has finished.`,
  ]);
}

const CANNOT_REFRESH = remark("If the table can no longer refresh, set accept_gap above.");

/** The consumer gets no more changes once the table is frozen, so the table is refreshed and the stream read first. */
function requireConsumerCaughtUp({ pipeline }: Switch, { stream }: StreamMove): string[] {
  return [
    `DESCRIBE STREAM ${sqlOf(stream.name)};`,
    ifThen(`NOT accept_gap AND ${ON_DYNAMIC_TABLE}`, [
      CANNOT_REFRESH,
      ...refresh(pipeline.tables, finalName),
      haltIf(
        `${stepIs("done")} AND ${holdsRows(stream.name)}`,
        `Changes still reach ${idOf(stream.name)}. Pause the loads, let its consumer read them, and run this again. Nothing was changed.`,
      ),
    ]),
  ];
}

function moveBack(change: Switch, ledger: Ledger, { stream, pair }: StreamMove, frozen: boolean): string[] {
  const [name, target, shadow] = [stream.name, pair.target, pair.shadow].map(idOf);
  const waiting = inFlight(pair);
  const notYet = (reason: string): string =>
    `The old tables and tasks are back, but ${name} still reads ${shadow}, since ${reason}. ` +
    "With the loads paused, let the tasks run, and then run this again.";
  const gap =
    `The old tables and tasks are back, but ${target} differs from ${shadow}, which the consumer of ${name} has seen. ` +
    "Let the tasks run, and run this again. If they still differ, give the consumer those rows, and set accept_gap in this script.";
  return [
    `DESCRIBE STREAM ${sqlOf(stream.name)};`,
    ifThen(ON_DYNAMIC_TABLE, [
      ifThen(rowsDiffer(pair, pair.target, pair.shadow), [
        ...(frozen ? [] : [CANNOT_REFRESH, ifThen("NOT accept_gap", refresh(change.pipeline.tables, firstName))]),
        ...(waiting ? [haltIf(waiting, notYet("the old tasks have not caught up"))] : []),
        ...(frozen || !waiting ? [haltIf("NOT accept_gap", gap)] : []),
      ]),
      haltIf(holdsRows(stream.name), notYet("its consumer has changes left to read")),
      ...replaceStream(ledger, stream.name, `TABLE ${sqlOf(pair.target)}`),
    ]),
    ...regrant(ledger),
  ];
}

function preconditions(change: Switch, ledger: Ledger): string[] {
  const consumers = waitsFrozen(change) ? change.moves.flatMap((move) => requireConsumerCaughtUp(change, move)) : [];
  const streams = [...requireFresh(change), ...requireFreshClones(change)];
  return [
    ifThen("step IS NULL", [...ledger.forget(), finish("There is no cutover to undo.")]),
    haltIf(stepIs("cleaning", "cleaned"), "5_cleanup.sql has run, so there is nothing to go back to.", "cleaned_up"),
    ...atStep(stepIs("switching", "done"), [...streams, ...requireNoNewKeys(change, null), ...consumers]),
    ...atStep(stepIs("done", "waiting"), requireEditable(change)),
  ];
}

function claim({ graphs, pairs }: Switch, ledger: Ledger): string[] {
  const staying = graphs.filter(({ retires }) => !retires);
  const states = staying.flatMap((graph) => [ledger.erase("state", graph.name), ...recordState(ledger, graph)]);
  const readers = pairs.flatMap(({ target, aside }, i) =>
    copyReaders(`DYNAMIC TABLE ${sqlOf(target)}`, `TABLE ${sqlOf(aside)}`, false, i),
  );
  return [
    ...ledger.lock(),
    ...atStep(
      stepIs("done", "waiting"),
      states.length ? [remark("The tasks that stayed may be in another state by now."), ...states] : [],
    ),
    ...atStep(stepIs("done"), [remark("Readers who came after the cutover keep their access."), ...readers]),
    ...ledger.advance("undoing"),
  ];
}

function statements(change: Switch, ledger: Ledger): string[] {
  const { pipeline, pairs, moves, graphs, downstream } = change;
  const { tables } = pipeline;
  const frozen = waitsFrozen(change);
  const resumeTasks = graphs.map((graph) => restoreState(ledger, graph));
  const restartTables = section("The dynamic tables go on under their first names.", [
    ...tables
      .filter((table) => readsShadow(table) && table.definition.iceberg !== "external")
      .map(({ definition }) => restate(definition)),
    ...setScheduling("RESUME", moves.length ? tables : [], firstName),
  ]);
  const moveStreams = block({
    body: [...regrant(ledger), ...moves.flatMap((move) => moveBack(change, ledger, move, frozen))],
    onError: [...resumeTasks, ...ledger.unlock(), ...ledger.advance("waiting"), "RAISE;"],
  });
  const undoing = [
    ...section("Claim the task graphs.", claim(change, ledger)),
    ...section("Pause the tasks, and wait for a run in progress.", pause(change)),
    ...section("A refresh may have issued keys since the first look.", requireNoNewKeys(change, ledger)),
    ...section(
      "Give the names back.",
      pairs.toReversed().flatMap((pair) => swapBack(pair, downstream.length > 0)),
    ),
    ...section("Bring the tables of the trimmed tasks up to date.", catchUp(change, ledger)),
    ...section("Put the tasks back as they were.", [
      ...change.edited.flatMap((task) => undoFate(ledger, task)),
      ...commitGraphs(change),
    ]),
    ...(frozen ? [] : restartTables),
    ...section(
      "Move each stream back once its consumer has seen just what the old table holds.",
      moves.length ? [moveStreams] : [],
    ),
    ...(frozen ? restartTables : []),
  ];
  return [
    ...ledger.open(),
    ...preconditions(change, ledger),
    ...atStep(
      "step <> 'checking'",
      undoing.map((statement, i) => (i ? statement : statement.trimStart())),
    ),
    ...section("The old tasks go back to work, and the dynamic tables go on beside them.", handBack(change, ledger)),
    finish("Rollback is done. The old tasks catch up at their next run."),
  ];
}

export function rollbackScript(pipeline: Pipeline): string {
  const change = switchOf(pipeline);
  const ledger = new Ledger(change);
  const acceptGap = [
    remark("TRUE moves the streams back although their consumers have seen other rows than the old table holds."),
    "accept_gap BOOLEAN DEFAULT FALSE;",
  ];
  const declare = [
    ...(change.moves.length ? acceptGap : []),
    ...(issuesKeys(change) ? ACCEPT_NEW_KEYS : []),
    ...ledger.declarations,
  ];
  const script = ledgerScript(pipeline, ledger, { declare, body: statements(change, ledger) });
  return scriptFile(pipeline, "rollback.sql", about(change), script);
}
