import { Cursor, SqlLimitError } from "../cursor";
import { nodeOf } from "../nodes";
import type { Expr, ExprShape } from "../tree";

/** Deeper than anything written or generated in practice, and shallow enough for every walk of the tree. */
const MAX_NESTING = 200;

export const NONE: readonly never[] = [];

const AFTER_QUERY = new Set([")", "UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER", "LIMIT"]);

/** A cursor that also knows the names in scope and how deep it is. */
export class Parser extends Cursor {
  readonly ctes: { name: string; read: boolean }[] = [];
  readonly lambdaParameters: string[] = [];
  /** The most chained operators on any one path through the operand being read. */
  chained = 0;
  private depth = 0;

  nested<Result>(parse: (p: Parser) => Result): Result {
    if (++this.depth > MAX_NESTING) {
      throw new SqlLimitError(`The statement nests more than ${MAX_NESTING} levels deep`, this.token.start);
    }
    const result = parse(this);
    this.depth--;
    return result;
  }

  /** The node that starts at `start` and ends with the last token read. */
  node<const Shape extends ExprShape>(start: number, shape: Shape, args: readonly Expr[] = NONE): Shape & Expr {
    return nodeOf(shape, { start, end: this.end, text: this.text }, args);
  }

  atQuery(ahead = 0): boolean {
    const { key } = this.peek(ahead);
    return key === "SELECT" || key === "WITH";
  }

  /** Whether the bracket here holds a query. `((SELECT 1) + 2)` and `((SELECT 1) a JOIN b)` do not. */
  atBracketedQuery(): boolean {
    let leading = 0;
    while (leading <= MAX_NESTING && this.peek(leading).key === "(") leading++;
    if (!leading || !(this.atQuery(leading) || this.peek(leading).key === "VALUES")) return false;
    // Each of the inner leading brackets must be followed by what can follow a query.
    for (let ahead = leading, depth = leading; leading > 1 && this.peek(ahead).kind !== "end"; ahead++) {
      const { key } = this.peek(ahead);
      depth += Number(key === "(") - Number(key === ")");
      if (depth < leading && !AFTER_QUERY.has(this.peek(ahead + 1).key)) return false;
      leading = Math.min(leading, depth);
    }
    return true;
  }
}
