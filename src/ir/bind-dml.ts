/** Resolves the names of a statement on one table, and gives it the form of a MERGE. */
import type { Column } from "../catalog/types";
import { column, notTrue, NULL, TRUE } from "../sql/expr/build";
import { conjuncts } from "../sql/expr/inspect";
import { idOf, storedIdentifier, type Identifier } from "../sql/names";
import { nameOfTarget } from "../sql/sources";
import type { Range } from "../sql/tokens";
import type { Assignment, Delete, Expr, FromItem, InsertInto, Merge, MultiInsert, Target, Update } from "../sql/tree";
import type { Binder } from "./bind";
import { blockOver, blocksOf, itemOf } from "./blocks";
import { insertColumns, isDefaultKeyword } from "./insert-columns";
import { addQuery, register } from "./registry";
import { columnNames, columnRefs, isOpen, type Visible } from "./scope";
import { starredIn } from "./stars";
import { TARGET, type BoundDml, type Clause, type FromInput, type TableInput } from "./tree";

/** The binder's first input is the target. Its columns are unknown where the statement itself creates it. */
export class DmlBinder {
  private readonly columns: readonly Column[] | null;
  private readonly target: FromInput & { readonly source: TableInput };

  constructor(
    private readonly binder: Binder,
    { relation, name, columns }: Pick<TableInput, "relation" | "name" | "columns">,
  ) {
    this.columns = columns;
    const source = { kind: "table", relation, name, columns, stream: null } as const;
    this.target = { id: TARGET, source, alias: null, join: ",", on: null, item: undefined, written: undefined };
    register(binder.inputs, this.target);
  }

  private clause(action: Clause["action"], at: Range, values: Clause["values"] = new Map(), condition = TRUE): Clause {
    const { start, end, text } = this.binder.place(at);
    return { action, condition, values, start, end, text };
  }

  /** A value that is written as DEFAULT is left out, as if its column were not listed. */
  private inserted(names: readonly Identifier[], values: readonly Expr[], at: Range): Map<string, Expr> {
    if (values.length !== names.length && !this.binder.incomplete) {
      const message = `It gives ${values.length} values for ${names.length} columns of ${idOf(this.target.source.name)}, so the input's definitions are not those that it runs against.`;
      this.binder.gap("missing-definition", message, at);
    }
    const given = new Map<string, Expr>();
    names.forEach((name, index) => {
      const value = values[index] ?? NULL;
      if (!isDefaultKeyword(value)) given.set(name.value, value);
    });
    return given;
  }

  private assigned(assignments: readonly Assignment[], scope: readonly Visible[]): Map<string, Expr> {
    const reset = assignments.find(({ value }) => isDefaultKeyword(value));
    if (reset) this.binder.gap("unrecognised-shape", "The UPDATE sets a column back to its default.", reset);
    return new Map(assignments.map(({ column, value }) => [column.value, this.binder.expr(value, scope)]));
  }

  /** The target, and the one item of USING or FROM. */
  private scope(target: Target, from: readonly FromItem[]): { own: Visible; source: Visible | undefined } {
    const [source, ...others] = this.binder.from(from);
    this.binder.omitted.inputs.push(...others.map(({ input }) => input));
    if (others.length)
      this.binder.gap("unrecognised-shape", "USING is followed by a join, not by a subquery.", from[1] ?? target);
    const name = nameOfTarget(target);
    return { own: { input: { ...this.target, alias: name }, name }, source };
  }

  /** `INSERT INTO target (listed) <source>`, by position. */
  insert(source: FromInput, listed: readonly Identifier[] | null, at: Range): BoundDml {
    const { binder } = this;
    if (isOpen(source)) {
      binder.incomplete = true;
      binder.gap("unrecognised-shape", "Its * covers a table whose columns are not in the input.", at);
    }
    binder.usesUnnamed(at, blocksOf(source).flatMap(starredIn));
    const names = this.columns ? insertColumns(listed, this.columns) : (listed ?? columnNames(source));
    const values = binder.incomplete ? names.map((name) => column(name)) : columnRefs(source);
    const clauses = [this.clause("insert", at, this.inserted(names, values, at))];
    return { verb: "insert", target: this.target, source, on: null, clauses };
  }

  /** One INTO of INSERT FIRST or INSERT ALL, as `INSERT INTO target SELECT values FROM (query) WHERE conditions`. */
  insertInto(tree: MultiInsert, into: InsertInto): BoundDml {
    const { binder } = this;
    const index = tree.branches.findIndex((branch) => branch.into.includes(into));
    const own = tree.branches[index]?.condition;
    // Under FIRST, and in the ELSE, a row gets here only if no earlier WHEN was true of it.
    const earlier = tree.first || !own ? tree.branches.slice(0, index).flatMap(({ condition }) => condition ?? []) : [];
    const rows = binder.add(binder.subquery(tree.query));
    const bind = (expr: Expr): Expr => binder.expr(expr, [{ input: rows, name: null }]);
    const where = [...earlier.map(notTrue), ...(own ? [own] : [])].flatMap(conjuncts).map(bind);
    const names = insertColumns(into.columns, this.columns ?? []);
    const values = into.values
      ? this.inserted(names, into.values.map(bind), into)
      : this.insert(rows, names, into).clauses[0]?.values;
    const items = [...(values ?? [])].map(([name, value]) => itemOf(storedIdentifier(name), value));
    const source = addQuery(binder.inputs, [blockOver([rows], items, { where })]);
    return this.insert(source, columnNames(source), into);
  }

  merge(tree: Merge): BoundDml {
    const { binder } = this;
    const { own, source } = this.scope(tree.target, tree.using);
    const incoming = source ? [source] : [];
    const all = (): readonly Identifier[] => insertColumns(null, this.columns ?? []);
    const clauses = tree.clauses.map((clause) => {
      const { action, matched } = clause;
      const scope = matched ? [own, ...incoming] : incoming;
      const bind = (expr: Expr): Expr => binder.expr(expr, scope);
      const condition = clause.condition ? bind(clause.condition) : TRUE;
      if (action.kind === "delete") return this.clause("delete", clause, undefined, condition);
      let values: Clause["values"];
      if (action.byName) {
        binder.usesUnnamed(action, source ? columnRefs(source.input) : []);
        const namesakes = all().map((name) => binder.expr(column(name), incoming));
        values = this.inserted(all(), namesakes, action);
      } else if (action.kind === "insert")
        values = this.inserted(action.columns ?? all(), action.values.map(bind), action);
      else values = this.assigned(action.assignments, scope);
      return this.clause(action.kind, clause, values, condition);
    });
    const on = conjuncts(binder.expr(tree.on, [own, ...incoming]));
    return { verb: "merge", target: own.input, source: source?.input ?? null, on, clauses };
  }

  updateOrDelete(tree: Update | Delete): BoundDml {
    const { own, source } = this.scope(tree.target, tree.from);
    const scope = source ? [own, source] : [own];
    const values = tree.kind === "update" ? this.assigned(tree.assignments, scope) : undefined;
    const on = conjuncts(tree.where).map((condition) => this.binder.expr(condition, scope));
    const clauses = [this.clause(tree.kind, tree, values)];
    return { verb: tree.kind, target: own.input, source: source?.input ?? null, on, clauses };
  }
}
