/** Keeps a module valid when some of its resources go or change their address. */
import type { Folder } from "../../input/terraform/folders";
import { childOf, childrenOf, type HclBlock, type Node, type Texts } from "../../input/terraform/hcl";
import { applyEdits } from "../../sql/edits";
import type { Range } from "../../sql/tokens";
import { append } from "../../util/collections";
import { LeftOut } from "../types";
import { attributesOf, covers, type Editor } from "./editor";
import { interpolated } from "./text";

/** A use of `snowflake_table.orders` or `local.sql`. Its range is that of the address. */
interface Reference extends Range {
  readonly address: string;
  /** The attribute that follows the address. */
  readonly attribute: (Range & { readonly name: string }) | null;
  readonly block: HclBlock;
  readonly expression: Node;
}

const addressOf = ({ labels }: HclBlock): string => labels.join(".");
const operand = (code: string): string => (/^(?:[\w.-]+|"[^?]*")$/.test(code) ? code : `(${code})`);
const MOST_HOPS = 10;
/** What a table and a dynamic table both have. */
const SHARED = new Set(["database", "schema", "name", "id", "fully_qualified_name", "comment", "owner"]);

function referencesIn(node: Node, block: HclBlock, texts: Texts): Reference[] {
  return node.children.flatMap((child, index) => {
    const [step, next] = [node.children[index + 1], node.children[index + 2]];
    if (child.type !== "variable_expr" || step?.type !== "get_attr") return referencesIn(child, block, texts);
    const range = { start: child.start, end: step.end };
    const attribute = next?.type === "get_attr" ? { ...next, name: texts.of(next).slice(1).trim() } : null;
    return { ...range, address: texts.of(range).replace(/\s/g, ""), attribute, block, expression: node };
  });
}

export class ModuleReferences {
  /** The resources that go, each with the address that takes its place, if one does. */
  readonly going = new Map<HclBlock, string | null>();
  /** The arguments and blocks whose references no longer count. */
  readonly dropped: Range[] = [];
  readonly blocks: readonly HclBlock[];
  private readonly labels = new Set<string>();
  private readonly all: readonly Reference[];

  constructor(
    private readonly folder: Folder,
    private readonly texts: Texts,
    private readonly editor: Editor,
  ) {
    this.blocks = [...folder.files.values()].flat();
    this.all = this.blocks.flatMap((block) => (block.keyword === "moved" ? [] : referencesIn(block, block, texts)));
  }

  private isLive = (range: Range): boolean => !this.dropped.some((gone) => covers(gone, range));

  private uses(address: string): Reference[] {
    return this.all.filter((reference) => reference.address === address && this.isLive(reference));
  }

  private dependsOn({ block, expression }: Reference): Node | undefined {
    const list = childOf(childOf(block.attributes.get("depends_on"), "collection_value"), "tuple");
    return list?.children.includes(expression) ? list : undefined;
  }

  /** An argument's expression. What it takes from a table, stream or task, any of which may go, is written out. */
  codeOf(block: HclBlock, argument: string, depth = 0): string | undefined {
    const node = block.attributes.get(argument);
    if (!node) return undefined;
    const edits = referencesIn(node, block, this.texts).flatMap(({ address, attribute, start }) => {
      const owner = /^snowflake_(?:table|stream|task)/.test(address) && this.folder.declared.get(`resource.${address}`);
      const code = owner && attribute && depth < MOST_HOPS && this.codeOf(owner, attribute.name, depth + 1);
      return code ? { start: start - node.start, end: attribute.end - node.start, text: operand(code) } : [];
    });
    return applyEdits(this.texts.of(node), edits);
  }

  /** An output or a local keeps the name that it gave, written out. */
  private valueFor({ attribute, block: user }: Reference, block: HclBlock): string | undefined {
    if (user.keyword !== "output" && user.keyword !== "locals") return undefined;
    const [database, schema, name] = ["database", "schema", "name"].map((part) => this.codeOf(block, part));
    if (!database || !schema || !name) return undefined;
    const whole = `"\\"${[database, schema, name].map(interpolated).join('\\".\\"')}\\""`;
    const values = new Map(Object.entries({ database, schema, name, fully_qualified_name: whole }));
    const value = values.get(attribute?.name ?? "");
    return value && operand(value);
  }

  /** Throws LeftOut if a block that stays, or new text, needs a resource that goes. */
  check(exempt: ReadonlySet<HclBlock | undefined>, added: readonly string[]): void {
    const named = new Set(added.flatMap((text) => text.match(/\bsnowflake_\w+\.[\w-]+/g) ?? []));
    for (const [block, successor] of this.going) {
      if (named.has(addressOf(block)))
        throw new LeftOut(
          `The new resources would need ${addressOf(block)}, which would go. Name its objects through locals.`,
        );
      for (const use of this.uses(addressOf(block)).filter((each) => !exempt.has(each.block))) {
        this.editor.admit(use);
        const name = use.attribute?.name.replace(/^qualified_name$/, "fully_$&");
        const fits = successor ? !name || SHARED.has(name) : this.valueFor(use, block);
        // A change of the imported table would replace the resource that lists it.
        const triggers = use.block.blocks.flatMap(({ attributes }) => attributes.get("replace_triggered_by") ?? []);
        if (fits && !triggers.some((list) => covers(list, use))) continue;
        if (this.dependsOn(use) || use.block.keyword === "import") continue;
        const what = this.texts.of({ start: use.start, end: use.attribute?.end ?? use.end });
        throw new LeftOut(`${this.editor.where(use)} needs ${what}, which would go. Change that first.`);
      }
    }
  }

  /** The locals that only the dropped text used, such as the SQL of a task. `kept` is the text that the patch adds. */
  private dropLocals(kept: string): void {
    const named = new Set(kept.match(/\blocal\.[\w-]+/g));
    for (let count = -1; count !== this.dropped.length;) {
      count = this.dropped.length;
      for (const block of this.blocks.filter(({ keyword }) => keyword === "locals")) {
        for (const [name, value] of block.attributes) {
          const address = `local.${name}`;
          const isDead = this.isLive(value) && !named.has(address) && !this.uses(address).length;
          const isSql = /\s/.test(this.texts.of(value)) || /^(?:template)?file\(/.test(this.texts.of(value));
          if (!isDead || !isSql || !this.all.some((use) => use.address === address)) continue;
          if (this.editor.isJson(value)) continue;
          this.dropped.push(value);
          this.editor.set(block, name, null);
          if (!attributesOf(block).some(({ children }) => this.isLive(children[2] as Node))) this.editor.delete(block);
        }
      }
    }
  }

  /** Makes the edits, once every pipeline is known. Gives the warnings. */
  finish(kept: string): string[] {
    const { editor, going } = this;
    const written = [...going.keys()].flatMap((block) =>
      this.uses(addressOf(block)).map((use) => this.valueFor(use, block)),
    );
    this.dropLocals([kept, ...written].join(" "));
    const warnings: string[] = [];
    const items = new Map<Node, Node[]>();
    for (const [block, successor] of going) {
      for (const use of this.uses(addressOf(block))) {
        const list = this.dependsOn(use);
        const value = this.valueFor(use, block);
        if (use.block.keyword === "import") editor.delete(use.block);
        else if (successor) {
          editor.replace(use, successor);
          if (use.attribute?.name === "qualified_name") editor.replace(use.attribute, ".fully_qualified_name");
          if (/^snowflake_(?:table_|tag_)/.test(use.block.labels[0] ?? ""))
            warnings.push(`${editor.where(use)} takes ${successor} for a plain table. Read its part of the plan.`);
        } else if (list) append(items, list, use.expression);
        else if (value) {
          editor.replace({ start: use.start, end: use.attribute?.end ?? use.end }, value);
          warnings.push(`${editor.where(use)} still gives the name of ${addressOf(block)}, which 5_cleanup.sql drops.`);
        }
      }
    }
    for (const [list, gone] of items) {
      const owner = this.blocks.find((block) => covers(block, list)) as HclBlock;
      if (gone.length === childrenOf(list, "expression").length) editor.set(owner, "depends_on", null);
      else editor.deleteItems(list, gone);
    }
    return warnings;
  }

  /** Whether what stays of the module has this text, such as a file's name. */
  mentions(text: string): boolean {
    return this.blocks.some((block) => {
      const whole = this.texts.of(block);
      for (let at = whole.indexOf(text); at >= 0; at = whole.indexOf(text, at + 1))
        if (this.isLive({ start: block.start + at, end: block.start + at + text.length })) return true;
      return false;
    });
  }

  /** A name for a new resource that no other of its type has. */
  freeLabel(type: string, wanted: string): string {
    const isTaken = (address: string) => this.folder.declared.has(`resource.${address}`) || this.labels.has(address);
    let label = wanted;
    for (let count = 2; isTaken(`${type}.${label}`); count++) label = `${wanted}_${count}`;
    this.labels.add(`${type}.${label}`);
    return label;
  }
}
