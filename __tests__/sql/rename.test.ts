import { idOf, parseName } from "../../src/sql/names";
import { renameTables } from "../../src/sql/rename";

const renamed = (sql, by = parseName("d.s.t_dt")) => renameTables(sql, ({ name }) => (idOf(name) === "T" ? by : null));

test.each([
  ["SELECT t, 't' FROM t /* t */ JOIN u", "SELECT t, 't' FROM d.s.t_dt /* t */ JOIN u"],
  ["SELECT t.a FROM t", "SELECT t.a FROM d.s.t_dt AS t"],
  ["SELECT t.* FROM t SAMPLE (1)", "SELECT t.* FROM d.s.t_dt AS t SAMPLE (1)"],
  ["SELECT t.a FROM t AT (OFFSET => -1)", "SELECT t.a FROM d.s.t_dt AT (OFFSET => -1) AS t"],
  ["SELECT x.a FROM t x", "SELECT x.a FROM d.s.t_dt x"],
  ["SELECT (SELECT 1 FROM IDENTIFIER('t'))", "SELECT (SELECT 1 FROM d.s.t_dt)"],
  ["WITH t AS (SELECT * FROM t) SELECT * FROM t", "WITH t AS (SELECT * FROM d.s.t_dt) SELECT * FROM t"],
  ["INSERT INTO t SELECT * FROM t", "INSERT INTO t SELECT * FROM d.s.t_dt"],
])("%s", (sql, result) => expect(renamed(sql)).toBe(result));

test("a name that only gains its schema needs no alias", () => {
  expect(renamed("SELECT t.a FROM t", parseName("d.s.t"))).toBe("SELECT t.a FROM d.s.t");
});

test("other SQL can take a table's place", () => {
  expect(renamed("SELECT t.a FROM t", "(SELECT 1 a)")).toBe("SELECT t.a FROM (SELECT 1 a) AS t");
});
