import fc from "fast-check";
import { formatLag, parseLag } from "../../src/snowflake/lag";

test.each([
  ["'5 minutes'", 300],
  ["1 MINUTE", 60],
  [" '2 hours' ", 7200],
  ["$$1 day$$", 86400],
  ["90s", 90],
  ["downstream", "DOWNSTREAM"],
  ["'DOWNSTREAM'", "DOWNSTREAM"],
  ["", null],
  ["5", null],
  ["-5 minutes", null],
  ["1.5 hours", null],
  ["1 month", null],
  ["'5 minutes", null],
  ["5 minutes'; DROP TABLE t", null],
])("parseLag(%j) is %j", (text, seconds) => {
  expect(parseLag(text)).toBe(seconds);
});

test("a lag is written in its largest whole unit, and reads back", () => {
  expect([60, 90, 5400, 7200, 86400].map(formatLag)).toEqual([
    "1 minute",
    "90 seconds",
    "90 minutes",
    "2 hours",
    "1 day",
  ]);
  fc.assert(
    fc.property(fc.nat(10_000), fc.constantFrom(1, 60, 3600), (n, unit) => parseLag(formatLag(n * unit)) === n * unit),
    { seed: 1 },
  );
});
