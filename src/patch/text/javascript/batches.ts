/** Fits new statements to the way in which a program sends its SQL. */
import { executeImmediate } from "../../../scripts/blocks";
import { quoteString, stringValue } from "../../../sql/strings";

const SPLITS = /\.split\(\s*["'`/];/;

/** The block inside an EXECUTE IMMEDIATE. */
function unwrapped(sql: string): string | null {
  const literal = /^EXECUTE IMMEDIATE ((?:\$\$|')\n[^]*);$/.exec(sql)?.[1];
  return literal ? stringValue(literal).trim() : null;
}

/** For a call that takes one statement. */
export function asOne(statements: readonly string[]): string {
  const [only] = statements;
  return only && statements.length === 1
    ? only
    : executeImmediate({ body: statements.map((sql) => unwrapped(sql) ?? sql) });
}

/** A program that cuts its text at each semicolon would cut a block to pieces. */
export function unsplittable(sql: string, program: string): string {
  const block = SPLITS.test(program) ? unwrapped(sql) : null;
  return block ? `EXECUTE IMMEDIATE ${quoteString(block.replace(/\n\s*/g, " ")).replaceAll(";", "\\x3b")};` : sql;
}
