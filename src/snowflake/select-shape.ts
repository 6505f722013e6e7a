/** The columns of one SELECT, given those of its sources: how each is made, and which form a key. */
import type { Expr, ExprOf, Select } from "../sql/tree";
import { userFunction, type Environment } from "./environment";
import { conjunctsOf, isAggregate, isGroupingSets, nodesOf, windowOf, withoutBrackets } from "./expressions";
import { builtin, dependence, isSequence } from "./functions";

export interface Traced {
  readonly name: string;
  /** Why a frozen region cannot be defined on it, as the end of a sentence: "comes from the aggregate SUM". */
  readonly taint: string | null;
}

export interface Shape {
  readonly columns: readonly Traced[];
  /** Set where a star over an unknown table adds more columns. It gives the taint of one. */
  readonly rest: ((name: string) => string | null) | null;
  /** The unique keys that Snowflake derives, by column name. */
  readonly keys: readonly (readonly string[])[];
}

interface Input {
  readonly label: string | null;
  readonly shape: Shape;
}

/** An expression's meaning. Equal expressions have one `id`, whatever aliases, qualifiers and brackets they use. */
interface Value {
  readonly id: number;
  readonly taint: string | null;
  /** The values that it is computed from. Null for a column of a source. */
  readonly parts: readonly Value[] | null;
  readonly aggregates: boolean;
}

function ownTaint(expr: Expr, env: Environment): string | null {
  if (isSequence(expr)) return "comes from a sequence";
  if (expr.kind !== "call") return null;
  if (windowOf(expr)) return `comes from the window function ${expr.name}`;
  const udf = userFunction(expr, env);
  if (udf ? udf.aggregate : isAggregate(expr)) return `comes from the aggregate ${expr.name}`;
  const varies = udf
    ? !udf.immutable && udf.language !== "SQL"
    : builtin(expr.name)?.ai || (dependence(expr) ?? "arguments") !== "arguments";
  return varies ? `comes from ${expr.name}, which is not deterministic` : null;
}

function wordOf(expr: Expr): string {
  if (expr.kind === "call") return `${expr.name} ${expr.distinct} ${expr.options}`;
  if (expr.kind === "cast") return expr.type.sql.toUpperCase();
  if (expr.kind === "operator") return `${expr.operator} ${expr.negated} ${expr.quantifier}`;
  if (expr.kind === "path") return JSON.stringify(expr.steps);
  if (expr.kind === "keyword") return expr.word;
  if (expr.kind === "named-argument") return expr.name;
  if (expr.kind === "case") return `${expr.hasOperand}`;
  return expr.args.length ? "" : expr.text.slice(expr.start, expr.end);
}

/** Resolves the names of one SELECT. */
class Values {
  private readonly ids = new Map<string, number>();
  private readonly known: Map<string, Traced>[];
  /** The items so far, which later items and clauses may name. */
  readonly aliases = new Map<string, { expr: Expr; value: Value }>();

  constructor(
    private readonly inputs: readonly Input[],
    private readonly env: Environment,
  ) {
    this.known = inputs.map(({ shape }) => new Map(shape.columns.map((column) => [column.name, column])));
  }

  private idOf(key: string): number {
    if (!this.ids.has(key)) this.ids.set(key, this.ids.size);
    return this.ids.get(key) ?? 0;
  }

  inputColumn(input: number, name: string): Value {
    const column = this.known[input]?.get(name);
    const taint = column ? column.taint : (this.inputs[input]?.shape.rest?.(name) ?? null);
    return { id: this.idOf(`${input}.${name}`), taint, parts: null, aggregates: false };
  }

  column(name: string, label?: string): Value {
    const owner = this.inputs.findIndex((input, i) => (label ? input.label === label : this.known[i]?.has(name)));
    if (owner >= 0) return this.inputColumn(owner, name);
    const aliased = label ? undefined : this.aliases.get(name);
    const open = this.inputs.findIndex(({ shape }) => shape.rest);
    return aliased?.value ?? this.inputColumn(open, name);
  }

  of(written: Expr): Value {
    const expr = withoutBrackets(written);
    if (expr.kind === "column" && !isSequence(expr)) return this.column(expr.name.value, expr.qualifier.at(-1)?.value);
    const parts = expr.args.map((arg) => this.of(arg));
    return {
      id: this.idOf(`${expr.kind} ${wordOf(expr)} ${parts.map(({ id }) => id).join()}`),
      taint: ownTaint(expr, this.env) ?? parts.find(({ taint }) => taint)?.taint ?? null,
      parts,
      aggregates: isAggregate(expr) || !!windowOf(expr) || parts.some(({ aggregates }) => aggregates),
    };
  }
}

interface Output {
  readonly name: string;
  readonly value: Value;
}

function starOutputs(star: ExprOf<"star">, inputs: readonly Input[], values: Values): Output[] {
  const label = star.qualifier.at(-1)?.value;
  return inputs.flatMap((input, i) =>
    (label && input.label !== label ? [] : input.shape.columns)
      .filter(({ name }) => !star.exclude.some(({ value }) => value === name))
      .map(({ name }) => {
        const replacement = star.args[star.replace.findIndex(({ value }) => value === name)];
        return {
          name: star.rename.find(({ from }) => from.value === name)?.to.value ?? name,
          value: replacement ? values.of(replacement) : values.inputColumn(i, name),
        };
      }),
  );
}

const partitionOf = (window: Expr): Expr[] => window.args.filter(({ kind }) => kind !== "sort");

/** The PARTITION BY of each `ROW_NUMBER() … = 1` in QUALIFY. */
function firstRowPartitions(select: Select, values: Values): Expr[][] {
  return conjunctsOf(select.qualify).flatMap((condition) => {
    if (condition.kind !== "operator" || condition.operator !== "=") return [];
    const sides = condition.args
      .map(withoutBrackets)
      .map((side) => (side.kind === "column" && values.aliases.get(side.name.value)?.expr) || side);
    const ranking = sides.find((side) => side.kind === "call" && side.name === "ROW_NUMBER");
    const window = ranking && windowOf(ranking);
    return window && sides.some((side) => side.kind === "literal" && side.value === "1") ? [partitionOf(window)] : [];
  });
}

function candidateKeys(
  select: Select,
  inputs: readonly Input[],
  outputs: readonly Output[],
  values: Values,
): Value[][] {
  const { groupBy } = select;
  const ranked = firstRowPartitions(select, values).map((partition) => partition.map((expr) => values.of(expr)));
  if (groupBy === "ALL") return [...ranked, outputs.map(({ value }) => value).filter(({ aggregates }) => !aggregates)];
  if (groupBy?.some(isGroupingSets)) return ranked;
  const grouped = (expr: Expr): Value =>
    (expr.kind === "literal" && outputs[Number(expr.value) - 1]?.value) || values.of(expr);
  if (groupBy) return [...ranked, groupBy.map(grouped)];
  const passed = inputs.length === 1 ? (inputs[0]?.shape.keys ?? []) : [];
  return [...ranked, ...passed.map((key) => key.map((name) => values.inputColumn(0, name)))];
}

export function selectShape(select: Select, inputs: readonly Input[], env: Environment): Shape {
  const values = new Values(inputs, env);
  const outputs = select.items.flatMap(({ expr, alias }, i): Output[] => {
    if (expr.kind === "star") return starOutputs(expr, inputs, values);
    const value = values.of(expr);
    if (alias) values.aliases.set(alias.value, { expr, value });
    return [{ name: alias?.value ?? (expr.kind === "column" ? expr.name.value : `$${i + 1}`), value }];
  });

  const partitions = [...select.items.map(({ expr }) => expr), ...(select.qualify ? [select.qualify] : [])]
    .flatMap(nodesOf)
    .filter(({ kind }) => kind === "window")
    .map((window) => new Set(partitionOf(window).map((expr) => values.of(expr).id)));
  const within = (value: Value, ids: ReadonlySet<number>): boolean =>
    ids.has(value.id) || (value.parts?.every((part) => within(part, ids)) ?? false);
  const taintOf = (value: Value): string | null =>
    value.taint ??
    (partitions.every((ids) => within(value, ids))
      ? null
      : "passes through a window function without being in its PARTITION BY");

  const stars = select.items.flatMap(({ expr }) => (expr.kind === "star" ? [expr] : []));
  const open =
    stars.some((star) => star.ilike !== null || inputs.some(({ shape }) => shape.rest)) ||
    (stars.length > 0 && select.from.some(({ natural, using }) => natural || using.length));
  const nameOf = new Map(outputs.map(({ name, value }) => [value.id, name]));
  const keys = candidateKeys(select, inputs, outputs, values)
    .filter((key) => key.length && key.every(({ id, parts }) => nameOf.has(id) || (open && !parts)))
    .map((key) => key.map(({ id }) => nameOf.get(id) ?? ""));
  return {
    columns: outputs.map(({ name, value }) => ({ name, taint: taintOf(value) })),
    rest: open ? (name) => taintOf(values.column(name)) : null,
    keys,
  };
}
