/** Reads the statements of one script, also those inside its top-level blocks and EXECUTE IMMEDIATE. */
import { Cursor } from "../../sql/cursor";
import { slice } from "../../sql/edits";
import { Jinja } from "../../sql/jinja";
import { sliceOf, unquote } from "../../sql/source-map";
import { nextToken, withoutComments, type Range } from "../../sql/tokens";
import { attempt } from "../attempt";
import { startsBlock } from "../block-end";
import { leavesOf, parseBlock } from "../bodies/blocks";
import type { EstateDraft } from "../estate";
import { VERBS } from "../keywords";
import { MentionInText } from "../mentions";
import { splitStatements, startsStatement } from "../statements";
import type { Script } from "../types";
import { Reader, type FileSession } from "./reader";
import { applyStatement } from "./statement";

const CREATE_TASK = /\b(?:create|define)\s+(?:or\s+\w+\s+)?task\b(?!\s*,|\s+(?:on|to|for)\b)/gi;
const MAX_DEPTH = 8;

export class ScriptReader {
  constructor(
    private readonly estate: EstateDraft,
    private readonly session: FileSession,
  ) {}

  read(script: Script, depth = 0, inBranch = false): void {
    const jinja = new Jinja(script.text);
    const inJinjaBranch = (offset: number): boolean => jinja.blocksAt(offset).some(([{ name }]) => name === "if");
    let inProse = false;
    for (const range of splitStatements(script.text)) {
      if (range.verb) this.statement(script, range, range.outerEnd, depth, inBranch || inJinjaBranch(range.start));
      else if (inProse) this.reportHiddenTasks(script, range);
      else this.complain(script, range.start, "This is not a SQL statement, and was passed over.");
      inProse = !range.verb;
    }
  }

  private statement(script: Script, range: Range, outerEnd: number, depth: number, inBranch: boolean): void {
    const sql = sliceOf(script, range);
    const origin = { script, start: range.start, end: outerEnd, nested: depth > 0, inBranch };
    const reader = new Reader(sql, origin, this.session, this.estate);
    const first = reader.token;
    if (depth > MAX_DEPTH) {
      const message = `This stands in more than ${MAX_DEPTH} blocks and EXECUTE IMMEDIATEs, the limit of task2dt, and was not read.`;
      return this.complain(script, range.start, message);
    }
    if (startsBlock(sql.text, first)) return this.block(script, range, depth + 1, inBranch);
    const literal = reader.at("EXECUTE", "IMMEDIATE") && reader.peek(2);
    if (literal && literal.kind === "string" && literal.end === sql.text.length) {
      return this.read(unquote(script, nextToken(script.text, range.start + literal.start)), depth + 1, inBranch);
    }
    const verb = VERBS.has(first.key) ? first.key : "CREATE"; // A template stands for it.
    const { problem } = attempt(sql, () => applyStatement(reader, verb));
    if (problem) this.estate.problems.push(problem);
    this.reportHiddenTasks(script, { start: range.start + first.end, end: range.end });
    this.estate.mentions.push(new MentionInText(reader, verb));
  }

  /** Every statement of the block counts, whatever condition it stands under. */
  private block(script: Script, range: Range, depth: number, inBranch: boolean): void {
    const sql = sliceOf(script, range);
    const { value: block, problem } = attempt(sql, () => parseBlock(new Cursor(sql.text)));
    if (problem) this.estate.problems.push(problem);
    const leaves: ReturnType<typeof leavesOf> = block
      ? leavesOf(block)
      : splitStatements(sql.text.replace(/^\w+/, (word) => " ".repeat(word.length)));
    let unread = range.start;
    for (const leaf of leaves.filter(({ start }) => startsStatement(sql.text, nextToken(sql.text, start)))) {
      const [start, end] = [range.start + leaf.start, range.start + leaf.end];
      const next = nextToken(script.text, end);
      this.reportHiddenTasks(script, { start: unread, end: start });
      this.statement(script, { start, end }, next.key === ";" ? next.end : end, depth, inBranch || !!leaf.inBranch);
      unread = end;
    }
    this.reportHiddenTasks(script, { start: unread, end: range.end });
  }

  /** A CREATE TASK inside a procedure, a string or a broken statement defines nothing that can be read. */
  private reportHiddenTasks(script: Script, range: Range): void {
    const text = slice(script.text, range);
    if (text.search(CREATE_TASK) < 0) return;
    for (const { index } of withoutComments(text).matchAll(CREATE_TASK)) {
      const message = "This CREATE TASK stands inside other text, and was not read. Export the task with GET_DDL.";
      this.complain(script, range.start + index, message);
    }
  }

  private complain(script: Script, offset: number, message: string): void {
    this.estate.problems.push({ message, location: script.locate(offset) });
  }
}
