import type { Rule } from "../types";

export const unreadableQuery: Rule = {
  id: "unreadable-query",
  title: "The query cannot be read",
  severity: "error",
  source: "CREATE DYNAMIC TABLE",
  explanation:
    "The query, or the DML of REFRESH USING, does not parse, so no rule about it could be checked. If Snowflake " +
    "accepts it, it uses syntax that task2dt does not know. The table's options are checked all the same.",
  find: ({ name, problem }) =>
    problem ? [{ ...problem, message: `The query of ${name} cannot be read. ${problem.message}.` }] : [],
};
