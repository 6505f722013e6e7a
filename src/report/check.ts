/** The output of `check`. */
import type { Problem } from "../catalog/types";
import type { CheckResult, Finding } from "../check";
import { RULES_DATE } from "../dialect/doc-pages";
import type { Location } from "../sql/location";
import { counted } from "../util/wording";
import { code, command, excerpt, grid, list, prose, titledList, toned, type ReportBlock } from "./content/blocks";
import { Terminal, type TerminalOptions } from "./render/terminal";

const AUTO_NOTE =
  "AUTO resolves to ADAPTIVE for a new table. An older table shows INCREMENTAL and keeps it: both take the same queries.";

const countOf = ({ findings }: CheckResult, severity: Finding["severity"]): number =>
  findings.filter((finding) => finding.severity === severity).length;

function tableGrid({ tables }: CheckResult): ReportBlock {
  const rows = tables.map(({ name, targetLag, declaredMode, mode, cause }) => [
    code(name),
    targetLag ?? "-",
    declaredMode ?? "-",
    mode ?? toned("alarm", "none"),
    cause ?? "",
  ]);
  return grid(["Dynamic table", "Lag", "Declared", "Predicted", "Because of"], rows);
}

const placedItem = ({ message, location }: Problem): ReportBlock[] => [prose(message), excerpt(location)];

function findingBlocks(finding: Finding): ReportBlock[] {
  const { severity, rule } = finding;
  return [prose(toned(severity === "error" ? "alarm" : "strong", severity), " ", code(rule)), ...placedItem(finding)];
}

export function checkText(result: CheckResult, options: TerminalOptions): string {
  const { tables, findings, problems } = result;
  const gravest = findings.find(({ severity }) => severity === "error") ?? findings[0];
  const tally = `${counted(countOf(result, "error"), "error")} and ${counted(countOf(result, "warning"), "warning")}`;
  const blocks = [
    ...(tables.length ? [tableGrid(result)] : []),
    ...(tables.some(({ declaredMode, mode }) => declaredMode === "AUTO" && mode === "ADAPTIVE")
      ? [prose(AUTO_NOTE)]
      : []),
    ...(findings.length ? [list(findings.map(findingBlocks))] : []),
    ...titledList("Could not be read", problems.map(placedItem)),
    prose(
      toned("strong", `${tally} in ${counted(tables.length, "dynamic table")}.`),
      ` The rules follow Snowflake's documentation as read on ${RULES_DATE}.`,
      ...(gravest ? [" ", command(`task2dt explain ${gravest.rule}`), " says more."] : []),
    ),
  ];
  return `${new Terminal(options).blocks(blocks)}\n`;
}

function placed<Item extends { readonly location: Location }>({ location, ...rest }: Item) {
  return { ...rest, file: location.file, line: location.line, column: location.column };
}

/** The value that `--format json` prints. */
export function checkJson(result: CheckResult) {
  return {
    version: 1,
    rulesDate: RULES_DATE,
    errors: countOf(result, "error"),
    warnings: countOf(result, "warning"),
    tables: result.tables.map(placed),
    findings: result.findings.map(placed),
    problems: result.problems.map(placed),
  };
}
