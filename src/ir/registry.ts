/** Making and changing inputs. Types and lineage look inputs up by id, so each new version is entered here. */
import { column } from "../sql/expr/build";
import { canonical } from "../sql/expr/canonical";
import { plainIdentifier, type Identifier } from "../sql/names";
import type { Expr } from "../sql/tree";
import { ensure } from "../util/collections";
import { blocksOf, itemOf, queryOver, withBlocks } from "./blocks";
import { takeName } from "./scope";
import { METADATA_COLUMNS, type Block, type BoundDml, type FromInput, type InputSource } from "./tree";

export type Registry = (FromInput | undefined)[];

export function addInput(
  registry: Registry,
  source: InputSource,
  { alias = null, join = ",", on = null, item, written }: Partial<Omit<FromInput, "id" | "source">> = {},
): FromInput {
  const input: FromInput = { id: registry.length, source, alias, join, on, item, written };
  registry.push(input);
  return input;
}

export const addQuery = (registry: Registry, blocks: readonly Block[], rest?: Partial<FromInput>): FromInput =>
  addInput(registry, queryOver(blocks), rest);

export const register = (registry: Registry, input: FromInput): FromInput => (registry[input.id] = input);

/** Puts every block through `rewrite`, innermost first. An input in which nothing changes stays the same object. */
export function rewriteBlocks(input: FromInput, registry: Registry, rewrite: (block: Block) => Block): FromInput {
  const before = blocksOf(input);
  if (!before.length) return input;
  const after = before.map((block) => {
    const inputs = block.inputs.map((inner) => rewriteBlocks(inner, registry, rewrite));
    return rewrite(inputs.some((inner, index) => inner !== block.inputs[index]) ? { ...block, inputs } : block);
  });
  return after.some((block, index) => block !== before[index]) ? register(registry, withBlocks(input, after)) : input;
}

/** The block with an item for each of the values, added where it has none, and the names of those items. */
export function selecting(block: Block, values: readonly Expr[]): { block: Block; names: Identifier[] } {
  const items = [...block.items];
  const taken = new Set([...METADATA_COLUMNS, ...items.map(({ name }) => name.value)]);
  const known = new Map(items.toReversed().map(({ name, expr }) => [canonical(expr), name]));
  const names = values.map((value) =>
    ensure(known, canonical(value), () => {
      const wanted = value.kind === "column" ? value.name : plainIdentifier(`column_${items.length + 1}`);
      const name = takeName(wanted, taken, "column", items.length + 1);
      items.push(itemOf(name, value));
      return name;
    }),
  );
  return { block: { ...block, items }, names };
}

/** A new subquery that selects the values, and a column of it for each. */
export function project(
  registry: Registry,
  block: Block,
  values: readonly Expr[],
  rest?: Partial<FromInput>,
): { input: FromInput; columns: Expr[] } {
  const selected = selecting({ ...block, items: [] }, values);
  const input = addQuery(registry, [selected.block], rest);
  return { input, columns: selected.names.map((name) => column(name, input.id)) };
}

/** A rewrite of a statement that keeps its meaning. It returns the same object where it does not apply. */
export type Pass = (statement: BoundDml, registry: Registry) => BoundDml;

/** The pass that rewrites each block of the statement's source. */
export function eachBlock(rewrite: (block: Block, registry: Registry) => Block): Pass {
  return (statement, registry) => {
    const source = statement.source && rewriteBlocks(statement.source, registry, (block) => rewrite(block, registry));
    return source === statement.source ? statement : { ...statement, source };
  };
}
