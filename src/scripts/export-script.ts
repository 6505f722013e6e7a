import { quoteString } from "../sql/strings";

const HEADER = `-- Exports what task2dt reads. It changes nothing, and reads no row of any table.
-- Use a role that owns or monitors the tasks, and can see their tables, views and procedures.
--
--   snow sql -f export.sql --format json > export.json
--   task2dt plan export.json
--
-- In a worksheet, run each statement and download its result as CSV, all into one folder.
`;

/** `databases` are identifiers, as SQL. */
export function exportScript(databases: readonly string[]): string {
  // GET_DDL lacks owners and states, and the schema of a stream's source. SHOW lacks tables and session parameters.
  const sections = [...new Set(databases)].map(
    (database) => `
SELECT GET_DDL('DATABASE', ${quoteString(database)}, TRUE) AS ddl;
SHOW TASKS IN DATABASE ${database};
SHOW STREAMS IN DATABASE ${database};
`,
  );
  return HEADER + sections.join("");
}
