/** From an estate to its patch. */
import { realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { formatOf } from "../input/formats";
import { buildPatch } from "../patch";
import { EXPORTS } from "../patch/admission";
import { descriptionOf } from "../patch/description";
import { unifiedDiff } from "../patch/diff";
import { pathFrom } from "../input/paths";
import { contentsOf } from "../patch/contents";
import type { Patch } from "../patch/types";
import { deployedChoices } from "../patch/versions/deployed";
import { Marks } from "../patch/versions/marks";
import type { Plan } from "../plan/types";
import { UsageError } from "../util/errors";
import { estateOf, lacking, type Estate } from "./estate";
import { planOf } from "./planning";
import type { PatchResult, PatchSettings } from "./types";

function refuseUnpatchable(estate: Estate): void {
  const { files } = estate;
  if (files.length === 0) throw lacking("task", estate);
  if (files.every((file) => formatOf(file) === "export")) throw new UsageError(EXPORTS);
  if (files.every(({ real }) => !real)) throw new UsageError("patch changes files. Name them, or their folder.");
}

function withoutPending(estate: Estate, marks: Marks): Estate {
  const files = estate.files.filter(({ path }) => !marks.isPending(path));
  if (files.length === estate.files.length) return estate;
  const sources = { files, problems: [], ignored: [...estate.ignored], others: estate.others };
  return estateOf(sources, estate.options, undefined, estate.catalog.migrations);
}

/** Once every pipeline has been patched, there is no wave left to ask for, and that is no mistake. */
function withoutSpentWave(estate: Estate): Estate {
  const whole = { ...estate, options: { ...estate.options, wave: undefined } };
  return estate.options.wave && estate.catalog.tasks.length && !planOf(whole).pipelines.length ? whole : estate;
}

/** The estate with the choices that the shadow versions were made with, and a warning for each. */
function asDeployed(estate: Estate, marks: Marks): { estate: Estate; warnings: string[] } {
  const { options } = estate;
  const chosen = deployedChoices(planOf({ ...estate, options: { ...options, wave: undefined } }), marks, options);
  const warnings = Object.entries(chosen).map(
    ([target, { strategy }]) =>
      `${target} stays ${strategy === "custom-incremental" ? "a port" : "a SELECT, under history-complete"}, as its shadow version created it.`,
  );
  return { estate: { ...estate, options: { ...options, targets: { ...options.targets, ...chosen } } }, warnings };
}

/**
 * `paths` are those that the estate was read from. An estate with no task left gives an empty patch.
 * `vet` throws for a patch that the caller could not deliver. It is asked before the rehearsal.
 */
export async function patchOf(
  whole: Estate,
  paths: readonly string[],
  { stage = "shadow", rolloutDir, rehearse }: PatchSettings & { readonly rehearse?: boolean },
  planned: (estate: Estate) => Promise<Plan>,
  vet: (patch: Patch) => unknown = () => null,
): Promise<{ readonly plan: Plan; readonly patch: Patch }> {
  refuseUnpatchable(whole);
  const { files } = whole;
  const marks = new Marks(files, whole.catalog.migrations);
  const before = withoutSpentWave(withoutPending(whole, marks));
  const follows = stage === "cutover" && before.files.length < files.length && before.catalog.tasks.length > 0;
  const { estate, warnings } = follows ? asDeployed(before, marks) : { estate: before, warnings: [] };
  const { catalog, terraform, options } = estate;
  const folders = [
    ...paths
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())
      .map((path) => realpathSync(path)),
    ...new Set(files.flatMap(({ real, named }) => (real && named ? [dirname(real)] : []))),
  ];
  const patchFor = (plan: Plan) =>
    buildPatch({ plan, catalog, terraform, options, files, marks, folders, stage, rolloutDir });
  // A trial finds a missing --warehouse or a read-only file before the rehearsal, which can take minutes.
  if (rehearse !== false && catalog.tasks.length) vet(patchFor(planOf(estate)));
  const plan = catalog.tasks.length
    ? await planned(estate)
    : { tasks: [], pipelines: [], decisions: [], causes: [], problems: catalog.problems, warnings: [] };
  const patch = patchFor(plan);
  return { plan, patch: { ...patch, warnings: [...warnings, ...patch.warnings] } };
}

export function resultOf({ plan, patch }: { readonly plan: Plan; readonly patch: Patch }): PatchResult {
  const { root, changes, patched, leftOut, warnings } = patch;
  const files = changes.map(contentsOf).map(({ path, contents }) => ({ path: pathFrom(root, path), contents }));
  return {
    root,
    files,
    diff: () => unifiedDiff(patch),
    description: () => descriptionOf(plan, patch),
    patched: patched.map(({ pipeline }) => pipeline.name),
    leftOut,
    warnings,
  };
}
