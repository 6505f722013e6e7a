/** Follows the values of a DML statement into the columns that it writes. */
import type { Identifier, Name } from "../../sql/names";
import { nameOfTarget } from "../../sql/sources";
import type { Assignment, Dml, Merge, Target } from "../../sql/tree";
import { Scope, type Relation } from "./queries";
import { link, type Flow } from "./slots";

type Objects = (name: Name) => Relation;

function store(column: Flow | undefined, value: Flow): void {
  if (!column) return;
  link(column, value);
  for (const slot of column.carriers) for (const input of value.reads) slot.inputs.add(input);
}

/** Without `names`, the values go to the table's columns in order. */
export function storeRow(table: Relation, names: readonly Identifier[] | null, values: readonly Flow[]): void {
  const byName = new Map(table.columns.map(({ name, flow }) => [name, flow]));
  const columns = names?.map((name) => byName.get(name.value) ?? table.discover?.(name));
  values.forEach((value, at) => store(columns ? columns[at] : table.columns[at]?.flow, value));
}

function assign(scope: Scope, table: Relation, assignments: readonly Assignment[]): void {
  const names = assignments.map(({ column }) => column);
  storeRow(
    table,
    names,
    assignments.map(({ value }) => scope.value(value)),
  );
}

function bindTarget(scope: Scope, target: Target, objects: Objects): Relation {
  const table = objects(target.name);
  scope.bind(nameOfTarget(target).value, table);
  return table;
}

function traceMerge(merge: Merge, scope: Scope, objects: Objects): void {
  scope.from(merge.using);
  const table = bindTarget(scope, merge.target, objects);
  scope.filter(merge.on);
  for (const { condition, action } of merge.clauses) {
    scope.condition(condition);
    if (action.kind === "update") assign(scope, table, action.assignments);
    if (action.kind === "insert")
      storeRow(
        table,
        action.columns,
        action.values.map((value) => scope.value(value)),
      );
  }
}

export const flowsOf = ({ columns }: Relation): Flow[] => columns.map(({ flow }) => flow);

/** Gives the rows of a table that the statement creates. */
export function traceStatement(statement: Dml, objects: Objects): Relation | null {
  const scope = new Scope(objects);
  switch (statement.kind) {
    case "create-table-as":
      return scope.query(statement.query);
    case "merge":
      traceMerge(statement, scope, objects);
      break;
    case "insert":
      storeRow(objects(statement.target.name), statement.columns, flowsOf(scope.query(statement.query)));
      break;
    case "multi-insert": {
      const rows = scope.query(statement.query);
      scope.bind(null, rows);
      for (const { condition, into } of statement.branches) {
        scope.condition(condition);
        for (const { target, columns, values } of into) {
          storeRow(objects(target.name), columns, values?.map((value) => scope.value(value)) ?? flowsOf(rows));
        }
      }
      break;
    }
    case "update":
    case "delete": {
      scope.from(statement.from);
      const table = bindTarget(scope, statement.target, objects);
      if (statement.kind === "update") assign(scope, table, statement.assignments);
      scope.filter(statement.where);
      break;
    }
    case "truncate":
      break;
  }
  return null;
}
