/** Our parser reads our own output, so a second one must too. Jest cannot load its WebAssembly, and a child does. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { parityQuery } from "../../src/emit/parity";
import { planOf } from "../support/plan";
import { ESTATES } from "./support";

function refusals(statements) {
  const printed = execFileSync(process.execPath, [join(__dirname, "second-parser.js")], {
    input: JSON.stringify(statements),
  });
  return JSON.parse(printed.toString()).flatMap((error, index) => (error ? [`${error}\n${statements[index]}`] : []));
}

/** It knows no templates, no DELETING WHERE, and no CHANGES without an AT, which only a dynamic table may leave out. */
const inKnownSyntax = (sql) =>
  sql
    .replace(/\{\{.*?\}\}/g, "filled")
    .replace(/CHANGES\(INFORMATION => \w+\)/g, "$& AT(OFFSET => 0)")
    .replace(/^INSERT OVERWRITE INTO (SELF AS \w+)\nDELETING (WHERE [^]*?\))\n(?=SELECT)/, "DELETE FROM $1 $2;\n");

test("the second parser can refuse", () => expect(refusals(["SELECT a FROM t", "SELECT a, FROM (t"])).toHaveLength(1));

test("it accepts every query, port and parity query that the fixtures give", () => {
  const tasks = ESTATES.flatMap(({ sql, options }) => planOf(sql, options).tasks);
  const tables = tasks.flatMap((task) => task.tables);
  const emitted = new Set([
    ...tables.flatMap(({ definition, comparison }) => [definition.query, comparison && parityQuery(comparison)]),
    ...tasks.flatMap(({ alternative }) => alternative?.queries()),
  ]);
  const known = [...emitted].filter(Boolean).map(inKnownSyntax);
  expect(refusals(known)).toEqual([]);
  expect(known.length).toBeGreaterThan(200);
});
