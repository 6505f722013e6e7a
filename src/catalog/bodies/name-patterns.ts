/** How a table's name is spelled in text that has no tree, as the sources of regular expressions. */

export const QUOTE = String.raw`['"\x60]`;
export const PART = String.raw`(?:"[^"\n]{1,255}"(?!\w)|(?:[\w$\u00c0-\uffff]|\{\{[^{}\n]{1,80}\}\}|[&$]\{[^{}\n]{1,80}\}|<%[^%\n]{1,80}%>|<<[^<>\n]{1,80}>>|#\{[^{}\n]{1,80}\}#?|&){1,255})`;
/** White space, or the seam between two string literals of a program. */
export const GAP = String.raw`(?:\s|\\n|['"\x60]\s*(?:(?:\+|\|\|)\s*)?f?['"\x60])+`;
/** A database or schema that a program computes: `{db}.` or `' || db || '.`. */
export const COMPUTED = String.raw`(?:\{[^{}\n]{1,80}\}|['"\x60]\s*(?:\+|\|\|)[^'"\x60\n]{1,80}['"\x60])\.`;
export const NAME = String.raw`(?:(?:identifier|table)\s*\(\s*'{1,2})?((?:${COMPUTED}){0,2})(${PART}(?:\.{1,2}${PART}){0,2})(?![\w$.{])`;

/** Not inside a word, though an escaped line break may stand before it. */
const WORD_START = String.raw`(?<!\w(?<!\\n))`;

/** Finds the words, wherever a program's literals are cut between them. `@` stands for `name`. */
export function pattern(source: string, name = NAME): RegExp {
  return new RegExp(`${WORD_START}${source.replaceAll(" ", GAP).replace("@", () => name)}`, "gi");
}

/** As `matchAll`, which would copy the pattern for each text. */
export function matchesOf(text: string, regex: RegExp): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  for (let match; (match = regex.exec(text));) matches.push(match);
  return matches;
}
