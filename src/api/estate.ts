/** From paths to a catalog. */
import { buildCatalog, type ReadingProgress } from "../catalog";
import { Migrations } from "../catalog/migrations";
import { isDynamic } from "../catalog/objects";
import type { Catalog, InputFile } from "../catalog/types";
import type { PlanOptions } from "../convert/types";
import { Exclusions } from "../input/exclusions";
import { describeProblem, otherFiles, problemAt, readSources, type SourceFile, type Sources } from "../input/files";
import { formatByName, isSurvey } from "../input/formats";
import { readSurvey, scriptsOf, terraformIn } from "../input/scripts";
import { standingAnswers, type Answer } from "../input/survey";
import type { Terraform } from "../input/terraform";
import { withToolConfigs } from "../input/tool-configs";
import { UsageError } from "../util/errors";
import { sentences } from "../util/wording";

const MOST_LISTED = 10;
const NO_DDL =
  "No DDL was found in this file. It is not a result of GET_DDL, SHOW TASKS or SHOW STREAMS, nor a program that holds SQL.";

export interface Estate {
  readonly files: readonly SourceFile[];
  /** What a .gitignore or the manifest of `migrate` kept out. */
  readonly ignored: readonly string[];
  readonly others: Sources["others"];
  /** The globs of --exclude that matched no file. */
  readonly unusedExclusions?: readonly string[];
  readonly terraform?: Terraform;
  readonly catalog: Catalog;
  readonly options: PlanOptions;
}

export function readEstate(
  inputs: readonly (string | InputFile)[],
  options: PlanOptions,
  { generated = false, onProgress }: { generated?: boolean; onProgress?: ReadingProgress } = {},
): Estate {
  const exclusions = new Exclusions(options.exclude ?? []);
  const sources = readSources(inputs, { generated, exclusions });
  const folder = sources.folders.length === 1 ? sources.folders[0] : undefined;
  const estate = estateOf(sources, { ...options, folder }, onProgress);
  return { ...estate, unusedExclusions: [...exclusions.unused] };
}

export function estateOf(
  { files: all, problems, ignored, others }: Omit<Sources, "folders">,
  given: PlanOptions,
  onProgress?: ReadingProgress,
  migrations = new Migrations(withToolConfigs(all, others), given.migrationTool),
): Estate {
  const results = new Set(
    all.filter(({ path, text }) => formatByName(path) !== "program" && isSurvey(text.slice(0, 10_000))),
  );
  const files = all.filter((file) => !results.has(file));
  const answers: Answer[] = [];
  for (const file of results) problems.push(...readSurvey(file, answers));
  const options = answers.length ? { ...given, survey: { answers: standingAnswers(answers) } } : given;
  const terraform = terraformIn({ files, problems, ignored, others }, options.vars);
  problems.push(...(terraform?.problems ?? []));
  const scripts = files.flatMap((file) => {
    if (terraform?.covers(file.path)) return [];
    const read = scriptsOf(file);
    for (const problem of read.problems) problems.push(problem);
    if (file.named && read.scripts.length + read.problems.length === 0) problems.push(problemAt(file.path, NO_DDL));
    return read.scripts;
  });
  const uncovered = others.filter((path) => !terraform?.covers(path));
  const searched = otherFiles(uncovered, terraform?.rest);
  const inOrder = [...(terraform?.scripts.keys() ?? []), ...scripts];
  const catalog = buildCatalog(inOrder, options, problems, searched, onProgress, migrations);
  return { files, ignored, others, terraform, options, catalog };
}

/** The first few lines, indented, for a message. */
export function someOf(lines: readonly string[]): string[] {
  const more = lines.length - MOST_LISTED;
  return [...lines.slice(0, MOST_LISTED), ...(more > 0 ? [`and ${more} more`] : [])].map((line) => `  ${line}`);
}

/** The error for input that lacks what a command works on, with all that may explain why. */
export function lacking(object: string, { files, ignored, catalog, options }: Estate): UsageError {
  const [only] = files;
  const where = only && files.length === 1 ? only.path : `the ${files.length} files that were read`;
  const lines = sentences([
    only ? `No ${object} is defined in ${where}.` : `No ${object} was found: no SQL file or export was read.`,
    object === "task" &&
      catalog.relations.some(isDynamic) &&
      "The input has dynamic tables: `task2dt check` tells how Snowflake will refresh them.",
    options.exclude?.length && `Files that match ${options.exclude.join(" or ")} were excluded.`,
    ...someOf(catalog.problems.map(describeProblem)),
    ignored.length && "These are in a .gitignore or were written by migrate, and are read only if you name them:",
    ...someOf(ignored),
    "`task2dt export-script DATABASE` prints the SQL that exports a database's definitions.",
  ]);
  return new UsageError(lines.join("\n"));
}
