import type { Pipeline } from "../../plan/types";
import { code, commaSeparated, type Line } from "./blocks";

/** What a reviewer ticks off for one pipeline, in the order of the rollout. */
export function checklist({ tasks, tables }: Pipeline): Line[] {
  const assumed = [...new Set(tables.flatMap((table) => table.assumptions.map(({ id }) => id)))];
  const steps: (Line | false)[] = [
    assumed.length > 0 && ["The data's owner confirms ", ...commaSeparated(assumed.map(code)), "."],
    tasks.some((task) => task.warnings.length || task.leftOut.length) && [
      "The warnings, and anything left out, are acceptable.",
    ],
    tables.some((table) => table.definition.refreshMode === "FULL") && ["The cost of a FULL refresh is acceptable."],
    [code("1_preflight.sql"), " finds nothing that stands in the way."],
    [code("2_create.sql"), " has run, and ", code("3_parity.sql"), " ends in PASS."],
    [code("4_cutover.sql"), " has run, and ", code("monitor.sql"), " shows healthy refreshes."],
    [code("5_cleanup.sql"), " has run, once nobody needs ", code("rollback.sql"), "."],
  ];
  return steps.filter((step) => step !== false);
}
