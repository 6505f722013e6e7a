/** Each function reads a whole text, or a range of it, and throws `SqlSyntaxError` if it cannot. */
import { SqlLimitError } from "./cursor";
import { readDataType, type DataType } from "./data-types";
import { parseAnyStatement } from "./parser/dml";
import { parseExpr, parseSort } from "./parser/operators";
import { parseQuery as query } from "./parser/queries";
import { Parser } from "./parser/state";
import type { Range } from "./tokens";
import type { Expr, Query, Statement } from "./tree";

/** Twice the size of statement that Snowflake advises. */
const MAX_LENGTH = 2_000_000;

export function checkLength({ start, end }: Range): void {
  if (end - start > MAX_LENGTH) {
    throw new SqlLimitError(`The statement is longer than ${MAX_LENGTH / 1e6} million characters`, start);
  }
}

function whole<Result>(read: (p: Parser) => Result): (text: string, range?: Range) => Result {
  return (text, range = { start: 0, end: text.length }) => {
    checkLength(range);
    const parser = new Parser(text, range);
    const result = read(parser);
    while (parser.accept(";"));
    return parser.done ? result : parser.fail("the end of the statement");
  };
}

export const parseStatement = whole<Statement>(parseAnyStatement);
export const parseQuery = whole<Query>(query);
export const parseExpression = whole<Expr>(parseExpr);
export const parseSortList = whole<Expr[]>((p) => p.list(parseSort));
export const parseDataType = whole<DataType>(readDataType);

/** The expression that starts at an offset, whatever follows it: a column's DEFAULT, for one. */
export function parseExpressionAt(text: string, start: number): Expr {
  return parseExpr(new Parser(text, { start, end: text.length }));
}
