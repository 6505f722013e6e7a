/** One declarative table as a dbt model. */
import type { Definition } from "../../emit/types";
import { applyEdits, insertAt, type Edit } from "../../sql/edits";
import { indent } from "../../sql/layout";
import type { Name } from "../../sql/names";
import { parseQuery } from "../../sql/parse";
import { renameTables } from "../../sql/rename";
import { nameOfItem } from "../../sql/sources";
import type { QueryBody, SelectItem } from "../../sql/tree";
import { sentences } from "../../util/wording";
import { configOf } from "./config";
import { guardOf, MIN_ADAPTER } from "./guard";
import { jinjaText } from "./jinja";

/** Null where the first SELECT does not name the columns one by one. */
function firstItems(body: QueryBody): readonly SelectItem[] | null {
  if (body.kind === "query") return firstItems(body.body);
  if (body.kind === "set") return body.operands[0] && !body.byName ? firstItems(body.operands[0]) : null;
  return body.kind === "select" && body.items.every(({ expr }) => expr.kind !== "star") ? body.items : null;
}

/** A model has no column list, so its query must give the names. */
export function withColumnNames({ query, columns }: Definition): string {
  const items = firstItems(parseQuery(query));
  const edits = columns.map(({ name }, index): Edit | null => {
    const item = items?.[index];
    if (item && nameOfItem(item)?.value === name.value) return insertAt(item.end, "");
    // An existing alias must stay, since another clause may refer to it.
    return item && !item.alias ? insertAt(item.end, ` AS ${name.text}`) : null;
  });
  if (edits.every((edit) => edit !== null)) return applyEdits(query, edits);
  const names = columns.map(({ name }) => name.text).join(", ");
  return `WITH model (${names}) AS (\n${indent(query)}\n)\nSELECT ${names} FROM model`;
}

/** `relation` gives the `ref` or `source` call for a table that the query reads. `harm` is what replacing it would do. */
export function modelText(
  definition: Definition,
  label: string,
  relation: (name: Name) => string,
  harm?: string,
): string {
  const query = withColumnNames(definition).trim();
  // Each call is a placeholder, unique in the query, until the user's own text has been escaped.
  let stem = "task2dt_relation_";
  while (query.includes(stem)) stem += "x";
  const calls: string[] = [];
  const marked = renameTables(query, ({ name }) => `${stem}${calls.push(relation(name)) - 1}`);
  const body = jinjaText(marked).replace(
    new RegExp(`${stem}(\\d+)`, "g"),
    (_, index) => `{{ ${calls[Number(index)]} }}`,
  );
  const notes = sentences([
    `Needs dbt-snowflake ${MIN_ADAPTER} or later.`,
    "Only the target prod, or the one that the variable task2dt_production_target names, manages the real table.",
    harm && `In production --full-refresh skips this table, because ${harm}.`,
    harm && "Apply edits with CREATE OR ALTER DYNAMIC TABLE.",
  ]);
  const irreplaceable = harm !== undefined;
  const head = [`{# ${notes.join("\n   ")} #}`, guardOf(definition.name, irreplaceable)].join("\n");
  return `${head}\n\n${configOf(definition, label, irreplaceable)}\n\n${body}\n`;
}
