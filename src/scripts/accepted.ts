import { columnCheck, fieldsOf, IN_FLIGHT, KEY_CHECKS, TOTAL_CHECKS } from "../emit/parity-checks";
import type { TablePlan } from "../plan/types";
import { idOf } from "../sql/names";

/** A sentence for each check that the config accepts, with its reason. A name that fits no check is pointed out. */
export function acceptedChecks({ comparison, assumptions }: TablePlan): string[] {
  if (!comparison) return [];
  const names = [
    ...TOTAL_CHECKS,
    ...(fieldsOf(comparison).key.length ? [...KEY_CHECKS, IN_FLIGHT] : []),
    ...comparison.columns.map(({ name }) => columnCheck(name)),
    "column_types",
    ...(comparison.port ? ["changes_seen"] : []),
    ...assumptions.map(({ id }) => id),
  ];
  const known = new Set(names.map((name) => name.toUpperCase()));
  const table = idOf(comparison.oldTable);
  return Object.entries(comparison.accepted).map(([check, reason]) =>
    known.has(check.toUpperCase())
      ? `Accepted for ${table}, ${check}: ${reason}`
      : `The config accepts ${check}, which is no check of ${table}. It has no effect.`,
  );
}
