/** What a query reads, without its tree, if it has no join, no CTE and no subquery outside FROM. */
import { parseName, RESERVED, type Name } from "../sql/names";
import { endOf, matchesAt, nextToken } from "../sql/tokens";

const WORD = String.raw`(?:(?!(?:select|from|union|distinct)\b)[a-z_][\w$]*|\d+(?!\.))(?![\w$\{<&#\x80-\uffff])`;
const QUOTES = String.raw`(?<![\w\\])'(?:[^'\\{\n]|\\.){0,200}'(?!')|"[^"{\n]*"(?!")`;
const SIGNS = String.raw`[\s,.:=*+|>]{0,200}`;
const run = (depth: number): string =>
  `(?:${SIGNS}(?:${WORD}|${QUOTES}${depth ? String.raw`|\(${run(depth - 1)}${SIGNS}\)` : ""})){0,60}`;
/**
 * Plain words, whole numbers, quotes on one line and brackets of all these, with signs between them: many times faster
 * than token by token. It starts and ends where tokens do, never ends in a sign, and may match nothing.
 */
const EXPRESSIONS = new RegExp(run(3), "iy");
const SELECT = /\s*select\s/iy;
const OPERAND = /\s+(?:all\s+)?select\s/iy;
const SUBQUERY = /\s*\(\s*select\s/iy;
const TABLE = /(?<=\bfrom)\s+(?!(?:first|last|lateral)\b)[a-z_][\w$]{0,254}(?:\.[a-z_][\w$]{0,254}){0,2}(?![\w$])/iy;
const SOURCE_END =
  /(?!(?:\s+\w+){0,2}\s*,)(?:\s+as)?(?:\s+\w+)?(?:\s*(?:[);]|$)|\s+(?:where|group|having|qualify|order|union)\s)/iy;
/** A search of the text takes a name after these for a table's, in a string too. */
const BEFORE_TABLE = /(?<!_)(?:from|join|using|stream|clone|table)\b/gi;

/** Both the tree and, should the query not parse, a search of its text give these names. Null if that is in doubt. */
export function plainReads(text: string): Name[] | null {
  const names: Name[] = [];
  let [depth, sources, previous] = [0, 0, ""];
  for (let at = endOf(SELECT, text, 0); at >= 0;) {
    const skimmed = endOf(EXPRESSIONS, text, at);
    const { kind, key, end } = nextToken(text, skimmed);
    const isOperand = skimmed === at && (previous === "." || previous === ":" || previous === "DISTINCT");
    at = end;
    previous = key;
    if (kind === "end") return text.match(BEFORE_TABLE)?.length === sources ? names : null;
    if (key === "(") depth++;
    else if (key === ")" && depth) depth--;
    else if (key === "SELECT" || (key === ")" && !matchesAt(SOURCE_END, text, end))) return null;
    else if (key === "UNION") at = depth ? -1 : endOf(OPERAND, text, end);
    else if (key === "FROM") {
      if (depth || isOperand) return null;
      sources++;
      if ((at = endOf(SUBQUERY, text, end)) >= 0) continue;
      at = endOf(TABLE, text, end);
      const name = at >= 0 && matchesAt(SOURCE_END, text, at) && parseName(text.slice(end, at));
      if (!name || name.some(({ value }) => RESERVED.has(value))) return null;
      names.push(name);
    }
  }
  return null;
}
