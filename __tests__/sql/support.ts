import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CASE_FILES, casesOf } from "../support/cases";

const CASES = join(__dirname, "../fixtures/cases");

/** Whole inputs, each with at least one task, and the options that it is planned with. */
export const ESTATES = [
  ...readdirSync(CASES, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".sql"))
    .sort()
    .map((name) => ({ sql: readFileSync(join(CASES, name), "utf8"), options: {} })),
  ...CASE_FILES.flatMap(casesOf).map(({ sql, options }) => ({ sql, options })),
];

/** Valid statements that between them use all of the grammar. */
export const GRAMMAR = readFileSync(join(__dirname, "../fixtures/sql/grammar.sql"), "utf8")
  .split(";\n")
  .filter(Boolean);

/** The tree without its places in the text. */
export function shapeOf(tree) {
  const placed = new Set(["start", "end", "nameEnd", "text", "sql"]);
  return JSON.stringify(tree, (key, value) => (placed.has(key) ? undefined : value));
}
