/** Rewrites the tasks that stay in place, as the cutover does in the account. */
import type { Task } from "../../catalog/types";
import { finalName } from "../../plan/names";
import type { TaskPlan } from "../../plan/types";
import { refresh } from "../../scripts/cutover/tables";
import { Cursor } from "../../sql/cursor";
import { replace, slice, type Edit } from "../../sql/edits";
import { quoteString } from "../../sql/strings";
import type { Range } from "../../sql/tokens";
import { words } from "../../util/collections";
import type { PatchContext } from "../context";
import { keepingJinja } from "../repository/jinja";
import { creates, isDefinition, type FileStatement } from "../repository/statements";

interface Clauses {
  /** `start` is the end of what precedes the keyword. */
  when?: Range & { readonly keyword: number; readonly condition: Range };
  body?: Range;
}

const AFTER_CONDITION = words("AS AFTER SCHEDULE WAREHOUSE COMMENT EXECUTE STARTED SUSPENDED");

function clausesOf({ text, head }: FileStatement): Clauses {
  const cursor = new Cursor(text, { start: head?.nameRange.end ?? 0, end: text.length });
  const clauses: Clauses = {};
  while (!cursor.done && cursor.peek().kind !== "broken") {
    const [start, keyword] = [cursor.end, cursor.peek().start];
    if (cursor.accept("AS")) return { ...clauses, body: { start: cursor.peek().start, end: text.trimEnd().length } };
    if (cursor.accept("WHEN")) {
      const first = cursor.peek().start;
      while (!cursor.done && !AFTER_CONDITION.has(cursor.peek().key)) cursor.next();
      clauses.when = { start, end: cursor.end, keyword, condition: { start: first, end: cursor.end } };
    } else if (!cursor.accept("EXECUTE", "AS") && !cursor.accept("REMOVE", "WHEN")) cursor.next();
  }
  return clauses;
}

function conditionEdit(text: string, when: NonNullable<Clauses["when"]>, plan: TaskPlan): Edit {
  const clause = { start: when.keyword, end: when.end };
  const rest = plan.whenAfter === null ? "" : ` WHEN ${plan.whenAfter}`;
  if (plan.scheduleAfter) return replace(clause, `SCHEDULE = ${quoteString(plan.scheduleAfter)}${rest}`);
  if (plan.whenAfter !== null) return replace(when.condition, plan.whenAfter);
  // The line break after a comment must stay.
  return replace(slice(text, { start: when.start, end: when.keyword }).trim() ? clause : when, "");
}

function retime(plan: TaskPlan, statement: FileStatement, { revision }: PatchContext): void {
  const { when } = clausesOf(statement);
  if (!when) return;
  if (creates(statement) || (plan.whenAfter !== null && !plan.scheduleAfter))
    revision.edit(statement, [conditionEdit(statement.text, when, plan)]);
  else if (!plan.scheduleAfter) revision.remove(statement);
  else {
    const action = { start: statement.head?.nameRange.end ?? 0, end: when.end };
    const rest = plan.whenAfter === null ? "" : `;\n${statement.text.slice(0, when.condition.start)}${plan.whenAfter}`;
    revision.edit(statement, [replace(action, ` SET SCHEDULE = ${quoteString(plan.scheduleAfter)}${rest}`)]);
  }
}

/** Earlier copies and later ALTERs change too, since a deploy runs them all. Returns the statements with a new body. */
export function rewriteTask(task: Task, plan: TaskPlan, context: PatchContext): FileStatement[] {
  const { references, revision, origins } = context;
  const own = references.about(task).filter(isDefinition);
  if (plan.when !== plan.whenAfter) {
    const graph = plan.graphObject && !plan.after.length && references.find("TASK GRAPH", plan.graphObject, task.scope);
    for (const statement of graph ? references.about(graph).filter(isDefinition) : own)
      retime(plan, statement, context);
  }
  if (plan.fate === "stays") return [];
  const sql = plan.remainder?.body ?? refresh(plan.tables, finalName)[0]?.slice(0, -1) ?? "SELECT 1";
  return own.flatMap((statement) => {
    const { body } = clausesOf(statement);
    if (body) revision.edit(statement, [replace(body, keepingJinja(sql, origins, statement))]);
    return body ? [statement] : [];
  });
}
