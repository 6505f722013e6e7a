/** Repeatable scripts run after all versions. In an empty environment, a new version must create what they would. */
import { migrationOf } from "../../catalog/migrations";
import { executeImmediate } from "../../scripts/blocks";
import { ifShown } from "../../scripts/cutover/fragments";
import { rootOf, whilePaused } from "../../scripts/runs";
import { applyEdits, replace, slice } from "../../sql/edits";
import { idOf, sqlOf } from "../../sql/names";
import { tokenize } from "../../sql/tokens";
import { postOrder } from "../../util/graph";
import type { PatchContext } from "../context";
import { conditionsOf, runTogether } from "../repository/conditions";
import { tagInside } from "../repository/jinja";
import type { Thing } from "../repository/references";
import { creates, where, type FileStatement } from "../repository/statements";
import { isHistory, terminated } from "../revision";
import { thingsNeeded } from "../in-place/needs";

function unlessPresent({ text, head }: FileStatement): string[] {
  if (!head) return [];
  const modifiers = [...head.modifiers].filter((word) => !["OR", "REPLACE", "ALTER"].includes(word));
  const opening = ["CREATE", ...modifiers, slice(text, head.kindRange).toUpperCase(), "IF NOT EXISTS "].join(" ");
  const tokens = tokenize(text);
  // It is valid only beside OR REPLACE.
  const copyGrants = tokens.flatMap((token, at) => {
    const next = tokens[at + 1];
    return token.key === "COPY" && next?.key === "GRANTS" ? [replace({ start: token.start, end: next.end }, "")] : [];
  });
  return [terminated(applyEdits(text, [replace({ start: 0, end: head.nameRange.start }, opening), ...copyGrants]))];
}

function sessionOf({ role, scope: { database, schema } }: FileStatement): string[] {
  const context = schema
    ? `SCHEMA ${sqlOf(database ? [database, schema] : [schema])}`
    : database && `DATABASE ${database.text}`;
  return [...(role ? [`USE ROLE ${role};`] : []), ...(context ? [`USE ${context};`] : [])];
}

/** The CREATE statements, each after those that it needs. */
export function prerequisitesOf(context: PatchContext, home: FileStatement): FileStatement[] {
  const { references, order, revision, targets, tasks, streams, pipeline } = context;
  const repeatableCreate = (thing: Thing): FileStatement[] => {
    const creations = references.about(thing).filter(creates);
    return creations.some(isHistory) ? [] : creations.slice(-1).filter(({ file }) => migrationOf(file.path));
  };
  // A task needs only its parents, and of those only that they exist.
  const needs = (thing: Thing): Thing[] =>
    repeatableCreate(thing)
      .flatMap((statement) => references.usedBy(statement))
      .filter(({ kind }) => thing.kind !== "task" || kind === "task");
  const consumers = new Set(pipeline.streams.flatMap(({ consumers: names }) => names.map(idOf)));
  const neighbours = pipeline.neighbours.flatMap(({ name, index }) =>
    consumers.has(idOf(name)) ? (references.catalog.tasks[index] ?? []) : [],
  );
  const tables = targets.flatMap((target) => [...thingsNeeded(target, references), target.relation]);
  const things = postOrder([...tables, ...streams.keys(), ...tasks.keys(), ...neighbours], needs);
  return things.flatMap(repeatableCreate).filter((statement) => {
    const varies = (each: FileStatement) =>
      (each.origin.inBranch && each.origin.nested) ||
      (conditionsOf(each, order).length && !runTogether(each, home, order)) ||
      tagInside(each);
    if (![statement, ...references.sessionOf(statement)].some(varies)) return true;
    revision.warnings.add(
      `The statement at ${where(statement)} depends on a condition, so the shadow version does not repeat it. A new environment must run it first.`,
    );
    return false;
  });
}

/** A task can join a graph only while that is suspended, and a version may have started it. */
function creation(statement: FileStatement, { references, pipeline }: PatchContext): string[] {
  const task = references.subjectOf(statement);
  const sql = unlessPresent(statement);
  const plan = [...pipeline.tasks, ...pipeline.neighbours].find(
    ({ index }) => references.catalog.tasks[index] === task,
  );
  const root = plan && (plan.after.length || plan.finalizes) && rootOf(plan);
  return root ? [executeImmediate({ body: ifShown("NOT EXISTS", "TASKS", plan.name, [whilePaused(root, sql)]) })] : sql;
}

export function prerequisiteSql(statements: readonly FileStatement[], context: PatchContext): string[] {
  let session = "";
  return statements.flatMap((statement) => {
    const [before, now] = [session, (session = sessionOf(statement).join("\n"))];
    return [...(now && now !== before ? [now] : []), ...creation(statement, context)];
  });
}
