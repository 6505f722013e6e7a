/** Users' text in a file that dbt renders with Jinja. */
import { variableOf } from "../../catalog/templates";
import type { Identifier } from "../../sql/names";
import { hasTemplate, scanAll, splitTemplates } from "../../sql/tokens";

const escaped = (mark: string): string => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Jinja reads the escapes of JSON. dbt also searches the raw file for marks, so none is left in a string. */
export const jinjaString = (text: string): string =>
  JSON.stringify(text).replace(/\{(?=[{%#])|(?<=[}%#])\}|[\u0080-\u009f\u2028\u2029]/g, escaped);

/** It renders as itself. */
export const jinjaText = (text: string): string => text.replace(/\{(?=[{%#])/g, "{{ '{' }}");

const variable = (template: string): string => `var('${variableOf(template).toLowerCase().replace(/\W+/g, "_")}')`;

/** An unquoted name, in which a deploy tool's template becomes a variable of the dbt project. */
const rendered = (word: string): string =>
  splitTemplates(word)
    .map((part, index) => (index % 2 ? `{{ ${variable(part)} }}` : part))
    .join("");

/** SQL as the body of a model. What looks like a template in a string, a quoted name or a comment is text. */
export function jinjaSql(sql: string): string {
  let at = 0;
  const words = scanAll(sql).filter(({ kind, text }) => kind === "word" && hasTemplate(text));
  const pieces = words.map(({ start, end, text }) => {
    const before = sql.slice(at, start);
    at = end;
    return jinjaText(before) + rendered(text);
  });
  return pieces.join("") + jinjaText(sql.slice(at));
}

/** A name's part as an expression, for `config`. It keeps its quotes, since dbt adds none on Snowflake. */
export function nameExpression(text: string): string {
  if (text.startsWith('"')) return jinjaString(text);
  return splitTemplates(text)
    .flatMap((part, index) => (index % 2 ? variable(part) : part ? jinjaString(part) : []))
    .join(" ~ ");
}

/** A name's part as a YAML scalar, which dbt renders too. */
export function nameScalar({ text }: Identifier): string {
  const value = text.startsWith('"') ? jinjaText(text) : rendered(text);
  return JSON.stringify(value).replace(/[\u007f-\u009f\u2028\u2029]/g, escaped);
}
