/** Turns the text and binds of an executed statement into SQL that knows where it stood. */
import type { ts } from "ts-morph";
import { editSnippet, type Edit } from "../../sql/edits";
import { assemble, type Piece } from "../../sql/source-map";
import { quoteString } from "../../sql/strings";
import { tokenize, type Range, type Token } from "../../sql/tokens";
import { placeholdersIn } from "../placeholders";
import type { RunValue } from "../types";
import type { JsRun } from "./run";
import { summaryOf } from "./syntax";
import { constantOf, isHole, textOf, UNKNOWN, type Hole, type JsValue, type JsText } from "./values";

const MOST_VARIANTS = 8;
const BEFORE_VALUE = new Set([",", "(", "=", "<", ">", "<=", ">=", "<>", "!=", "=>", "+", "-", "*", "/", "||"]);

type Gap = Range & { readonly hole: Hole };
/** How many more texts of one statement may be listed, and whether its procedural step has been added. */
type Variants = { left: number; noted: boolean };

export function execute(run: JsRun, node: ts.Node, statement: JsValue): JsValue {
  if (statement.kind === "statement") {
    record(run, node, textOf(statement.sql, node.getStart()), statement.binds, { left: MOST_VARIANTS, noted: false });
    const query = constantOf(statement.sql)?.value;
    if (typeof query === "string") return { ...UNKNOWN, resultOf: query };
  } else {
    run.note("procedural", node, `The choice of statement for ${summaryOf(node)}`);
    for (const option of statement.kind === "unknown" ? statement.options : []) {
      if (option.kind === "statement") execute(run, node, option);
    }
  }
  return UNKNOWN;
}

function record(run: JsRun, node: ts.Node, text: JsText, binds: readonly JsValue[], variants: Variants): void {
  const gaps: Gap[] = [];
  let length = 0;
  const written = assemble(
    run.body,
    text.parts.map((part): Piece => {
      const piece = isHole(part) ? { text: `\${${variableOf(part)}}`, at: part.at, verbatim: false } : part;
      if (isHole(part)) gaps.push({ start: length, end: length + piece.text.length, hole: part });
      length += piece.text.length;
      return piece;
    }),
  );
  run.step(length >> 6);
  if (!gaps.length && !/\?|:[\d.]/.test(written.text)) return run.sql(written, variants.noted, meaningsOf(binds));
  const tokens = tokenize(written.text);
  const bound = bindValues(tokens, binds);
  const variables = readsNoTable(tokens) ? asVariables(tokens, gaps) : null;
  const unknown = [...gaps.map((gap) => gap.hole.name), ...bound.unknown];
  const visible = /^[A-Z(]/.test(tokens[0]?.key ?? "");
  if (unknown.length > 0 && !variables && !variants.noted) {
    const summary = `SQL built from ${[...new Set(unknown)].slice(0, 3).join(", ")}`;
    if (visible) run.decision(node, summary);
    else run.note("procedural", node, summary);
    variants.noted = true;
  }
  // Each text that a branch may have chosen is listed, since any of them may write a table.
  const fork = variables ? undefined : gaps.find((gap) => gap.hole.options.some((option) => option.kind === "text"));
  if (fork && variants.left > 0) {
    for (const option of fork.hole.options) {
      if (option.kind !== "text" || variants.left-- <= 0) continue;
      const parts = text.parts.toSpliced(text.parts.indexOf(fork.hole), 1, ...option.parts);
      record(run, node, { kind: "text", parts }, binds, variants);
    }
  } else if (visible || gaps.length === 0) {
    const values = meaningsOf([...gaps.map(({ hole }) => hole), ...binds]);
    run.sql(editSnippet(written, [...bound.edits, ...(variables ?? [])]), variants.noted, values);
  }
}

/** By the stored name of each variable. Two values that share a name and not a meaning have none. */
function meaningsOf(values: readonly JsValue[]): Map<string, RunValue | null> {
  const meanings = new Map<string, RunValue | null>();
  for (const value of values) {
    const [name, meaning] = [variableOf(value).toUpperCase(), (value.kind === "unknown" && value.meaning) || null];
    meanings.set(name, meanings.has(name) && meanings.get(name) !== meaning ? null : meaning);
  }
  return meanings;
}

function variableOf(value: JsValue): string {
  return (value.kind === "unknown" ? value : UNKNOWN).name.replace(/\W/g, "_");
}

/** Fills `?` and `:1`. */
function bindValues(tokens: readonly Token[], binds: readonly JsValue[]) {
  const edits: Edit[] = [];
  const unknown: string[] = [];
  for (const { start, end, key } of placeholdersIn(tokens)) {
    if (typeof key === "string") continue;
    const value = binds[key] ?? UNKNOWN;
    const literal = literalOf(value);
    if (literal === null) unknown.push(variableOf(value));
    edits.push({ start, end, text: literal ?? ` :${variableOf(value)}` });
  }
  return { edits, unknown };
}

function literalOf(bound: JsValue): string | null {
  const value = constantOf(bound)?.value;
  if (typeof value === "string") return quoteString(value);
  // After a minus sign, a bare negative number would start a comment.
  if (typeof value === "number") return !Number.isFinite(value) ? null : value < 0 ? `(${value})` : String(value);
  return value === undefined ? null : String(value).toUpperCase();
}

/** A query, a call, or a write of given values: nothing that derives one table from another. */
function readsNoTable(tokens: readonly Token[]): boolean {
  const verb = tokens[0]?.key ?? "";
  if (verb === "SELECT" || verb === "CALL") return true;
  return (verb === "INSERT" || verb === "UPDATE") && !tokens.some((token) => token.key === "FROM");
}

/** The edits that make each gap a variable, or null if one stands where more than a value could go. */
function asVariables(tokens: readonly Token[], gaps: readonly Gap[]): Edit[] | null {
  const values = tokens.find((token) => ["VALUES", "SET", "SELECT", "CALL"].includes(token.key))?.end ?? Infinity;
  const edits: Edit[] = [];
  let index = 0;
  for (const { start, end, hole } of gaps) {
    while ((tokens[index]?.end ?? Infinity) <= start) index++;
    const token = tokens[index];
    if (!token || token.start > start) continue; // in a comment
    const variable = `:${variableOf(hole)}`;
    const alone = token.start === start && token.end === end && !/^[.(]$/.test(tokens[index + 1]?.key ?? "");
    if (start < values) return null;
    if (token.text.startsWith("'")) edits.push({ start, end, text: `' || ${variable} || '` });
    else if (alone && BEFORE_VALUE.has(tokens[index - 1]?.key ?? "")) edits.push({ start, end, text: ` ${variable}` });
    else return null;
  }
  return edits;
}
