/**
 * The open questions that SQL can answer in a scratch schema (docs/open-questions.md). Each has objects of its own:
 * `@t` is a full name, and `#t` the same without its schema. `@t (id INT, v VARCHAR)` exists, with the row (1, 'a').
 */
import { LAST_RESULT } from "../findings/probes/lookups";
import { outcome, type ScriptCheck } from "../scripts/checks/checklist";
import { sqlOf, type Name } from "../sql/names";
import { quoteString } from "../sql/strings";

interface Question {
  readonly id: string;
  readonly assumes: string;
  /** If one of these fails, the answer is UNKNOWN. */
  readonly given?: readonly string[];
  /** Statements that must succeed, and then a condition that must be true. */
  readonly works?: readonly string[];
  readonly holds?: string;
  /** A statement that must fail. */
  readonly refused?: string;
  /** True if another answer breaks no script, as where Snowflake allows more than task2dt uses. */
  readonly harmless?: boolean;
}

const REFRESH = "ALTER DYNAMIC TABLE @d REFRESH";
const STREAM = "CREATE STREAM @s ON TABLE @t";
const SECOND_ROW = "INSERT INTO @t VALUES (2, 'b')";
const COPY = "CREATE TABLE @old CLONE @t";
const APPEND = "INSERT INTO SELF SELECT id, v FROM @t CHANGES(INFORMATION => APPEND_ONLY)";
const SETTINGS = "TARGET_LAG = '1 day' WAREHOUSE = <warehouse>";

const rows = (from: string, count: number) => `(SELECT COUNT(*) FROM ${from}) = ${count}`;
const task = (rest: string) => `CREATE TASK @k WAREHOUSE = <warehouse> SCHEDULE = '60 MINUTE' ${rest}`;

const select = (mode: string, query: string, name = "@d") =>
  `CREATE DYNAMIC TABLE ${name} ${SETTINGS} REFRESH_MODE = ${mode} AS ${query}`;

const port = (dml: string, options = "") =>
  `CREATE DYNAMIC TABLE @d (id INT, v VARCHAR) ${SETTINGS} REFRESH_MODE = CUSTOM_INCREMENTAL ${options}REFRESH USING (${dml})`;

const allowed = (id: string, what: string, mode: string, query: string): Question => ({
  id,
  assumes: `${what} can refresh as ${mode}`,
  works: [select(mode, query)],
});

const onlyFull = (id: string, what: string, query: string): Question => ({
  id,
  assumes: `${what} can refresh only as FULL`,
  given: [select("FULL", query, "@full")],
  refused: select("INCREMENTAL", query),
  harmless: true,
});

const neverAllowed = (id: string, what: string, query: string, given: readonly string[] = []): Question => ({
  id,
  assumes: `A dynamic table cannot use ${what}`,
  given: [...given, query],
  refused: select("FULL", query),
  harmless: true,
});

const JOIN = "SELECT a.id, b.v FROM @t a LEFT JOIN @t b ON";

const DEFINITIONS: readonly Question[] = [
  allowed(
    "outer-join-filter",
    "An outer join whose ON filters one side",
    "INCREMENTAL",
    `${JOIN} a.id = b.id AND b.v = 'a'`,
  ),
  allowed("any-value", "ANY_VALUE", "FULL", "SELECT id, ANY_VALUE(v) AS v FROM @t GROUP BY id"),
  allowed("clock-column", "A clock in the SELECT list", "FULL", "SELECT id, CURRENT_TIMESTAMP() AS seen FROM @t"),
  onlyFull("null-safe-join", "An outer join on a NULL-safe equality", `${JOIN} a.id IS NOT DISTINCT FROM b.id`),
  onlyFull("flatten-star", "* over FLATTEN", "SELECT * FROM @t, LATERAL FLATTEN(INPUT => SPLIT(v, ','))"),
  onlyFull("unordered-listagg", "LISTAGG without an order", "SELECT id, LISTAGG(v) AS v FROM @t GROUP BY id"),
  onlyFull("sketch", "HLL_ACCUMULATE", "SELECT id, HLL_ACCUMULATE(v) AS v FROM @t GROUP BY id"),
  onlyFull(
    "match-recognize",
    "MATCH_RECOGNIZE",
    "SELECT n FROM @t MATCH_RECOGNIZE(ORDER BY id MEASURES COUNT(*) AS n PATTERN (up+) DEFINE up AS id > 0)",
  ),
  neverAllowed("current-user", "CURRENT_USER", "SELECT id, CURRENT_USER() AS v FROM @t"),
  neverAllowed("variable", "a session variable", "SELECT id FROM @t WHERE id = $task2dt_one", ["SET task2dt_one = 1"]),
  neverAllowed("time-travel", "AT", "SELECT id FROM @t AT(OFFSET => 0)"),
  neverAllowed("temporary-source", "a temporary table", "SELECT id FROM @temp", [
    "CREATE TEMPORARY TABLE @temp (id INT)",
  ]),
  {
    id: "collate",
    assumes: "The column list of a plain CREATE takes COLLATE",
    works: [select("INCREMENTAL", "SELECT v COLLATE 'en-ci' AS v FROM @t", "@d (v VARCHAR COLLATE 'en-ci')")],
  },
  {
    id: "backfill-virtual",
    assumes: "BACKFILL FROM takes a table with a virtual column",
    given: ["CREATE TABLE @old (id INT, same INT AS (id))"],
    works: [select("INCREMENTAL FROZEN WHERE (id < 1) BACKFILL FROM @old", "SELECT id, id AS same FROM @t")],
  },
  {
    id: "append-only-stream",
    assumes: "A stream on a dynamic table cannot be append-only",
    given: [select("INCREMENTAL", "SELECT id FROM @t"), "CREATE STREAM @s ON DYNAMIC TABLE @d"],
    refused: "CREATE STREAM @appended ON DYNAMIC TABLE @d APPEND_ONLY = TRUE",
    harmless: true,
  },
];

const PORTS: readonly Question[] = [
  {
    id: "port-constructs",
    assumes: "REFRESH USING allows FLATTEN and CURRENT_ROLE",
    works: [
      port(
        "INSERT INTO SELF SELECT id, CURRENT_ROLE() FROM (SELECT id, v FROM @t CHANGES(INFORMATION => APPEND_ONLY)), LATERAL FLATTEN(INPUT => SPLIT(v, ','))",
      ),
    ],
  },
  {
    id: "port-without-changes",
    assumes: "A port that reads no CHANGES is refreshed on schedule when its source has changed",
    given: [
      port("INSERT INTO SELF SELECT id, v FROM @t WHERE id = 2").replace("1 day", "1 minute"),
      SECOND_ROW,
      "FOR poll IN 1 TO 18 DO IF (EXISTS (SELECT 1 FROM @d)) THEN BREAK; END IF; CALL SYSTEM$WAIT(10); END FOR",
      "ALTER DYNAMIC TABLE @d SUSPEND",
    ],
    holds: "(SELECT COUNT(*) FROM @d) > 0",
  },
  {
    id: "clock-once",
    assumes: "A port evaluates a clock or UUID once, when it writes a row",
    works: [
      port(APPEND.replace("id, v", "id, UUID_STRING() || CURRENT_TIMESTAMP()::VARCHAR")),
      "CREATE TABLE @old AS SELECT id, v FROM @d",
      SECOND_ROW,
      REFRESH,
    ],
    holds: rows("@d d JOIN @old o ON d.id = o.id AND d.v = o.v", 1),
  },
  {
    id: "changes-of-dynamic-table",
    assumes: "A port can read the CHANGES of a dynamic table",
    given: [select("INCREMENTAL", "SELECT id, v FROM @t", "@up")],
    works: [port("INSERT INTO SELF SELECT id, v FROM @up CHANGES(INFORMATION => DEFAULT)")],
    holds: rows("@d", 1),
  },
  {
    id: "rely-key",
    assumes: "A RELY key does not change what a stream shows",
    given: [
      "ALTER TABLE @t ADD CONSTRAINT #key PRIMARY KEY (id) RELY",
      STREAM,
      "DELETE FROM @t",
      "INSERT INTO @t VALUES (1, 'a')",
    ],
    holds: rows("@s", 2),
  },
  {
    id: "start-at-stream",
    assumes: "START AT takes the stream's unread rows, and leaves them unread",
    given: [COPY, STREAM, SECOND_ROW],
    works: [port(APPEND, "BACKFILL FROM @old START AT (STREAM => '@s') "), REFRESH],
    holds: `${rows("@s", 1)} AND ${rows("@d", 2)}`,
  },
  {
    id: "duplicate-match",
    assumes: "A refresh fails, as a MERGE does, where several rows match one target row",
    given: [
      port(
        "MERGE INTO SELF t USING (SELECT id, v FROM @t CHANGES(INFORMATION => APPEND_ONLY)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, s.v)",
      ),
      REFRESH,
      "INSERT INTO @t VALUES (1, 'b'), (1, 'c')",
    ],
    refused: REFRESH,
  },
  {
    id: "lifecycle-policy",
    assumes: "A port takes a storage lifecycle policy",
    given: [port(APPEND), "CREATE STORAGE LIFECYCLE POLICY @p AS (n NUMBER) RETURNS BOOLEAN -> n < 0"],
    works: ["ALTER DYNAMIC TABLE @d ADD STORAGE LIFECYCLE POLICY @p ON (id)"],
  },
  {
    id: "create-or-alter",
    assumes: "CREATE OR ALTER may omit BACKFILL FROM and START AT, and changes neither",
    given: [COPY, STREAM, SECOND_ROW, port(APPEND, "BACKFILL FROM @old START AT (STREAM => '@s') ")],
    works: [port(APPEND).replace("CREATE", "CREATE OR ALTER"), REFRESH],
    holds: rows("@d", 2),
  },
];

const NOW = "moment := CURRENT_TIMESTAMP()";
const AT_MOMENT = "AT(TIMESTAMP => :moment::TIMESTAMP_LTZ)";

const CHECKS: readonly Question[] = [
  {
    id: "variable-in-at",
    assumes: "A variable may stand in AT and in START AT",
    given: [STREAM, COPY],
    works: [
      `DECLARE moment TIMESTAMP_LTZ; BEGIN ${NOW}; ${SECOND_ROW}; SELECT id FROM @t ${AT_MOMENT}; ${port(APPEND, "BACKFILL FROM @old START AT (TIMESTAMP => :moment::TIMESTAMP_LTZ) ")}; END`,
      REFRESH,
    ],
    holds: rows("@d", 2),
  },
  {
    id: "appended-rows",
    assumes: "CHANGES shows the rows appended to a dynamic table",
    given: [select("INCREMENTAL", "SELECT id FROM @t"), NOW, SECOND_ROW, REFRESH],
    holds: rows(`@d CHANGES(INFORMATION => APPEND_ONLY) ${AT_MOMENT}`, 1),
  },
  {
    id: "commit-time",
    assumes: "SYSTEM$LAST_CHANGE_COMMIT_TIME is within a minute of the last change, in nanoseconds",
    given: [SECOND_ROW],
    holds: "ABS(DATEDIFF(SECOND, TO_TIMESTAMP_LTZ(SYSTEM$LAST_CHANGE_COMMIT_TIME('@t'), 9), CURRENT_TIMESTAMP())) < 60",
  },
  {
    id: "stream-offset",
    assumes: "An unread stream's offset is no later than its creation",
    given: [STREAM, SECOND_ROW, "DESCRIBE STREAM @s"],
    holds: `TO_TIMESTAMP_LTZ(SYSTEM$STREAM_GET_TABLE_TIMESTAMP('@s')::NUMBER, 9) <= (SELECT DATEADD(SECOND, 1, "created_on") FROM ${LAST_RESULT})`,
  },
  {
    id: "show-streams",
    assumes: "SHOW STREAMS prints base_tables in full",
    given: [STREAM, "SHOW STREAMS LIKE '#s' IN SCHEMA <schema>"],
    holds: rows(`${LAST_RESULT} WHERE UPPER(REPLACE("base_tables", '"')) = UPPER(REPLACE('@t', '"'))`, 1),
  },
  {
    id: "count-if",
    assumes: "COUNT_IF is 0 where no row counts, and NULL where there is no row",
    holds: "(SELECT COUNT_IF(id > 1) FROM @t) = 0 AND (SELECT COUNT_IF(id > 1) FROM @t WHERE id > 1) IS NULL",
    harmless: true,
  },
];

const CUTOVER: readonly Question[] = [
  {
    id: "show-grants",
    assumes: "SHOW GRANTS prints a role as stored, or quoted",
    given: ["SHOW GRANTS ON TABLE @t"],
    holds: rows(`${LAST_RESULT} WHERE "privilege" = 'OWNERSHIP' AND TRIM("grantee_name", '"') = CURRENT_ROLE()`, 1),
  },
  {
    id: "suspend-twice",
    assumes: "A task may be resumed or suspended twice",
    given: [task("AS SELECT 1"), "ALTER TASK @k RESUME"],
    works: ["ALTER TASK @k RESUME", "ALTER TASK @k SUSPEND", "ALTER TASK @k SUSPEND"],
  },
  {
    id: "modify-bare-names",
    assumes: "Bare names in MODIFY WHEN and MODIFY AS resolve in the task's schema",
    given: [COPY, STREAM, SECOND_ROW, task("AS SELECT 1")],
    works: [
      "ALTER TASK @k MODIFY WHEN SYSTEM$STREAM_HAS_DATA('#s')",
      "ALTER TASK @k MODIFY AS INSERT INTO #old SELECT id, v FROM #s",
      "EXECUTE TASK @k AWAIT",
    ],
    holds: rows("@old", 2),
  },
  {
    id: "clone-initial-rows",
    assumes: "A stream's clone does not show SHOW_INITIAL_ROWS again",
    given: [
      COPY,
      `${STREAM} SHOW_INITIAL_ROWS = TRUE`,
      "INSERT INTO @old SELECT id, v FROM @s",
      "CREATE STREAM @c CLONE @s",
    ],
    holds: rows("@c", 0),
  },
  {
    id: "task-block",
    assumes: "A task's block may run USE SCHEMA, and refresh a dynamic table after its COMMIT",
    given: [select("INCREMENTAL", "SELECT id FROM @t")],
    works: [
      task(
        `AS EXECUTE IMMEDIATE $$ BEGIN USE SCHEMA <schema>; BEGIN TRANSACTION; ${SECOND_ROW}; COMMIT; ${REFRESH}; END; $$`,
      ),
      "EXECUTE TASK @k AWAIT",
    ],
    holds: rows("@d", 2),
  },
  {
    id: "ddl-initial-rows",
    assumes: "GET_DDL prints SHOW_INITIAL_ROWS",
    given: [`${STREAM} SHOW_INITIAL_ROWS = TRUE`],
    holds: "GET_DDL('STREAM', '@s') ILIKE '%SHOW_INITIAL_ROWS%'",
  },
  // It changes the schema in use, so it comes last.
  {
    id: "bare-function",
    assumes: "A bare function name in a definition finds the function of the schema in use",
    given: ["CREATE FUNCTION @f(n INT) RETURNS INT IMMUTABLE AS 'n + 1'", "USE SCHEMA <schema>"],
    works: [select("FULL", "SELECT #f(id) AS id FROM @t"), SECOND_ROW, REFRESH],
    holds: rows("@d WHERE id > 1", 2),
  },
];

/** A syntax error in a block would end it before any handler ran, so whatever is in doubt goes in as text. */
const guarded = (sql: string): string =>
  /^(CREATE|ALTER|EXECUTE|SET|DECLARE)\b|\$task2dt/.test(sql) ? `EXECUTE IMMEDIATE ${quoteString(sql)};` : `${sql};`;

function checkOf(question: Question, schema: Name, warehouse: string): ScriptCheck {
  const { id, assumes, given = [], works = [], holds, refused, harmless } = question;
  const named = (sql: string): string =>
    sql.replace(
      /'@(\w+)'|([@#])(\w+)|<(schema|warehouse)>/g,
      (_, quoted?: string, sign?: string, name?: string, setting?: string) => {
        if (setting) return setting === "schema" ? sqlOf(schema) : warehouse;
        const bare = `selftest_${id.replaceAll("-", "_")}_${quoted ?? name}`;
        const full = `${sqlOf(schema)}.${bare}`;
        return quoted ? quoteString(full) : sign === "@" ? full : bare;
      },
    );
  const run = (statements: readonly string[]) => statements.map((sql) => guarded(named(sql)));
  const differs = harmless ? "'WARN'" : "'FAIL'";
  const status = refused ? differs : holds ? `IFF(${named(holds)}, 'PASS', ${differs})` : "'PASS'";
  return {
    name: id,
    subject: schema,
    about: `${assumes}.`,
    declare: ["if_error VARCHAR;", "moment TIMESTAMP_LTZ;"],
    onError: "if_error",
    statements: [
      "if_error := 'UNKNOWN';",
      ...run(["CREATE TABLE @t (id INT, v VARCHAR)", "INSERT INTO @t VALUES (1, 'a')"]),
      // An assignment is a statement too, and may take the place of the result that `holds` reads.
      ...(works.length || refused ? [...run(given), `if_error := ${refused ? "'PASS'" : differs};`] : run(given)),
      ...run(refused ? [refused] : works),
      outcome(id, status, "NULL", quoteString(`task2dt assumes: ${assumes}`)),
    ],
  };
}

export const openQuestions = (schema: Name, warehouse: string): ScriptCheck[] =>
  [...DEFINITIONS, ...PORTS, ...CHECKS, ...CUTOVER].map((question) => checkOf(question, schema, warehouse));
