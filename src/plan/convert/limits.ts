/** A task can pass a limit long after it was parsed: once its views are put in, or in the query that is made of it. */
import { readBody } from "../../analysis/body/read";
import type { Catalog, Task } from "../../catalog/types";
import { SqlLimitError } from "../../sql/cursor";
import { judgementsOf } from "../tables";
import type { Conversion } from "./types";

function limitPassed(error: unknown): string | null {
  if (error instanceof SqlLimitError) return error.message;
  // Each limit holds by itself, but several that are all but reached can together fill the stack.
  const { message } = Object(error) as Partial<Error>;
  return message === "Maximum call stack size exceeded" ? "The statement is too large or too deeply nested" : null;
}

/** The conversion or, past a limit, that of a task that cannot be read. */
export function withinLimits(task: Task, catalog: Catalog, convert: () => Conversion): Conversion {
  try {
    const conversion = convert();
    conversion.drafts.forEach(judgementsOf);
    return conversion;
  } catch (error) {
    const limit = limitPassed(error);
    if (limit === null) throw error;
    const { location } = task.steps.findLast(({ kind }) => kind === "dml") ?? task;
    const problem = { message: `${limit}, with all that it reads and calls spelled out`, location };
    const step = { kind: "unreadable", problem, summary: limit, location, within: [], inHandler: false } as const;
    const body = readBody({ ...task, steps: [step] }, catalog, []);
    return { task, body, blockers: body.blockers, warnings: [], drafts: [] };
  }
}
