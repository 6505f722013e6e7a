/** The text of a patch's pull request, as Markdown. */
import { describeProblem } from "../input/files";
import { finalName } from "../plan/names";
import type { Plan, TablePlan, TaskPlan } from "../plan/types";
import { acceptedChecks } from "../scripts/accepted";
import { grid, list, plain, withEvidence } from "../scripts/runbook";
import { placeOf } from "../sql/location";
import { idOf } from "../sql/names";
import { groupBy } from "../util/collections";
import { counted } from "../util/wording";
import { pathFrom } from "../input/paths";
import { numbered, stepsOf } from "./steps";
import { pathOf } from "./contents";
import type { Patch, Rollout } from "./types";

/** GitHub refuses a longer description. */
const MOST_CHARACTERS = 65_536;
/** How many items each list keeps. The first that fits is taken, and a text with no items always fits. */
const LIST_LENGTHS = [Infinity, 200, 100, 50, 20, 10, 3];
const LONGEST_ITEM = 1000;

const FATES = { delete: "Deleted", edit: "Changed", add: "Added" };

/** A line for each file, those that are deleted first. */
export function filesOf({ changes, root }: Patch): string[] {
  return Object.entries(FATES).flatMap(([kind, fate]) =>
    changes.filter((change) => change.kind === kind).map((change) => `${fate} ${pathFrom(root, pathOf(change))}`),
  );
}

/** The user's text. A stage such as `@raw` would notify the GitHub user of that name. */
const text = (words: string): string =>
  plain(words.length > LONGEST_ITEM ? `${[...words].slice(0, LONGEST_ITEM).join("")}…` : words).replaceAll(
    "@",
    "@&#8203;",
  );

function rehearsalOf({ rehearsal }: TablePlan): string {
  if (rehearsal?.status === "matched") return `matched in ${counted(rehearsal.histories, "history", "histories")}`;
  return rehearsal?.reason ? `none: ${rehearsal.reason}` : "none";
}

/** Environments may share all their names. Then the task's file tells them apart. */
function rowsOf({ pipeline, folder }: Rollout, root: string, namesakes: Map<string, unknown[]>): string[][] {
  return pipeline.tables.map((table) => {
    const { refreshMode, targetLag } = table.definition;
    const task = pipeline.tasks.find(({ name }) => idOf(name) === idOf(table.task));
    const fate =
      task?.fate === "retires" ? "retires" : task?.remainder ? "keeps its other work" : "starts each refresh";
    const refresh = targetLag ? `${refreshMode}, lag ${targetLag}` : refreshMode;
    const place = namesakes.get(idOf(finalName(table)))?.[1] ? ` (${task?.location.file})` : "";
    const cells = [idOf(finalName(table)) + place, refresh, `${idOf(table.task)} ${fate}`, rehearsalOf(table)];
    return [...cells, pathFrom(root, folder)].map(text);
  });
}

function summaryOf({ patched, stage }: Patch): string {
  if (patched.length === 0) return "There is nothing to patch.";
  const targets = patched.flatMap(({ pipeline }) => pipeline.tables.filter(({ target }) => target));
  const tables = counted(targets.length, "table");
  return stage === "shadow" && patched.every(({ route }) => route !== "in-place")
    ? `Step 1 of 2 in moving ${tables} from tasks to dynamic tables. The new tables are created beside the old ones, ` +
        "to be compared with them. The tasks keep running, and readers notice nothing."
    : `Moves ${tables} from tasks to dynamic tables, under the same names. The old objects are kept for a rollback.`;
}

function stepSections({ patched, stage, changes }: Patch): string[] {
  const routes = [...new Set(patched.map(({ route }) => route))];
  const renamed = changes.some((change) => pathOf(change).endsWith(".sql.txt"));
  const where = `The scripts are in each table's folder${renamed ? ". Some end in `.txt`, so that no deploy runs them" : ""}.`;
  return routes.flatMap((route, i) => {
    const names = patched.filter((rollout) => rollout.route === route).map(({ pipeline }) => pipeline.name);
    return [
      ...(i ? [] : ["## What to run, in order", `${where} task2dt has not run them on Snowflake.`]),
      ...(routes.length > 1 ? [`For ${text(names.join(", "))}:`] : []),
      numbered(stepsOf(route, stage)),
    ];
  });
}

const whyBlocked = ({ name, location, leadingReason }: TaskPlan): string[] =>
  leadingReason
    ? [`${text(`${idOf(name)} (${placeOf(location)}): ${leadingReason.message}`)} (\`${leadingReason.id}\`)`]
    : [];

function written(plan: Plan, patch: Patch, most: number): string {
  const { patched, root } = patch;
  const rest = ({ length }: readonly unknown[]) => (length > most ? [`${length - most} more are not listed.`] : []);
  const some = (heading: string, all: readonly string[]) => {
    const items = [...new Set(all)];
    return list(heading, [...items.slice(0, most), ...rest(items)]);
  };
  const tables = patched.flatMap(({ pipeline }) => pipeline.tables);
  const namesakes = groupBy(tables, (table) => idOf(finalName(table)));
  const rows = patched.flatMap((rollout) => rowsOf(rollout, root, namesakes));
  const tasks = patched.flatMap(({ pipeline }) => pipeline.tasks);
  const assumed = tables.flatMap((table) => [
    ...table.assumptions.map((each) => `${text(idOf(finalName(table)))}, \`${each.id}\`: ${text(withEvidence(each))}`),
    ...acceptedChecks(table).map(text),
  ]);
  const headings = ["Dynamic table", "Refresh", "At the cutover, its task", "Rehearsal on DuckDB", "Folder"];
  const paragraphs = [
    summaryOf(patch),
    ...(rows.length ? ["## What changes", grid(headings, rows.slice(0, most)), ...rest(rows)] : []),
    ...stepSections(patch),
    ...some("## What it assumes", assumed.length || !rows.length ? assumed : ["The plan lists no assumption."]),
    ...some(
      "## What to know",
      [
        ...patch.warnings,
        ...plan.warnings,
        ...tasks.flatMap(({ name, warnings }) => warnings.map((warning) => `${idOf(name)}: ${warning}`)),
        ...tables.flatMap((table) => table.changes.map((change) => `${idOf(finalName(table))}: ${change}`)),
      ].map(text),
    ),
    ...some("## Left out", [
      ...patch.leftOut.map(({ pipeline, reason }) => text(`${pipeline}: ${reason}`)),
      ...plan.tasks.flatMap(whyBlocked),
    ]),
    ...some("## Not read, so check them for the old objects", plan.problems.map(describeProblem).map(text)),
    ...some("## Files", filesOf(patch).map(text)),
    ...(most === Infinity ? [] : ["Lists were cut to fit a pull request. `--wave N` gives a smaller patch."]),
  ];
  return `${paragraphs.join("\n\n")}\n`;
}

export function descriptionOf(plan: Plan, patch: Patch): string {
  for (const most of LIST_LENGTHS) {
    const description = written(plan, patch, most);
    if (description.length <= MOST_CHARACTERS) return description;
  }
  return written(plan, patch, 0);
}
