/** A task can pass a limit long after it was parsed: once its views are put in, or in the query that is made of it. */
import type { Catalog, Relation, Task } from "../catalog/types";
import { readBody } from "../convert/body/read";
import { detached } from "../convert/detach";
import { judgeTask } from "../convert/task";
import type { Conversion, Partners, PlanOptions } from "../convert/types";
import type { Blocker } from "../findings/types";
import { SqlLimitError, SqlSyntaxError } from "../sql/cursor";
import { comment } from "../sql/layout";
import { once } from "../util/collections";

const SPELLED_OUT = "with all that it reads and calls spelled out";

/** Throws any error that is no limit. */
function reasonOf(error: unknown): string {
  if (error instanceof SqlLimitError) return `${error.message}, ${SPELLED_OUT}`;
  // A reserved word may follow a dot, and is no name once it has lost its qualifier.
  if (error instanceof SqlSyntaxError)
    return `The statement cannot be read once its names are rewritten: ${error.message}`;
  // Each limit holds by itself, but several that are all but reached can together fill the stack.
  const { message } = Object(error) as Partial<Error>;
  if (message !== "Maximum call stack size exceeded") throw error;
  return `The statement is too large, ${SPELLED_OUT}`;
}

/** The query of a table that is only offered, which may pass a limit when it is first spelled out. */
export function queryOrReason(query: () => string): string {
  try {
    return query();
  } catch (error) {
    return comment(reasonOf(error));
  }
}

/** The conversion or, past a limit, that of a task that cannot be read. */
export function convertTask(
  task: Task,
  catalog: Catalog,
  options: PlanOptions,
  stuck?: ReadonlyMap<Relation, readonly Blocker[]>,
  { partners, duplicates }: Partners = {},
): Conversion {
  try {
    // A replaced version is only listed, and a history of migrations may have thousands.
    if (task.supersededAt) return { task, body: readBody(task, catalog, []), blockers: [], warnings: [], drafts: [] };
    const judge = () => judgeTask(task, catalog, options, stuck, { partners, duplicates });
    const conversion = detached(judge(), once(judge));
    for (const draft of conversion.drafts) draft.query();
    return conversion;
  } catch (error) {
    const message = reasonOf(error);
    const { location } = task.steps.findLast(({ kind }) => kind === "dml") ?? task;
    const problem = { message, location, cause: "limit" } as const;
    const step = { kind: "unreadable", problem, summary: message, location, within: [], inHandler: false } as const;
    const body = readBody({ ...task, steps: [step] }, catalog, []);
    return { task, body, blockers: body.blockers, warnings: [], drafts: [] };
  }
}
