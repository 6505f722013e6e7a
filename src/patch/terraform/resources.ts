/** What becomes of the resources that a pipeline has today. */
import type { Node } from "../../input/terraform/hcl";
import { isRepeated, type Resource } from "../../input/terraform/modules";
import { transitiveSources } from "../../ir/lineage";
import type { TaskPlan } from "../../plan/types";
import type { PatchContext } from "../context";
import type { PatchTarget } from "../repository/members";
import type { StatementOutcome } from "../revision";
import { LeftOut } from "../types";
import { BY_HAND, type Configuration } from "./configuration";
import type { Spelling } from "./spelling";
import { quoted, removed } from "./text";

/** A change of `object_type` would revoke the grant first, so it is forgotten and given again under another name. */
function regrant(configuration: Configuration, resource: Resource): void {
  const { block, type, address } = resource;
  const on = block.blocks.find(({ keyword }) => keyword === "on_schema_object");
  if (!on) {
    configuration.notes.add(`Terraform forgets ${address}. Check that the dynamic table has the owner that it names.`);
    return configuration.forget(resource);
  }
  const module = configuration.moduleOf(resource);
  const label = module.freeLabel(type, `${block.labels[1]}_dynamic`);
  module.going.set(block, `${type}.${label}`);
  configuration.editor.replace(block.children[2] as Node, quoted(label));
  configuration.editor.set(on, "object_type", quoted("DYNAMIC TABLE"));
  if (block.attributes.has("privileges")) configuration.editor.set(block, "privileges", '["SELECT"]');
  configuration.editor.replace({ start: block.end - 1, end: block.end }, `}\n\n${removed(address)}`);
}

/** What the patch of plain SQL files would do to a resource's statements decides what becomes of the resource. */
export function revise(configuration: Configuration, outcomes: readonly StatementOutcome[]): void {
  const resource = configuration.resourceOf((outcomes[0] as StatementOutcome).statement) as Resource;
  const { block, type, address } = resource;
  const count = [...configuration.terraform.scripts.values()].filter((each) => each.resource.block === block).length;
  const isGrant = outcomes.every(({ statement }) => statement.verb === "GRANT");
  // It has run, and a change of its text would run its `revert`.
  if (isGrant && type.endsWith("execute")) return;
  if (isRepeated(block) && (!isGrant || outcomes.length < count))
    throw new LeftOut(`${address} has count or for_each, and a removed block takes all of its instances. ${BY_HAND}`);
  if (outcomes.length >= count && outcomes.every(({ edits }) => !edits)) return configuration.forget(resource);
  if (isGrant) return regrant(configuration, resource);
  throw new LeftOut(
    outcomes.some(({ statement }) => statement.head?.kind === "STREAM")
      ? `${address} would become a stream on a dynamic table, which the provider cannot express. ${BY_HAND}`
      : `${address} would have to change, and Terraform would then run its revert. ${BY_HAND}`,
  );
}

/** A task that stays loses its tests of retired streams. One that would refresh its tables has been refused already. */
export function retime(configuration: Configuration, resource: Resource, plan: TaskPlan, spelling: Spelling): void {
  const { block, address, type } = resource;
  if (type !== "snowflake_task" || isRepeated(block) || plan.fate !== "stays" || plan.scheduleAfter)
    throw new LeftOut(`The task of ${address} would have to change. ${BY_HAND}`);
  const when = plan.whenAfter && quoted(...spelling.of(plan.whenAfter));
  configuration.moduleOf(resource).dropped.push(block.attributes.get("when") as Node);
  configuration.added.push(when ?? "");
  configuration.editor.set(block, "when", when);
}

/** A dynamic table turns change tracking on, and an apply would turn it off again. */
export function trackChanges(configuration: Configuration, target: PatchTarget, context: PatchContext): void {
  const { references, revision, targets } = context;
  if (target.tables.every(({ definition }) => definition.refreshMode === "FULL")) return;
  const tables = target.sources.flatMap((source) => [source, ...transitiveSources(source, references.catalog)]);
  for (const table of new Set(tables)) {
    const resource = configuration.definerOf(table, context);
    if (resource?.type !== "snowflake_table" || resource.fields.isTrue("change_tracking")) continue;
    if (targets.some(({ relation }) => relation === table)) continue;
    const isPlain = !resource.module.prefix && !configuration.editor.isJson(resource.block);
    if (configuration.isCutover && isPlain) configuration.editor.set(resource.block, "change_tracking", "true");
    else
      revision.warnings.add(
        `Set change_tracking = true on ${resource.address}. Otherwise an apply turns it off, and refreshes fail.`,
      );
  }
}
