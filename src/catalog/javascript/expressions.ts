import { ts } from "ts-morph";
import { evaluateCall, lose } from "./calls";
import { branch, NORMAL } from "./control";
import { compared } from "./guards";
import { operate } from "./operators";
import type { JsRun } from "./run";
import { cellOf } from "./scopes";
import { addends, piecesOf, summaryOf } from "./syntax";
import {
  anyOf,
  concat,
  constantOf,
  contentsOf,
  isTruthy,
  memberOf,
  standingFor,
  textOf,
  UNKNOWN,
  valueOf,
  type JsScope,
  type JsValue,
  type JsText,
} from "./values";

type Access = ts.PropertyAccessExpression | ts.ElementAccessExpression;
type Binary = ts.BinaryExpression;
type Unary = ts.PrefixUnaryExpression | ts.PostfixUnaryExpression;

const KEYWORDS = new Map<ts.SyntaxKind, JsValue>([
  [ts.SyntaxKind.TrueKeyword, valueOf(true, 0)],
  [ts.SyntaxKind.FalseKeyword, valueOf(false, 0)],
  [ts.SyntaxKind.NullKeyword, valueOf(null, 0)],
]);

/** These reach variables by name, or run text as code, so nothing that uses them can be followed. */
const BEYOND_READING = new Set(["eval", "Function", "globalThis"]);

export function evaluate(run: JsRun, scope: JsScope, node: ts.Expression): JsValue {
  run.step();
  const of = (inner: ts.Expression) => evaluate(run, scope, inner);
  if (ts.isIdentifier(node) && !BEYOND_READING.has(node.text)) {
    const { value } = cellOf(scope, node.text);
    return value.kind === "unknown" ? { ...value, name: node.text } : value;
  }
  if (ts.isStringLiteralLike(node)) return { kind: "text", parts: piecesOf(node) };
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) return evaluateCall(run, scope, node);
  if (ts.isBinaryExpression(node)) return evaluateBinary(run, scope, node);
  if (ts.isObjectLiteralExpression(node)) return evaluateObject(run, scope, node);
  if (ts.isNumericLiteral(node)) return valueOf(Number(node.text), node.pos);
  if (ts.isRegularExpressionLiteral(node)) return { kind: "pattern", literal: node.text };
  if (ts.isParenthesizedExpression(node)) return of(node.expression);
  if (ts.isFunctionExpression(node) || ts.isArrowFunction(node)) return { kind: "function", node, scope };
  if (ts.isTemplateExpression(node)) {
    const literal = (part: ts.TemplateLiteralToken): JsText => ({ kind: "text", parts: piecesOf(part) });
    const spans = node.templateSpans.flatMap((span) => [textOf(of(span.expression), span.pos), literal(span.literal)]);
    return concat([literal(node.head), ...spans]);
  }
  if (isAccess(node) && node.getText() === "Object.keys(this)[0]") return standingFor("procedure-name");
  if (isAccess(node)) return memberOf(of(node.expression), keyOf(run, scope, node));
  if (ts.isArrayLiteralExpression(node)) return evaluateArray(run, scope, node);
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) return evaluateUnary(run, scope, node);
  if (ts.isConditionalExpression(node)) {
    const test = isTruthy(of(node.condition));
    return choose(run, node, test, [() => of(node.whenTrue), () => of(node.whenFalse)]);
  }
  if (ts.isTypeOfExpression(node)) {
    const constant = constantOf(of(node.expression));
    return constant ? valueOf(typeof constant.value, node.pos) : UNKNOWN;
  }
  // `Object.keys(this)[0]` is how a procedure learns its own name. Any other use of `this` could reach `snowflake`.
  if (node.kind === ts.SyntaxKind.ThisKeyword && node.parent.getText() === "Object.keys(this)") return UNKNOWN;
  return KEYWORDS.get(node.kind) ?? unfollowed(run, node);
}

export function unfollowed(run: JsRun, node: ts.Node): JsValue {
  run.note("procedural", node, `JavaScript that is not followed: ${summaryOf(node)}`);
  return UNKNOWN;
}

export function isAccess(node: ts.Node): node is Access {
  return ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
}

export function keyOf(run: JsRun, scope: JsScope, node: Access): string | null {
  if (ts.isPropertyAccessExpression(node)) return node.name.text;
  const constant = constantOf(evaluate(run, scope, node.argumentExpression));
  return constant && String(constant.value);
}

export function assign(run: JsRun, scope: JsScope, target: ts.Expression, value: JsValue): JsValue {
  if (ts.isIdentifier(target)) run.memory.set(cellOf(scope, target.text), value);
  else if (!isAccess(target)) unfollowed(run, target);
  else {
    const object = evaluate(run, scope, target.expression);
    const key = keyOf(run, scope, target);
    const contents = contentsOf(object);
    if (object.kind === "reference" && contents.kind === "record" && key !== null) {
      run.memory.set(object.cell, { kind: "record", fields: new Map(contents.fields).set(key, value) });
    } else if (object.kind === "reference" && contents.kind === "list" && key === String(contents.items.length)) {
      run.memory.set(object.cell, { kind: "list", items: [...contents.items, value] });
    } else lose(run, target, [object, value]);
  }
  return value;
}

function choose(run: JsRun, node: ts.Node, test: boolean | null, [yes, no]: [() => JsValue, () => JsValue]): JsValue {
  if (test !== null) return test ? yes() : no();
  const paths = [yes, no].map((path) => () => ({ ...NORMAL, value: path() }));
  return branch(run, node, paths).value;
}

function evaluateArray(run: JsRun, scope: JsScope, node: ts.ArrayLiteralExpression): JsValue {
  let known = true;
  const items = node.elements.flatMap((element) => {
    if (!ts.isSpreadElement(element)) return [evaluate(run, scope, element)];
    const spread = contentsOf(evaluate(run, scope, element.expression));
    known &&= spread.kind === "list";
    return spread.kind === "list" ? spread.items : [spread];
  });
  run.step(items.length);
  return known ? run.memory.array(items) : anyOf(items);
}

function evaluateObject(run: JsRun, scope: JsScope, node: ts.ObjectLiteralExpression): JsValue {
  const fields = new Map<string, JsValue>();
  for (const property of node.properties) {
    if (ts.isShorthandPropertyAssignment(property)) fields.set(property.name.text, evaluate(run, scope, property.name));
    else if (ts.isPropertyAssignment(property) && !ts.isComputedPropertyName(property.name)) {
      fields.set(property.name.text, evaluate(run, scope, property.initializer));
    } else unfollowed(run, property);
  }
  return { kind: "reference", cell: run.memory.cell({ kind: "record", fields }) };
}

function evaluateBinary(run: JsRun, scope: JsScope, node: Binary): JsValue {
  const of = (inner: ts.Expression) => evaluate(run, scope, inner);
  const operator = node.operatorToken.getText();
  if (operator === "=") return assign(run, scope, node.left, of(node.right));
  if (operator === "+") {
    const [first = node.left, ...rest] = addends(node);
    return rest.reduce((sum, next) => operate("+", sum, of(next), next.getStart()), of(first));
  }
  const left = of(node.left);
  const { kind } = node.operatorToken;
  const assigns = kind >= ts.SyntaxKind.FirstCompoundAssignment && kind <= ts.SyntaxKind.LastCompoundAssignment;
  const result = combine(run, node, assigns ? operator.slice(0, -1) : operator, left, () => of(node.right));
  if (!assigns) return result;
  // The target is evaluated a second time, which must change nothing.
  return /[(=]|\+\+|--/.test(node.left.getText()) ? unfollowed(run, node) : assign(run, scope, node.left, result);
}

function combine(run: JsRun, node: Binary, operator: string, left: JsValue, right: () => JsValue): JsValue {
  if (operator === ",") return right();
  if (operator === "&&") return choose(run, node, isTruthy(left), [right, () => left]);
  if (operator === "||") return choose(run, node, isTruthy(left), [() => left, right]);
  if (operator === "??") {
    const absent = left.kind === "unknown" ? null : left.kind === "primitive" && (left.value ?? null) === null;
    return choose(run, node, absent, [right, () => left]);
  }
  return operate(operator, left, right(), node.right.getStart());
}

function evaluateUnary(run: JsRun, scope: JsScope, node: Unary): JsValue {
  const operand = evaluate(run, scope, node.operand);
  const operator = ts.tokenToString(node.operator);
  const number = (factor: number) => operate("*", operand, valueOf(factor, node.pos), node.pos);
  if (operator === "!") {
    const truthy = isTruthy(operand);
    return truthy === null ? compared("==", operand, valueOf(false, node.pos)) : valueOf(!truthy, node.pos);
  }
  if (operator === "+" || operator === "-") return number(operator === "+" ? 1 : -1);
  if (operator !== "++" && operator !== "--") return UNKNOWN;
  const before = number(1);
  const after = assign(run, scope, node.operand, operate(operator.charAt(0), before, valueOf(1, node.pos), node.pos));
  return ts.isPrefixUnaryExpression(node) ? after : before;
}
