/** The arguments and nested blocks of one block. */
import type { HclScope } from "./expressions";
import type { HclBody } from "./hcl";
import {
  entryOf,
  isCollection,
  mapOf,
  memberOf,
  membersOf,
  stringOf,
  type Collection,
  type Part,
  type HclValue,
} from "./values";

/** Thrown where a block lacks what its object cannot be read without. The message completes "was not read:". */
export class Unreadable extends Error {}

export class Fields {
  /** In JSON syntax, a nested block is an object. */
  constructor(
    private readonly body: HclBody | Collection,
    private readonly scope: HclScope,
  ) {}

  has(name: string): boolean {
    return "kind" in this.body ? this.body.keys.includes(name) : this.body.attributes.has(name);
  }

  value(name: string): HclValue {
    if ("kind" in this.body) return memberOf(this.body, name) ?? null;
    const node = this.body.attributes.get(name);
    return node ? this.scope.value(node) : null;
  }

  /** The first of these arguments that is set. The provider takes an empty string as not set. */
  text(...names: string[]): readonly Part[] | undefined {
    for (const name of names) {
      const value = this.value(name);
      if (value?.kind === "text" && stringOf(value) !== "") return value.parts;
    }
    return undefined;
  }

  required(...names: string[]): readonly Part[] {
    const text = this.text(...names);
    if (!text) throw new Unreadable(`it has no ${names[0]}`);
    return text;
  }

  isTrue(...names: string[]): boolean {
    return names.some((name) => stringOf(this.value(name)) === "true");
  }

  /** A list that is not known counts as one item. */
  list(name: string): (readonly Part[])[] {
    const value = this.value(name);
    return (isCollection(value) ? membersOf(value) : [value]).flatMap((item) =>
      item?.kind === "text" ? [item.parts] : [],
    );
  }

  blocks(name: string): Fields[] {
    const value = this.value(name);
    const objects = (value?.kind === "list" ? membersOf(value) : [value]).filter(isCollection);
    const written = ("kind" in this.body ? [] : this.body.blocks).flatMap((block) => {
      if (block.keyword === name) return new Fields(block, this.scope);
      if (block.keyword !== "dynamic" || block.labels[0] !== name) return [];
      const members = new Fields(block, this.scope).value("for_each");
      const content = block.blocks.find(({ keyword }) => keyword === "content");
      if (!content || (!isCollection(members) && /^(?:column|arguments)$/.test(name)))
        throw new Unreadable(`the for_each of its ${name} blocks is not known`);
      // A schedule or a policy that may be there counts.
      if (!isCollection(members)) return new Fields(content, this.scope);
      const iterator = block.attributes.get("iterator");
      return members.keys.map((key) => {
        const each = mapOf(Object.entries(entryOf(members, key, block.start)));
        return new Fields(content, this.scope.with([[iterator ? this.scope.texts.of(iterator) : name, each]], key));
      });
    });
    if (this.has("dynamic")) throw new Unreadable("it has a dynamic block in JSON syntax");
    return [...written, ...objects.map((object) => new Fields(object, this.scope))];
  }
}
