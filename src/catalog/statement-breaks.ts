/** Tells where a statement ends when no semicolon does. */
import { keywordOf } from "../sql/head";
import { matchesAt, type Token } from "../sql/tokens";
import { words } from "../util/collections";
import { blockEnd, startsBlock, startsTask } from "./block-end";

const OBJECT = String.raw`(?:(?:dynamic|external|iceberg|materialized)\s+)?(?:${[
  ...words("table task stream view schema database procedure function pipe stage warehouse session role user sequence"),
].join("|")})\b`;

/** At the start of a line these begin a statement, so the one before lacks its semicolon. */
const OPENINGS = new Map(
  Object.entries({
    "ALTER DROP UNDROP DESC DESCRIBE DEFINE": OBJECT,
    "GRANT REVOKE": "",
    "MERGE COPY INSERT": String.raw`(?:overwrite\s+)?into\b`,
    COMMENT: String.raw`on\s+(?:table|column|view)\b`,
    USE: String.raw`(?:role|warehouse|database|schema|secondary)\b`,
    SHOW: String.raw`(?!as\b)\w+s\b`,
    DELETE: String.raw`from\b`,
    TRUNCATE: String.raw`table\b`,
    UPDATE: String.raw`\S+\s+(?:\w+\s+){0,2}set\b`,
    CALL: String.raw`[\w$."]+\(`,
    EXECUTE: String.raw`(?:task|immediate)\b`,
  }).flatMap(([verbs, rest]) => [...words(verbs)].map((verb) => [verb, new RegExp(String.raw`\s+${rest}`, "iy")])),
);
/** After these, a statement is part of the one that holds it. */
const HOLDS_STATEMENT = words("AS THEN ->> EXPLAIN");
const BEFORE_PRIVILEGE = words("GRANT REVOKE , FOR CALLER");
const BEFORE_NAME = words("( , . : SELECT");
const BEFORE_SELECT = words("INSERT WITH UNION EXCEPT MINUS INTERSECT EXPLAIN THEN");
const WITHOUT_SELECT = words("SELECT MERGE CALL");

/** TASK is a kind of object only among so many first tokens. */
const HEAD_LENGTH = 8;

/** Takes a statement's tokens one by one, and tells whether the next starts another statement or a block. */
export class StatementBreaks {
  private previous = "";
  private count = 0;
  private depth = 0;
  private isTask = false;
  private isRoutine = false;
  private maySelect = false;
  private sawAs = false;
  /** A WITH has not yet come to its main statement. */
  private inWith = false;

  constructor(
    private readonly text: string,
    private readonly verb: string,
  ) {}

  /** Whether the token starts another statement, though no semicolon came before it. */
  breaksAt(token: Token, leadsLine: boolean): boolean {
    const { text, previous, verb } = this;
    const { key } = token;
    if (key === "CREATE") {
      if (verb === "GRANT" || verb === "REVOKE") return !BEFORE_PRIVILEGE.has(previous);
      const isName = !leadsLine && (previous === "." || previous === ":");
      return startsTask(text, token) || !(HOLDS_STATEMENT.has(previous) || isName);
    }
    if (!leadsLine || HOLDS_STATEMENT.has(previous) || BEFORE_NAME.has(previous) || this.inWith) return false;
    if (key === "SELECT" || key === "!") return this.depth === 0 && (key === "!" || !this.maySelect);
    const opening = OPENINGS.get(key);
    return opening !== undefined && matchesAt(opening, text, token.end);
  }

  /** The end of the block that the token starts: null if it has none, and undefined if the token starts no block. */
  blockAt(token: Token): number | null | undefined {
    const mayStart = this.count === 0 || (this.previous === "AS" && (this.isTask || this.isRoutine) && !this.depth);
    return mayStart && startsBlock(this.text, token) ? blockEnd(this.text, token, this.isTask) : undefined;
  }

  take(token: Token): void {
    const { key, kind } = token;
    if (key === "(") this.depth++;
    else if (key === ")") this.depth = Math.max(0, this.depth - 1);
    else if (this.depth === 0 && kind === "word") {
      if (this.count < HEAD_LENGTH && !this.sawAs && keywordOf(token) === "TASK") this.isTask = true;
      else if (key === "PROCEDURE") this.isRoutine = true;
      else if (WITHOUT_SELECT.has(key)) this.maySelect = this.inWith = false;
      else if (BEFORE_SELECT.has(key) || (key === "AS" && !this.sawAs)) this.maySelect = true;
      if (key === "WITH") this.inWith = this.previous === "AS" || this.count === 0;
      this.sawAs ||= key === "AS";
    }
    this.previous = key;
    this.count++;
  }
}
