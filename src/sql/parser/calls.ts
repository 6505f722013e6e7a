/** Function calls, with their special argument forms and windows. */
import { words } from "../../util/collections";
import { readDataType } from "../data-types";
import { idOf, type Name } from "../names";
import type { Expr, ExprOf } from "../tree";
import { parseExpr, parseSort, parseValue } from "./operators";
import { parseQuery } from "./queries";
import type { Parser } from "./state";

const DATE_PART_FIRST = words(
  "DATEADD DATEDIFF DATE_PART DATE_TRUNC EXTRACT TIMEADD TIMEDIFF TIMESTAMPADD TIMESTAMPDIFF",
);
const DATE_PART_SECOND = new Set(["LAST_DAY", "TRUNC"]);
export const DATE_PARTS = /^(YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND)S?$/;
/** The words that stand for a comma in `EXTRACT(x FROM y)`, `POSITION(x IN y)` and `SUBSTRING(x FROM y FOR z)`. */
const WORD_SEPARATORS = new Map([
  ["FROM", words("EXTRACT DATE_PART SUBSTRING")],
  ["IN", words("POSITION")],
  ["FOR", words("SUBSTRING")],
]);

/** Reads from the opening bracket on. */
export function parseCall(p: Parser, start: number, path: Name): ExprOf<"call"> {
  const nameEnd = p.end;
  // Snowflake finds a built-in function under a quoted lower-case name too: "row_number"().
  const name = path.length === 1 && path[0] ? path[0].value.toUpperCase() : idOf(path);
  const args: Expr[] = [];
  p.expect("(");
  const distinct = !p.accept("ALL") && p.accept("DISTINCT");
  if (!p.at(")")) {
    do args.push(argument(p, name, args.length));
    while (p.accept(",") || (WORD_SEPARATORS.get(p.token.key)?.has(name) && p.next()));
  }
  let options = callOptions(p);
  p.expect(")");
  options += callOptions(p);
  if (p.at("WITHIN", "GROUP")) args.push(withinGroup(p));
  if (p.at("OVER", "(")) args.push(window(p));
  return p.node(start, { kind: "call", name, path, nameEnd, distinct, options: options.trim() }, args.slice());
}

function callOptions(p: Parser): string {
  let options = "";
  const fromEnd = p.at("FROM", "FIRST") || p.at("FROM", "LAST");
  if (fromEnd && ["OVER", "IGNORE", "RESPECT"].includes(p.peek(2).key)) options += ` ${p.next().key} ${p.next().key}`;
  if (p.at("IGNORE", "NULLS") || p.at("RESPECT", "NULLS")) options += ` ${p.next().key} ${p.next().key}`;
  return options;
}

function argument(p: Parser, callee: string, position: number): Expr {
  const { start, kind, key } = p.token;
  const after = p.peek(1).key;
  if (p.atQuery()) return p.node(start, { kind: "subquery", query: parseQuery(p) });
  // `TABLE(t)` and `TABLE(SELECT …)` pass a table by reference.
  if (key === "TABLE" && after === "(") return p.nested(() => parseCall(p, start, [p.identifier()]));
  if (after === "=>") {
    const name = p.identifier().value;
    p.next();
    return p.node(start, { kind: "named-argument", name }, [p.nested(() => argument(p, "", 0))]);
  }
  const isDatePart =
    position === 0
      ? DATE_PART_FIRST.has(callee)
      : position === 1 && DATE_PART_SECOND.has(callee) && DATE_PARTS.test(key);
  if (isDatePart && kind === "word" && [",", ")", "FROM"].includes(after)) {
    p.next();
    return p.node(start, { kind: "keyword", word: key });
  }
  if (callee === "POSITION" && position === 0) return p.nested(parseValue);
  return atLambda(p) ? lambda(p) : parseExpr(p);
}

/** Whether names and their types, as in `(a NUMBER(9,2), b)`, lead up to an arrow. */
function atLambda(p: Parser): boolean {
  if (!p.atIdentifier() && !p.at("(")) return false;
  for (let ahead = 0, depth = 0; depth >= 0 && depth <= 2; ahead++) {
    const { key, kind } = p.peek(ahead);
    if (key === "->") return depth === 0;
    if (key === "(" || key === ")") depth += key === "(" ? 1 : -1;
    else if (!p.atIdentifier(ahead) && !(depth > 0 && (key === "," || kind === "number"))) return false;
  }
  return false;
}

function lambda(p: Parser): Expr {
  const { start } = p.token;
  const parameter = (): string => {
    const { value } = p.identifier();
    if (p.token.kind === "word") readDataType(p);
    return value;
  };
  const parameters = p.at("(") ? p.bracketedList(parameter) : [parameter()];
  p.expect("->");
  p.lambdaParameters.push(...parameters);
  const body = parseExpr(p);
  p.lambdaParameters.length -= parameters.length;
  return p.node(start, { kind: "lambda", parameters }, [body]);
}

function withinGroup(p: Parser): Expr {
  const { start } = p.token;
  p.expect("WITHIN", "GROUP", "(", "ORDER", "BY");
  const args = p.list(parseSort);
  p.expect(")");
  return p.node(start, { kind: "within-group" }, args);
}

function window(p: Parser): Expr {
  const { start } = p.token;
  p.expect("OVER", "(");
  const partition = p.accept("PARTITION", "BY") ? p.list(parseExpr) : [];
  const order = p.accept("ORDER", "BY") ? p.list(parseSort) : [];
  const frame: string[] = [];
  if (p.at("ROWS") || p.at("RANGE")) while (!p.at(")")) frame.push(p.since(p.skip().start).toUpperCase());
  p.expect(")");
  return p.node(start, { kind: "window", frame: frame.join(" ") }, [...partition, ...order]);
}
