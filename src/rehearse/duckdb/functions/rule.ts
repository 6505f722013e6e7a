/** How the translation of a function is written down. */
import { unsupported } from "../errors";
import { attempt, cast } from "../values/casts";
import { asInteger, dated } from "../values/coercion";
import { share } from "../values/sql";
import { wallClockOf } from "../values/timestamps";
import { numberOf, valueOf, type TypeKind, type Value } from "../values/types";

export class Arguments {
  constructor(
    readonly name: string,
    readonly all: readonly Value[],
  ) {}

  at(index: number): Value {
    return this.all[index] ?? unsupported(`${this.name} lacks an argument`);
  }

  /** The text of a literal, or the fallback where the argument is left out. Undefined if it is computed. */
  constant(index: number, fallback?: string): string | undefined {
    return index < this.all.length ? this.at(index).literal : fallback;
  }
}

/** Undefined for a form of the function that is not emulated, which then gets a stand-in. */
export type Rule = (args: Arguments) => Value | undefined;

/** The key lists the names that the rule is for. */
export type Rules<Entry = Rule> = Readonly<Record<string, Entry>>;

export function byName<Entry>(...tables: Rules<Entry>[]): ReadonlyMap<string, Entry> {
  const entries = tables.flatMap((table) => Object.entries(table));
  return new Map(entries.flatMap(([names, entry]) => names.split(" ").map((name) => [name, entry] as const)));
}

/** `integer` is a BIGINT, `clock` the wall clock of a date or timestamp, and `bytes` a binary or a text's UTF-8. */
type Coercion = TypeKind | "integer" | "clock" | "bytes";

/** An optional parameter comes with the SQL of its default. */
type Parameter = Coercion | readonly [Coercion, string];

export function coerce(value: Value, to: Coercion): string {
  if (to === "integer") return asInteger(value);
  if (to === "clock") return wallClockOf(dated(value));
  if (to !== "bytes") return cast(value, to).sql;
  return value.type.kind === "binary" ? value.sql : `encode(${cast(value, "text").sql})`;
}

/** A function with a fixed result type. `body` builds SQL from the arguments, or is DuckDB's name if that differs. */
export function simple(
  parameters: readonly Parameter[],
  returns: TypeKind,
  body?: string | ((...args: string[]) => string),
): Rule {
  return (args) => {
    if (args.all.length > parameters.length) return undefined;
    const sqls = parameters.map((parameter, index) => {
      if (typeof parameter === "string") return coerce(args.at(index), parameter);
      return index < args.all.length ? coerce(args.at(index), parameter[0]) : parameter[1];
    });
    const sql = typeof body === "function" ? `(${share(sqls, body)})` : `${body ?? args.name}(${sqls.join(", ")})`;
    return returns === "number" ? numberOf(sql) : valueOf(returns, sql);
  };
}

/** The TRY_ form of a function gives NULL where it would fail on its first argument. */
export const tried =
  (rule: Rule): Rule =>
  (args) => {
    if (!args.name.startsWith("TRY_")) return rule(args);
    const apply = (first: Value): Value | undefined => rule(new Arguments(args.name, [first, ...args.all.slice(1)]));
    const plain = apply(args.at(0));
    return plain && attempt(args.at(0), (first) => apply(first) ?? plain);
  };
