import { surveyOf } from "../../api/surveying";
import { savedSurvey } from "../../input/survey";
import { saveResult, type SaveFlags } from "../connected";
import type { Flags } from "../flags";
import { exitCodeFor, readRequest } from "../request";
import { complain, print } from "../terminal";

interface SurveyFlags extends Flags, SaveFlags {
  readonly sample?: number;
}

export async function run(paths: string[], flags: SurveyFlags): Promise<number> {
  const { estate, failOn } = await readRequest(paths, flags);
  const { script, notice, plan } = surveyOf(estate, flags);
  const prints = flags.connection === undefined && flags.out === undefined;
  if (prints) print(script);
  complain(notice);
  if (prints) return exitCodeFor(plan, failOn);
  const code = await saveResult(flags, {
    command: "survey",
    script,
    column: "TASK2DT_SURVEY",
    ifBlockFails: "The questions of that block have no answer.",
    text: (results) => savedSurvey(results.at(-1)?.rows ?? []),
  });
  return code || exitCodeFor(plan, failOn);
}
