import { LAST_RESULT } from "../../findings/probes/lookups";
import { finalName } from "../../plan/names";
import type { Pipeline } from "../../plan/types";
import { idOf, sqlOf, type Name } from "../../sql/names";
import { listOf, sentences } from "../../util/wording";
import { executeImmediate, halt, haltIf, ifThen } from "../blocks";
import { remark, scriptFile } from "../file";
import { parityGate } from "../gates";
import { keepLifecyclePolicy } from "../lifecycle";
import { findTable, finish, requireFree, section, shows } from "./fragments";
import { copyReaders } from "./grants";
import { commitGraphs, pause, recordState, requireEditable, restoreState } from "./graphs";
import { handBackOnError, recordHandBack } from "./hand-back";
import { Ledger, stepIs } from "./ledger";
import { atStep, isLong, ledgerScript } from "./script";
import { moveForward, requireAtRest, requireNoOtherStreams } from "./streams";
import { switchOf, type Switch, type TablePair } from "./switch";
import {
  backfillAfresh,
  driftsApart,
  finalDefinition,
  firstName,
  readsShadow,
  refresh,
  restate,
  setScheduling,
  swapIn,
} from "./tables";
import { giveFate, recordTask } from "./tasks";
import { clonesOf, cloneStreams, requireFreeClones } from "./trimmed";

function about({ pipeline, pairs, moves, downstream }: Switch, ledger: Ledger): string[] {
  const names = (items: readonly { name: TablePair["target"] }[]): string =>
    listOf(items.map(({ name }) => idOf(name)));
  const readers = pipeline.dependants.filter(({ kind }) => kind === "dynamic table");
  const rebuilt = downstream.filter(({ strategy }) => strategy === "declarative");
  const callsModel = rebuilt.some(({ comparison }) => comparison?.columns.some(({ leftOut }) => leftOut === "ai"));
  return sentences([
    `Puts a dynamic table in the place of ${listOf(pairs.map(({ target }) => idOf(target)))}. Old tables are kept, as NAME_PRE_CUTOVER. ` +
      "A name is absent between two renames. If a check fails, the tasks resume. After a later error they stay " +
      `paused: run this again, or rollback.sql. ${ledger.table} holds the progress.`,
    moves.length > 0 &&
      `Pause the loads first. ${names(moves.map(({ stream }) => stream))} can move only while no change is on its way.`,
    rebuilt.length > 0 &&
      `The new names make Snowflake compute ${listOf(rebuilt.map((table) => idOf(finalName(table))))} again in full.` +
        (callsModel ? " That calls the AI model again for each row that is not frozen." : ""),
    readers.length > 0 && `${names(readers)} will read a dynamic table. Expect a reinitialization, and check the lag.`,
  ]);
}

function requireReady({ target, shadow, aside }: TablePair): string[] {
  const [show, found] = findTable(shadow);
  return [
    show,
    haltIf(`NOT ${found}`, `${idOf(shadow)} does not exist. Run 2_create.sql first.`, "not_created"),
    ...requireFree(aside, `the old ${idOf(target)}`),
  ];
}

/** IS_ROLE_IN_SESSION knows only account roles, so an object of a database role passes. */
const OTHER_OWNER = `"owner_role_type" = 'ROLE' AND NOT IS_ROLE_IN_SESSION("owner")`;

/** Only an owner may rename a table, replace a stream or change a task, and those steps run with the tasks paused. */
function requireOwnership({ pairs, moves, edited }: Switch): string[] {
  const tables = pairs.flatMap(({ target, shadow }) => [target, shadow]);
  const [streams, tasks] = [moves.map(({ stream }) => stream.name), edited.map(({ name }) => name)];
  const names = listOf([...tables, ...streams, ...tasks].map(idOf));
  const message = `Cutover needs a role that owns ${names}, itself or through other roles. Nothing was changed.`;
  const described = (kind: string) => (name: Name) => [`DESCRIBE ${kind} ${sqlOf(name)};`, shows(OTHER_OWNER)] as const;
  return [
    ...tables.map((name) => findTable(name, OTHER_OWNER)),
    ...streams.map(described("STREAM")),
    ...tasks.map(described("TASK")),
  ].flatMap(([show, unowned]) => [show, haltIf(unowned, message, "not_owner")]);
}

function checks(change: Switch, ledger: Ledger): string[] {
  const { pipeline, pairs, moves, downstream } = change;
  const drifted = pipeline.tables.filter(driftsApart);
  const freezing = setScheduling("SUSPEND", moves.length || downstream.length ? pipeline.tables : [], firstName);
  return [
    // Apart from its keys, a port that only numbers its rows must match before it is replaced.
    ...drifted.flatMap((table) => (table.comparison?.batchDependent ? [] : (parityGate(table) ?? []))),
    ...drifted.flatMap((table) => backfillAfresh(ledger, table)),
    ...pipeline.tables.flatMap(({ definition }) =>
      definition.backfillFrom ? keepLifecyclePolicy(definition, "DYNAMIC TABLE", definition.name) : [],
    ),
    ...(freezing.length ? [remark("No refresh may start by itself until the switch is over."), ...freezing] : []),
    ...refresh(drifted, firstName),
    ...pipeline.tables.flatMap((table) => (driftsApart(table) ? [] : (parityGate(table) ?? []))),
    ...moves.flatMap(requireAtRest),
    ...section(
      "Whoever can read an old table can read its replacement. Grants on TABLE do not cover a dynamic table.",
      pairs.flatMap(({ target, shadow }, i) =>
        copyReaders(`TABLE ${sqlOf(target)}`, `DYNAMIC TABLE ${sqlOf(shadow)}`, true, i),
      ),
    ),
    ...ledger.advance("switching"),
  ];
}

/** Says until when rollback is possible. */
function report(change: Switch): string[] {
  const retired = change.pipeline.streams.filter(({ fate }) => fate === "retires");
  const streams = [...retired.map(({ name }) => name), ...clonesOf(change).map(({ clone }) => clone)];
  if (!streams.length) return [finish("Cutover is done. rollback.sql can undo it until 5_cleanup.sql has run.")];
  if (isLong(change.pipeline))
    return [
      finish("Cutover is done. rollback.sql can undo it until an old stream goes stale: SHOW STREAMS says when."),
    ];
  const deadline = `"stale_after"::TIMESTAMP_LTZ`;
  return [
    ...streams.flatMap((name, i) => [
      `DESCRIBE STREAM ${sqlOf(name)};`,
      `${i ? "" : "LET "}deadline ${i ? "" : "TIMESTAMP_LTZ "}:= (SELECT ${i ? `LEAST(:deadline, ${deadline})` : deadline} FROM ${LAST_RESULT});`,
    ]),
    `RETURN 'Cutover is done. rollback.sql can undo it until an old stream goes stale'
  || COALESCE(', which may be from ' || TO_CHAR(deadline), '') || '.';`,
  ];
}

function statements(change: Switch, ledger: Ledger): string[] {
  const { pipeline, pairs, moves, graphs, downstream } = change;
  const { tables, tasks } = pipeline;
  return [
    ...ledger.open(),
    ifThen(stepIs("done", "cleaning", "cleaned"), [...ledger.unlock(), finish("Cutover is already done.")]),
    haltIf(
      stepIs("undoing", "waiting"),
      "A rollback is under way. Run rollback.sql until it has finished.",
      "rolling_back",
    ),
    ...atStep("step IS NULL", [
      ...pairs.flatMap(requireReady),
      ...requireFreeClones(change),
      ...requireOwnership(change),
      ...requireNoOtherStreams(change),
      ...requireEditable(change),
      ...ledger.forget(),
    ]),
    ...section("Claim the task graphs, and record once what must be put back.", [
      ...ledger.lock(),
      ...atStep("step IS NULL", [
        ...graphs.flatMap((graph) => recordState(ledger, graph)),
        ...tasks.flatMap((task) => recordTask(ledger, task)),
        ...recordHandBack(change, ledger),
        ...ledger.advance("checking"),
      ]),
    ]),
    ...section("Pause the tasks, and wait for a run in progress.", pause(change)),
    ...section("Check the new tables, as 3_parity.sql does.", atStep(stepIs("checking"), checks(change, ledger))),
    ...section(
      "A trimmed task goes on consuming its streams, so a clone keeps each offset for rollback.",
      cloneStreams(change),
    ),
    ...section("Change the names.", pairs.flatMap(swapIn)),
    ...section("A definition binds by name, so each table downstream is stated again.", [
      ...tables.filter(readsShadow).map((table) => restate(finalDefinition(table))),
      ...refresh(downstream, finalName),
    ]),
    ...section(
      "Move the streams. Each starts empty, so its consumer must have seen all that the dynamic table holds.",
      moves.flatMap((move) => moveForward(ledger, move)),
    ),
    ...change.edited.toReversed().flatMap(giveFate),
    ...commitGraphs(change),
    ...section("Resume the dynamic tables, and the tasks that stay and were running.", [
      ...setScheduling("RESUME", tables, finalName),
      ...graphs.filter(({ retires }) => !retires).map((graph) => restoreState(ledger, graph)),
      ...ledger.unlock(),
      ...ledger.advance("done"),
    ]),
    ...report(change),
  ];
}

function cutoverBlocks(change: Switch, ledger: Ledger): string[] {
  const { tables } = change.pipeline;
  const fixed = tables.find((table) => readsShadow(table) && table.definition.iceberg === "external");
  if (fixed) {
    const message =
      `${idOf(finalName(fixed))} is externally managed, so its definition cannot follow the renaming of a table that it reads. ` +
      "Convert the tasks one at a time with --task, upstream first.";
    return [executeImmediate({ body: [halt(message)] })];
  }
  return ledgerScript(change.pipeline, ledger, {
    declare: ledger.declarations,
    body: statements(change, ledger),
    onError: [handBackOnError(change, ledger), "RAISE;"],
  });
}

export function cutoverScript(pipeline: Pipeline): string {
  const change = switchOf(pipeline);
  const ledger = new Ledger(change);
  return scriptFile(pipeline, "4_cutover.sql", about(change, ledger), cutoverBlocks(change, ledger));
}
