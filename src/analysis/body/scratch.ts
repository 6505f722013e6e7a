/** The tables that live only for one run: temporary ones, and those that the body makes and then drops. */
import type { Catalog, Relation, Step, Task } from "../../catalog/types";
import type { Dml } from "../../sql/tree";
import { restated, textOf, type Sql } from "./sql";

export type DmlStep = Extract<Step, { kind: "dml" }>;

export class Scratch {
  private readonly tables = new Set<Relation>();
  /** The step that fills each, with the CREATE that came before it if that is an INSERT. */
  private readonly fillers = new Map<Step, string | null>();

  constructor({ steps }: Task, catalog: Catalog) {
    const empty = new Map<Relation, string>();
    for (const [index, step] of steps.entries()) {
      if (step.kind === "declare") empty.set(step.target, step.sql);
      if (step.kind !== "dml" || step.statement.kind === "multi-insert") continue;
      const { statement } = step;
      const target = catalog.resolve(statement.target.name, step.scope);
      const dropped = (): boolean =>
        steps.slice(index).some((later) => later.kind === "drop" && later.target === target);
      const declaration = statement.kind === "insert" && !statement.columns ? empty.get(target) : undefined;
      empty.delete(target);
      if (declaration !== undefined || (statement.kind === "create-table-as" && (statement.temporary || dropped()))) {
        this.tables.add(target);
        this.fillers.set(step, declaration ?? null);
      }
    }
  }

  holds(relation: Relation): boolean {
    return this.tables.has(relation);
  }

  isFilledBy(step: Step): boolean {
    return this.fillers.has(step);
  }

  /** The step's statement. An INSERT into a table that was declared empty is the CREATE TABLE AS of the two. */
  statementOf(step: DmlStep): Sql<Dml> {
    const { snippet, statement: tree } = step;
    const declaration = this.fillers.get(step);
    const sql = { snippet, tree };
    return declaration && tree.kind === "insert" ? restated(sql, `${declaration} AS\n${textOf(sql, tree.query)}`) : sql;
  }
}
