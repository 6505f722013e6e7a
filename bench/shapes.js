/**
 * The kinds of pipeline in a generated estate. Each takes the pipeline's names and columns, and gives its tasks.
 * A task has `dml`, and may have `body` (which holds or calls it), `setup`, and the verdict that it `gives`.
 */
const list = (columns, each = (name) => name) => columns.map(({ name }) => each(name)).join(", ");
const from = (alias) => (name) => `${alias}.${name}`;
const assign = (name) => `${name} = s.${name}`;

const cleaned = ({ name, type }) =>
  type.startsWith("VARCHAR") ? `NULLIF(TRIM(${name}), '')` : type.startsWith("NUMBER") ? `COALESCE(${name}, 0)` : name;

const insertRow = (columns) => `INSERT (${list(columns)})\n  VALUES (${list(columns, from("s"))})`;

const ranked = ({ stream }, direction) => `(
  SELECT * FROM ${stream}
  WHERE METADATA$ACTION = 'INSERT'
  QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY changed_at ${direction}) = 1
)`;

const append = ({ target, stream, columns }) => ({
  columns,
  dml: `INSERT INTO ${target} (${list(columns)})
SELECT ${columns.map(cleaned).join(",\n       ")}
FROM ${stream}
WHERE METADATA$ACTION = 'INSERT' AND status <> 'test'`,
});

const mirror = ({ target, stream, columns }) => ({
  columns,
  dml: `MERGE INTO ${target} t USING ${stream} s ON t.id = s.id
WHEN MATCHED AND s.METADATA$ACTION = 'DELETE' AND NOT s.METADATA$ISUPDATE THEN DELETE
WHEN MATCHED AND s.METADATA$ACTION = 'INSERT' THEN UPDATE SET ${list(columns.slice(1), assign)}
WHEN NOT MATCHED AND s.METADATA$ACTION = 'INSERT' THEN ${insertRow(columns)}`,
});

const latest = (pipeline) => ({
  columns: pipeline.columns,
  dml: `MERGE INTO ${pipeline.target} t USING ${ranked(pipeline, "DESC")} s ON t.id = s.id
WHEN MATCHED AND s.changed_at > t.changed_at THEN UPDATE SET ${list(pipeline.columns.slice(1), assign)}
WHEN NOT MATCHED THEN ${insertRow(pipeline.columns)}`,
});

const first = (pipeline) => ({
  columns: pipeline.columns,
  dml: `MERGE INTO ${pipeline.target} t USING ${ranked(pipeline, "ASC")} s ON t.id = s.id
WHEN NOT MATCHED THEN ${insertRow(pipeline.columns)}`,
});

const TOTALS = [
  { name: "day", type: "DATE" },
  { name: "status", type: "VARCHAR(20)" },
  { name: "total", type: "NUMBER(18,2)" },
  { name: "events", type: "NUMBER(38,0)" },
  { name: "last_at", type: "TIMESTAMP_NTZ(9)" },
];

const totalsOf = (source) => `SELECT changed_at::DATE AS day, status, SUM(amount) AS total, COUNT(*) AS events,
         MAX(changed_at) AS last_at
  FROM ${source}
  GROUP BY 1, 2`;

const aggregate = ({ target, stream }) => ({
  columns: TOTALS,
  dml: `MERGE INTO ${target} t USING (
  ${totalsOf(stream)}
) s ON t.day = s.day AND t.status = s.status
WHEN MATCHED THEN UPDATE SET
  total = t.total + s.total, events = t.events + s.events, last_at = GREATEST(t.last_at, s.last_at)
WHEN NOT MATCHED THEN ${insertRow(TOTALS)}`,
});

const rebuild = ({ target, source }) => ({
  columns: TOTALS,
  stream: null,
  dml: `INSERT OVERWRITE INTO ${target}\n${totalsOf(source)}`,
});

const changeLog = ({ target, stream, columns }) => ({
  gives: "custom-incremental",
  columns: [...columns, { name: "action", type: "VARCHAR(6)" }, { name: "logged_at", type: "TIMESTAMP_LTZ(9)" }],
  dml: `INSERT INTO ${target}\nSELECT ${list(columns)}, METADATA$ACTION, CURRENT_TIMESTAMP()\nFROM ${stream}`,
});

const appendOnly = (pipeline) => ({ ...latest(pipeline), gives: "custom-incremental", stream: "APPEND_ONLY = TRUE" });

function procedure(pipeline) {
  const task = latest(pipeline);
  const name = `load_${pipeline.target}`;
  const code = `BEGIN\n${task.dml};\nRETURN 'merged ' || SQLROWCOUNT;\nEND;`;
  const setup = `CREATE PROCEDURE ${name}() RETURNS VARCHAR LANGUAGE SQL AS $$\n${code}\n$$;`;
  return { ...task, setup, body: `CALL ${name}()` };
}

function notifying(pipeline) {
  const task = append(pipeline);
  const call = `CALL SYSTEM$SEND_EMAIL('mail', 'ops@example.com', 'Loaded', '${pipeline.target} has new rows.')`;
  return { ...task, gives: "blocked", body: `BEGIN\n${task.dml};\n${call};\nEND` };
}

const surrogateKey = (pipeline) => ({
  ...first(pipeline),
  gives: "blocked",
  columns: [{ name: "row_key", type: "NUMBER(38,0) AUTOINCREMENT" }, ...pipeline.columns],
});

/** Each entry is a share of the estate in twentieths, then the tasks of a chain, upstream first. */
const SHAPES = [
  [3, append],
  [3, mirror],
  [3, latest],
  [1, first],
  [2, aggregate],
  [1, rebuild],
  [1, changeLog],
  [1, appendOnly],
  [1, procedure],
  [1, notifying],
  [1, surrogateKey],
  [2, append, aggregate],
].flatMap(([share, ...chain]) => Array(share).fill(chain));

module.exports = { SHAPES };
