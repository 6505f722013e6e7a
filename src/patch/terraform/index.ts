/**
 * Pipelines whose tasks Terraform owns. The rollout scripts switch the tables. Terraform then forgets the old objects and
 * imports the new ones, so that an apply creates and destroys no table.
 */
import { groupBy } from "../../util/collections";
import { listOf } from "../../util/wording";
import { admit } from "../admission";
import type { PatchContext } from "../context";
import { retire } from "../in-place/retire";
import { reviseTarget, warnOfWriters } from "../in-place/target";
import { rewriteTask } from "../in-place/tasks";
import type { Thing } from "../repository/references";
import { creates } from "../repository/statements";
import { Revision, type StatementOutcome } from "../revision";
import type { Configuration } from "./configuration";
import { requireExpressible } from "./limits";
import { retime, revise, trackChanges } from "./resources";
import { Spelling } from "./spelling";
import { define } from "./table";

function spellingOf({ terraform }: Configuration, context: PatchContext): Spelling {
  const { pipeline, references, targets, tasks, origins } = context;
  const read = new Set<Thing | undefined>(targets.flatMap(({ sources }) => sources));
  const inlined = references.withViews([...tasks.keys(), ...references.calledBy(tasks.keys())], read);
  const statements = new Set([...origins, ...[...inlined].flatMap((thing) => references.about(thing).filter(creates))]);
  const originals = [...statements].flatMap((statement) => {
    const parts = terraform.scripts.get(statement.origin.script)?.parts;
    return parts ? { parts, isCopied: !read.has(references.subjectOf(statement)) } : [];
  });
  const spelling = new Spelling(originals, terraform.texts);
  spelling.requireKept([
    ...pipeline.tables.map(({ definition }) => definition.query),
    ...[...tasks.values()].map(({ fate, body }) => (fate === "stays" ? body : "")),
  ]);
  return spelling;
}

/** A part of the pipeline that stands in a SQL file changes there. */
function passOn({ root, isCutover }: Configuration, { statement, edits }: StatementOutcome, revision: Revision): void {
  if (statement.origin.script.container === "export") return;
  admit(statement, root);
  if (!isCutover) return;
  if (edits) revision.edit(statement, edits);
  else revision.remove(statement);
}

/** At the shadow stage this only finds out whether the cutover could be patched. */
export function patchTerraform(configuration: Configuration, context: PatchContext): void {
  const { pipeline, targets, tasks, converted } = context;
  requireExpressible(pipeline);
  const spelling = spellingOf(configuration, context);

  const revision = new Revision(() => {});
  const trial = { ...context, revision };
  for (const target of targets) reviseTarget(target, trial);
  for (const [task, plan] of [...tasks].filter(([, { fate }]) => fate !== "retires")) {
    const resource = configuration.resourceOf(task);
    if (resource) retime(configuration, resource, plan, spelling);
    else rewriteTask(task, plan, trial);
  }
  retire(trial);
  for (const target of targets) warnOfWriters(target, trial);
  for (const warning of revision.warnings) configuration.notes.add(warning);
  const byBlock = groupBy(revision.outcomes(), ({ statement }) => configuration.resourceOf(statement)?.block);
  for (const [block, outcomes] of byBlock) {
    if (block) revise(configuration, outcomes);
    else for (const outcome of outcomes) passOn(configuration, outcome, context.revision);
  }
  for (const target of targets) {
    for (const table of target.tables) define(configuration, table, target, spelling, context);
    trackChanges(configuration, target, context);
  }
  // The tasks of later pipelines may go too. Their turn checks all the references again.
  const index = [...converted].findLastIndex((task) => tasks.has(task));
  const later = new Set(
    (index < 0 ? [] : [...converted].slice(index + 1)).map((task) => configuration.resourceOf(task)?.block),
  );
  for (const module of configuration.modules.values()) module.check(later, configuration.added);

  const { variables } = spelling;
  if (variables.length)
    context.revision.warnings.add(
      `The scripts of ${pipeline.name} hold one environment's ${listOf(variables)}. For another, run \`task2dt migrate\` with --var.`,
    );
}
