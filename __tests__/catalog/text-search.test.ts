import { readsIn } from "../../src/catalog/bodies/text-search";
import { noContext } from "../../src/catalog/names/scopes";
import { sqlOf } from "../../src/sql/names";
import { catalogOf } from "../support/catalog";
import { relationIn } from "./support";

test.each([
  ["a, b", ["a", "b"]],
  ['a, "B"', ["a", '"B"']],
  ['a x,"B" AS "y z", c', ["a", '"B"', "c"]],
  ['s."Raw-Orders" o, b', ['s."Raw-Orders"', "b"]],
  ["{{ db }}.s.a, {{ db }}.s.b", ["{{ db }}.s.a", "{{ db }}.s.b"]],
  ["a ORDER BY x, y", ["a"]],
])("a search of text finds each table of FROM %s", (list, names) => {
  expect(readsIn(`SELECT 1 FROM ${list}`, noContext("")).map(({ name }) => sqlOf(name))).toEqual(names);
});

test.each(['"a""b"', '"a"x', 's."a"x', 'a"x"'])("a search of text finds the table after %s", (first) => {
  expect(readsIn(`SELECT 1 FROM ${first}, b`, noContext("")).map(({ name }) => sqlOf(name))).toContain("b");
});

test.each(['a, "B"', "(SELECT 1 FROM a) x, b", "a JOIN c ON a.k = c.k, b"])("a query FROM %s reads B", (list) => {
  const catalog = catalogOf(`CREATE TABLE b (k INT); CREATE TASK t AS SELECT COUNT(*) FROM ${list};`);
  expect(catalog.readersOf(relationIn(catalog, "b")).map(({ label }) => label)).toEqual(["task T"]);
});
