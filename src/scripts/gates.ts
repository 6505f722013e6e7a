/** Statements, for use inside a block, that raise unless their checks pass. Each is null where nothing is to check. */
import type { TablePlan } from "../plan/types";
import { idOf } from "../sql/names";
import { gate } from "./checks/checklist";
import { changesSeenCheck, rowCheck, typeCheck } from "./checks/parity";
import { lastingProbeChecks } from "./checks/probes";

/** It refreshes the new table, so it cannot run in a transaction. Both tables still have their first names. */
export function parityGate(table: TablePlan): string | null {
  const { comparison } = table;
  if (!comparison) return null;
  const checks = [typeCheck(comparison), rowCheck(table, comparison)];
  const pair = `${idOf(comparison.oldTable)} and ${idOf(comparison.newTable)}`;
  return gate(comparison.port ? [...checks, changesSeenCheck(comparison, true)] : checks, [
    { status: "FAIL", message: `FAIL: ${pair} differ. 3_parity.sql shows how.` },
    { status: "INCONCLUSIVE", message: `INCONCLUSIVE: ${pair} cannot be compared yet. 3_parity.sql shows why.` },
  ]);
}

/** It reads only the sources, so it runs after cutover. Retention is short and UNKNOWN common, so that can be waived. */
export function probeGate(table: TablePlan): string | null {
  const checks = lastingProbeChecks(table);
  const name = idOf(table.target ?? table.definition.name);
  if (!checks.length) return null;
  return gate(checks, [
    { status: "FAIL", message: `FAIL: an assumption of ${name} is broken. monitor.sql shows which.` },
    {
      status: "UNKNOWN",
      message:
        `UNKNOWN: an assumption of ${name} cannot be checked. monitor.sql shows which. ` +
        "If you know that it holds, put SET task2dt_accept_unknown = TRUE at the top of this script.",
      unless: "COALESCE(TRY_TO_BOOLEAN(GETVARIABLE('TASK2DT_ACCEPT_UNKNOWN')), FALSE)",
    },
  ]);
}
