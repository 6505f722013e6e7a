/** The README of a pipeline's folder. */
import type { Assumption } from "../findings/types";
import type { Pipeline, TablePlan } from "../plan/types";
import { listOf } from "../util/wording";
import { idOf } from "../sql/names";
import { acceptedChecks } from "./accepted";
import { waysToConclude } from "./checks/parity";
import { missingContext, runCommand } from "./file";
import { escapeMarkdown } from "./markup";
import { alerts, errorIntegrationOf } from "./monitor";

const PURPOSES: Readonly<Record<string, readonly [when: string, does: string]>> = {
  "1_preflight.sql": ["First", "Checks the assumptions on your data. Changes nothing."],
  "2_create.sql": ["When no check fails", "Creates the new tables beside the old ones. Both then cost credits."],
  "3_parity.sql": ["Over a business cycle", "Compares old and new. Ends in an error unless PASS."],
  "4_cutover.sql": ["When parity passes", "Gives the new tables the old names, and retires the tasks."],
  "5_cleanup.sql": ["When you will not go back", "Drops the old objects. It is the only script that does."],
  "monitor.sql": ["Any time after step 2", "Refresh mode, failures, lag, cost, and the assumptions again."],
  "rollback.sql": ["To undo step 4", "Restores the tasks and tables, until the old streams go stale."],
  "recover.sql": ["If a ported table breaks", "Rebuilds it from a clone of itself."],
};

/** The user's text, on one line. */
export const plain = (text: string): string => escapeMarkdown(text.replace(/[\s\p{Cc}]+/gu, " "));

export function grid(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function overview({ target, task, definition, transform }: TablePlan): string[] {
  const names = [idOf(task), target ? idOf(target) : "(none)", idOf(definition.name)].map(plain);
  return [...names, transform, definition.refreshMode, plain(definition.targetLag ?? "on the task's schedule")];
}

export function list(heading: string, items: readonly string[]): string[] {
  return items.length ? [heading, [...new Set(items)].map((item) => `- ${item}`).join("\n")] : [];
}

/** The assumption, and what a survey says of it. */
export const withEvidence = ({ message, evidence: it }: Assumption): string =>
  it ? `${message} Survey of ${it.date} in ${it.account}: ${it.status}. ${it.summary}` : message;

/** The sections that a reviewer must read before anything is created. */
export function conditionsOf({ tables, tasks }: Pipeline): string[] {
  const assumed = tables.flatMap(({ assumptions }) =>
    assumptions.map((each) => `\`${each.id}\`: ${plain(withEvidence(each))}`),
  );
  const facts = [...tasks.flatMap(({ warnings }) => warnings), ...tables.flatMap(({ changes }) => changes)];
  return [
    ...list("## What must hold", assumed),
    ...list("## What to know", facts.map(plain)),
    ...list("## Accepted differences", tables.flatMap(acceptedChecks).map(plain)),
  ];
}

export function runbook(pipeline: Pipeline, files: readonly string[], pathOf: (file: string) => string): string {
  const { tables, tasks } = pipeline;
  const steps = Object.entries(PURPOSES).flatMap(([file, purpose]) =>
    files.includes(file) ? [[`\`${file}\``, ...purpose]] : [],
  );
  const paragraphs = [
    `# ${plain(pipeline.name)}`,
    grid(["Task", "Old table", "New table, until cutover", "Transform", "Refresh", "Lag"], tables.map(overview)),
    `Made from ${listOf([...new Set(tasks.map(({ location }) => plain(pathOf(location.file))))])}.`,
    "## Steps",
    "Read each script, then run all of it in a worksheet, or with the snow CLI. Use a warehouse, and the role that " +
      "owns the tasks. Each is safe to run twice. task2dt has not run them on Snowflake, so first migrate a development " +
      "copy, from that copy's own export: a name in these scripts means the same object whichever database is in use.",
    ...missingContext(pipeline).map(plain),
    `    ${runCommand(pipeline, "1_preflight.sql")}`,
    grid(["Script", "When", "Does"], steps),
    ...(errorIntegrationOf(pipeline)
      ? ["Run `monitor.sql` before the cutover: it creates the alert that takes the place of the error integration."]
      : []),
    ...conditionsOf(pipeline),
    "## If a check does not pass",
    [
      "- **FAIL**: the note names the likely assumption, and `task2dt explain ID` describes it. Often the old table " +
        "is the wrong one. To go on, name the check and your reason under `accept` in `task2dt.config.json`, and " +
        "migrate again. To keep the old rows, drop the new table, and migrate again with `--strategy custom-incremental`.",
      `- **INCONCLUSIVE**: no difference is certain. ${plain(waysToConclude(tables.flatMap(({ comparison }) => comparison ?? [])))}`,
      "- **UNKNOWN**: the check cannot tell, usually because history is past retention. Ask whoever loads the source. " +
        "`5_cleanup.sql` stops only at a probe that cannot run, until you set `accept_unknown` at its top.",
    ].join("\n"),
    ...(errorIntegrationOf(pipeline)
      ? []
      : [
          "## To be told of failed refreshes",
          "Name a notification integration for a queue, and run this:",
          alerts(pipeline, "'MY_INTEGRATION'").replace(/^(?=.)/gm, "    "),
        ]),
  ];
  return `${paragraphs.join("\n\n")}\n`;
}
