import { slice } from "../../src/sql/edits";
import { idOf } from "../../src/sql/names";
import { parseDataType, parseExpression, parseQuery, parseStatement } from "../../src/sql/parse";
import { tablesRead } from "../../src/sql/walk";

function grouped(expr) {
  if (!expr.args.length) return slice(expr.text, expr);
  const label = expr.operator ?? expr.name ?? expr.kind;
  return `[${expr.negated ? "!" : ""}${label} ${expr.args.map(grouped).join(" ")}]`;
}

test.each([
  ["a OR b AND NOT c OR d", "[OR a [AND b [NOT c]] d]"],
  ["NOT a = b", "[NOT [= a b]]"],
  ["a != b IS NOT NULL", "[!IS NULL [<> a b]]"],
  ["a - b - c * d % e", "[- [- a b] [% [* c d] e]]"],
  ["a + b || c || d < e", "[< [|| [+ a b] c d] e]"],
  ["-a::INT * b", "[* [NEGATE [cast a]] b]"],
  ["a:b[i]::TEXT || c", "[|| [cast [path a i]] c]"],
  ["a NOT BETWEEN b AND c + 1 AND d", "[AND [!BETWEEN a b [+ c 1]] d]"],
  ["a IS DISTINCT FROM b OR c", "[OR [IS DISTINCT FROM a b] c]"],
  ["a LIKE b || '%' ESCAPE '!' AND c", "[AND [LIKE a [|| b '%'] '!'] c]"],
  ["(a OR b) AND c IN (1, 2)", "[AND [brackets [OR a b]] [IN c 1 2]]"],
  ["((SELECT 1) + 2)", "[brackets [+ (SELECT 1) 2]]"],
  ["sum(a) OVER (PARTITION BY b ORDER BY c DESC)", "[SUM a [window b [sort c]]]"],
  ["f((a), b -> b + 1)", "[F [brackets a] [lambda [+ b 1]]]"],
])("%s groups as %s", (sql, groups) => expect(grouped(parseExpression(sql))).toBe(groups));

test("date parts and a lambda's parameters are no columns", () => {
  expect(parseExpression("DATEADD(day, day, day)").args.map(({ kind }) => kind)).toEqual([
    "keyword",
    "column",
    "column",
  ]);
  expect(parseExpression("FILTER(x, x -> x)").args).toMatchObject([
    { kind: "column" },
    { args: [{ kind: "keyword" }] },
  ]);
});

test.each([
  ["INT", { family: "number", precision: 38, scale: 0 }],
  ["decimal(10, 2)", { family: "number", precision: 10, scale: 2 }],
  ["CHAR", { family: "text", precision: 1 }],
  ["CHAR VARYING", { family: "text" }],
  ["TIMESTAMP(3) WITH LOCAL TIME ZONE", { family: "timestamp", scale: 3, zone: "LTZ" }],
  ["DATETIME", { family: "timestamp", scale: 9, zone: "NTZ" }],
  ["ARRAY(NUMBER(9, 0))", { family: "structured" }],
])("the type %s", (sql, type) => expect(parseDataType(sql)).toEqual({ sql, ...type }));

test("each part of a MERGE has its exact range", () => {
  const sql = `/* 😀 */ MERGE INTO d.t x USING (SELECT a b /* c */ FROM s) y ON x.a = y.b
    WHEN MATCHED THEN UPDATE SET x.a = (1) -- one
    WHEN NOT MATCHED THEN INSERT VALUES (2);`;
  const { target, using, on, clauses } = parseStatement(sql);
  const { source } = using[0];
  const parts = [target, source, source.query, source.query.body.items[0], on, clauses[0].action.assignments[0]];
  expect([...parts, clauses[1]].map((part) => slice(sql, part))).toEqual([
    "d.t",
    "(SELECT a b /* c */ FROM s) y",
    "SELECT a b /* c */ FROM s",
    "a b",
    "x.a = y.b",
    "x.a = (1)",
    "WHEN NOT MATCHED THEN INSERT VALUES (2)",
  ]);
});

test("a join with a late ON is a join of joins", () => {
  const sql = "SELECT * FROM a LEFT JOIN b JOIN c ON x ON y";
  const [, { join, source, on }, extra] = parseQuery(sql).body.from;
  expect([join, slice(sql, source), source.items.length, slice(sql, on), extra]).toEqual([
    "LEFT",
    "b JOIN c ON x",
    2,
    "y",
    undefined,
  ]);
});

test.each([
  ["WITH a AS (SELECT * FROM a) SELECT * FROM a", ["A"]],
  ["WITH a AS (SELECT * FROM t UNION ALL SELECT * FROM a) SELECT * FROM a", ["T"]],
  ["WITH a AS (SELECT v:union FROM a, (SELECT 1 UNION SELECT 2)) SELECT * FROM a", ["A"]],
  ["WITH a AS (SELECT * FROM b), b AS (SELECT * FROM a) SELECT * FROM b, s.a", ["B", "S.A"]],
  ["SELECT * FROM (WITH a AS (SELECT 1) SELECT * FROM a), a", ["A"]],
  ["SELECT 1 FROM t PIVOT (SUM(a) FOR b IN (SELECT b FROM u)) WHERE EXISTS (SELECT 1 FROM v)", ["T", "U", "V"]],
])("%s reads %j", (sql, tables) => {
  expect(tablesRead(parseStatement(sql)).map(({ name }) => idOf(name))).toEqual(tables);
});

/** The arrow marks where the error is reported. */
test.each([
  ["SELECT a + →FROM t", "Expected an expression, found FROM"],
  ["SELECT (a→", 'Expected ")", found the end of the statement'],
  ["SELECT →'a", "Expected an expression, found an opening ' that is never closed"],
  ["SELECT 0→x1F", "Expected a number in decimal digits, found x1F"],
  ["SELECT (s.METADATA →$ACTION)", expect.stringContaining("after a space, which METADATA$ACTION cannot have")],
  ["SELECT 1; →SELECT 2", "Expected the end of the statement, found SELECT"],
  ["UPDATE t SET a = 1, →WHERE b", "Expected a column after the comma, found WHERE"],
  ["MERGE INTO t USING s ON a→", "Expected WHEN, found the end of the statement"],
  [
    "MERGE INTO t USING s ON a WHEN MATCHED THEN DELETE →WHEN MATCHED AND b THEN DELETE",
    expect.stringContaining("can never apply"),
  ],
])("%s is refused", (marked, message) => {
  const error = expect.objectContaining({ message, offset: marked.indexOf("→") });
  expect(() => parseStatement(marked.replace("→", ""))).toThrow(error);
});
