import { readFileSync } from "node:fs";
import { join } from "node:path";
import { catalogOf } from "../support/catalog";

export const fixture = (name) => readFileSync(join(__dirname, "../fixtures/rules", name), "utf8");

/** The objects of fixtures/rules/objects.sql, and any more. */
export function environment(more = "") {
  const catalog = catalogOf(`${fixture("objects.sql")}\n${more}`);
  return { catalog, scope: { database: null, schema: null, file: "input.sql" } };
}
