import fc from "fast-check";
import { quoteString, stringValue } from "../../src/sql/strings";
import { scanAll } from "../../src/sql/tokens";

test.each([
  ["'it''s'", "it's"],
  [String.raw`'it\'s'`, "it's"],
  [String.raw`'\x41\101\u0041'`, "AAA"],
  [String.raw`'\n\t\0\\\q'`, "\n\t\0\\q"],
  [String.raw`$$a\n''$$`, String.raw`a\n''`],
])("the value of %s", (literal, value) => expect(stringValue(literal)).toBe(value));

test("any text becomes one literal on one line, with no $$, and reads back", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..."'\\$\n\rnx24 é") }), (value) => {
      const literal = quoteString(value);
      expect(scanAll(literal)).toMatchObject([{ kind: "string", text: literal }]);
      expect(literal).not.toMatch(/\$\$|[\r\n]/);
      expect(stringValue(literal)).toBe(value);
    }),
    { seed: 1, numRuns: 500 },
  );
});
