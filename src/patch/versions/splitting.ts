/** schemachange cuts a script at its semicolons, and knows neither `\'` nor `//`. In a procedure's `$$` they did no harm. */
import { withTokens } from "../../scripts/blocks";
import type { Token } from "../../sql/tokens";

function respelt({ kind, text }: Token, previous?: Token): string {
  if (kind === "comment") return text.replace(/^\/\//, "--");
  if (kind !== "string") return text;
  if (text.startsWith("'")) return text.replace(/\\[^]/g, (escape) => (escape === "\\'" ? "''" : escape));
  // Inside our blocks too, since a dynamic table's query must have the same text wherever it is stated.
  return previous?.key === "IMMEDIATE" ? `$$${splittable(text.slice(2, -2))}$$` : text;
}

export function splittable(sql: string): string {
  return /\\'|\/\//.test(sql) ? withTokens(sql, respelt) : sql;
}
