import type { Pipeline } from "../plan/types";
import { createScript } from "./create";
import { cleanupScript, cutoverScript, recoverScript, rollbackScript } from "./cutover";
import { monitorScript } from "./monitor";
import { parityScript } from "./parity";
import { preflightScript } from "./preflight";
import { runbook } from "./runbook";

export interface PipelineFile {
  readonly name: string;
  readonly text: string;
}

/** A script that gives null does not apply to the pipeline. */
const SCRIPTS: Readonly<Record<string, (pipeline: Pipeline) => string | null>> = {
  "1_preflight.sql": preflightScript,
  "2_create.sql": createScript,
  "3_parity.sql": parityScript,
  "4_cutover.sql": cutoverScript,
  "5_cleanup.sql": cleanupScript,
  "rollback.sql": rollbackScript,
  "monitor.sql": monitorScript,
  "recover.sql": recoverScript,
};

/** The contents of a pipeline's folder. `pathOf` spells an input file for the README. */
export function pipelineFiles(pipeline: Pipeline, pathOf = (file: string) => file): PipelineFile[] {
  const scripts = Object.entries(SCRIPTS).flatMap(([name, write]) => {
    const text = write(pipeline);
    return text === null ? [] : [{ name, text }];
  });
  const names = scripts.map(({ name }) => name);
  return [{ name: "README.md", text: runbook(pipeline, names, pathOf) }, ...scripts];
}
