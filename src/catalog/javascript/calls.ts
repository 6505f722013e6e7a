import { ts } from "ts-morph";
import { recent } from "../../util/collections";
import { destination, NORMAL, repeat } from "./control";
import { execute } from "./execute";
import { evaluate, isAccess, keyOf, unfollowed } from "./expressions";
import { listMethod, textMethod, type MethodCall } from "./methods";
import type { JsRun } from "./run";
import { declare, hoist, innerScope, namesIn } from "./scopes";
import { bind, runStatements } from "./statements";
import {
  anyOf,
  constantOf,
  contentsOf,
  memberOf,
  standingFor,
  TooLong,
  UNDEFINED,
  UNKNOWN,
  valueOf,
  type JsFunction,
  type JsScope,
  type JsValue,
} from "./values";

const DEEPEST_CALL = 40;
const TELEMETRY = new Set(["log", "addEvent", "setSpanAttribute"]);
const COUNTS = /^\s*SELECT\s+(COUNT|SYSTEM\$STREAM_HAS_DATA)\b/i;
const ROW_COUNT = /^get(?:NumRows|NumDuplicateRows|RowCount)/;
/** Built-in functions that leave their arguments as they are. */
const READ_ONLY = /^(?:JSON\.stringify|Object\.keys|Array\.isArray|console\.\w+|String|Number)$/;

/** Repeated counts of one statement share one value, since it holds the statement's whole text. */
const rowCountOf = recent(1, (sql: string) => standingFor(`rows of ${sql}`, "rows"));

export function evaluateCall(run: JsRun, scope: JsScope, node: ts.CallExpression | ts.NewExpression): JsValue {
  const callee = node.expression;
  const access = isAccess(callee) ? callee : null;
  const receiver = evaluate(run, scope, access?.expression ?? callee);
  const method = access ? keyOf(run, scope, access) : undefined;
  const args = (node.arguments ?? []).map((argument: ts.Expression) => evaluate(run, scope, argument));
  const target = method === undefined ? receiver : memberOf(receiver, method);
  if (target.kind === "function" && ts.isCallExpression(node)) return invoke(run, node, target, args);

  const result = method ? callMethod(run, { node, receiver, method, args }) : null;
  if (result) return result;
  if (!READ_ONLY.test(callee.getText())) lose(run, node, [receiver, ...args]);
  return UNKNOWN;
}

function callMethod(run: JsRun, call: MethodCall): JsValue | null {
  const { node, receiver, method, args } = call;
  if (receiver.kind === "snowflake") {
    if (TELEMETRY.has(method)) {
      run.note("incidental", node);
      return UNDEFINED;
    }
    const command = args[0] ?? UNKNOWN;
    const binds = contentsOf(memberOf(command, "binds"));
    const sql = memberOf(command, "sqlText");
    const statement: JsValue = { kind: "statement", sql, binds: binds.kind === "list" ? binds.items : [] };
    if (method === "createStatement") return statement;
    return method === "execute" ? execute(run, node, statement) : null;
  }
  if (method === "execute" && receiver.kind !== "reference") return execute(run, node, receiver);
  if (receiver.kind === "statement" || (receiver.kind === "unknown" && method.startsWith("get"))) {
    const sql = receiver.kind === "statement" ? constantOf(receiver.sql)?.value : receiver.resultOf;
    const query = receiver.kind === "unknown" && method === "getColumnValue" && receiver.resultOf;
    if (query && COUNTS.test(query)) return { ...UNKNOWN, test: { query, whenFilled: true } };
    const known = query && run.answer(query);
    if (known) return valueOf(known, node.getStart());
    if (!ROW_COUNT.test(method)) return /^(?:get|is)[A-Z]/.test(method) ? UNKNOWN : null;
    run.note("incidental", node);
    return typeof sql === "string" ? rowCountOf(sql) : UNKNOWN;
  }
  // Handlers take the quotes out of a message, since it is about to be put into SQL.
  const isMessage = receiver.kind === "unknown" && /^error-(message|words)$/.test(receiver.meaning ?? "");
  if (isMessage && method.startsWith("replace") && args[1]?.kind === "text") return standingFor("error-words");
  return receiver.kind === "reference" ? listMethod(run, receiver.cell, call) : textMethod(run, call);
}

export function invoke(run: JsRun, site: ts.Node, callee: JsFunction, args: readonly JsValue[]): JsValue {
  const { body, parameters, asteriskToken, modifiers } = callee.node;
  if (!body || asteriskToken || modifiers?.length) return unfollowed(run, callee.node);
  if (run.depth === DEEPEST_CALL) throw new TooLong();
  const scope = innerScope(callee.scope);
  if (!ts.isArrowFunction(callee.node)) declare(run, scope, "arguments", anyOf(args));
  parameters.forEach(({ name, initializer, dotDotDotToken }, index) => {
    for (const each of namesIn(name)) declare(run, scope, each, UNDEFINED);
    let value = args[index] ?? UNDEFINED;
    if (dotDotDotToken) value = run.memory.array(args.slice(index));
    if (initializer && value.kind === "primitive" && value.value === undefined) {
      value = evaluate(run, scope, initializer);
    }
    bind(run, scope, name, value);
  });
  hoist(run, scope, body);
  run.depth++;
  const result = destination(run, "return", () =>
    ts.isBlock(body) ? runStatements(run, scope, body.statements) : { ...NORMAL, value: evaluate(run, scope, body) },
  );
  run.depth--;
  if (result.ending !== "throw") return result.value;
  run.guards.push({ ...result, node: site, reported: false });
  return UNKNOWN;
}

/** The values go to code that is not read, which may change, call or run them. */
export function lose(run: JsRun, node: ts.Node, values: readonly JsValue[], seen = new Set<JsValue>()): void {
  for (const value of values) {
    if (seen.has(value)) continue;
    seen.add(value);
    if (value.kind === "snowflake" || value.kind === "statement") unfollowed(run, node);
    else if (value.kind === "unknown") lose(run, node, value.options, seen);
    else if (value.kind === "list") lose(run, node, value.items, seen);
    else if (value.kind === "record") lose(run, node, [...value.fields.values()], seen);
    else if (value.kind === "reference") {
      const contents = value.cell.value;
      run.memory.set(value.cell, anyOf(contents.kind === "list" ? contents.items : [contents]));
      lose(run, node, [contents], seen);
    } else if (value.kind === "function") {
      const args = value.node.parameters.map(() => anyOf(values.filter((other) => other !== value)));
      repeat(run, node, () => ({ ...NORMAL, value: invoke(run, node, value, args) }));
    }
  }
}
