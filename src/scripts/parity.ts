import { sampleQuery } from "../emit/parity-sample";
import type { ComparedColumn, Comparison } from "../emit/types";
import type { Pipeline } from "../plan/types";
import { idOf, quoteIdentifier } from "../sql/names";
import { sentences } from "../util/wording";
import { acceptedChecks } from "./accepted";
import { conclusion, showChecks } from "./checks/checklist";
import { changesSeenCheck, differencesIn, policyCheck, rowCheck, typeCheck, waysToConclude } from "./checks/parity";
import { pairsOf } from "./cutover/switch";
import { remark, scriptFile } from "./file";
import { useTaskContext } from "./session";

const LEFT_OUT: Readonly<Record<NonNullable<ComparedColumn["leftOut"]>, string>> = {
  clock: "takes the clock or a UUID",
  ai: "comes from an AI function",
  dropped: "is dropped",
  numbered: "each table numbers by itself",
  replaced: "is replaced in the config",
};

/** What a reader must know to judge a PASS. */
function caveats({ oldTable, columns, batchDependent }: Comparison): string[] {
  const skipped = columns.flatMap(({ name, leftOut }) =>
    leftOut ? [`${quoteIdentifier(name.value)}, which ${LEFT_OUT[leftOut]}`] : [],
  );
  const drift =
    `${idOf(oldTable)} depends on where batches are cut, so the two tables drift apart by nature. ` +
    "Its differences are INCONCLUSIVE, and cutover backfills it afresh.";
  return sentences([
    skipped.length && `Not compared in ${idOf(oldTable)}: ${skipped.join("; ")}.`,
    batchDependent && drift,
  ]);
}

export function parityScript(pipeline: Pipeline): string {
  const compared = pairsOf(pipeline);
  const comparisons = compared.map(({ comparison }) => comparison);
  const kept = (i: number): string => `task2dt_rows${i ? `_${i + 1}` : ""}`;
  const checks = compared.flatMap(({ table, comparison }, i) => {
    const seen = comparison.port ? [changesSeenCheck(comparison, false)] : [];
    return [typeCheck(comparison), rowCheck(table, comparison, kept(i)), ...seen, policyCheck(table, comparison)];
  });
  const samples = comparisons.map(
    (comparison, i) =>
      `${remark(`Some rows that differ in ${idOf(comparison.oldTable)}, old above new.`)}\n` +
      `${sampleQuery(comparison, differencesIn(kept(i)))};`,
  );
  const about = [
    "Refreshes each new table and compares it with the old one. It gives a row per check, then some rows that " +
      "differ, and ends in an error unless the result is PASS. It consumes no stream. Run it as often as you like.",
    ...comparisons.flatMap(caveats),
    ...pipeline.tables.flatMap(acceptedChecks),
  ];
  const fail =
    "FAIL: the tables differ. The notes above name the likely assumption. Accept that check with a reason in " +
    "task2dt.config.json, or keep the old rows with --strategy custom-incremental.";
  const inconclusive = `INCONCLUSIVE: no difference is certain. ${waysToConclude(comparisons)}`;
  const stops = [
    { status: "FAIL", message: fail },
    { status: "INCONCLUSIVE", message: inconclusive },
  ] as const;
  return scriptFile(pipeline, "3_parity.sql", about, [
    ...useTaskContext(pipeline),
    showChecks(checks),
    ...samples,
    conclusion(stops, "PASS. Next: 4_cutover.sql."),
  ]);
}
