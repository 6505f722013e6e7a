/** Cuts a script into statements. It never fails, and a flaw costs only the statement that has it. */
import type { Range, Token } from "../sql/tokens";
import { blockEnd, nextToken, startsBlock } from "./block-end";
import { VERBS, words } from "./keywords";

/** The range runs from the first token to the last, without the semicolon. */
export interface StatementRange extends Range {
  /** The leading keyword. Null for a line that is not SQL. */
  readonly verb: string | null;
  /** The end of the closing semicolon, or `end` if there is none. */
  readonly outerEnd: number;
}

const OBJECT = String.raw`(?:(?:dynamic|external|iceberg|materialized)\s+)?(?:table|task|stream|view|schema|database|procedure|function|pipe|stage|warehouse|session|role|user|sequence|file\s+format|account|alert)\b`;

/** At the start of a line these begin a statement, so the one before lacks its semicolon. */
const OPENING = new RegExp(
  String.raw`(?:alter|drop|undrop|desc|describe|define|comment\s+on)\s+${OBJECT}|(?:grant|revoke)\s|use\s+(?:role|warehouse|database|schema|secondary)\b|show\s+(?!as\b)\w+s\b|(?:merge|copy|insert(?:\s+overwrite)?)\s+into\b|delete\s+from\b|truncate\s+table\b|update\s+\S+\s+(?:\w+\s+){0,2}set\b|call\s+[\w$."]+\(|execute\s+(?:task|immediate)\b`,
  "iy",
);
const OPENING_VERBS = words(
  "ALTER DROP UNDROP DESC DESCRIBE DEFINE COMMENT GRANT REVOKE USE SHOW MERGE COPY INSERT DELETE TRUNCATE UPDATE CALL EXECUTE",
);
/** After these, a statement is part of the one that holds it. */
const HOLDS_STATEMENT = words("AS THEN ELSE ( , . : ->> GRANT REVOKE FOR EXPLAIN");
const BEFORE_SELECT = words("INSERT WITH UNION EXCEPT MINUS INTERSECT EXPLAIN THEN ->>");
const WITHOUT_SELECT = words("SELECT MERGE CALL");
const ROUTINES = words("PROCEDURE FUNCTION IMMEDIATE");
const DEFINITION_LINE = /^[ \t]*(?:create\s+(?:or\s+\w+\s+)?(?:task|stream|table|view|procedure)|alter\s+task)\b/im;
const MARGIN_DEFINITION = /^(?:create\s+(?:or\s+\w+\s+)?(?:task|stream|table|view|procedure)|alter\s+task)\b/gim;
const CONTRACTION = /(?<=\p{L}{2}|\bI)'(?:s|t|d|m|re|ll|ve)(?=[\s.,:!?])/uy;
const LINE = /[^\r\n]*/y;

function matchesAt(pattern: RegExp, text: string, offset: number): boolean {
  pattern.lastIndex = offset;
  return pattern.test(text);
}

function lineEnd(text: string, offset: number): number {
  matchesAt(LINE, text, offset);
  return LINE.lastIndex;
}

function startsLine(text: string, offset: number): boolean {
  let at = offset - 1;
  while (text[at] === " " || text[at] === "\t") at--;
  return at < 0 || text[at] === "\n" || text[at] === "\r";
}

function unclosed(text: string, first: Token, end: number, verb: string | null = first.key): StatementRange {
  const trimmed = first.start + text.slice(first.start, end).trimEnd().length;
  return { verb, start: first.start, end: trimmed, outerEnd: trimmed };
}

/** Where a definition starts inside a quoted token, which then is a quote that somebody forgot to close. */
function swallowedDefinition(token: Token): number | null {
  const found = token.text.includes("\n") ? token.text.search(DEFINITION_LINE) : -1;
  return found < 0 ? null : token.start + found;
}

/** A block with no END gives way to the next definition at the margin. */
function brokenBlockEnd(text: string, from: number): number {
  MARGIN_DEFINITION.lastIndex = from;
  return MARGIN_DEFINITION.exec(text)?.index ?? text.length;
}

function statementAt(text: string, first: Token): StatementRange {
  let [previous, end, endOfLineBefore] = ["", first.start, first.start];
  let [depth, count] = [0, 0];
  let [isTask, isRoutine, maySelect, sawAs] = [false, false, false, false];
  for (let token = first; token.kind !== "end"; token = nextToken(text, end), count++) {
    const { key, kind, start } = token;
    if (key === ";") return { verb: first.key, start: first.start, end, outerEnd: token.end };
    const leadsLine = count > 0 && start > end && startsLine(text, start);
    if (leadsLine) endOfLineBefore = end;

    if (kind === "string" || kind === "quoted" || kind === "broken") {
      if (matchesAt(CONTRACTION, text, start)) {
        if (endOfLineBefore > first.start) return unclosed(text, first, endOfLineBefore);
        return unclosed(text, first, lineEnd(text, start), null);
      }
      const cut = isRoutine && (previous === "AS" || previous === "IMMEDIATE") ? null : swallowedDefinition(token);
      if (cut !== null) return unclosed(text, first, cut);
    } else if (count > 0 && !HOLDS_STATEMENT.has(previous)) {
      if (key === "CREATE") break;
      if (leadsLine && OPENING_VERBS.has(key) && matchesAt(OPENING, text, start)) break;
      if (leadsLine && depth === 0 && ((key === "SELECT" && !maySelect) || key === "!")) break;
    }

    end = token.end;
    if ((count === 0 || (previous === "AS" && (isTask || isRoutine))) && depth === 0 && startsBlock(text, token)) {
      const closed = blockEnd(text, token, isTask);
      if (closed === null) return unclosed(text, first, count === 0 ? end : brokenBlockEnd(text, end));
      const next = nextToken(text, closed);
      return { verb: first.key, start: first.start, end: closed, outerEnd: next.key === ";" ? next.end : closed };
    }
    if (key === "(") depth++;
    else if (key === ")") depth = Math.max(0, depth - 1);
    else if (depth === 0) {
      if (key === "TASK" && count < 4) isTask = true;
      else if (ROUTINES.has(key)) isRoutine = true;
      else if (WITHOUT_SELECT.has(key)) maySelect = false;
      else if (BEFORE_SELECT.has(key) || (key === "AS" && !sawAs)) maySelect = true;
      if (key === "AS") sawAs = true;
    }
    previous = key;
  }
  return unclosed(text, first, end);
}

export function splitStatements(text: string): StatementRange[] {
  const statements: StatementRange[] = [];
  for (let from = 0; ;) {
    const first = nextToken(text, from);
    if (first.kind === "end") return statements;
    if (first.key === ";" || first.kind === "directive") from = first.end;
    else if (first.key === "!") from = lineEnd(text, first.start);
    else {
      const statement = VERBS.has(first.key) ? statementAt(text, first) : proseAt(text, first);
      statements.push(statement);
      from = Math.max(statement.outerEnd, first.start + 1);
    }
  }
}

/** The rest of the line, or as much of it as stands before a statement or a block comment. */
function proseAt(text: string, first: Token): StatementRange {
  const rest = /[^\r\n]*?(?=[\r\n;]|$|\/\*|\bcreate\s+or\s+replace\b)/iy;
  matchesAt(rest, text, first.start + 1);
  return unclosed(text, first, rest.lastIndex, null);
}
