/** The tables that a body makes itself. Temporary ones, and those that it drops again, live only for one run. */
import { listedColumns } from "../../catalog/ddl/parameters";
import type { Catalog, Relation, Step } from "../../catalog/types";
import { columnsOf } from "../../ir/columns";
import { empties, type CreatedTable } from "../../normalize/load";
import { ctasHeader } from "../../sql/ctas-header";
import { parseStatement } from "../../sql/parse";
import type { CreateTableAs } from "../../sql/tree";
import { tablesRead, targetsOf } from "../../sql/walk";
import { isDdl, tableUses } from "./work-tables";

export type DmlStep = Extract<Step, { kind: "dml" }>;
export type Declaration = Extract<Step, { kind: "declare" }>;

/** A table that the body makes, and the step that fills it. */
export interface Made extends CreatedTable {
  /** It lives only for one run. */
  readonly temporary: boolean;
  /** It is a work table that the input defines, and `columns` are those of its definition. */
  readonly lasting?: boolean;
}

/** What the step, with the empty CREATE before it, makes of its target. Null if it makes no table. */
function headerOf({ snippet, statement }: DmlStep, declaration: Declaration | undefined) {
  if (statement.kind === "create-table-as") return ctasHeader(snippet.text, statement);
  if (statement.kind !== "insert" || !declaration?.plain || declaration.ifNotExists || statement.deleting) return null;
  if (!declaration.temporary && !tablesRead(statement.query).length) return null;
  const create = `${declaration.sql} AS SELECT 1`;
  const header = ctasHeader(create, parseStatement(create) as CreateTableAs);
  const declared = new Set(header.columns?.map(({ name }) => name.value));
  return (statement.columns ?? []).every(({ value }) => declared.has(value)) ? header : null;
}

const isMaking = (step: Step): boolean =>
  step.kind === "declare" || (step.kind === "dml" && step.statement.kind === "create-table-as");

export class Scratch {
  private readonly tables = new Set<Relation>();
  private readonly made = new Map<Step, Made>();
  /** The statements that empty a work table, and the DROPs and CREATEs that have become part of a later statement. */
  private readonly absorbed = new Set<Step>();

  constructor(steps: readonly Step[], work: ReadonlySet<Relation>, catalog: Catalog) {
    for (const [table, uses] of work.size ? tableUses(steps, catalog) : []) {
      if (!work.has(table)) continue;
      const made = { columns: columnsOf(table, catalog), hasPolicy: false, temporary: true, lasting: true };
      const isDefined = !uses.some(({ step }) => isDdl(step));
      for (const [index, { kind, step }] of uses.entries()) {
        const starts = kind === "fill" && (uses[index - 1]?.kind ?? "empty") === "empty";
        if (step.kind === "dml" && empties(step.statement)) this.absorbed.add(step);
        else if (starts && isDefined) this.made.set(step, made);
      }
    }
    if (!steps.some(isMaking)) return;
    const empty = new Map<Relation, Declaration>();
    const gone = new Map<Relation, Step>();
    for (const [index, step] of steps.entries()) {
      if (step.kind === "declare" && !(step.ifNotExists && empty.has(step.target))) empty.set(step.target, step);
      if (step.kind === "drop" && !step.inHandler && !empty.delete(step.target)) gone.set(step.target, step);
      if (step.kind === "load") empty.delete(step.target);
      if (step.kind !== "dml") continue;
      const tree = step.statement;
      const targets = targetsOf(tree).map(({ name }) => catalog.resolve(name, step.scope));
      const [target] = targets;
      if (!target) continue;
      const [declaration, drop] = [empty.get(target), gone.get(target)];
      // To empty a temporary table that was just declared changes nothing, and makes sure of one that may have existed.
      if (declaration?.temporary && empties(tree) && !this.tables.has(target)) {
        empty.set(target, { ...declaration, ifNotExists: false });
        this.absorbed.add(step);
        continue;
      }
      for (const each of targets) for (const pending of [empty, gone]) pending.delete(each);
      const header = headerOf(step, declaration);
      if (!header) continue;
      const temporary =
        header.temporary ||
        work.has(target) ||
        steps.slice(index).some((later) => later.kind === "drop" && later.target === target);
      if (!temporary && !drop && !header.replace) continue;
      const columns = listedColumns(header, catalog.collationAt(target.name));
      this.made.set(step, { columns, hasPolicy: header.hasPolicy, temporary });
      if (temporary) this.tables.add(target);
      else for (const part of [drop, tree.kind === "insert" && declaration]) if (part) this.absorbed.add(part);
    }
  }

  /** The step only empties, drops or declares a table, and needs no place of its own in the conversion. */
  accountsFor(step: Step): boolean {
    return (
      this.absorbed.has(step) || ((step.kind === "drop" || step.kind === "declare") && this.tables.has(step.target))
    );
  }

  madeBy(step: Step): Made | undefined {
    return this.made.get(step);
  }
}
