/** Reads a saved result of the survey script. */
import type { InputFile, Problem } from "../../catalog/types";
import { BOX, SURVEY_HEADER } from "../formats";
import { Reading } from "../reading";
import { answersIn, SURVEY_REFUSED, SurveyError, type Answer } from "../survey";
import { HOW_TO_EXPORT, isJsonResult } from ".";
import { csvRows } from "./csv-rows";
import { jsonRows } from "./json-rows";

const HOW_TO_SAVE = "Run the whole script, and save its last result unedited.";

/** Adds the file's answers: all of them, or none and the reason. */
export function readSurvey(file: InputFile & { readonly named: boolean }, answers: Answer[]): Problem[] {
  const refused = (why: string, at: number, how = HOW_TO_SAVE): Problem[] =>
    new Reading(file, "export").problem(`${SURVEY_REFUSED}: ${why}. ${how}`, at).problems;
  if (BOX.test(file.text)) return refused("it is drawn as a table", 0, HOW_TO_EXPORT);
  // The script itself often lies beside its result.
  if (file.text.startsWith(SURVEY_HEADER)) return file.named ? refused("it is the script", 0) : [];
  const { rows, faults } = isJsonResult(file) ? jsonRows(file.text) : csvRows(file.text);
  const [fault] = faults;
  if (fault) return refused("it is cut short or damaged here", fault.at);
  const own = rows.filter(({ cells }) => cells.has("task2dt_survey"));
  try {
    const result = own.map(({ cells }) => cells);
    for (const answer of answersIn(file.path, result)) answers.push(answer);
    return [];
  } catch (error) {
    if (!(error instanceof SurveyError)) throw error;
    return refused(error.message, own[error.row]?.at ?? 0);
  }
}
