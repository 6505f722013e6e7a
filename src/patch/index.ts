/** From a plan to the changes that a repository needs. */
import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Pipeline } from "../plan/types";
import { UsageError } from "../util/errors";
import { heldBackByJinja } from "./admission";
import { PatchDraft, type PatchInput, type Repository } from "./draft";
import { DeployOrder } from "./repository/order";
import { References } from "./repository/references";
import { isInside, realPathOf, rootOf } from "../input/paths";
import { statementsOf } from "./repository/statements";
import { ROLLOUT_FOLDER } from "./rollout";
import { changesOf } from "./text/changes";
import { Programs } from "./text/programs";
import { pathOf } from "./contents";
import { LeftOut, type Patch } from "./types";

const isTracked = (root: string, path: string): boolean => isInside(root, path) && !isInside(join(root, ".git"), path);

function repositoryOf(input: PatchInput): Repository {
  const { catalog, files, plan } = input;
  const statements = statementsOf(catalog.mentions, files);
  const programs = new Programs(statements);
  const paths = files.flatMap(({ path, real }) => (real ? resolve(path) : []));
  const first = paths.find((path) => path === resolve(plan.pipelines[0]?.tasks[0]?.location.file ?? "")) ?? paths[0];
  const root = first ? rootOf(first, paths) : process.cwd();
  const rolloutDir = realPathOf(resolve(input.rolloutDir ?? join(root, ROLLOUT_FOLDER)));
  if (input.rolloutDir && !isTracked(root, rolloutDir)) {
    throw new UsageError(`--rollout-dir must be inside the repository at ${root}.`);
  }
  if (existsSync(rolloutDir) && !statSync(rolloutDir).isDirectory()) {
    throw new UsageError(`${rolloutDir} is not a folder. Name another with --rollout-dir.`);
  }
  const order = new DeployOrder(files, (statement) => programs.runsAt(statement));
  return { ...input, root, rolloutDir, programs, order, references: new References(catalog, statements) };
}

/** Leaving out a pipeline restarts the patch: it may have made edits already, or others may depend on it. */
export function buildPatch(input: PatchInput): Patch {
  const repository = repositoryOf(input);
  const reasons = new Map<Pipeline, string>();
  for (;;) {
    const pipelines = input.plan.pipelines.filter((pipeline) => !reasons.has(pipeline));
    const draft = new PatchDraft(repository, pipelines);
    for (const pipeline of pipelines) {
      try {
        draft.add(pipeline);
      } catch (error) {
        if (!(error instanceof LeftOut)) throw error;
        reasons.set(pipeline, error.message);
      }
    }
    if (pipelines.some((pipeline) => reasons.has(pipeline))) continue;
    const { root } = repository;
    const changes = [
      ...changesOf(draft.revision, input.files, repository),
      ...(draft.terraform?.changes(draft.revision.warnings) ?? []),
      ...draft.added,
    ];
    const outside = changes.map((change) => realPathOf(pathOf(change))).find((path) => !isTracked(root, path));
    if (outside) {
      throw new UsageError(
        `A link leads to ${outside}, outside the repository at ${root}. Name a --rollout-dir inside it.`,
      );
    }
    return {
      root,
      changes,
      stage: input.stage,
      patched: draft.patched,
      leftOut: [
        ...[...reasons].map(([{ name }, reason]) => ({ pipeline: name, reason })),
        ...heldBackByJinja(input.plan, repository.references, repository.order),
      ],
      warnings: [...draft.revision.warnings],
    };
  }
}
