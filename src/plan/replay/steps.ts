/** A task's steps, and its WHEN, in the form that is replayed. */
import { without } from "../../catalog/ddl/options";
import { listedColumns } from "../../catalog/ddl/parameters";
import type { Column, Properties, Step, Task } from "../../catalog/types";
import { ctasHeader } from "../../sql/ctas-header";
import { parsedOrNull } from "../../sql/cursor";
import { constantOf, contains, isCall, isOperator, operand, unbracket } from "../../sql/expr/inspect";
import { parseName } from "../../sql/names";
import { parseExpression, parseQuery, parseStatement } from "../../sql/parse";
import type { Dml, Expr } from "../../sql/tree";
import { reachable } from "../../util/graph";
import type { Names } from "./names";
import type { ReplayAction, ReplayStep, Wait } from "./types";

type Verb = "insert" | "update" | "delete" | "replace";

/** A step with what decides whether it is replayed. */
export interface Candidate {
  readonly step: ReplayStep;
  readonly reads: readonly string[];
  readonly verbs: readonly Verb[];
  /** The columns that a CREATE TABLE lists. */
  readonly declares?: readonly Column[] | null;
}

function verbsOf(statement: Dml): Verb[] {
  if (statement.kind === "merge") return statement.clauses.map(({ action }) => action.kind);
  if (statement.kind === "update" || statement.kind === "delete") return [statement.kind];
  if (statement.kind === "truncate") return ["delete"];
  return [statement.kind === "create-table-as" || statement.overwrite ? "replace" : "insert"];
}

export type ReplayedDml = Pick<
  Extract<Step, { kind: "dml" }>,
  "statement" | "snippet" | "scope" | "transaction" | "summary"
>;

export function dmlOf(step: ReplayedDml, settings: Properties, names: Names): Candidate {
  const { statement, snippet, scope, transaction, summary } = step;
  const { sql, reads, writes } = names.statement(statement, snippet.text, scope);
  const verbs = verbsOf(statement);
  const cleans =
    !verbs.includes("insert") && statement.kind !== "create-table-as" && reads.every((id) => writes.includes(id));
  const streams = names.throughViews(reads).filter((id) => names.isStream(id));
  return {
    step: { kind: "dml", sql, settings, cleans, summary, writes, streams, transaction, stays: true },
    reads,
    verbs,
  };
}

function declaredColumns(sql: string, fallback: string | null): Column[] | null {
  const text = `${sql.replace(/[;\s]+$/, "")}\nAS SELECT 1`;
  const tree = parsedOrNull(parseStatement, text);
  return tree?.kind === "create-table-as" ? listedColumns(ctasHeader(text, tree), fallback) : null;
}

function candidate(action: ReplayAction, summary: string, writes: string[], verbs: Verb[]): Candidate {
  return { step: { ...action, summary, writes, streams: [], transaction: null, stays: true }, reads: [], verbs };
}

/** The steps that change a table, each with the session's parameters as they are when it runs. */
export function writesOf(task: Task, names: Names): Candidate[] {
  let settings = task.properties;
  return task.steps.flatMap((step): Candidate[] => {
    if (step.inHandler) return [];
    if (step.kind === "session") settings = { ...without(settings, step.unset), ...step.parameters };
    if (step.kind === "dml") return [dmlOf(step, settings, names)];
    if (step.kind === "load") return [candidate({ kind: "load" }, step.summary, [names.idOf(step.target)], ["insert"])];
    if (step.kind !== "drop" && (step.kind !== "declare" || (step.ifNotExists && !step.temporary))) return [];
    const emptied = candidate({ kind: "empty" }, step.summary, [names.idOf(step.target)], ["replace"]);
    if (step.kind !== "declare" || !step.plain) return [emptied];
    return [{ ...emptied, declares: declaredColumns(step.sql, names.catalog.collationAt(step.target.name)) }];
  });
}

/** Those that the tables' rows depend on: their writers, the writers of what those read, and so on. */
export function feeding(tables: readonly string[], candidates: readonly Candidate[], names: Names): Set<Candidate> {
  const writers = (ids: readonly string[]) =>
    candidates.filter(({ step }) => step.writes.some((id) => ids.includes(id)));
  return reachable(writers(tables), ({ reads }) => writers(names.tablesUnder(reads)));
}

/** What is replayed of a step that does not run as written. */
export function reduced({ step }: Candidate, kind: "load" | "consume", writes: string[], streams: string[]): Candidate {
  const { summary, transaction } = step;
  return { step: { kind, summary, writes, streams, transaction, stays: true }, reads: [], verbs: [] };
}

/** The chosen steps, and in the place of each other one the move of the offsets that they would see. */
export function only(chosen: ReadonlySet<Candidate>, candidates: readonly Candidate[]): Candidate[] {
  const read = new Set([...chosen].flatMap(({ step }) => step.streams));
  return candidates.flatMap((each) => {
    if (chosen.has(each)) return [each];
    const streams = each.step.streams.filter((id) => read.has(id));
    return streams.length ? [reduced(each, "consume", [], streams)] : [];
  });
}

const isStreamTest = (expr: Expr): boolean => isCall(expr, "SYSTEM$STREAM_HAS_DATA");

/** The terms of WHEN that AND and OR join, with `= TRUE` taken off. */
function foldWhen<Result>(
  task: Task,
  term: (expr: Expr | null) => Result,
  join: (all: boolean, of: Result[]) => Result,
): Result {
  const fold = (given: Expr): Result => {
    const expr = unbracket(given);
    if (isOperator(expr, "AND", "OR")) return join(isOperator(expr, "AND"), expr.args.map(fold));
    return isOperator(expr, "=") && constantOf(operand(expr, 1)) === true ? fold(operand(expr)) : term(expr);
  };
  const condition = parsedOrNull(parseExpression, task.when ?? "TRUE");
  return condition ? fold(condition) : term(null);
}

function joined(all: boolean, waits: readonly Wait[]): Wait {
  const of = waits.filter((wait) => wait !== true);
  return !of.length || (!all && of.length < waits.length) ? true : { all, of };
}

/**
 * What the task waits for, among the streams that it reads. A false WHEN earlier in the graph skips it too. A body
 * that the catalog accepts has an IF around its DML only to skip an empty batch.
 */
export function waitOf(task: Task, ancestors: readonly Task[], steps: readonly Candidate[], names: Names): Wait {
  const streams = [...new Set(steps.flatMap(({ step }) => step.streams))];
  const whenOf = (owner: Task): Wait =>
    foldWhen<Wait>(
      owner,
      (expr) => {
        const name =
          expr && isStreamTest(expr) && expr.args.length ? parseName(String(constantOf(operand(expr)))) : null;
        const id = name && names.resolve(name, owner.scope);
        return id && streams.includes(id) ? id : true;
      },
      joined,
    );
  const guarded = task.steps.some(({ summary }) => /^IF\b/i.test(summary));
  return joined(true, [...[task, ...ancestors].map(whenOf), guarded ? joined(false, streams) : true]);
}

/** The WHEN, where it can be false for another reason than a stream with no rows. */
export function whenCheck(task: Task): Candidate[] {
  const decides = foldWhen<boolean>(
    task,
    (expr) => expr !== null && constantOf(expr) !== true && !contains(expr, isStreamTest),
    (all, of) => (all ? of.some(Boolean) : of.every(Boolean)),
  );
  return decides ? [candidate({ kind: "check", query: null }, `WHEN ${task.when}`, [], [])] : [];
}

/** Each RAISE outside a handler. Its condition is known where it follows a short IF directly. */
export function raisesOf(task: Task, names: Names): Candidate[] {
  return task.steps.flatMap(({ kind, summary, inHandler }, at): Candidate[] => {
    if (kind !== "procedural" || inHandler || !/^(RAISE|throw)\b/i.test(summary)) return [];
    const condition = /^IF\s*(\(.*\))(?:\s*THEN)?$/i.exec(task.steps[at - 1]?.summary ?? "")?.[1];
    const tree = /\bSELECT\b/i.test(condition ?? "") ? parsedOrNull(parseQuery, `SELECT ${condition}`) : null;
    const resolved = tree && names.statement(tree, `SELECT ${condition}`, task.scope);
    const check = candidate({ kind: "check", query: resolved?.sql ?? null }, summary, [], []);
    return [{ ...check, reads: resolved?.reads ?? [] }];
  });
}
