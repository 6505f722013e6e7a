import { Cursor, SqlSyntaxError } from "../cursor";
import type { Expr, ExprShape } from "../tree";

/** Deeper than anything written or generated in practice, and shallow enough for every walk of the tree. */
export const MAX_NESTING = 200;

/** A cursor that also knows the names in scope and how deep it is. */
export class Parser extends Cursor {
  readonly ctes: { name: string; read: boolean }[] = [];
  readonly lambdaParameters: string[] = [];
  private depth = 0;

  nested<Result>(parse: () => Result): Result {
    if (++this.depth > MAX_NESTING) {
      throw new SqlSyntaxError(`The statement nests more than ${MAX_NESTING} levels deep`, this.peek().start);
    }
    const result = parse();
    this.depth--;
    return result;
  }

  /** The node that starts at `start` and ends with the last token read. */
  node<const Shape extends ExprShape>(start: number, shape: Shape, args: readonly Expr[] = []): Shape & Expr {
    return Object.assign(shape, { start, end: this.end, args, text: this.text }) as Shape & Expr;
  }

  atQuery(ahead = 0): boolean {
    const { key } = this.peek(ahead);
    return key === "SELECT" || key === "WITH";
  }

  /** Whether the bracket here holds a query. `((SELECT 1) + 2)` and `((SELECT 1) a JOIN b)` do not. */
  atBracketedQuery(): boolean {
    const from = this.index;
    try {
      for (let depth = 0; this.accept("(") && depth <= MAX_NESTING; depth++) {
        if (this.atQuery() || this.at("VALUES")) return true;
        if (!this.at("(")) return false;
        const inner = this.index;
        this.skip();
        if (!this.acceptAny(")", "UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER", "LIMIT")) return false;
        this.index = inner;
      }
      return false;
    } finally {
      this.index = from;
    }
  }
}
