/** Large inputs. Each defines the task `job`, which fills `t` from the stream `s`. */
const times = (count, each) => Array.from({ length: count }, (_, index) => each(index));
const nest = (count, wrap, inner) => times(count, (index) => index).reduce(wrap, inner);

function estate(columns, body, setup = "") {
  const table = `(id INT, ${columns.map((name) => `${name} INT`).join(", ")})`;
  return `USE SCHEMA d.p;
CREATE TABLE src ${table};
CREATE TABLE t ${table};
CREATE STREAM s ON TABLE src;
${setup}
CREATE TASK job WAREHOUSE = wh SCHEDULE = '5 MINUTE' AS
${body};`;
}

function merge(width, changeTest = () => "TRUE") {
  const names = times(width, (index) => `c${index}`);
  return estate(
    names,
    `MERGE INTO t USING s ON t.id = s.id
WHEN MATCHED AND s.METADATA$ACTION = 'DELETE' AND NOT s.METADATA$ISUPDATE THEN DELETE
WHEN MATCHED AND s.METADATA$ACTION = 'INSERT' AND (${changeTest(names)})
  THEN UPDATE SET ${names.map((name) => `${name} = s.${name}`).join(", ")}
WHEN NOT MATCHED AND s.METADATA$ACTION = 'INSERT'
  THEN INSERT (id, ${names.join(", ")}) VALUES (s.id, ${names.map((name) => `s.${name}`).join(", ")})`,
  );
}

const hash = (alias, names) => `MD5(${names.map((name) => `NVL(${alias}.${name}::TEXT, '')`).join(" || '|' || ")})`;
const ROWS = "SELECT id, x FROM s WHERE METADATA$ACTION = 'INSERT'";
const insert = (query, setup = "") => estate(["x"], `INSERT INTO t ${query}`, setup);
const value = (sql, setup = "") => insert(ROWS.replace("x FROM", `${sql} FROM`), setup);

const views = (count, first, next) =>
  [`CREATE VIEW v0 AS ${first};`, ...times(count, (i) => `CREATE VIEW v${i + 1} AS ${next(`v${i}`)};`)].join("\n");
const overViews = (next) => (count) => insert(`SELECT * FROM v${count}`, views(count, ROWS, next));
const lookingUp = (next) => (count) =>
  insert(`SELECT s.id, v.x FROM s JOIN v${count} v ON v.id = s.id`, views(count, "SELECT id, x FROM other", next));
const rebuilding = (next) => (count) =>
  estate(["x"], `INSERT OVERWRITE INTO t SELECT * FROM v${count}`, views(count, "SELECT id, x FROM src", next));
const ctes =
  (next, first = ROWS) =>
  (count) =>
    `WITH q0 AS (${first}), ${times(count, (i) => `q${i + 1} AS (${next(`q${i}`)})`).join(",\n")} SELECT * FROM q${count}`;
const overCtes = (next) => (count) => insert(ctes(next)(count));
const rebuildingCtes = (next) => (count) =>
  estate(["x"], `INSERT OVERWRITE INTO t ${ctes(next, "SELECT id, x FROM src")(count)}`);
const overTemporaries = (next) => (count) => {
  const steps = times(count, (i) => `CREATE TEMP TABLE w${i + 1} AS ${next(`w${i}`)};`).join("\n");
  return estate(["x"], `BEGIN CREATE TEMP TABLE w0 AS ${ROWS};\n${steps}\nINSERT INTO t SELECT * FROM w${count}; END`);
};
const aliases = (next) => (count) =>
  insert(`SELECT id, a${count} FROM (
SELECT id, x AS a0, ${times(count, (i) => `${next(`a${i}`)} AS a${i + 1}`).join(", ")} FROM s)`);
const functions = (next) => (count) => {
  const define = (i, body) => `CREATE FUNCTION f${i}(a INT) RETURNS INT AS '${body}';`;
  return value(`f${count}(x)`, [define(0, "a"), ...times(count, (i) => define(i + 1, next(`f${i}(a)`)))].join("\n"));
};

const plusOne = (from) => `SELECT id, x + 1 AS x FROM ${from}`;
const doubled = (from) => `SELECT id, x + x AS x FROM ${from}`;
const twice = (from) => `SELECT * FROM ${from} UNION ALL SELECT * FROM ${from}`;

function graph(count, sourceOf) {
  const task = (i) => `CREATE TABLE t${i + 1} (id INT, x INT);
CREATE STREAM s${i} ON TABLE t${sourceOf(i)};
CREATE TASK ${i ? `job${i} WAREHOUSE = wh AFTER job${sourceOf(i) - 1 || ""}` : "job WAREHOUSE = wh SCHEDULE = '5 MINUTE'"} AS
INSERT INTO t${i + 1} SELECT id, x FROM s${i} WHERE METADATA$ACTION = 'INSERT';`;
  return `USE SCHEMA d.p;\nCREATE TABLE t0 (id INT, x INT);\n${times(count, task).join("\n")}`;
}

export const INPUTS = {
  "columns in a MERGE": (count) => merge(count - 1),
  "OR terms in a change test": (count) =>
    merge(count, (names) => names.map((name) => `t.${name} IS DISTINCT FROM s.${name}`).join(" OR ")),
  "columns in a compared hash": (count) => merge(count, (names) => `${hash("t", names)} <> ${hash("s", names)}`),
  "columns in a stored hash": (count) => {
    const names = times(count, (index) => `c${index}`);
    const query = `SELECT id, ${hash("s", names)} FROM s WHERE METADATA$ACTION = 'INSERT'`;
    return estate(names, `INSERT INTO hashes ${query}`, "CREATE TABLE hashes (id INT, digest TEXT);");
  },
  "tasks in a chain": (count) => graph(count, (i) => i),
  "tasks in a tree": (count) => graph(count, (i) => Math.ceil(i / 10)),
  "items in an IN list": (count) => insert(`${ROWS} AND x IN (${times(count, String).join(", ")})`),
  "branches of a CASE": (count) => value(`CASE ${times(count, (i) => `WHEN x = ${i} THEN ${i + 1}`).join(" ")} END`),
  "branches of a UNION ALL": (count) => insert(times(count, (i) => `${ROWS} AND x = ${i}`).join("\nUNION ALL ")),
  joins: (count) =>
    insert(`SELECT s.id, s.x FROM s ${times(count, (i) => `JOIN src j${i} ON j${i}.id = s.id`).join(" ")}`),
  "WHEN clauses": (count) => {
    const clauses = times(count, (i) => `WHEN MATCHED AND s.x = ${i} THEN UPDATE SET x = ${i + 1}`).join("\n");
    return estate(["x"], `MERGE INTO t USING s ON t.id = s.id\n${clauses}`);
  },
  "characters in a string": (count) => value(`LENGTH('${"a".repeat(count)}')`),
  "terms in a sum": (count) => value(`x${" + 1".repeat(count - 1)}`),
  "sums in sums": (count) => value(nest(count, (sql) => `(${sql}${" + x".repeat(count)})`, "x")),
  brackets: (count) => value(nest(count, (sql) => `(${sql})`, "x")),
  "nested calls": (count) => value(nest(count, (sql) => `IFF(x = 1, 2, ${sql})`, "x")),
  "nested subqueries": (count) => insert(nest(count, (sql) => plusOne(`(${sql})`), ROWS)),
  "nested CTEs of one name": (count) =>
    insert(nest(count, (sql) => `WITH s AS (SELECT * FROM s, (${sql})) SELECT * FROM s`, ROWS)),
  "chained CTEs": overCtes(plusOne),
  "CTEs that double a value": overCtes(doubled),
  "CTEs that double the query": overCtes(twice),
  "chained CTEs in a rebuild": rebuildingCtes(plusOne),
  "CTEs that double a value in a rebuild": rebuildingCtes(doubled),
  "CTEs that double a rebuild": rebuildingCtes(twice),
  "chained views": overViews(plusOne),
  "views that double a value": overViews(doubled),
  "views that double the query": overViews(twice),
  "chained views in a join": lookingUp(plusOne),
  "views that double a join": lookingUp(twice),
  "chained views in a rebuild": rebuilding(plusOne),
  "views that double a rebuild": rebuilding(twice),
  "chained temporary tables": overTemporaries(plusOne),
  "temporary tables that double the query": overTemporaries(twice),
  "chained aliases": aliases((name) => `${name} + 1`),
  "aliases that double": aliases((name) => `${name} + ${name}`),
  "chained functions": functions((call) => `${call} + 1`),
  "functions that double": functions((call) => `${call} + ${call}`),
  "tables each made like the next": (count) =>
    insert(
      ROWS,
      `${times(count, (i) => `CREATE TABLE like${i} LIKE like${i + 1};`).join("\n")}
CREATE TABLE like${count} LIKE src;`,
    ).replace("INSERT INTO t", "INSERT INTO like0"),
  "tables each made from the last": (count) =>
    insert(ROWS, views(count, "SELECT id, x FROM src", plusOne).replaceAll("VIEW", "TABLE")).replace(
      "INTO t",
      `INTO v${count}`,
    ),
};
