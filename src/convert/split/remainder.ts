/**
 * Writes the body of a trimmed task: its outline without the moved writes. Snowflake Scripting keeps its author's text.
 * JavaScript becomes the statements that it runs, and a `catch` an EXCEPTION handler. A procedure that runs a moved
 * write is written out, and any other is still called. The refresh stands where the write was committed.
 */
import { placeholdersIn } from "../../catalog/placeholders";
import type { Outline, OutlineStatement, RunValue, Scope, Step } from "../../catalog/types";
import type { Blocker } from "../../findings/types";
import { applyEdits, insertAt, replace, type Edit } from "../../sql/edits";
import { closed, dedent, indent } from "../../sql/layout";
import { idOf, lastPart, plainIdentifier, sqlOf, type Name } from "../../sql/names";
import { quoteLines, quoteString } from "../../sql/strings";
import { tokenize } from "../../sql/tokens";
import { listOf } from "../../util/wording";
import type { Context, Draft } from "../types";
import { outlineNodes, unavailable, type Parts } from "./parts";
import { rowCountsIn } from "./row-counts";

/** A handler must copy these to variables before SQL can use them. */
const ERROR_VALUES: Partial<Record<RunValue, readonly [variable: string, value: string]>> = {
  error: ["error_message", "SQLERRM"],
  "error-message": ["error_message", "SQLERRM"],
  "error-code": ["error_code", "SQLCODE"],
  "error-words": ["error_words", "REGEXP_REPLACE(SQLERRM, '[^[:alnum:][:space:]_]', '')"],
};
const OF_LAST_STATEMENT = /^(SQLID|SQLFOUND|SQLNOTFOUND|ACTIVITY_COUNT|LAST_QUERY_ID)$/;

const listed = (statements: readonly string[]): string =>
  indent((statements.length ? statements : ["NULL"]).map((sql) => `${closed(sql)};`).join("\n"));

const blockOf = (statements: readonly string[]): string => `BEGIN\n${listed(statements)}\nEND`;

/** A RETURN that ended only a procedure must not end the task. In EXECUTE IMMEDIATE it ends only that text. */
const isolated = (block: string, { isWhole }: Place): string =>
  isWhole || !/\bRETURN\b/i.test(block) ? block : `EXECUTE IMMEDIATE ${quoteLines(`\n${block};\n`)}`;

const schemaOf = ({ database, schema }: Scope): Name => [database, schema].filter((part) => !!part);

interface Place {
  readonly procedure: Name | null;
  readonly scope: Scope;
  /** Nothing of the task runs before or after it. */
  readonly isWhole: boolean;
  /** The declarations that the JavaScript handler around it needs. */
  readonly handler: Set<string> | null;
}

export class RemainderWriter {
  readonly blockers: Blocker[] = [];
  readonly warnings = new Set<string>();
  /** The statements that must run before all others. */
  private readonly opening = new Set<string>();
  /** The tables whose refresh has yet to be written, each with its last write. */
  private readonly pending: Map<Draft & Context, Step | undefined>;

  constructor(
    private readonly parts: Parts,
    private readonly drafts: readonly (Draft & Context)[],
  ) {
    const { steps } = parts.task;
    this.pending = new Map(
      drafts.map((draft) => [draft, steps.findLast((step) => parts.targetsOf(step).includes(draft.load.target))]),
    );
  }

  write(): string {
    const { outline, scope, location } = this.parts.task;
    const statements = this.list(outline, { procedure: null, scope, isWhole: true, handler: null });
    if (this.pending.size) this.blockers.push(unavailable("Its transaction ends inside an expression.", location));
    const all = [...this.opening, ...statements];
    const text = `\n${all.length === 1 && /^(DECLARE|BEGIN)\b/i.test(all.join()) ? all.join() : blockOf(all)};\n`;
    return `EXECUTE IMMEDIATE ${text.includes("$$") ? quoteLines(text) : `$$${text}$$`}`;
  }

  private list(nodes: readonly Outline[], outer: Place): string[] {
    const place = { ...outer, isWhole: outer.isWhole && nodes.length === 1 };
    return nodes.flatMap((node) => {
      if (node.kind === "statement") return this.statement(node, place);
      return node.kind === "try" ? this.attempt(node, place) : isolated(this.block(node, place), place);
    });
  }

  private statement(node: OutlineStatement, place: Place): string[] {
    const fate = this.parts.fateOf(node);
    if (fate === "opened") return this.opened(node, place);
    const actions = fate === "moved" ? this.parts.actionsOf(node) : [];
    const own = fate === "kept" ? [this.kept(node, place)] : actions.flatMap((step) => this.drains(step));
    return [...own, ...this.refreshes(node, actions)];
  }

  /** ALTER DYNAMIC TABLE … REFRESH is refused inside a transaction. */
  private refreshes({ closes }: OutlineStatement, moved: readonly Step[]): string[] {
    const due = [...this.pending].filter(([, last]) =>
      last?.kind === "dml" && last.transaction !== null ? last.transaction === closes : last && moved.includes(last),
    );
    for (const [draft] of due) this.pending.delete(draft);
    const names = due.flatMap(([{ helper, load, objects }]) => [
      ...(helper ? [helper.name] : []),
      objects.nameOf(load.target),
    ]);
    return names.length ? [`ALTER DYNAMIC TABLE ${names.map(sqlOf).join(", ")} REFRESH`] : [];
  }

  /** The streams must advance where they did, or the WHEN would stay true and later reads would see old rows. */
  private drains(step: Step): string[] {
    const { task, body } = this.parts;
    const { catalog } = body.objects;
    const branches = task.steps.some(({ summary }) => /^IF\b/i.test(summary));
    const streams = new Set(this.drafts.flatMap(({ load }) => load.streams));
    return [...streams].flatMap((stream) => {
      const consumers = catalog.consumersOf(stream, task).flatMap((access) => access.step ?? []);
      const isConsumed = !branches && consumers.some((other) => !other.inHandler && !this.parts.isGone(other));
      if (isConsumed || consumers.find((other) => this.parts.moves(other)) !== step) return [];
      const table = sqlOf([...task.name.slice(0, -1), plainIdentifier("TASK2DT_DRAIN")]);
      this.opening.add(`CREATE TEMPORARY TABLE IF NOT EXISTS ${table} (n INT)`);
      return [`INSERT INTO ${table} SELECT 1 FROM ${sqlOf(body.objects.nameOf(stream))} WHERE 0 = 1`];
    });
  }

  private opened(node: OutlineStatement, place: Place): string[] {
    const { procedure, sql, inner } = node;
    const refuse = (why: string): void => void this.blockers.push(unavailable(why, sql.locate(0)));
    if (!procedure) {
      if (/\bUSING\s*\([^$']*$/i.test(sql.text))
        refuse("It runs the write through EXECUTE IMMEDIATE with bind variables.");
      return this.list(inner, place);
    }
    const { name, declarations } = procedure;
    if (!declarations) refuse(`${idOf(name)} takes or hands back a value that is known only when the task runs.`);
    const scope = procedure.scope?.schema ? procedure.scope : place.scope;
    if (idOf(schemaOf(scope)) !== idOf(schemaOf(place.scope))) {
      if (place.isWhole) this.opening.add(`USE SCHEMA ${sqlOf(schemaOf(scope))}`);
      else refuse(`The names in ${idOf(name)} resolve in another schema than those of the statements around its call.`);
    }
    this.warnings.add(
      `${idOf(name)} is not edited, and the task no longer calls it. Any other call of it fails after the cutover.` +
        (procedure.scope ? " Its remaining statements run with the rights of the task's owner, not its own." : ""),
    );
    const statements = this.list(inner, { procedure: name, scope, handler: null, isWhole: place.isWhole });
    if (declarations?.length)
      return [isolated(`DECLARE\n${indent(declarations.join("\n"))}\n${blockOf(statements)}`, place)];
    const returns = inner.flatMap(outlineNodes).some((each) => each.kind === "try" && each.ending === "return");
    return returns && !place.isWhole ? [isolated(blockOf(statements), place)] : statements;
  }

  private block(node: Extract<Outline, { kind: "block" }>, outer: Place): string {
    const { text } = node.sql;
    const place = { ...outer, isWhole: false };
    const counts = rowCountsIn(node, this.parts);
    for (const user of counts.users) if (this.parts.fateOf(user) === "kept") this.countsRows(user);
    const edits = node.inner.flatMap((inner): Edit[] => {
      if (inner.kind !== "statement") return [];
      const { range } = inner;
      const fate = this.parts.fateOf(inner);
      if (!range) {
        if (fate === "moved" || fate === "opened")
          this.blockers.push(unavailable("The block uses the result of the moved write.", inner.sql.locate(0)));
        return [];
      }
      const statements = this.statement(inner, place);
      const before = /(\n?)([ \t]*)$/.exec(text.slice(Math.max(0, range.start - 200), range.start)) ?? [""];
      const margin = before[1] ? (before[2] ?? "") : "";
      const joined = (all: readonly string[]): string => indent(all.join(";\n"), margin).trimStart();
      if (fate === "kept")
        return statements.length > 1 ? [insertAt(range.end, joined(["", ...statements.slice(1)]))] : [];
      // A list of statements cannot be empty, so the first of one gives way to NULL.
      const start = range.start - before[0].length;
      const isSpare =
        !statements.length && text[range.end] === ";" && tokenize(text.slice(0, start)).at(-1)?.key === ";";
      return [isSpare ? replace({ start, end: range.end + 1 }, "") : replace(range, joined(statements) || "NULL")];
    });
    const trimmed = applyEdits(text, [...edits, ...counts.edits]);
    this.requireNoLastStatement(trimmed, node.sql.locate(0));
    const tokens = tokenize(trimmed);
    return dedent(trimmed.slice(tokens[0]?.start, tokens.findLast(({ key }) => key !== ";")?.end));
  }

  private attempt({ inner, handler, ending, location }: Extract<Outline, { kind: "try" }>, outer: Place): string[] {
    const place = { ...outer, isWhole: false };
    const declarations = new Set<string>();
    const [tried, caught] = [this.list(inner, place), this.list(handler, { ...place, handler: declarations })];
    if (!ending && tried.length + caught.length > 0) {
      const message = "A finally block, or a catch that decides what to run, has no equal in Snowflake Scripting.";
      this.blockers.push(unavailable(message, location));
    }
    if (!tried.length || (ending === "throw" && !caught.length)) return tried;
    const last = ending === "throw" ? ["RAISE"] : ending === "return" ? ["RETURN SQLERRM"] : [];
    this.warnings.add(
      "A catch becomes an EXCEPTION handler. It reports Snowflake's own error, not the text that the JavaScript threw or returned.",
    );
    return [
      `BEGIN\n${listed(tried)}\nEXCEPTION WHEN OTHER THEN\n${listed([...declarations, ...caught, ...last])}\nEND`,
    ];
  }

  private kept(node: OutlineStatement, { procedure, handler }: Place): string {
    const { sql, values } = node;
    this.requireNoLastStatement(sql.text, sql.locate(0));
    // In a block, a bare BEGIN would open another block.
    if (/^BEGIN(\s+WORK)?$/i.test(sql.text)) return "BEGIN TRANSACTION";
    if (!values) return dedent(sql.text);
    const edits = placeholdersIn(tokenize(sql.text)).flatMap(({ start, end, key }): Edit[] => {
      const meaning = values.get(String(key));
      const error = meaning && handler && ERROR_VALUES[meaning];
      if (error) handler.add(`LET ${error[0]} VARCHAR := ${error[1]}`);
      if (error) return [{ start, end, text: `:${error[0]}` }];
      const isCount = this.countsMovedRows(meaning);
      if (isCount) this.countsRows(node);
      const value = isCount ? "0" : meaning === "procedure-name" && procedure && quoteString(lastPart(procedure).value);
      if (!value) {
        const message = `A statement that stays needs ${sql.text.slice(start + 1, end)}, which only the JavaScript works out.`;
        this.blockers.push(...this.parts.cannotKeep(node, message));
        return [];
      }
      const isSpliced = sql.text.endsWith("' || ", start) && sql.text.startsWith(" || '", end);
      return [
        isSpliced ? { start: start - 5, end: end + 5, text: value.replace(/^'|'$/g, "") } : { start, end, text: value },
      ];
    });
    return dedent(applyEdits(sql.text, edits));
  }

  /** The count of a statement that stays is not 0, and Scripting cannot tell its inserts from its updates. */
  private countsMovedRows(meaning: RunValue | null | undefined): boolean {
    const { parts } = this;
    const isCounted = (node: Outline): boolean =>
      node.kind === "statement" && !!meaning?.includes(node.sql.text) && parts.fateOf(node) === "moved";
    return parts.nodes.some(isCounted);
  }

  /** A log of the run's course is worth keeping without its counts. One that records only the count is not. */
  private countsRows(node: OutlineStatement): void {
    const { parts } = this;
    const [logs, own] = [parts.logsOf(node), parts.actionsOf(node)];
    const hasMore = logs.every((log) =>
      parts.kept.some(([step, { targets }]) => targets.includes(log) && !own.includes(step)),
    );
    if (logs.length && hasMore) {
      const names = listOf(logs.map(({ name }) => idOf(name)));
      this.warnings.add(
        `The row counts in ${names} will be 0, since the task no longer writes those rows. The refresh history has them.`,
      );
    } else {
      const message = "A statement that stays needs the row count of the moved write, and a refresh gives none.";
      this.blockers.push(...parts.cannotKeep(node, message));
    }
  }

  private requireNoLastStatement(text: string, location: Step["location"]): void {
    const token = tokenize(text).find(({ key }) => OF_LAST_STATEMENT.test(key));
    if (token)
      this.blockers.push(
        unavailable(`What stays uses ${token.key}, which would be that of another statement.`, location),
      );
  }
}
