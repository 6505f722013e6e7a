/** Finds what a name may mean when one side lacks a database or schema, or has a template in its place. */
import type { Identifier, Name } from "../../sql/names";
import { splitTemplates } from "../../sql/tokens";
import { ensure } from "../collections";
import { variableOf } from "../templates";

/** Marks the two ends of a template in a key. No name holds it. */
const MARK = "\0";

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
  return name.map(partKey).join("\u0001");
}

/** Whether the parts that both names have are equal. */
export function agree(a: Name, b: Name): boolean {
  const shared = Math.min(a.length, b.length);
  return keyOf(a.slice(-shared)) === keyOf(b.slice(-shared));
}

/** An object's own name must have some plain text: `{{ table }}` alone would fit everything. */
function fills(templated: string, plain: string, isLastPart: boolean): boolean {
  const pieces = templated.split(MARK).filter((_, index) => index % 2 === 0);
  if (isLastPart && !pieces.join("")) return false;
  const suffix = pieces.pop() ?? "";
  if (!plain.startsWith(pieces[0] ?? "") || !plain.endsWith(suffix)) return false;
  let at = 0;
  for (const piece of pieces) {
    at = plain.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return at <= plain.length - suffix.length;
}

export class NameIndex<Value> {
  private readonly root: Node<Value> = {};

  private nodeOf(name: Name): Node<Value> | undefined {
    let node: Node<Value> | undefined = this.root;
    for (const key of name.map(partKey).reverse()) node = node?.literal?.get(key) ?? node?.templated?.get(key);
    return node;
  }

  get(name: Name): Value | undefined {
    return this.nodeOf(name)?.value;
  }

  /** How many different parts stand before this name. */
  qualifiersOf(name: Name): number {
    return this.nodeOf(name)?.literal?.size ?? 0;
  }

  ensure(name: Name, make: () => Value): Value {
    let node = this.root;
    for (const key of name.map(partKey).reverse()) {
      const children = (node[key.includes(MARK) ? "templated" : "literal"] ??= new Map<string, Node<Value>>());
      node = ensure(children, key, () => ({}));
    }
    return (node.value ??= make());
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
