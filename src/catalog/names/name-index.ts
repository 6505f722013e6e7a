/** Finds what a name may mean when one side lacks a database or schema, or has a template in its place. */
import type { Identifier, Name } from "../../sql/names";
import { fills, isPattern, partKey, Patterns } from "./patterns";

/** Names are stored from their last part to their first. */
interface Node<Value> {
  value: Value | undefined;
  literal: Map<string, Node<Value>> | null;
  templated: Patterns<Node<Value>> | null;
}

const newNode = <Value>(): Node<Value> => ({ value: undefined, literal: null, templated: null });

/**
 * Which side had a template where the other has plain text. `sought` also stands for one variable under two filters,
 * and `both` for two different variables.
 */
export type Template = "none" | "stored" | "sought" | "both";

export interface Fit<Value> {
  readonly value: Value;
  readonly template: Template;
}

/** Equal for two spellings of one name, `{{ db }}` and `{{db}}` included. */
export function keyOf(name: Name): string {
  return name.map(partKey).join("\x01");
}

/** Whether the parts that both names have are equal. */
export function agree(a: Name, b: Name): boolean {
  return a.every((part, at) => {
    const other = b[at + b.length - a.length];
    return !other || part.value === other.value || partKey(part) === partKey(other);
  });
}

/** The key of `{{ db }}`, for that of `{{ db | upper }}` or `{{ db.upper() }}`. */
function unfiltered(key: string): string {
  return key.replace(/\s*(?:\||\.\w+\()[^\0]*/g, "");
}

function childOf<Value>({ literal, templated }: Node<Value>, part: Identifier): Node<Value> | undefined {
  return literal?.get(part.value) ?? templated?.get(partKey(part));
}

function addChild<Value>(node: Node<Value>, part: Identifier): Node<Value> {
  const key = partKey(part);
  const child = newNode<Value>();
  (isPattern(key) ? (node.templated ??= new Patterns()) : (node.literal ??= new Map())).set(key, child);
  return child;
}

/** Adds all that fits at or under the node, which stands for the last `depth` parts of the name. */
function collect<Value>(fits: Fit<Value>[], name: Name, node: Node<Value>, depth: number, template: Template): void {
  const { value, literal, templated } = node;
  if (value !== undefined) fits.push({ value, template });
  if (!literal && !templated) return;
  const part = name[name.length - 1 - depth];
  if (!part) {
    for (const children of [literal, templated])
      for (const child of children?.values() ?? []) collect(fits, name, child, depth + 1, template);
    return;
  }
  const same = childOf(node, part);
  if (same) collect(fits, name, same, depth + 1, template);
  if (same && !templated) return;
  const key = partKey(part);
  if (isPattern(key)) {
    const sought = template === "both" ? template : "sought";
    for (const [other, child] of (depth && templated) || [])
      if (other !== key) collect(fits, name, child, depth + 1, unfiltered(other) === unfiltered(key) ? sought : "both");
    for (const [plain, child] of literal ?? [])
      if (fills(key, plain, !depth)) collect(fits, name, child, depth + 1, sought);
  } else {
    for (const child of templated?.filledBy(key, !depth) ?? [])
      collect(fits, name, child, depth + 1, template === "none" ? "stored" : template);
  }
}

export class NameIndex<Value> {
  private readonly root = newNode<Value>();

  get(name: Name): Value | undefined {
    let node: Node<Value> | undefined = this.root;
    for (let at = name.length - 1; node && at >= 0; at--) node = childOf(node, name[at] as Identifier);
    return node?.value;
  }

  /** How many different schemas have an object of this bare name. */
  schemasWith(name: Name): number {
    return this.root.literal?.get(keyOf(name))?.literal?.size ?? 0;
  }

  ensure(name: Name, make: () => Value): Value {
    const node = name.reduceRight((outer, part) => childOf(outer, part) ?? addChild(outer, part), this.root);
    return (node.value ??= make());
  }

  /** Everything that could be the same object, the name itself included. */
  fitting(name: Name): Fit<Value>[] {
    const fits: Fit<Value>[] = [];
    collect(fits, name, this.root, 0, "none");
    return fits;
  }
}
