/** CALL: finds the procedure, and gives it its constant arguments. */
import type { Cursor } from "../../sql/cursor";
import { Cursor as PlainCursor } from "../../sql/cursor";
import type { Snippet } from "../../sql/location";
import { idOf, lastPart, parseName, type Name } from "../../sql/names";
import type { Procedure } from "../estate";
import { qualify } from "../names/scopes";
import type { Scope } from "../types";
import { asType, readConstant, type Constant, type Lookup } from "./constants";
import { glance, type Effects, type WrittenTable } from "./effects";
import type { Frame, Run, Variable } from "./run";
import { effectfulCall, isSystemEffect } from "./side-effects";

export interface Argument {
  /** Null if it is given by position. */
  readonly name: string | null;
  readonly value: Constant | null;
}

/** Reads a bracket of arguments. */
export function readArguments(cursor: Cursor, sql: Snippet, lookup: Lookup): Argument[] {
  const argument = (): Argument => {
    const name = cursor.peek(1).key === "=>" ? cursor.identifier().value : null;
    cursor.accept("=>");
    const from = cursor.index;
    const value = readConstant(cursor, sql, lookup);
    if (value && (cursor.at(",") || cursor.at(")"))) return { name, value };
    cursor.index = from;
    while (!cursor.at(",") && !cursor.at(")")) cursor.skip();
    return { name, value: null };
  };
  return cursor.bracketed(() => (cursor.at(")") ? [] : cursor.list(argument)));
}

export function bindArguments(procedure: Procedure, args: readonly Argument[] | null): Map<string, Variable> {
  return new Map(
    procedure.parameters.map(({ name, type, default: fallback }, index) => {
      const given = args?.find((arg, position) => (arg.name ? arg.name === name.value : position === index));
      let value = given?.value ?? null;
      if (args && !given && fallback) {
        const cursor = new PlainCursor(fallback);
        const constant = readConstant(cursor, { text: fallback, locate: () => procedure.location }, () => null);
        value = cursor.done ? constant : null;
      }
      return [name.value, { type, constant: asType(value, type), measures: null }];
    }),
  );
}

/** What a procedure's text shows. Where it computes a table's name, any argument that is a name may be that table. */
export function glanceAtProcedure(procedure: Procedure, scope: Scope, args: readonly Argument[]): Effects {
  const text = procedure.body?.text ?? "";
  const { writes, reads } = glance(text, scope);
  const named = args.flatMap(({ value }) => {
    const name = parseName(value?.text?.text ?? "");
    return name ? [{ name, scope }] : [];
  });
  const computed =
    /\b(delete\s+from|truncate(\s+table)?|update|into)\s*(['"`{%?]|\$\{|identifier\s*\()|save_?as_?table\(\s*\w/i.test(
      text,
    );
  const possible = named.map((use): WrittenTable => ({ ...use, verbs: ["insert", "update", "delete"], updated: null }));
  return computed ? { writes: [...writes, ...possible], reads: [...reads, ...named] } : { writes, reads };
}

export interface Call {
  readonly procedure: Procedure;
  readonly args: readonly Argument[];
}

/** The procedure to follow. If there is none, the call gets its step here. */
export function resolveCall(run: Run, frame: Frame, sql: Snippet, name: Name, args: readonly Argument[]): Call | null {
  const { world } = run;
  const { scope } = frame.session;
  const [summary, location] = [`CALL ${idOf(name)}`, sql.locate(0)];
  if (lastPart(name).value.startsWith("SYSTEM$")) {
    const hasEffect = isSystemEffect(world, name) || effectfulCall(world, sql.text, scope) !== undefined;
    run.add(frame, hasEffect ? { kind: "side-effect", reads: [] } : { kind: "incidental" }, summary, location);
    return null;
  }
  const overloads = [...(world.estate.procedures.find(name, scope)?.variants.values() ?? [])];
  const fitting = overloads.filter(
    ({ parameters, problem }) =>
      problem || (args.length <= parameters.length && args.length >= parameters.filter((each) => !each.default).length),
  );
  const [procedure, another] = fitting;
  if (run.readsJavaScript) for (const each of fitting) world.called.add(each);
  const isRead = procedure?.language === "SQL" || (procedure?.language === "JAVASCRIPT" && run.readsJavaScript);
  if (procedure?.body && isRead && !another) return { procedure, args };

  const seen = fitting.map((each) => glanceAtProcedure(each, each.callersRights ? scope : each.scope, args));
  const effects = { writes: seen.flatMap(({ writes }) => writes), reads: seen.flatMap(({ reads }) => reads) };
  const shape = { kind: "call", procedure: procedure?.name ?? qualify(name, scope), defined: !!procedure } as const;
  run.add(frame, shape, summary, location, effects);
  return null;
}
