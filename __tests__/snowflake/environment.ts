import { catalogOf } from "../support/catalog";
import { fixturesIn } from "../support/fixtures";

export const fixture = fixturesIn("rules");

/** The objects of fixtures/rules/objects.sql, and any more. */
export function environment(more = "") {
  const catalog = catalogOf(`${fixture("objects.sql")}\n${more}`);
  return { catalog, scope: { database: null, schema: null, file: "input.sql" } };
}
