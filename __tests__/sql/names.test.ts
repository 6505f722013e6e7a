import fc from "fast-check";
import { idOf, parseName, quoteIdentifier, sqlOf, withSuffix } from "../../src/sql/names";

test.each([
  ["db.s.t", "DB.S.T"],
  ['"DB"."s"."a""b"', 'DB."s"."a""b"'],
  ["db..t", "DB.PUBLIC.T"],
  [' db . "a.b" ', 'DB."a.b"'],
  ['"SELECT"', '"SELECT"'],
  ["{{ db }}_raw.t", "{{ db }}_RAW.T"],
])("%s is %s", (text, id) => expect(idOf(parseName(text))).toBe(id));

test.each(["", ".t", "t.", "a b", "a.b.c.d", "a.b..c", "'t'", "1"])("%j is no name", (text) => {
  expect(parseName(text)).toBeNull();
});

test("a name keeps its author's spelling for SQL", () => expect(sqlOf(parseName('Shop."x"'))).toBe('Shop."x"'));

test("any stored name reads back as itself", () => {
  const stored = fc.string({ minLength: 1, unit: fc.constantFrom(..."aA1_$.\"' \n-é") });
  fc.assert(
    fc.property(stored, (value) => {
      expect(parseName(quoteIdentifier(value)).map((part) => part.value)).toEqual([value]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  ["s.orders", "s.orders_dt"],
  ["ORDERS", "ORDERS_DT"],
  ['"my orders"', '"my orders_DT"'],
  ["t_&env", "t_&{env}_dt"],
])("the sibling of %s is %s", (text, sibling) => {
  const name = withSuffix(parseName(text), "_DT");
  expect(sqlOf(name)).toBe(sibling);
  expect(name).toEqual(parseName(sibling));
});
