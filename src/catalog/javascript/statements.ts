import { ts } from "ts-morph";
import { attempt, branch, destination, loop, NORMAL, repeat } from "./control";
import { assign, evaluate, unfollowed } from "./expressions";
import { guarded, testOf } from "./guards";
import { operate } from "./operators";
import type { Completion, JsRun } from "./run";
import { cellOf, declare, innerScope, isBlockScoped, namesIn } from "./scopes";
import {
  contentsOf,
  isTruthy,
  memberOf,
  standingFor,
  UNDEFINED,
  UNKNOWN,
  valueOf,
  type JsScope,
  type JsValue,
} from "./values";

export function runStatements(run: JsRun, scope: JsScope, statements: readonly ts.Statement[]): Completion {
  for (const node of statements) {
    if (ts.isVariableStatement(node)) declareAll(run, scope, node.declarationList);
    if (ts.isFunctionDeclaration(node) && node.name) {
      run.memory.set(cellOf(scope, node.name.text), { kind: "function", node, scope });
    }
  }
  for (const node of statements) {
    const result = runStatement(run, scope, node);
    if (result.ending !== "normal") return result;
  }
  return NORMAL;
}

/** Gives a declared name, or each name of a pattern, its value. */
export function bind(run: JsRun, scope: JsScope, name: ts.BindingName, value: JsValue): void {
  if (ts.isIdentifier(name)) return run.memory.set(cellOf(scope, name.text), value);
  name.elements.forEach((element, index) => {
    if (ts.isOmittedExpression(element)) return;
    const property = element.propertyName ?? element.name;
    const key = ts.isArrayBindingPattern(name) ? String(index) : ts.isIdentifier(property) ? property.text : null;
    bind(run, scope, element.name, memberOf(value, element.dotDotDotToken || element.initializer ? null : key));
  });
}

function declareAll(run: JsRun, scope: JsScope, list: ts.VariableDeclarationList): void {
  if (!isBlockScoped(list)) return;
  for (const name of list.declarations.flatMap((each) => namesIn(each.name))) declare(run, scope, name, UNDEFINED);
}

function initialise(run: JsRun, scope: JsScope, list: ts.VariableDeclarationList): void {
  for (const { name, initializer } of list.declarations) {
    if (initializer) bind(run, scope, name, evaluate(run, scope, initializer));
  }
}

function runStatement(run: JsRun, scope: JsScope, node: ts.Statement): Completion {
  run.step();
  if (ts.isBlock(node)) return runStatements(run, innerScope(scope), node.statements);
  if (ts.isIfStatement(node)) return runIf(run, scope, node);
  if (ts.isTryStatement(node)) return runTry(run, scope, node);
  if (ts.isSwitchStatement(node)) return runSwitch(run, innerScope(scope), node);
  if (ts.isForOfStatement(node) || ts.isForInStatement(node)) return runForEach(run, scope, node);
  if (ts.isForStatement(node) || ts.isWhileStatement(node) || ts.isDoStatement(node)) {
    return runLoop(run, innerScope(scope), node);
  }
  if (ts.isReturnStatement(node) || ts.isThrowStatement(node)) {
    const value = node.expression ? evaluate(run, scope, node.expression) : UNDEFINED;
    if (!run.inHandler && (ts.isThrowStatement(node) || (run.depth === 0 && node.expression))) {
      run.note("incidental", node);
    }
    return { ending: ts.isReturnStatement(node) ? "return" : "throw", value };
  }
  if (ts.isBreakOrContinueStatement(node) && !node.label) {
    return { ...NORMAL, ending: ts.isBreakStatement(node) ? "break" : "continue" };
  }
  if (ts.isExpressionStatement(node)) evaluate(run, scope, node.expression);
  else if (ts.isVariableStatement(node)) initialise(run, scope, node.declarationList);
  else if (!ts.isFunctionDeclaration(node) && !ts.isEmptyStatement(node)) {
    unfollowed(run, node);
    if (ts.isLabeledStatement(node) || ts.isWithStatement(node)) runStatement(run, scope, node.statement);
  }
  return NORMAL;
}

function runIf(run: JsRun, scope: JsScope, node: ts.IfStatement): Completion {
  const value = evaluate(run, scope, node.expression);
  const [test, rows] = [isTruthy(value), testOf(value)];
  const path = (taken: ts.Statement | undefined) => () => (taken ? runStatement(run, scope, taken) : NORMAL);
  const paths = [path(node.thenStatement), path(node.elseStatement)] as const;
  if (test === null) return (rows && guarded(run, node, rows, paths)) ?? branch(run, node, paths);
  return paths[test ? 0 : 1]();
}

function runTry(run: JsRun, scope: JsScope, { tryBlock, catchClause, finallyBlock }: ts.TryStatement): Completion {
  const block = () => runStatement(run, scope, tryBlock);
  const result = !catchClause
    ? block()
    : attempt(run, catchClause, block, () => {
        const inner = innerScope(scope);
        const error = catchClause.variableDeclaration;
        const value = error && ts.isIdentifier(error.name) ? standingFor("error") : UNKNOWN;
        for (const name of error ? namesIn(error.name) : []) declare(run, inner, name, value);
        return runStatement(run, inner, catchClause.block);
      });
  if (!finallyBlock) return result;
  // Snowflake Scripting has nothing that runs both after a failure and without one.
  const always = { location: run.body.locate(finallyBlock.getStart()), ending: null };
  const last = run.inTry(always, false, () => runStatement(run, scope, finallyBlock));
  return last.ending === "normal" ? result : last;
}

function runSwitch(run: JsRun, scope: JsScope, node: ts.SwitchStatement): Completion {
  const subject = evaluate(run, scope, node.expression);
  const { clauses } = node.caseBlock;
  const from = (index: number) => () =>
    destination(run, "break", () =>
      runStatements(run, scope, index < 0 ? [] : clauses.slice(index).flatMap((clause) => clause.statements)),
    );
  const paths: (() => Completion)[] = [];
  const certain = clauses.findIndex((clause, index) => {
    if (!ts.isCaseClause(clause)) return false;
    const matches = isTruthy(operate("===", subject, evaluate(run, scope, clause.expression), clause.pos));
    if (matches === null) paths.push(from(index));
    return matches === true;
  });
  const last = from(certain < 0 ? clauses.findIndex(ts.isDefaultClause) : certain);
  return paths.length === 0 ? last() : branch(run, node, [...paths, last]);
}

function runBody(run: JsRun, scope: JsScope, node: ts.IterationStatement): Completion {
  return destination(run, "continue", () => runStatement(run, scope, node.statement));
}

function runLoop(run: JsRun, scope: JsScope, node: ts.ForStatement | ts.WhileStatement | ts.DoStatement): Completion {
  const { initializer, condition, incrementor } = ts.isForStatement(node)
    ? node
    : { initializer: undefined, condition: node.expression, incrementor: undefined };
  if (initializer && ts.isVariableDeclarationList(initializer)) {
    declareAll(run, scope, initializer);
    initialise(run, scope, initializer);
  } else if (initializer) evaluate(run, scope, initializer);

  let tests = 0;
  const proceed = () =>
    !condition || (ts.isDoStatement(node) && tests++ === 0) || isTruthy(evaluate(run, scope, condition));
  return loop(run, node, proceed, () => {
    const result = runBody(run, scope, node);
    if (incrementor && result.ending === "normal") evaluate(run, scope, incrementor);
    return result;
  });
}

function runForEach(run: JsRun, outer: JsScope, node: ts.ForOfStatement | ts.ForInStatement): Completion {
  const subject = evaluate(run, outer, node.expression);
  const round = (item: JsValue) => {
    const scope = innerScope(outer);
    const { initializer } = node;
    if (ts.isVariableDeclarationList(initializer)) {
      declareAll(run, scope, initializer);
      for (const { name } of initializer.declarations) bind(run, scope, name, item);
    } else assign(run, scope, initializer, item);
    return runBody(run, scope, node);
  };
  const contents = contentsOf(subject);
  if (contents.kind !== "list") {
    repeat(run, node, () => round(ts.isForOfStatement(node) ? memberOf(subject, null) : UNKNOWN));
    return NORMAL;
  }
  const index = run.memory.cell(valueOf(0, node.pos));
  const proceed = () => isTruthy(operate("<", index.value, memberOf(subject, "length"), node.pos));
  return loop(run, node, proceed, () => {
    const key = index.value.kind === "primitive" ? String(index.value.value) : null;
    run.memory.set(index, operate("+", index.value, valueOf(1, node.pos), node.pos));
    if (ts.isForOfStatement(node)) return round(memberOf(subject, key));
    return round(key === null ? UNKNOWN : valueOf(key, node.pos));
  });
}
