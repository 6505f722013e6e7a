/** What several scripts gave, as one table. */
import { grid, section, toned, type ReportBlock, type TextSpan } from "../report/content/blocks";
import { visibleProse } from "../report/render/visible";
import { distinctBy } from "../util/collections";
import type { ResultRow } from "./driver";
import type { Outcome } from "./script";

export interface ScriptRun {
  readonly pipeline: string;
  readonly script: string;
  /** Absent if it was not run. */
  readonly outcome?: Outcome;
}

const isCheck = (row: ResultRow | undefined): boolean => row?.CHECK_NAME !== undefined && row.STATUS !== undefined;
const isQuery = (sql: string): boolean => /^(SELECT|WITH)\b/i.test(sql);

/** What the last block returned, or what a CREATE after it answered. Both are a single cell. */
function messageOf({ results }: Outcome): string {
  const [row = {}] = results.findLast(({ sql }) => /^(EXECUTE IMMEDIATE|CREATE)\b/i.test(sql))?.rows ?? [];
  const message = isCheck(row) ? "" : (Object.values(row)[0] ?? "");
  return visibleProse(message.replace(" rows above.", " rows."));
}

function scriptRow({ pipeline, script, outcome }: ScriptRun): TextSpan[] {
  if (!outcome) return [pipeline, script, "NOT RUN", ""];
  if (!outcome.failure) return [pipeline, script, "DONE", messageOf(outcome)];
  return [pipeline, script, toned("alarm", outcome.failure.kind.toUpperCase()), ""];
}

function checkRow({ SUBJECT, CHECK_NAME, STATUS, FOUND, NOTE }: ResultRow): TextSpan[] {
  const note = `${SUBJECT}${FOUND ? `, found ${FOUND}` : ""}. ${NOTE ?? ""}`;
  return ["", `  ${CHECK_NAME}`, STATUS === "FAIL" ? toned("alarm", STATUS) : (STATUS ?? ""), visibleProse(note)];
}

/** A script may show its checks several times, each time with more of them. */
function openChecks({ outcome }: ScriptRun): ResultRow[] {
  const shown = outcome?.results.flatMap(({ sql, rows }) => (isQuery(sql) ? [] : rows)) ?? [];
  return distinctBy(
    shown.filter((row) => isCheck(row) && row.STATUS !== "PASS"),
    (row) => JSON.stringify(row),
  );
}

/** The rows of a failed script's own SELECTs, such as those that differ. */
function selections({ pipeline, outcome }: ScriptRun): ReportBlock[] {
  return (outcome?.failure ? outcome.results : []).flatMap(({ sql, rows }) => {
    const [first] = rows;
    if (!first || isCheck(first) || !isQuery(sql)) return [];
    const cells = rows.map((row) => Object.values(row).map((value) => value ?? "NULL"));
    return [section(pipeline, [grid(Object.keys(first), cells)])];
  });
}

/** A row for each script, and under it one for each check that did not pass. */
export function resultBlocks(runs: readonly ScriptRun[]): ReportBlock[] {
  const rows = runs.flatMap((run) => [scriptRow(run), ...openChecks(run).map(checkRow)]);
  return [grid(["Pipeline", "Script or check", "Status", "Note"], rows), ...runs.flatMap(selections)];
}
