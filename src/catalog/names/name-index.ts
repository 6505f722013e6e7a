/** Finds what a name may mean when one side lacks a database or schema, or has a template in its place. */
import type { Identifier, Name } from "../../sql/names";
import { splitTemplates } from "../../sql/tokens";
import { ensure } from "../collections";
import { variableOf } from "../templates";

/** Marks the two ends of a template in a key. No name holds it. */
const MARK = "\0";
const SEPARATOR = "\x01";

/** Names are stored from their last part to their first. */
interface Node<Value> {
  value?: Value;
  literal?: Map<string, Node<Value>>;
  templated?: Map<string, Node<Value>>;
}

export interface Fit<Value> {
  readonly value: Value;
  /** Which side had a template where the other has plain text. */
  readonly template: "none" | "stored" | "sought";
}

function partKey({ value }: Identifier): string {
  if (!/[{<&]/.test(value)) return value;
  return splitTemplates(value)
    .map((part, index) => (index % 2 ? MARK + variableOf(part) + MARK : part))
    .join("");
}

/** Equal for two spellings of one name, `{{ db }}` and `{{db}}` included. */
export function keyOf(name: Name): string {
  return name.map(partKey).join(SEPARATOR);
}

/** Whether the parts that both names have are equal. */
export function agree(a: Name, b: Name): boolean {
  const shared = Math.min(a.length, b.length);
  return keyOf(a.slice(-shared)) === keyOf(b.slice(-shared));
}

/** Whether the text before the first template and after the last one is the same. It rules out most pairs quickly. */
function endsAgree(templated: string, plain: string): boolean {
  for (let at = 0; templated[at] !== MARK; at++) if (templated[at] !== plain[at]) return false;
  for (let at = -1; templated.at(at) !== MARK; at--) if (templated.at(at) !== plain.at(at)) return false;
  return true;
}

/** An object's own name must have some plain text: `{{ table }}` alone would fit everything. */
function fills(templated: string, plain: string, isLastPart: boolean): boolean {
  if (!endsAgree(templated, plain)) return false;
  const pieces = templated.split(MARK).filter((_, index) => index % 2 === 0);
  if (isLastPart && !pieces.join("")) return false;
  const suffix = pieces.pop() ?? "";

  let at = 0;
  for (const piece of pieces) {
    at = plain.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return at <= plain.length - suffix.length;
}

function insert<Value>(root: Node<Value>, key: string, value: Value): void {
  let node = root;
  for (const part of key.split(SEPARATOR).reverse()) {
    const children = (node[part.includes(MARK) ? "templated" : "literal"] ??= new Map<string, Node<Value>>());
    node = ensure(children, part, () => ({}));
  }
  node.value = value;
}

export class NameIndex<Value> {
  private readonly values = new Map<string, Value>();
  /** Grown on first use: where every name is found as it is written, it is never needed. */
  private tree: Node<Value> | null = null;

  private get root(): Node<Value> {
    if (this.tree) return this.tree;
    this.tree = {};
    for (const [key, value] of this.values) insert(this.tree, key, value);
    return this.tree;
  }

  get(name: Name): Value | undefined {
    return this.values.get(keyOf(name));
  }

  /** How many different schemas have an object of this bare name. */
  schemasWith(name: Name): number {
    return this.root.literal?.get(keyOf(name))?.literal?.size ?? 0;
  }

  ensure(name: Name, make: () => Value): Value {
    const key = keyOf(name);
    return ensure(this.values, key, () => {
      const value = make();
      if (this.tree) insert(this.tree, key, value);
      return value;
    });
  }

  /** Everything that could be the same object, the name itself included. */
  fitting(name: Name): Fit<Value>[] {
    const keys = name.map(partKey).reverse();
    const fits: Fit<Value>[] = [];
    const visit = (node: Node<Value> | undefined, depth: number, template: Fit<Value>["template"]): void => {
      if (!node) return;
      if (node.value !== undefined) fits.push({ value: node.value, template });
      const key = keys[depth];
      if (key === undefined) {
        for (const children of [node.literal, node.templated])
          for (const child of children?.values() ?? []) visit(child, depth + 1, template);
      } else if (key.includes(MARK)) {
        visit(node.templated?.get(key), depth + 1, template);
        for (const [plain, child] of node.literal ?? [])
          if (fills(key, plain, !depth)) visit(child, depth + 1, "sought");
      } else {
        visit(node.literal?.get(key), depth + 1, template);
        for (const [other, child] of node.templated ?? [])
          if (fills(other, key, !depth)) visit(child, depth + 1, template === "sought" ? template : "stored");
      }
    };
    visit(this.root, 0, "none");
    return fits;
  }
}
