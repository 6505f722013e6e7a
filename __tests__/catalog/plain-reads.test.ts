import { plainReads } from "../../src/catalog/plain-reads";
import { sqlOf } from "../../src/sql/names";
import { parseQuery } from "../../src/sql/parse";
import { tablesRead } from "../../src/sql/walk";

test.each([
  "SELECT a, f(b, g('x)', c)) AS d FROM s.t",
  "select * from (select v:a::int a from db.s.t as x where (a, b) = (1, 2)) y order by a, 1;",
  "SELECT DISTINCT a FROM t UNION ALL SELECT valid_from FROM (SELECT 1 AS valid_from FROM u)",
])("the names are those of the tree: %s", (sql) => {
  expect(plainReads(sql)?.map(sqlOf)).toEqual(tablesRead(parseQuery(sql)).map(({ name }) => sqlOf(name)));
});

test.each([
  "SELECT 1 FROM a, b",
  "SELECT 1 FROM (SELECT 1 FROM a) x, b",
  "SELECT 1 FROM a JOIN b",
  "SELECT 1 FROM a WHERE x IN (SELECT x FROM b)",
  "SELECT 1 FROM (WITH b AS (SELECT 1) SELECT 1 FROM b)",
  "SELECT 1 FROM f(1)",
  "SELECT 1 FROM {{ db }}.s.t",
  "SELECT EXTRACT(year FROM d)",
  "SELECT a IS DISTINCT FROM b",
  "SELECT v:from b",
  "SELECT 1 FROM a WHERE x = 1FROM b",
  "SELECT NTH_VALUE(a, 2) FROM FIRST OVER (ORDER BY a) FROM t",
  "SELECT 'copied from b' FROM a",
])("it is left to the parser: %s", (sql) => expect(plainReads(sql)).toBeNull());
