/** The control structure of Snowflake Scripting. Statements and expressions stay ranges of the text. */
import { SqlLimitError, type Cursor } from "../../sql/cursor";
import { readDataType, type DataType } from "../../sql/data-types";
import type { Range } from "../../sql/tokens";
import { words } from "../../util/collections";
import { blockEnd, startsBlock } from "../block-end";

export interface ScriptingBlock {
  readonly kind: "block";
  /** The declarations, then the statements. */
  readonly body: readonly ScriptingNode[];
  readonly handlers: readonly ScriptingBranch[];
}

export interface ScriptingBranch {
  /** Such as `IF (n > 0)`, `FOR r IN c` or `WHEN OTHER`. */
  readonly header: Range;
  readonly body: readonly ScriptingNode[];
}

export interface ScriptingAssignment {
  readonly kind: "assignment";
  readonly range: Range;
  readonly name: string;
  readonly declares: boolean;
  readonly type: DataType | null;
  readonly value: Range | null;
}

export type ScriptingNode =
  | ScriptingBlock
  | ScriptingAssignment
  | { readonly kind: "statement"; readonly range: Range }
  | { readonly kind: "if" | "case" | "loop"; readonly branches: readonly ScriptingBranch[] };

const LIST_ENDS = words("END EXCEPTION ELSE ELSEIF WHEN UNTIL");
const MAX_NESTING = 100;

/** Passes over tokens up to a semicolon, or to one of the keys outside CASE … END. */
function readUntil(cursor: Cursor, ...keys: string[]): Range {
  const { start } = cursor.token;
  let [cases, previous] = [0, ""];
  while (!cursor.done && !cursor.at(";") && (cases > 0 || !keys.includes(cursor.token.key))) {
    const token = cursor.token;
    const isName = previous === "." || previous === ":" || previous === "AS";
    if (token.kind === "broken") cursor.fail("the rest of the statement");
    const end = previous === "AS" && startsBlock(cursor.text, token) ? blockEnd(cursor.text, token, false) : null;
    if (token.key === "CASE" && !isName) cases++;
    else if (token.key === "END" && !isName && cases) cases--;

    do cursor.next();
    while (!cursor.done && cursor.end < (end ?? 0));
    previous = token.key;
  }
  return { start, end: Math.max(start, cursor.end) };
}

function readAssignment(cursor: Cursor, start: number, declares: boolean): ScriptingAssignment {
  const name = cursor.identifier().value;
  const type = cursor.at(":=") || cursor.at("DEFAULT") ? null : readDataType(cursor);
  const value = cursor.acceptAny(":=", "DEFAULT", "FOR") ? readUntil(cursor) : null;
  if (!value) readUntil(cursor);
  return { kind: "assignment", range: { start, end: cursor.end }, name, declares, type, value };
}

function readBranch(cursor: Cursor, depth: number, ...openers: string[]): ScriptingBranch {
  const header = readUntil(cursor, ...openers);
  if (!cursor.acceptAny(...openers)) cursor.fail(openers.join(" or "));
  return { header, body: readList(cursor, depth) };
}

/** The body after a keyword that needs no condition. */
function readPlainBranch(cursor: Cursor, depth: number): ScriptingBranch {
  return { header: cursor.next(), body: readList(cursor, depth) };
}

function readEnd(cursor: Cursor): void {
  cursor.expect("END");
  // The kind of structure, then a label.
  for (let count = 0; count < 2 && cursor.atIdentifier(); count++) cursor.next();
}

function readNode(cursor: Cursor, depth: number): ScriptingNode {
  const first = cursor.token;
  if (depth > MAX_NESTING) throw new SqlLimitError(`Blocks nest more than ${MAX_NESTING} levels deep`, first.start);
  if (startsBlock(cursor.text, first)) return readBlock(cursor, depth);
  if (cursor.accept("LET")) return readAssignment(cursor, first.start, true);
  if (cursor.peek(1).key === ":=") return readAssignment(cursor, first.start, false);
  if (first.key === "IF" || first.key === "CASE") {
    const branches: ScriptingBranch[] = [];
    do branches.push(readCondition(cursor, depth));
    while (cursor.at(first.key === "IF" ? "ELSEIF" : "WHEN"));
    if (cursor.at("ELSE")) branches.push(readPlainBranch(cursor, depth));
    readEnd(cursor);
    return { kind: first.key === "IF" ? "if" : "case", branches };
  }
  if (["FOR", "WHILE", "LOOP", "REPEAT"].includes(first.key)) {
    const hasHeader = first.key === "FOR" || first.key === "WHILE";
    const branch = hasHeader ? readBranch(cursor, depth, "DO", "LOOP") : readPlainBranch(cursor, depth);
    if (cursor.accept("UNTIL")) cursor.skip();
    readEnd(cursor);
    return { kind: "loop", branches: [branch] };
  }
  const range = readUntil(cursor);
  return range.end > range.start ? { kind: "statement", range } : cursor.fail("a statement");
}

function readCondition(cursor: Cursor, depth: number): ScriptingBranch {
  const { start } = cursor.next();
  const { header, body } = readBranch(cursor, depth, "THEN");
  return { header: { start, end: header.end }, body };
}

function readList(cursor: Cursor, depth: number): ScriptingNode[] {
  const nodes: ScriptingNode[] = [];
  for (;;) {
    while (cursor.accept(";"));
    if (cursor.done || LIST_ENDS.has(cursor.token.key)) return nodes;
    nodes.push(readNode(cursor, depth + 1));
  }
}

function readBlock(cursor: Cursor, depth: number): ScriptingBlock {
  const declarations: ScriptingNode[] = [];
  while (!cursor.accept("BEGIN")) {
    if (cursor.done) cursor.fail("BEGIN");
    if (!cursor.acceptAny("DECLARE", ";")) declarations.push(readAssignment(cursor, cursor.token.start, true));
  }
  const body = [...declarations, ...readList(cursor, depth)];
  const handlers: ScriptingBranch[] = [];
  if (cursor.accept("EXCEPTION")) while (cursor.at("WHEN")) handlers.push(readCondition(cursor, depth));
  cursor.expect("END");
  return { kind: "block", body, handlers };
}

/** Reads a whole text that is one block. */
export function parseBlock(cursor: Cursor): ScriptingBlock {
  const block = readBlock(cursor, 0);
  while (cursor.accept(";"));
  return cursor.done ? block : cursor.fail("the end of the block");
}

/** The SQL statements that may run when nothing fails, in order. */
export function leavesOf(node: ScriptingNode, inBranch = false): (Range & { readonly inBranch?: boolean })[] {
  if (node.kind === "statement") return [{ ...node.range, inBranch }];
  if (node.kind === "assignment") return [];
  if (node.kind === "block") return node.body.flatMap((inner) => leavesOf(inner, inBranch));
  return node.branches.flatMap(({ body }) => body.flatMap((inner) => leavesOf(inner, true)));
}
