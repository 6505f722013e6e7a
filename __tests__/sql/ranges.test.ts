/** What rewriting by range relies on, held against the whole grammar and every statement of the fixtures. */
import { slice } from "../../src/sql/edits";
import { parseExpression, parseQuery, parseStatement } from "../../src/sql/parse";
import { tokenize } from "../../src/sql/tokens";
import { exprsOf, walk } from "../../src/sql/walk";
import { catalogOf } from "../support/catalog";
import { ESTATES, GRAMMAR, shapeOf } from "./support";

const ofTasks = ESTATES.flatMap(({ sql }) => catalogOf(sql).tasks.flatMap(({ steps }) => steps)).flatMap((step) =>
  step.kind === "dml" ? [slice(step.snippet.text, step.statement)] : [],
);
const STATEMENTS = [...new Set([...GRAMMAR, ...ofTasks])];

/** `x'AB'` is the one pair of tokens that must touch. */
const commented = (sql) =>
  tokenize(sql)
    .map(({ text }, index) =>
      text === "x" && /x'/.test(sql) ? text : text + [" /* , */", " -- )\n", " // '\n"][index % 3],
    )
    .join("");

/** These mean what they do only inside their parent, or inside the statement that names their CTEs. */
const isPart = (expr) =>
  ["keyword", "sort", "window", "within-group", "named-argument", "lambda", "subquery"].includes(expr.kind) ||
  expr.name === "GROUPING SETS" ||
  expr.name === "TABLE";
const standsAlone = (expr) => !isPart(expr) && !holds(expr, ({ kind }) => kind === "keyword" || kind === "subquery");
const holds = (expr, test) => test(expr) || expr.args.some((arg) => holds(arg, test));

describe.each([
  ["as written", (sql) => sql],
  ["with a comment in every gap", commented],
])("%s", (_, spell) => {
  const parsed = STATEMENTS.map(spell).map((sql) => ({ sql, tree: parseStatement(sql) }));

  test("the slice of each expression parses to the same tree", () => {
    const exprs = parsed.flatMap(({ tree }) => exprsOf(tree)).filter(standsAlone);
    const differing = exprs.filter((expr) => shapeOf(parseExpression(slice(expr.text, expr))) !== shapeOf(expr));
    expect(differing.map((expr) => slice(expr.text, expr))).toEqual([]);
    expect(exprs.length).toBeGreaterThan(3000);
  });

  test("the slice of each query is a whole query", () => {
    for (const { sql, tree } of parsed) {
      walk(tree, {
        body(body) {
          const text = slice(sql, body);
          expect(parseQuery(text)).toMatchObject({ start: 0, end: text.length });
        },
      });
    }
  });

  test("operands lie inside their parent, in order", () => {
    const disordered = parsed
      .flatMap(({ tree }) => exprsOf(tree))
      .filter(({ start, end, args }) =>
        [start, ...args.flatMap((arg) => [arg.start, arg.end]), end].some((at, index, all) => at < all[index - 1]),
      );
    expect(disordered).toEqual([]);
  });
});

test("comments change no tree", () => {
  const differs = (sql) => shapeOf(parseStatement(commented(sql))) !== shapeOf(parseStatement(sql));
  expect(STATEMENTS.filter(differs)).toEqual([]);
});

test("an ODBC escape ends with its closing brace", () => {
  const text = "{fn CONCAT(a, b)}";
  expect(slice(text, parseExpression(text))).toBe(text);
});
