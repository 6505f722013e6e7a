/** Runs through the scripts as Snowflake would, and collects what they define. */
import { Cursor } from "../sql/cursor";
import { UsageError } from "../sql/errors";
import { parseName, type Identifier } from "../sql/names";
import { scanAll, type Range } from "../sql/tokens";
import { startsBlock } from "./block-end";
import { leavesOf, parseBlock } from "./bodies/blocks";
import { Reader, type Session } from "./ddl/reader";
import { applyStatement } from "./ddl/statement";
import { finishTable } from "./ddl/tables";
import { Estate } from "./estate";
import { VERBS } from "./keywords";
import { mentionOf } from "./mentions";
import { inReplayOrder, migrationOf, projectsOf } from "./migrations";
import { attempt, editScript, sliceOf, unquoting } from "./snippets";
import { splitStatements, type StatementRange } from "./statements";
import { fillTemplates } from "./templates";
import type { CatalogOptions, Script } from "./types";

const CREATE_TASK = /(?<!grant\s+|revoke\s+|,\s*)\b(?:create|define)\s+(?:or\s+\w+\s+)?task\b(?!\s*,|\s+on\b)/gi;
/** "Create a task for the orders" and "Use the following" are headings, though they start like SQL. */
const SENTENCE = /^[A-Z][a-z]+ (?:[\p{L}\d_-]+[ ,]+){2,}[\p{L}\d_-]+[.:]?$/u;
const MAX_DEPTH = 8;

function contextPart(option: string, text: string | undefined): Identifier | null {
  if (text === undefined) return null;
  const [part, extra] = parseName(text) ?? [];
  if (!part || extra) throw new UsageError(`--${option} takes one name, such as RAW or "My name". It got: ${text}`);
  return part;
}

class ScriptReader {
  constructor(
    private readonly estate: Estate,
    private readonly session: Session,
  ) {}

  read(script: Script, depth = 0): void {
    let inProse = false;
    for (const range of splitStatements(script.text)) {
      const isSentence =
        range.end === range.outerEnd &&
        range.end - range.start < 200 &&
        SENTENCE.test(script.text.slice(range.start, range.end));
      const isProse = range.verb === null || isSentence;
      if (isProse && !inProse) this.complain(script, range.start, "This is not a SQL statement, and was passed over.");
      if (!isProse) this.statement(script, range, depth);
      inProse = isProse;
    }
  }

  private statement(script: Script, range: StatementRange, depth: number): void {
    const sql = sliceOf(script, range);
    const origin = { script, start: range.start, end: range.outerEnd, ...(depth ? { nested: true } : {}) };
    const reader = new Reader(sql, origin, this.session, this.estate);
    const [first, literal] = [reader.peek(), reader.peek(2)];
    if (depth < MAX_DEPTH && startsBlock(sql.text, first)) return this.block(script, range, depth + 1);
    if (
      depth < MAX_DEPTH &&
      reader.at("EXECUTE", "IMMEDIATE") &&
      literal.kind === "string" &&
      literal.end === sql.text.length
    ) {
      const token = { ...literal, start: range.start + literal.start, end: range.end };
      return this.read(editScript(script, unquoting(script.text, token)), depth + 1);
    }
    const { problem } = attempt(sql, () => applyStatement(reader));
    if (problem) this.estate.problems.push(problem);
    else this.findHiddenTasks(script, range, reader);
    this.estate.mentions.push(mentionOf(reader, first.key));
  }

  private block(script: Script, range: Range, depth: number): void {
    const sql = sliceOf(script, range);
    const { value: block, problem } = attempt(sql, () => parseBlock(new Cursor(sql.text)));
    if (problem) this.estate.problems.push(problem);
    const afterFirstWord = sql.text.search(/\W|$/);
    const statements = block
      ? leavesOf(block).map((leaf) => ({ ...leaf, verb: new Cursor(sql.text, leaf).peek().key }))
      : splitStatements(" ".repeat(afterFirstWord) + sql.text.slice(afterFirstWord));
    const read: Range[] = [];
    for (const { verb, start, end } of statements) {
      if (!verb || !VERBS.has(verb)) continue;
      const outerEnd = range.start + end + (/^\s*;/.exec(sql.text.slice(end))?.[0].length ?? 0);
      this.statement(script, { verb, start: range.start + start, end: range.start + end, outerEnd }, depth);
      read.push({ start, end });
    }
    let from = 0;
    for (const { start, end } of [...read, { start: sql.text.length, end: 0 }]) {
      this.findHiddenTasks(script, { start: range.start + from, end: range.start + start }, null);
      from = end;
    }
  }

  /** A CREATE TASK inside a procedure, a string or a broken statement defines nothing that we can read. */
  private findHiddenTasks(script: Script, range: Range, reader: Reader | null): void {
    const from = range.start + (reader ? 1 + "CREATE".length : 0);
    const text = script.text.slice(from, range.end);
    if (!/(?:create|define|replace|alter)\s+task\b/i.test(text)) return;
    const matches = [...text.matchAll(CREATE_TASK)];
    const comments = matches.length ? scanAll(text).filter(({ kind }) => kind === "comment") : [];
    for (const { index } of matches) {
      if (comments.some(({ start, end }) => start <= index && index < end)) continue;
      this.complain(
        script,
        from + index,
        "This CREATE TASK stands inside another statement, and was not read. Export the task with GET_DDL.",
      );
    }
  }

  private complain(script: Script, offset: number, message: string): void {
    this.estate.problems.push({ message, location: script.locate(offset) });
  }
}

export function replay(scripts: readonly Script[], options: CatalogOptions): Estate {
  const estate = new Estate(projectsOf(scripts));
  const context = {
    database: contextPart("database", options.database),
    schema: contextPart("schema", options.schema),
  };
  const values = new Map(Object.entries(options.vars ?? {}).map(([name, value]) => [name.toUpperCase(), value]));
  const postponed: (() => void)[] = [];
  const definitions = inReplayOrder(scripts.filter(({ listing }) => !listing));

  for (const group of [definitions, scripts.filter(({ listing }) => listing)]) {
    let session: Session | undefined;
    for (const script of group) {
      const { file } = script;
      const migration = migrationOf(file);
      if (migration?.kind === "undo") {
        estate.problems.push({ message: "This undo script was passed over.", location: script.locate(0) });
        continue;
      }
      // The literals of one program share a connection. The cells of an export share nothing.
      if (session?.scope.file !== file || script.container !== "program") {
        const scope = { ...context, file };
        session = { scope, role: null, variables: new Map(), handWritten: false, migration: !!migration, postponed };
      }
      new ScriptReader(estate, session).read(fillTemplates(script, values));
    }
    for (const change of postponed.splice(0)) change();
  }
  for (const table of [...estate.unfinished.keys()]) finishTable(estate, table);
  return estate;
}
