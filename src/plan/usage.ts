/** What a survey asks about a plan, what it measured of each task, and which of its answers do not fit. */
import type { Task } from "../catalog/types";
import type { Conversion } from "../convert/types";
import { dateOf, type Question, type Survey, type TableSurvey } from "../findings/survey/questions";
import { creditsQuestion, runsQuestion, sizeQuestion } from "../findings/survey/usage";
import type { Answer } from "../input/survey";
import { transitiveSources } from "../ir/lineage";
import { tablesOf } from "../normalize/load";
import { hasTemplate } from "../sql/templates";
import { append } from "../util/collections";
import { listOf } from "../util/wording";
import type { Measured, TaskPlan } from "./types";

/** `reads` and `writes` hold temporary tables too, which no SHOW would find. */
function measuredTables({ body: { loads, objects } }: Conversion) {
  const sources = loads.flatMap(tablesOf).flatMap((relation) => transitiveSources(relation, objects.catalog));
  return [...new Set([...loads.map(({ target }) => target), ...sources])]
    .filter(({ kind }) => kind === "table" || kind === "undefined")
    .map((table) => objects.nameOf(table));
}

export function usageOf(conversion: Conversion, { answers }: Survey): Measured {
  const { name } = conversion.task;
  const [runs, credits] = [runsQuestion(name), creditsQuestion(name)];
  const sizes = measuredTables(conversion).map(sizeQuestion);
  const seen = ({ hash }: Question): Answer[] =>
    [answers.get(hash) ?? []].flat().filter(({ status }) => status === "PASS");
  const [[ran], [spent], measured] = [seen(runs), seen(credits), sizes.flatMap(seen)];
  const count = (name: string): number => ran?.counts[name] ?? 0;
  const [dated] = [ran ?? [], spent ?? [], measured].flat();
  return {
    questions: [runs, credits, ...sizes],
    date: dated ? dateOf(dated) : null,
    runs: ran
      ? { succeeded: count("succeeded"), skipped: count("skipped"), failed: count("failed"), hours: count("hours") }
      : null,
    credits: spent ? (spent.counts.microcredits ?? 0) / 1e6 : null,
    sizes: measured.map(({ subject, counts }) => ({
      table: subject,
      rows: counts.row_count ?? null,
      bytes: counts.bytes ?? null,
    })),
  };
}

/** Of the tables that it gets, and those of its alternative. */
export const surveysOf = ({ tables, alternative }: TaskPlan): TableSurvey[] => [
  ...tables.flatMap(({ survey }) => survey ?? []),
  ...(alternative?.surveys ?? []),
];

export const questionsOf = (task: TaskPlan): Question[] => surveysOf(task).flatMap(({ questions }) => questions);

const MOST_NAMED = 3;

/** An answer is stale if the same is asked of its table in other SQL now. */
export function ignoredAnswers(plans: readonly TaskPlan[], tasks: readonly Task[], { answers }: Survey): string[] {
  const questions = plans.flatMap(questionsOf);
  const asked = new Set(questions.map(({ hash }) => hash));
  // The client fills a template in the answer's subject too, so only the last part of such a name is compared.
  const ending = (subject: string): string => subject.slice(subject.lastIndexOf(".")).toUpperCase();
  const open = new Set(
    questions
      .filter(({ hash }) => !answers.has(hash))
      .map(({ subject, name }) => `${name} ${hasTemplate(subject) ? ending(subject) : subject}`),
  );
  const known = new Set(tasks.map(({ name }) => runsQuestion(name).hash));
  const [stale, foreign] = [new Map<string, string[]>(), new Map<string, string[]>()];
  for (const [hash, { file, subject, question }] of answers) {
    const isOpen = [subject, ending(subject)].some((name) => open.has(`${question} ${name}`));
    if (question === "runs" && !known.has(hash)) append(foreign, file, subject);
    else if (!asked.has(hash) && isOpen) append(stale, file, subject);
  }
  const named = (subjects: readonly string[]): string => listOf([...new Set(subjects)], MOST_NAMED);
  return [
    ...[...stale].map(
      ([file, subjects]) =>
        `${file} is stale for ${named(subjects)}: the SQL or the flags have changed since that survey, so those answers settle nothing. Run \`task2dt survey\` again.`,
    ),
    ...[...foreign].map(
      ([file, subjects]) =>
        `${file} is a survey of ${named(subjects)}, which this input does not define, so those answers settle nothing. Give the same input, --database and --var as to \`task2dt survey\`.`,
    ),
  ];
}
