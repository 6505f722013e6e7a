/** Why a pipeline, or one of its statements, cannot be patched at all. */
import { isDynamic } from "../catalog/objects";
import { variableOf } from "../catalog/templates";
import type { Task } from "../catalog/types";
import type { Plan } from "../plan/types";
import { jinjaOf } from "../sql/jinja";
import type { DeployOrder } from "./repository/order";
import type { PlanOptions } from "../convert/types";
import type { SourceFile } from "../input/files";
import { WAREHOUSE_VARIABLE } from "../plan/define";
import { idOf, lastPart } from "../sql/names";
import { templatesIn } from "../sql/templates";
import { UsageError } from "../util/errors";
import type { PatchContext } from "./context";
import { conditionsOf, refuseConditions, WAY_ON } from "./repository/conditions";
import { tagInside, writtenText } from "./repository/jinja";
import { isHistory } from "./revision";
import { thingsNeeded } from "./in-place/needs";
import type { Members } from "./repository/members";
import type { References } from "./repository/references";
import { isInside } from "../input/paths";
import { isDefinition, where, type FileStatement } from "./repository/statements";
import { LeftOut, type Patch } from "./types";

export const EXPORTS =
  "Exports are not patched: they are no source of a deploy. `task2dt migrate` writes the scripts for them.";

/** For each statement that the patch changes, or adds to. */
export function admit(statement: FileStatement, root: string): void {
  const { file, origin } = statement;
  if (origin.script.container === "export") throw new LeftOut(`It is defined in ${file.path}. ${EXPORTS}`);
  if (origin.script.container === "notebook")
    throw new LeftOut(`It is defined in the notebook ${file.path}, which is not patched. Use \`task2dt migrate\`.`);
  if (origin.script.container === "terraform")
    throw new LeftOut(
      `It is defined partly in SQL and partly in Terraform (${where(statement)}). Use \`task2dt migrate\`.`,
    );
  if (!file.real) throw new LeftOut(`${file.path} is not a file on the disk, so it cannot be patched.`);
  if (!isInside(root, file.real)) throw new LeftOut(`${file.path} is outside the repository at ${root}.`);
  if (origin.nested && origin.script.container === "program" && /["'`]\s*[+,]/.test(writtenText(statement))) {
    throw new LeftOut(
      `The statement at ${where(statement)} stands in a block that is joined from parts. Write it as one literal.`,
    );
  }
}

/** The statements whose names and expressions the new SQL repeats. */
export function originsOf({ tasks, targets, streams }: Members, references: References): FileStatement[] {
  const relations = targets.map(({ relation }) => relation);
  const things = [...tasks.keys(), ...relations, ...streams.keys(), ...references.calledBy(tasks.keys())];
  const sources = targets.flatMap((target) => thingsNeeded(target, references));
  const statements = [
    ...[...references.withViews(things)].flatMap((thing) => references.about(thing).filter(isDefinition)),
    ...sources.flatMap((thing) => references.creationOf(thing) ?? []),
  ];
  return [...new Set([...statements, ...statements.flatMap((statement) => references.sessionOf(statement))])];
}

/** The last CREATE of each target's task, and of the target. */
export const creationsOf = ({ targets }: Members, references: References): FileStatement[] =>
  targets.flatMap(({ task, relation }) => [task, relation]).flatMap((thing) => references.creationOf(thing) ?? []);

interface Input {
  readonly files: readonly SourceFile[];
  readonly options: PlanOptions;
}

/** The patch would write one environment's values, or its branch, where the repository has variables. */
function refuseFilledTemplates({ origins, references }: PatchContext, { files, options }: Input): void {
  const filled = Object.keys(options.vars ?? {}).map((name) => name.toUpperCase());
  const own = new Set(origins.map(({ file }) => file));
  const names = origins.flatMap((origin) => references.subjectOf(origin) ?? []).map(({ name }) => lastPart(name).value);
  const isFilled = (word: string): boolean => filled.includes(variableOf(word));
  for (const file of filled.length ? files : []) {
    // The statements of a branch that does not run were not read, so only their text can tell.
    const test = jinjaOf(file).tags.find(
      ({ name, text }) => /^(?:el)?if$/.test(name) && text.split(/\W/).some(isFilled),
    );
    const matters = test && names.some((name) => file.text.toUpperCase().includes(name.toUpperCase()));
    const found = matters ? test.text : own.has(file) && templatesIn(file.text).find(isFilled);
    if (found)
      throw new LeftOut(`${file.path} has ${found}, and the patch would fix its value. Run patch without that --var.`);
  }
}

/** `home` is the migration beside which a new version would go. */
export function requirePatchable(context: PatchContext, input: Input, home?: FileStatement): void {
  const { references, order, revision, targets, origins } = context;
  const done = targets.find(({ relation }) => isDynamic(relation));
  if (done) throw new LeftOut(`${idOf(done.name)} is a dynamic table already.`);
  refuseFilledTemplates(context, input);
  // Its versions would be taken for plain files, and edited.
  const [config] = origins.flatMap(({ file }) => references.catalog.migrations.renamed.get(file.path) ?? []);
  if (config)
    throw new LeftOut(
      `${config.path} sets ${config.renaming}, and patch knows only Flyway's usual file names. Add the scripts of ` +
        "`task2dt migrate` as versions yourself.",
    );
  const creations = creationsOf(context, references);
  refuseConditions(origins, [...(home ? [home] : []), ...creations.filter((each) => !isHistory(each))], !home, context);
  requireWarehouse(context);
  for (const { task } of targets) {
    const resume = references.about(task).findLast(({ text }) => /\sresume$/i.test(text));
    const [condition] = resume ? conditionsOf(resume, order) : [];
    if (!condition || creations.some((each) => conditionsOf(each, order).length)) continue;
    revision.warnings.add(
      `The RESUME of ${idOf(task.name)} ${condition.says}, but a dynamic table refreshes in every environment. Suspend it where the task never ran.`,
    );
  }
}

/** The tasks that have no pipeline, perhaps only because of their Jinja. */
export function heldBackByJinja({ tasks }: Plan, references: References, order: DeployOrder): Patch["leftOut"] {
  return tasks.flatMap(({ index, name, verdict, blockers: [blocker] }) => {
    const task = references.catalog.tasks[index] as Task;
    // Also for a skipped task: the definition that was read may be an idle one, for environments that load nothing.
    const [doubt] = task.supersededAt ? [] : task.undecided;
    if (doubt) return { pipeline: idOf(name), reason: `${doubt.message} ${WAY_ON}` };
    const statement = (verdict === "blocked" || verdict === "unreadable") && references.creationOf(task);
    const tag = statement && tagInside(statement);
    const cause = statement && (tag ? `holds ${tag.text}` : conditionsOf(statement, order)[0]?.says);
    if (!cause) return [];
    const reason = `The statement at ${where(statement)} ${cause}. ${blocker?.message ?? ""}`.trim();
    return { pipeline: idOf(name), reason };
  });
}

function requireWarehouse({ targets }: Members): void {
  const lacking = targets.find(
    ({ task, tables }) =>
      !task.warehouse && tables.some(({ definition }) => definition.warehouse === WAREHOUSE_VARIABLE),
  );
  if (!lacking) return;
  throw new UsageError(
    `${idOf(lacking.task.name)} is serverless, and a dynamic table needs a warehouse. Name one with --warehouse.`,
  );
}
