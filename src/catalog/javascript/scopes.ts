import { ts } from "ts-morph";
import type { JsRun } from "./run";
import { UNDEFINED, UNKNOWN, type JsCell, type JsScope, type JsValue } from "./values";

export function innerScope(parent: JsScope | null): JsScope {
  return { cells: new Map(), parent };
}

export function declare(run: JsRun, scope: JsScope, name: string, value: JsValue): void {
  scope.cells.set(name, run.memory.cell(value));
}

/** A name that nothing declares is a global, which assigning to it creates. */
export function cellOf(scope: JsScope, name: string): JsCell {
  const cell = scope.cells.get(name);
  if (cell) return cell;
  if (scope.parent) return cellOf(scope.parent, name);
  // A global exists from the start, wherever it is first named.
  const global = { value: UNKNOWN, number: -1 };
  scope.cells.set(name, global);
  return global;
}

export function namesIn(binding: ts.BindingName): string[] {
  if (ts.isIdentifier(binding)) return [binding.text];
  return binding.elements.flatMap((element) => (ts.isOmittedExpression(element) ? [] : namesIn(element.name)));
}

export function isBlockScoped(list: ts.VariableDeclarationList): boolean {
  return (list.flags & ts.NodeFlags.BlockScoped) !== 0;
}

/** `var` and function declarations hold throughout their function, wherever in it they stand. */
export function hoist(run: JsRun, scope: JsScope, node: ts.Node): void {
  node.forEachChild((child) => {
    if (ts.isExpressionStatement(child)) return;
    let names: string[] = [];
    if (ts.isVariableDeclarationList(child) && !isBlockScoped(child)) {
      names = child.declarations.flatMap((declaration) => namesIn(declaration.name));
    } else if (ts.isFunctionDeclaration(child)) names = child.name ? [child.name.text] : [];
    else if (!ts.isExpression(child)) hoist(run, scope, child);
    for (const name of names) if (!scope.cells.has(name)) declare(run, scope, name, UNDEFINED);
  });
}
