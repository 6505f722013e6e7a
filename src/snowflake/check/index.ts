/** Holds the dynamic tables of a catalog against Snowflake's rules. */
import type { Catalog } from "../../catalog/types";
import { formatLag } from "../lag";
import { Estate } from "./estate";
import { RULES } from "./registry";
import type { Subject } from "./subject";
import type { CheckedTable, CheckResult, Finding } from "./types";

export { RULES } from "./registry";
export type { CheckedTable, CheckResult, Finding } from "./types";

function summary(subject: Subject, estate: Estate): CheckedTable {
  const { name, table, declaredMode, lag } = subject;
  const targetLag = typeof lag === "number" ? formatLag(lag) : lag;
  return { name, location: table.location, declaredMode, targetLag, ...estate.predictionOf(subject) };
}

function findingsOf(subject: Subject, estate: Estate): Finding[] {
  const findings = new Map<string, Finding>();
  for (const rule of RULES) {
    for (const { message, location, lenient } of rule.find(subject, estate)) {
      const severity = lenient ? "warning" : rule.severity;
      if (!findings.has(message))
        findings.set(message, { rule: rule.id, severity, table: subject.name, message, location });
    }
  }
  return [...findings.values()];
}

export function check(catalog: Catalog): CheckResult {
  const estate = new Estate(catalog);
  const reported = new Set(estate.subjects.map(({ problem }) => problem));
  return {
    tables: estate.subjects.map((subject) => summary(subject, estate)),
    findings: estate.subjects.flatMap((subject) => findingsOf(subject, estate)),
    problems: catalog.problems.filter((problem) => !reported.has(problem)),
  };
}
