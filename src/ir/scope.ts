/** Which input a column's name belongs to. */
import type { Column } from "../catalog/types";
import { FLATTEN_COLUMNS } from "../dialect/functions";
import { column } from "../sql/expr/build";
import { lastPart, plainIdentifier, type Identifier } from "../sql/names";
import { nodeOf } from "../sql/nodes";
import { splitTemplates } from "../sql/templates";
import type { Expr, ExprOf } from "../sql/tree";
import { memoized } from "../util/collections";
import { blocksOf, inputOf, itemOf, positionOf } from "./blocks";
import { METADATA_COLUMNS, type FromInput, type Inputs, type Item, type TableInput } from "./tree";

export interface Visible {
  readonly input: FromInput;
  /** What a qualifier must say. */
  readonly name: Identifier | null;
}

/**
 * The blocks whose `*` covers a table of unknown columns, by their items, with that input. Their items grow as
 * outer queries name columns.
 */
export const passesThrough = new WeakMap<readonly Item[], FromInput>();

const unknown = { kind: "undefined", name: [plainIdentifier("unknown")], problem: null } as const;
/** Stands for a FROM item that the tree cannot express. */
export const OPAQUE: TableInput = { kind: "table", relation: unknown, name: unknown.name, columns: null, stream: null };

const byName = memoized((columns: readonly Column[]) => new Map(columns.map((entry) => [entry.name.value, entry])));

export function findColumn(columns: readonly Column[] | null, name: string): Column | undefined {
  return columns ? byName(columns).get(name) : undefined;
}

/** The definition of a table's column that the expression names. */
export function definitionOf(expr: Expr, inputs: Inputs): Column | undefined {
  const source = inputOf(expr, inputs)?.source;
  return expr.kind === "column" && source?.kind === "table" ? findColumn(source.columns, expr.name.value) : undefined;
}

function passedThrough(input: FromInput): FromInput | undefined {
  const [block, ...others] = blocksOf(input);
  return block && !others.length ? passesThrough.get(block.items) : undefined;
}

/** It may have columns beyond those that are known. */
export function isOpen(input: FromInput): boolean {
  return input.source.kind === "table" ? input.source.columns === null : passedThrough(input) !== undefined;
}

/** `{{ x }}` alone is read as a column, but may be filled with any value. */
export const isTemplate = ({ qualifier, name }: ExprOf<"column">): boolean =>
  !qualifier.length && splitTemplates(name.text)[1] === name.text;

export function hasColumn(input: FromInput, name: string): boolean {
  const { source } = input;
  if (source.kind === "flatten") return FLATTEN_COLUMNS.includes(name);
  if (source.kind === "query") return positionOf(input, name) !== undefined;
  return findColumn(source.columns, name) !== undefined || (source.stream !== null && METADATA_COLUMNS.includes(name));
}

/** The known columns, in the order of `*`. */
export function columnNames(input: FromInput): Identifier[] {
  const { source } = input;
  if (source.kind === "flatten") return FLATTEN_COLUMNS.map(plainIdentifier);
  if (source.kind === "query") return source.blocks[0]?.items.map(({ name }) => name) ?? [];
  const metadata = source.stream ? METADATA_COLUMNS.map(plainIdentifier) : [];
  return [...(source.columns ?? []).map(({ name }) => name), ...metadata];
}

export const columnRefs = (input: FromInput): Expr[] => columnNames(input).map((name) => column(name, input.id));

function adopt(input: FromInput, name: Identifier): void {
  const inner = passedThrough(input);
  const items = blocksOf(input)[0]?.items as Item[] | undefined;
  if (!inner || !items || hasColumn(input, name.value)) return;
  adopt(inner, name);
  items.push(itemOf(name, column(name, inner.id)));
}

export function candidates(qualifier: readonly Identifier[], scope: readonly Visible[]): FromInput[] {
  const wanted = qualifier.length ? lastPart(qualifier).value : null;
  const inputs: FromInput[] = [];
  for (const { input, name } of scope) if (wanted === null || name?.value === wanted) inputs.push(input);
  return inputs;
}

const boundTo = ({ id }: FromInput, ref: ExprOf<"column">): Expr =>
  nodeOf({ kind: "column", name: ref.name, qualifier: ref.qualifier, binding: id }, ref, ref.args, ref.trivia);

/** The column bound to the input that is known to have it. */
export function bindKnown(ref: ExprOf<"column">, inputs: readonly FromInput[]): Expr | undefined {
  if (ref.name.text[0] === "$" && /^\$\d+$/.test(ref.name.text)) {
    const [input] = inputs;
    const name = input && !isOpen(input) ? columnNames(input)[Number(ref.name.text.slice(1)) - 1] : undefined;
    return input && name && column(name, input.id);
  }
  for (const input of inputs) if (hasColumn(input, ref.name.value)) return boundTo(input, ref);
  return undefined;
}

/** The column bound to the only input that might have it. */
export function bindOpen(ref: ExprOf<"column">, inputs: readonly FromInput[]): Expr | undefined {
  const [input, ...others] = inputs.filter(isOpen);
  if (!input || others.length || ref.name.text.startsWith("$")) return undefined;
  adopt(input, ref.name);
  return boundTo(input, ref);
}

/** Takes the wanted name, or else the first free one of `stem_from` and up. */
export function takeName(wanted: Identifier, taken: Set<string>, stem: string, from = 2): Identifier {
  let name = wanted;
  for (let n = from; taken.has(name.value); n++) name = plainIdentifier(`${stem}_${n}`);
  taken.add(name.value);
  return name;
}
