/** Scripts whose statements end in another mark than the semicolon, as SnowSQL and Liquibase allow. */
import { editSnippet, type Edit } from "../sql/edits";
import { matchesAt, scan } from "../sql/tokens";
import type { Script } from "./types";

/** A Liquibase changeset with no `endDelimiter` goes back to the semicolon. */
const SETTING = /^[ \t]*(?:!set\s+sql_delimiter\s*=[ \t]*(\S*)|--\s*changeset\s(?:.*\bendDelimiter:(\S+))?).*/gim;
const LINE_END = /[ \t]*(?:--|[\r\n]|$)/y;

/** The script with a semicolon for each such mark that ends a line. */
export function withSemicolons(script: Script): Script {
  const { text } = script;
  if (!/delimiter/i.test(text)) return script;
  const settings = [...text.matchAll(SETTING)];
  const edits: Edit[] = [];
  for (const [index, setting] of settings.entries()) {
    const mark = (setting[1] ?? setting[2] ?? "").replace(/['"]|\\n|(?<=[^;]);$/g, "");
    const until = settings[index + 1]?.index ?? text.length;
    if (!mark || mark === ";") continue;
    for (let token = scan(text, setting.index + setting[0].length); token.start < until;) {
      // A word may hold dollar signs.
      const start = mark.startsWith("$") && token.kind === "word" ? token.end - mark.length : token.start;
      const end = start + mark.length;
      const isMark = text.startsWith(mark, start) && matchesAt(LINE_END, text, end);
      if (isMark) edits.push({ start, end, text: ";" });
      token = scan(text, isMark ? end : token.end);
    }
  }
  return editSnippet(script, edits);
}
