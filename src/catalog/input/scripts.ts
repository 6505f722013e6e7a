import type { InputFile, Problem, Script } from "../types";
import { locator } from "./lines";

/** The whole file as one script. */
export function sqlScript(file: InputFile): Script {
  return { file: file.path, container: "sql", text: file.text, locate: locator(file), fileOffset: (offset) => offset };
}

/** The SQL that a file holds. */
export function scriptsOf(file: InputFile): { scripts: Script[]; problems: Problem[] } {
  return { scripts: [sqlScript(file)], problems: [] };
}
