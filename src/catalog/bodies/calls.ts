/** CALL: finds the procedure, and gives it its constant arguments. */
import type { Cursor } from "../../sql/cursor";
import type { Snippet } from "../../sql/location";
import { idOf, lastPart, type Identifier, type Name } from "../../sql/names";
import { variantsOf, type Procedure } from "../estate";
import { qualify } from "../names/scopes";
import type { StepShape } from "../types";
import { asType, constantIn, readConstant, stringsAmong, type KnownValue, type VariableLookup } from "./constants";
import type { TableEffects } from "./effects";
import { ProcedureSearch } from "./procedure-search";
import type { Frame, Run, Variable } from "./run";
import { hasEffectfulCall, isSystemEffect } from "./side-effects";

export interface Argument {
  /** Null if it is given by position. */
  readonly name: string | null;
  readonly value: KnownValue | null;
  /** The stored name of the last word in it, which for an OUT parameter is the variable. */
  readonly variable: string;
}

/** Reads a bracket of arguments. */
export function readArguments(cursor: Cursor, sql: Snippet, lookup: VariableLookup): Argument[] {
  const argument = (): Argument => {
    const name = cursor.peek(1).key === "=>" ? cursor.identifier().value : null;
    cursor.accept("=>");
    const from = cursor.index;
    const value = readConstant(cursor, sql, lookup);
    const atEnd = (): boolean => cursor.at(",") || cursor.at(")");
    const isConstant = value !== null && atEnd();
    if (!isConstant) for (cursor.index = from; !atEnd();) cursor.skip();
    return { name, value: isConstant ? value : null, variable: cursor.peek(-1).key };
  };
  return cursor.bracketed(() => (cursor.at(")") ? [] : cursor.list(argument)));
}

export function argumentFor(args: readonly Argument[], { value }: Identifier, index: number): Argument | undefined {
  return args.find(({ name }, position) => (name ? name === value : position === index));
}

export function bindArguments(procedure: Procedure, args: readonly Argument[] | null): Map<string, Variable> {
  return new Map(
    procedure.parameters.map(({ name, type, default: fallback }, index) => {
      const given = args && argumentFor(args, name, index);
      const byDefault = args && !given && fallback && { text: fallback, locate: () => procedure.location };
      const value = byDefault ? constantIn(byDefault, () => null) : (given?.value ?? null);
      return [name.value, { type, constant: asType(value, type), measures: null }];
    }),
  );
}

/** The parameters as declarations of Snowflake Scripting. Null unless each has a constant, and none is OUT. */
export function declarationsOf(procedure: Procedure, values: Frame["variables"]): string[] | null {
  const declarations: string[] = [];
  for (const { name, type, output } of procedure.parameters) {
    const constant = values.get(name.value)?.constant;
    if (!constant || output) return null;
    // JavaScript has its arguments filled in.
    if (procedure.language === "SQL") declarations.push(`${name.text} ${type.sql} DEFAULT ${constant.sql};`);
  }
  return declarations;
}

/** The procedure to follow. If there is none, the call gets its step here. */
export function resolveCall(
  run: Run,
  frame: Frame,
  sql: Snippet,
  name: Name,
  args: readonly Argument[],
  anonymous?: Procedure,
): Procedure | null {
  const { context } = run;
  const { scope } = frame.session;
  const add = (shape: StepShape, effects?: TableEffects): null => {
    run.add(frame, shape, `CALL ${idOf(name)}`, sql.locate(0), effects);
    return null;
  };
  if (lastPart(name).value.startsWith("SYSTEM$")) {
    const hasEffect = isSystemEffect(context, name) || hasEffectfulCall(context, sql.text, scope);
    return add(hasEffect ? { kind: "side-effect", reads: [] } : { kind: "incidental" });
  }
  const overloads = anonymous ? [anonymous] : variantsOf(context.estate.procedures, { name, scope });
  const fitting = overloads.filter(
    ({ parameters, problem }) =>
      problem || (args.length <= parameters.length && args.length >= parameters.filter((each) => !each.default).length),
  );
  const [procedure, another] = fitting;
  if (run.isLiveTask) for (const each of fitting) context.called.add(each);
  const isRead = procedure?.language === "SQL" || (procedure?.language === "JAVASCRIPT" && run.isLiveTask);
  if (procedure?.body && isRead && !another) return procedure;

  const given = (each: Procedure | null) =>
    stringsAmong(each ? bindArguments(each, args) : args.map(({ value }, at) => [`${at}`, { constant: value }]));
  const effects = new ProcedureSearch(context, run.isLiveTask).call(name, fitting, scope, given);
  // Snowflake's own procedures cannot be exported, so they are not missing.
  const defined = overloads.length > 0 || (name.length > 2 && name[0]?.value === "SNOWFLAKE");
  return add({ kind: "call", procedure: procedure?.name ?? qualify(name, scope), defined }, effects);
}
