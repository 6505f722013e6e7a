/** `{{ x }}`, `<% x %>`, `&x`, `&{x}`, `${x}`, `<<x>>` and `#{x}#`: opaque parts of names, which a deploy tool fills in. */
export const TEMPLATE = String.raw`\{\{[^\n]{0,400}?\}\}|<%[^\n]{0,400}?%>|[&$]\{[^{}\n]{1,400}\}|&[A-Za-z_]\w*|<< ?[A-Za-z_][\w. -]{0,200}>>|#\{[^{}\n]{1,200}\}#?`;
const TEMPLATES = new RegExp(`(${TEMPLATE})`);
const EVERY_TEMPLATE = new RegExp(TEMPLATE, "g");

export function hasTemplate(text: string): boolean {
  return TEMPLATES.test(text);
}

/** The text cut at its templates: literal parts at even indexes, templates at odd ones. */
export function splitTemplates(text: string): string[] {
  return text.split(TEMPLATES);
}

/** Upper case, as Snowflake folds an unquoted name. Templates are opaque and keep their case. */
export function foldCase(word: string): string {
  if (!hasTemplate(word)) return word.toUpperCase();
  return splitTemplates(word)
    .map((part, index) => (index % 2 ? part : part.toUpperCase()))
    .join("");
}

export function withoutTemplates(text: string, standIn: string): string {
  return hasTemplate(text) ? text.replace(EVERY_TEMPLATE, standIn) : text;
}

export const templatesIn = (sql: string): string[] => [...new Set(sql.match(EVERY_TEMPLATE))];
