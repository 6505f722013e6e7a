/** The tables of pipelines and of tasks. The script sorts and filters them by their `data-` attributes. */
import { GAINS, type Pipeline, type Plan, type TaskPlan, type Verdict } from "../../plan/types";
import { idOf } from "../../sql/names";
import { append } from "../../util/collections";
import { figure } from "../../util/wording";
import { TASK_OUTCOMES } from "../content/overview";
import { heldBackBy, inReadingOrder, inWaveOrder } from "../content/tally";
import { textHtml } from "../render/html";
import { badge, each, outcomeBadge, pipelineLink, taskId, taskLink } from "./markup";

interface Column<Row> {
  readonly title: string;
  /** A `minor` column is left out on a narrow screen. */
  readonly style?: "number" | "minor" | "number minor";
  readonly html: (row: Row) => string;
  /** What it sorts by, if not by its text. */
  readonly key?: (row: Row) => number;
}

interface Filter<Row> {
  readonly name: string;
  readonly labelOf: (value: string) => string;
  readonly valuesOf: (row: Row) => readonly (string | number)[];
}

interface Listing<Row> {
  readonly id: "pipelines" | "tasks";
  readonly heading: string;
  readonly rows: readonly Row[];
  readonly columns: readonly Column<Row>[];
  readonly filters: readonly Filter<Row>[];
  /** A search also reads all that the report says of these. */
  readonly tasksOf: (row: Row) => readonly TaskPlan[];
}

const BECOMES: Partial<Record<Verdict, string>> = { declarative: "SELECT", "custom-incremental": "custom incremental" };
const MOST_LABEL_CHARACTERS = 90;

function selectHtml<Row>({ name, labelOf, valuesOf }: Filter<Row>, rows: readonly Row[]): string {
  const values = [...new Set(rows.flatMap(valuesOf).map(String))].sort((a, b) => Number(a) - Number(b));
  const options = each(values, (value) => {
    const label = labelOf(value);
    const shown = label.length > MOST_LABEL_CHARACTERS ? `${label.slice(0, MOST_LABEL_CHARACTERS)}…` : label;
    return `<option value="${value}">${textHtml(shown)}</option>`;
  });
  return (
    options &&
    `<select name="${name}" aria-label="Filter by ${name}"><option value="">Any ${name}</option>${options}</select>`
  );
}

function listingHtml<Row>(listing: Listing<Row>): string {
  const { id, heading, rows, filters, tasksOf } = listing;
  if (!rows.length) return "";
  const columns = listing.columns.filter(({ html }) => rows.some(html));
  const styleOf = ({ style }: Column<Row>): string => (style ? ` class="${style}"` : "");
  const rowHtml = (row: Row): string => {
    const data = each(filters, ({ name, valuesOf }) => ` data-${name}="${valuesOf(row).join(" ")}"`);
    const cells = each(columns, (column) => {
      return `<td${styleOf(column)}${column.key ? ` data-key="${column.key(row)}"` : ""}>${column.html(row)}</td>`;
    });
    return `<tr data-tasks="${tasksOf(row).map(taskId).join(" ")}"${data}>${cells}</tr>\n`;
  };
  return `<section id="${id}" class="card listing"><h2>${heading}</h2>
<form role="search" aria-label="Filter the ${id}">
<input type="search" name="words" aria-label="Search the ${id}" aria-keyshortcuts="/" placeholder="Search names, files, messages and SQL">
${each(filters, (filter) => selectHtml(filter, rows))}<output></output><button type="reset">Clear</button>
</form>
<table><thead><tr>${each(columns, (column) => `<th scope="col"${styleOf(column)}>${column.title}</th>`)}</tr></thead>
<tbody>${each(rows, rowHtml)}</tbody></table>
<p class="none" hidden>No ${id} match.</p><button class="more" hidden></button>
</section>`;
}

export function pipelineListing(plan: Plan): string {
  const count = (title: string, of: (pipeline: Pipeline) => number): Column<Pipeline> => {
    return { title, style: "number minor", html: (pipeline) => figure(of(pipeline)), key: of };
  };
  return listingHtml<Pipeline>({
    id: "pipelines",
    heading: "Pipelines <small>The tasks of a pipeline move together</small>",
    rows: inWaveOrder(plan.pipelines),
    tasksOf: ({ tasks }) => tasks,
    columns: [
      { title: "Pipeline", html: pipelineLink },
      { title: "Wave", html: ({ wave }) => String(wave ?? "none") },
      { title: "Gain", html: ({ gain }) => badge(gain), key: ({ gain }) => GAINS.indexOf(gain) },
      count("Tasks", ({ tasks }) => tasks.length),
      count("Tables", ({ tables }) => tables.length),
      count("Assumptions", ({ tables }) => tables.flatMap(({ assumptions }) => assumptions).length),
      { title: "Why", style: "minor", html: ({ reasons }) => textHtml(reasons.join(", ")) },
    ],
    filters: [
      {
        name: "wave",
        labelOf: (wave) => (wave === "none" ? "In no wave" : `Wave ${wave}`),
        valuesOf: ({ wave }) => [wave ?? "none"],
      },
      { name: "gain", labelOf: String, valuesOf: ({ gain }) => [gain] },
    ],
  });
}

export function taskListing({ tasks, pipelines, causes, decisions }: Plan): string {
  const links = new Map(
    pipelines.flatMap((pipeline) => pipeline.tasks.map(({ index }) => [index, pipelineLink(pipeline)])),
  );
  const causeOf = new Map(causes.flatMap((cause, at) => cause.tasks.map((index) => [index, [at]])));
  const decisionsOf = new Map<string, number[]>();
  decisions.forEach((decision, at) => new Set(decision.tasks.map(idOf)).forEach((id) => append(decisionsOf, id, at)));
  const outcomeOf = (task: TaskPlan): number => TASK_OUTCOMES.findIndex(({ holds }) => holds(task));
  return listingHtml<TaskPlan>({
    id: "tasks",
    heading: "Tasks",
    rows: inReadingOrder(tasks),
    tasksOf: (task) => [task],
    columns: [
      { title: "Task", html: taskLink },
      { title: "Outcome", html: outcomeBadge, key: outcomeOf },
      { title: "Pipeline", style: "minor", html: ({ index }) => links.get(index) ?? "" },
      { title: "Becomes", style: "minor", html: ({ verdict }) => BECOMES[verdict] ?? "" },
      { title: "Held back by", style: "minor", html: (task) => heldBackBy(task).join(", ") },
      { title: "Warnings", style: "number minor", html: ({ warnings }) => String(warnings.length || "") },
    ],
    filters: [
      { name: "outcome", labelOf: (at) => TASK_OUTCOMES[Number(at)]?.one ?? "", valuesOf: (task) => [outcomeOf(task)] },
      { name: "verdict", labelOf: String, valuesOf: ({ verdict }) => [verdict] },
      {
        name: "cause",
        labelOf: (at) => causes[Number(at)]?.message ?? "",
        valuesOf: ({ index }) => causeOf.get(index) ?? [],
      },
      {
        name: "decision",
        labelOf: (at) => decisions[Number(at)]?.question ?? "",
        valuesOf: ({ name }) => decisionsOf.get(idOf(name)) ?? [],
      },
    ],
  });
}
