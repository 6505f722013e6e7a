/** Puts a target's new definition after all that it reads, as near to its old place as that allows. */
import type { Stream } from "../../catalog/types";
import { finalName } from "../../plan/names";
import { idOf, sqlOf } from "../../sql/names";
import type { PatchContext } from "../context";
import { runTogether } from "../repository/conditions";
import { keepingJinja } from "../repository/jinja";
import type { PatchTarget } from "../repository/members";
import type { DeployPosition } from "../repository/order";
import { where, type FileStatement } from "../repository/statements";
import { LeftOut } from "../types";
import { guard, steadyState } from "./definition";
import { bringAlong } from "./followers";
import { containersOf, statementsNeeded, thingsNamed } from "./needs";

const sameRole = (a: string | null, b: string | null): boolean => a?.toUpperCase() === b?.toUpperCase();

/** A stream turned change tracking on as a side effect. A dynamic table does so only for a source of its own role. */
function keepTracking(stream: Stream, role: string | null, { references, revision }: PatchContext): DeployPosition[] {
  const creation = references.creationOf(stream);
  const { source } = stream;
  if (!creation || !revision.isRemoved(creation) || sameRole(creation.role, role)) return [];
  if (source.kind === "undefined" || (source.kind === "table" && source.variety !== "plain")) return [];
  const sql = `ALTER ${source.kind.toUpperCase()} ${sqlOf(source.name)} SET CHANGE_TRACKING = TRUE;`;
  return [revision.addAfter(creation, sql)];
}

function needsOf(target: PatchTarget, role: string | null, context: PatchContext): DeployPosition[] {
  const { references, revision, defined, streams, targets } = context;
  const tracked = [...streams.keys()].flatMap((stream) => {
    if (stream.kind !== "stream" || !target.sources.includes(stream.source)) return [];
    if (targets.some(({ relation }) => relation === stream.source)) return [];
    // If two tables read the source, the first has already turned it on.
    const [place] = defined.has(stream) ? [defined.get(stream)] : keepTracking(stream, role, context);
    if (place) defined.set(stream, place);
    return place ?? [];
  });
  // The old table was created here, so its schema already exists.
  const containers = target.relation.kind === "table" ? [] : containersOf(target, references);
  const named = [...containers, ...thingsNamed(target, references)].flatMap(
    (thing) => defined.get(thing) ?? statementsNeeded(thing, role, context).map((need) => revision.placeOf(need)),
  );
  return [...tracked, ...named];
}

function anchorFor(
  old: FileStatement | undefined,
  task: FileStatement,
  needs: readonly DeployPosition[],
  { order }: PatchContext,
): FileStatement[] {
  const end = (anchor: FileStatement): DeployPosition => ({ anchor, rank: Infinity });
  const later = (anchor: FileStatement): DeployPosition[] =>
    needs.filter((need) => order.compare(need, end(anchor)) > 0);
  // What a task reads is taken to be deployed before the task's file, unless the order is known to be otherwise.
  const unmetNeeds = (anchor: FileStatement): DeployPosition[] =>
    later(anchor).filter((need) => anchor.file !== task.file || order.isCertain(need, end(anchor)));
  const last = unmetNeeds(task)
    .sort((a, b) => order.compare(a, b))
    .at(-1);
  return [...(old && !unmetNeeds(old).length ? [old] : []), last?.anchor ?? task];
}

/** Refreshes run as the owner, so the table is created by the role that created the task, and owned by the task's owner. */
function asOwner(
  target: PatchTarget,
  task: FileStatement,
  anchor: FileStatement,
  sql: string[],
  { revision }: PatchContext,
): string[] {
  const { owner } = target.task;
  const handOver = owner && !sameRole(owner, task.role) ? target.tables : [];
  const statements = [
    ...sql,
    ...handOver.map(
      (table) => `GRANT OWNERSHIP ON DYNAMIC TABLE ${sqlOf(finalName(table))} TO ROLE ${owner} COPY CURRENT GRANTS;`,
    ),
  ];
  if (!task.role || sameRole(task.role, anchor.role)) return statements;
  if (anchor.role) return [`USE ROLE ${task.role};`, ...statements, `USE ROLE ${anchor.role};`];
  revision.warnings.add(
    `Run ${anchor.file.path} as ${task.role}, so that ${idOf(target.name)} sees the rows that its task saw.`,
  );
  return statements;
}

export function statementsFor(target: PatchTarget, { advice }: PatchContext): string[] {
  return [guard(target, advice), ...target.tables.flatMap(steadyState)];
}

export function placeDefinition(target: PatchTarget, context: PatchContext): void {
  const { references, revision, order, programs, defined, origins } = context;
  const task = references.creationOf(target.task) as FileStatement;
  const old = references.creationOf(target.relation);
  const needs = needsOf(target, task.role, context);
  const sql = statementsFor(target, context);
  const anchor = anchorFor(old, task, needs, context).find(
    (at) => runTogether(at, task, order) && programs.canHold(at, sql.join("\n"), origins),
  );
  if (!anchor) {
    throw new LeftOut(
      `The definition of ${idOf(target.name)} would use variables or a condition that are not all in scope at ${where(old ?? task)}. ` +
        "Declare them where the table, its source and the task can all see them.",
    );
  }
  // A task that stays as the trigger reads best after the table that it refreshes.
  const leads =
    anchor === task && !revision.isRemoved(task) && needs.every((need) => need.anchor !== task || !need.rank);
  const add = (text: string): DeployPosition =>
    leads ? revision.addBefore(anchor, text) : revision.addAfter(anchor, text);
  const place = asOwner(target, task, anchor, sql, context)
    .map((text) => add(keepingJinja(text, origins, anchor)))
    .at(-1) as DeployPosition;
  defined.set(target.relation, place);
  for (const need of needs.filter((each) => order.compare(each, place) > 0)) {
    revision.warnings.add(
      `Deploy ${need.anchor.file.path} before ${anchor.file.path}: a dynamic table needs its source when it is created.`,
    );
  }
  if (old && anchor !== old) bringAlong(target.relation, old, place, context);
}
