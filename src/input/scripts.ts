/* eslint-disable @typescript-eslint/no-require-imports -- csv-parse and ts-morph load only for files that need them */
import type { InputFile, Problem, Script } from "../catalog/types";
import type { Sources } from "./files";
import { formatByName, formatOf, mayHoldDdl } from "./formats";
import { readNotebook } from "./notebook";
import { Reading } from "./reading";
import type * as Exports from "./exports";
import type * as Surveys from "./exports/survey";
import type * as Program from "./program";
import type * as Terraform from "./terraform";

/** The whole file as one script. */
export const sqlScript = (file: InputFile): Script => new Reading(file, "sql").whole;

/** The SQL that a file holds. A data file or a program with none gives no script and no problem. */
export function scriptsOf(file: InputFile): { scripts: Script[]; problems: Problem[] } {
  const format = formatOf(file);
  if (format === "export") return (require("./exports") as typeof Exports).readExport(file);
  if (format === "notebook") return readNotebook(file);
  if (format === "program" && mayHoldDdl(file.text)) return (require("./program") as typeof Program).readProgram(file);
  // Terraform's files are read together, by `terraformIn`.
  return { scripts: format === "sql" ? [sqlScript(file)] : [], problems: [] };
}

export const readSurvey: typeof Surveys.readSurvey = (file, answers) =>
  (require("./exports/survey") as typeof Surveys).readSurvey(file, answers);

/** Undefined unless some Terraform file has to do with Snowflake. */
export function terraformIn(
  sources: Omit<Sources, "folders">,
  vars?: Record<string, string>,
): Terraform.Terraform | undefined {
  const files = sources.files.filter(({ path }) => formatByName(path) === "terraform");
  if (!files.some(({ text }) => /snowflake/i.test(text))) return undefined;
  return (require("./terraform") as typeof Terraform).readTerraform(files, sources, vars);
}
