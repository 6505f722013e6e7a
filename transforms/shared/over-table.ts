/** A query over a stream, as it reads over the stream's table: every row is an insert. */
import { blocksOf, carriesStream, itemOf, mapBlock, positionOf, withBlocks } from "../../src/ir/blocks";
import { metadataValue } from "../../src/ir/change-kinds";
import type { Block, FromInput } from "../../src/ir/tree";
import { column, literal } from "../../src/sql/expr/build";
import { canonical, same } from "../../src/sql/expr/canonical";
import { fold } from "../../src/sql/expr/fold";
import { columnsIn, conjuncts, constantOf, isCall, isWindowCall, operand } from "../../src/sql/expr/inspect";
import { substitute } from "../../src/sql/expr/rewrite";
import { plainIdentifier } from "../../src/sql/names";
import type { Expr, ExprOf } from "../../src/sql/tree";

interface Options {
  /** Each key has one row, or gets a ranking of its own: the task's ranking goes. */
  readonly unranked: boolean;
  /** No two rows are alike anyway. */
  readonly withoutDistinct: boolean;
}

export interface OverTable {
  readonly input: FromInput;
  /** Rewrites an expression over the input's columns, some of which have become constants. */
  readonly rewrite: (expr: Expr) => Expr;
}

export function remaining(conditions: readonly Expr[]): Expr[] {
  const parts: Expr[] = [];
  for (const condition of conditions) parts.push(...conjuncts(condition));
  return parts.filter((part) => constantOf(part) !== true);
}

/** What a ranking's window function gives for a partition of one row. */
const alone = (window: Expr): Expr => (isCall(window, "MIN", "MAX") ? operand(window) : literal(1));
const unranked = (node: Expr): Expr | undefined => (isWindowCall(node) ? alone(node) : undefined);

function blockOverTable(block: Block, options: Options): Block {
  const parts = block.inputs.map((input) => overTable(input, options));
  const rewrite = (expr: Expr): Expr => {
    for (const part of parts) expr = part.rewrite(expr);
    return options.unranked ? fold(expr, unranked) : expr;
  };
  const mapped = mapBlock({ ...block, inputs: parts.map(({ input }) => input) }, rewrite);
  const qualify = remaining(mapped.qualify);
  const where = remaining(mapped.where).concat(options.unranked ? qualify : []);
  const distinct = block.distinct && !options.withoutDistinct;
  return { ...mapped, distinct, where, having: remaining(mapped.having), qualify: options.unranked ? [] : qualify };
}

/** The input, with constants in place of some of its columns. */
function folding(input: FromInput, valueOf: (name: string) => Expr | undefined): OverTable {
  const replacement = (node: Expr): Expr | undefined =>
    node.kind === "column" && node.binding === input.id ? valueOf(node.name.value) : undefined;
  return { input, rewrite: (expr) => fold(expr, replacement) };
}

export function overTable(input: FromInput, options: Options): OverTable {
  if (!carriesStream(input)) return { input, rewrite: (expr) => expr };
  if (input.source.kind === "table") return folding(input, (name) => metadataValue(name, "insert"));
  const before = blocksOf(input);
  const blocks = before.map((block) => blockOverTable(block, options));
  const constants = new Map<string, Expr>();
  blocks[0]?.items.forEach(({ name, expr }, position) => {
    const became = expr !== before[0]?.items[position]?.expr && constantOf(expr) !== undefined;
    if (!became || positionOf(input, name.value) !== position) return;
    if (blocks.every(({ items }) => same(items[position]?.expr ?? expr, expr))) constants.set(name.value, expr);
  });
  return folding(withBlocks(input, blocks), (name) => constants.get(name));
}

const holds = (input: FromInput, id: number | undefined): boolean =>
  input.id === id || blocksOf(input).some(({ inputs }) => inputs.some((inner) => holds(inner, id)));

function expose(input: FromInput, refs: readonly ExprOf<"column">[]): { input: FromInput; outer: Map<string, Expr> } {
  const [block] = blocksOf(input);
  const inside = refs.filter(({ binding }) => binding !== input.id && holds(input, binding));
  if (!block || !inside.length) return { input, outer: new Map() };
  const parts = block.inputs.map((inner) => expose(inner, inside));
  const items = [...block.items];
  const outer = new Map<string, Expr>();
  for (const ref of inside) {
    const value = parts.map((part) => part.outer.get(canonical(ref))).find(Boolean) ?? ref;
    let item = items.find(({ expr }) => same(expr, value));
    if (!item) {
      const free = !items.some(({ name }) => name.value === ref.name.value) && !ref.name.value.startsWith("METADATA$");
      items.push((item = itemOf(free ? ref.name : plainIdentifier(`source_column_${items.length + 1}`), value)));
    }
    outer.set(canonical(ref), column(item.name, input.id));
  }
  return { input: withBlocks(input, [{ ...block, inputs: parts.map((part) => part.input), items }]), outer };
}

/** Passes the columns of the tables at the bottom up through the subqueries, for expressions that need them on top. */
export function exposed(input: FromInput, exprs: readonly Expr[]): OverTable {
  if (!exprs.length) return { input, rewrite: (expr) => expr };
  const result = expose(input, columnsIn(...exprs));
  const lift = (node: Expr): Expr | undefined =>
    node.kind === "column" ? result.outer.get(canonical(node)) : undefined;
  return { input: result.input, rewrite: (expr) => (result.outer.size ? substitute(expr, lift) : expr) };
}
