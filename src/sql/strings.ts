export const ESCAPE = /''|\\(?:x([0-9A-Fa-f]{2})|u([0-9A-Fa-f]{4})|([0-3][0-7]{2})|([^]))/g;
const CONTROL: Readonly<Record<string, string>> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", 0: "\0" };

/** The value of a string token, in either quoting. */
export function stringValue(literal: string): string {
  if (literal.startsWith("$$")) return literal.slice(2, -2);
  const inner = literal.slice(1, -1);
  if (!inner.includes("'") && !inner.includes("\\")) return inner;
  return inner.replace(ESCAPE, (_, hex?: string, unicode?: string, octal?: string, other?: string) => {
    const code = hex ?? unicode;
    if (code) return String.fromCharCode(parseInt(code, 16));
    if (octal) return String.fromCharCode(parseInt(octal, 8));
    return other === undefined ? "'" : (CONTROL[other] ?? other);
  });
}

/** An option's value without its quotes, if it has any. */
export function withoutQuotes(sql: string): string {
  return /^('|\$\$)/.test(sql) ? stringValue(sql) : sql;
}

/** A single-quoted literal on one line. It never holds `$$`, so it is safe inside a dollar-quoted block too. */
export function quoteString(value: string): string {
  if (!/[\\'\n\r$]/.test(value)) return `'${value}'`;
  const escaped = value
    .replace(/[\\']/g, "$&$&")
    .replace(/\n/g, "\\n")
    .replace(/\r/g, "\\r")
    .replace(/\$(?=\$)/g, "\\x24");
  return `'${escaped}'`;
}

/** A single-quoted literal that keeps its line breaks, for SQL that a person will read. */
export const quoteLines = (value: string): string => `'${value.replace(/['\\]/g, "$&$&")}'`;

/** For `* ILIKE`. */
export function ilikePattern(pattern: string): RegExp {
  const escaped = pattern.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll("%", ".*").replaceAll("_", ".")}$`, "is");
}
