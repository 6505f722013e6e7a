import { acceptedDifference, trialQuery } from "../emit/trial";
import type { Pipeline, TablePlan } from "../plan/types";
import { definitionCheck, ownershipCheck, streamCheck, unexportedChecks } from "./checks/account";
import { conclusion, showChecks, type ScriptCheck } from "./checks/checklist";
import { probeChecks } from "./checks/probes";
import { sourceChecks } from "./checks/sources";
import { pairsOf } from "./cutover/switch";
import { scriptFile } from "./file";
import { useTaskContext } from "./session";

const TRIAL_ITEMS = [
  "'trial' AS check_name, missing_rows + extra_rows AS found",
  "NVL('The SELECT would lose or change ' || missing_rows || ' of ' || old_rows || ' old rows, and add ' || extra_rows, 'No rows') AS note",
];

/** The table's SELECT against the old table, before anything is created. */
function trialChecks({ trial }: TablePlan): ScriptCheck[] {
  if (!trial) return [];
  const statements = [`${trialQuery(trial, TRIAL_ITEMS)};`];
  const about = "The SELECT of 2_create.sql against the old table as it is now, lined up as in 3_parity.sql.";
  return [
    { name: "trial", subject: trial.comparison.oldTable, about, statements, accepted: acceptedDifference(trial) },
  ];
}

/** What must hold for the new tables to be created, and to be right. */
function creationChecks({ tables, streams }: Pipeline): ScriptCheck[] {
  return [
    ...tables.flatMap((table) => probeChecks(table)),
    ...streams.map(streamCheck),
    ...sourceChecks(tables),
    ...tables.map(definitionCheck),
  ];
}

/** What must hold for them to take the old names. */
function cutoverChecks(pipeline: Pipeline): ScriptCheck[] {
  return [...pairsOf(pipeline).map(({ target }) => ownershipCheck(target)), ...unexportedChecks(pipeline)];
}

const RESULT = "It gives a row per check, and ends in an error if one is FAIL. UNKNOWN is yours to judge.";

export function preflightScript(
  pipeline: Pipeline,
  checks = [...pipeline.tables.flatMap(trialChecks), ...creationChecks(pipeline), ...cutoverChecks(pipeline)],
): string {
  const about = [
    "Checks each assumption on your data, and the account for what the export could not show. It scans the tables, " +
      `and changes nothing. ${RESULT}`,
  ];
  const message =
    "FAIL: see the rows above. For a broken assumption, mend the data, accept it in task2dt.config.json, " +
    "or plan again with --strategy custom-incremental.";
  return scriptFile(pipeline, "1_preflight.sql", about, [
    ...useTaskContext(pipeline),
    showChecks(checks),
    conclusion([{ status: "FAIL", message }], "No check failed. Next: 2_create.sql."),
  ]);
}

/** The first half of the preflight, for a rollout in two pull requests. Parity follows at once, so it has no trial. */
export const creationPreflight = (pipeline: Pipeline): string => preflightScript(pipeline, creationChecks(pipeline));

/** The second half. It runs just before the cutover, and so also finds a reader that was added meanwhile. */
export function cutoverPreflight(pipeline: Pipeline): string {
  const about = [`Looks for readers and writers that the cutover would break. It changes nothing. ${RESULT}`];
  return scriptFile(pipeline, "4_preflight.sql", about, [
    ...useTaskContext(pipeline),
    showChecks(cutoverChecks(pipeline)),
    conclusion([{ status: "FAIL", message: "FAIL: see the rows above." }], "No check failed. Next: 4_cutover.sql."),
  ]);
}
