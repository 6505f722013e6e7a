/** Cuts a script into statements. It never fails, and a flaw costs only the statement that has it. */
import { startsWithTemplatedVerb } from "../sql/head";
import { marginAt } from "../sql/layout";
import { hasTemplate } from "../sql/templates";
import { endOf, matchesAt, nextToken, type Range, type Token } from "../sql/tokens";
import { VERBS } from "./keywords";
import { StatementBreaks } from "./statement-breaks";

/** The range runs from the first token to the last, without the semicolon. */
interface StatementRange extends Range {
  /** The leading keyword. Null for a line that is not SQL. */
  readonly verb: string | null;
  /** The end of the closing semicolon, or `end` if there is none. */
  readonly outerEnd: number;
}

const DEFINITION = String.raw`(?:create\s+(?:or\s+\w+\s+)?(?:task|stream|table|view|procedure)|alter\s+task)\b`;
const DEFINITION_LINE = new RegExp(String.raw`^[ \t]*${DEFINITION}`, "im");
const MARGIN_DEFINITION = new RegExp(`^${DEFINITION}`, "gim");
const CONTRACTION = /(?<=[a-z]{2}|\bI)'(?:s|t|d|m|re|ll|ve)(?=[\s.,:!?])/iy;
/** "Create task to load the orders" and "Use the following" start like SQL, and are not. */
const HEADING =
  /(?:create +(?:task|table|stream|view)s? +(?:to|for|that|which)|(?!select|with|update)\w+ +(?:the|our|your|these|this)) +[a-z][^\r\n;=(]*$/imy;
const PROSE = /[^\r\n]*?(?=[\r\n;]|$|\s\/\*|\b(?:create or replace|CREATE OR REPLACE|CREATE TASK)\b)/y;
const ANONYMOUS_PROCEDURE = /\bWITH\s+\S+\s+AS\s+PROCEDURE\b/i;
const LINE = /[^\r\n]*/y;

const lineEnd = (text: string, offset: number): number => endOf(LINE, text, offset);

function unclosed(text: string, first: Token, end: number, verb: string | null = first.key): StatementRange {
  const trimmed = first.start + text.slice(first.start, end).trimEnd().length;
  return { verb, start: first.start, end: trimmed, outerEnd: trimmed };
}

/** Where a definition starts inside a quote that somebody forgot to close: its closing mark really opens another. */
function swallowedDefinition(text: string, token: Token): number | null {
  const opens =
    token.text.includes("\n") &&
    (/\w/.test(text.charAt(token.end)) || /(\bas|\bimmediate|[=(])\s*(['"]|\$\$)$/i.test(token.text.slice(-200)));
  const found = opens ? token.text.search(DEFINITION_LINE) : -1;
  return found < 0 ? null : token.start + found;
}

/** A block with no END gives way to the next definition at the margin. */
function brokenBlockEnd(text: string, from: number): number {
  MARGIN_DEFINITION.lastIndex = from;
  return MARGIN_DEFINITION.exec(text)?.index ?? text.length;
}

function statementAt(text: string, first: Token): StatementRange {
  const verb = first.key;
  const breaks = new StatementBreaks(text, verb);
  let end = first.start;
  let endOfLineBefore: number | null = null;
  for (let token = first; token.kind !== "end"; token = nextToken(text, end)) {
    const { kind, start } = token;
    if (token.key === ";") return { verb, start: first.start, end, outerEnd: token.end };
    const leadsLine = start > end && marginAt(text, start) !== null;
    if (leadsLine) endOfLineBefore = end;

    if (kind === "string" || kind === "quoted" || kind === "broken") {
      if (matchesAt(CONTRACTION, text, start))
        return unclosed(text, first, endOfLineBefore || lineEnd(text, start), endOfLineBefore ? verb : null);
      const cut = swallowedDefinition(text, token);
      if (cut !== null) return unclosed(text, first, cut);
    } else if (token !== first && breaks.breaksAt(token, leadsLine)) break;

    end = token.end;
    const closed = breaks.blockAt(token);
    if (closed === null) return unclosed(text, first, token === first ? end : brokenBlockEnd(text, end));
    if (closed !== undefined) {
      const next = nextToken(text, closed);
      const isCalled = next.key === "CALL" && ANONYMOUS_PROCEDURE.test(text.slice(first.start, start));
      if (!isCalled) return { verb, start: first.start, end: closed, outerEnd: next.key === ";" ? next.end : closed };
      end = next.end;
    }
    breaks.take(token);
  }
  return unclosed(text, first, end);
}

export function startsStatement(text: string, first: Token): boolean {
  return VERBS.has(first.key) || startsWithTemplatedVerb(text, first);
}

export function splitStatements(text: string): StatementRange[] {
  const statements: StatementRange[] = [];
  for (let from = 0; ;) {
    const first = nextToken(text, from);
    if (first.kind === "end") return statements;
    // A directive that holds a definition lacks its closing mark.
    if (first.key === ";" || (first.kind === "directive" && !DEFINITION_LINE.test(first.text))) from = first.end;
    else if (first.key === "!") from = lineEnd(text, first.start);
    else {
      const statement =
        startsStatement(text, first) && !matchesAt(HEADING, text, first.start)
          ? statementAt(text, first)
          : proseAt(text, first);
      statements.push(statement);
      from = Math.max(statement.outerEnd, first.start + 1);
    }
  }
}

/** The rest of the line, or as much of it as stands before a statement or a block comment. */
function proseAt(text: string, first: Token): StatementRange {
  if (first.key === "#") return unclosed(text, first, lineEnd(text, first.start), null);
  if (hasTemplate(first.key) && VERBS.has(nextToken(text, first.end).key))
    return unclosed(text, first, first.end, null);
  return unclosed(text, first, endOf(PROSE, text, first.start + 1), null);
}
