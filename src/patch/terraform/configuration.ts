/** The Terraform files while they are patched: which resource stands for what, and what replaces it. */
import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { Task } from "../../catalog/types";
import type { SourceFile } from "../../input/files";
import { formatByName } from "../../input/formats";
import type { Terraform } from "../../input/terraform";
import type { Folder } from "../../input/terraform/folders";
import type { HclBlock } from "../../input/terraform/hcl";
import type { Resource } from "../../input/terraform/modules";
import type { TablePlan } from "../../plan/types";
import { ensure } from "../../util/collections";
import type { PatchContext } from "../context";
import type { Thing } from "../repository/references";
import { isInside } from "../../input/paths";
import { LeftOut, type DiskFile, type PatchChange } from "../types";
import { Editor } from "./editor";
import { ModuleReferences } from "./references";
import { removed } from "./text";

const PREVIEW = "snowflake_dynamic_table_resource";
export const BY_HAND = "Use `task2dt migrate`, and change the resources by hand.";

export class Configuration {
  readonly editor: Editor;
  readonly modules = new Map<Folder, ModuleReferences>();
  /** The addresses of the new tables. */
  readonly addresses = new Map<Thing | TablePlan, string>();
  /** Warnings that only the cutover stage gives. */
  readonly notes = new Set<string>();
  /** The new text, whose references keep their locals. */
  readonly added: string[] = [];
  /** What stands at the place of each block that goes. */
  private readonly replacements = new Map<HclBlock, string[]>();

  constructor(
    readonly terraform: Terraform,
    private readonly files: readonly SourceFile[],
    readonly root: string,
    readonly isCutover: boolean,
  ) {
    this.editor = new Editor(terraform.texts, files, root);
  }

  resourceOf({ origin }: Pick<Task, "origin">): Resource | undefined {
    return this.terraform.scripts.get(origin.script)?.resource;
  }

  definerOf(thing: Thing, { references }: PatchContext): Resource | undefined {
    const statement = references.creationOf(thing);
    return statement && this.resourceOf(statement);
  }

  /** An argument's expression, to be copied into a new resource. */
  codeOf(resource: Resource | undefined, argument: string): string | undefined {
    return resource && this.moduleOf(resource).codeOf(resource.block, argument);
  }

  /** Throws LeftOut unless the resource can be changed, and every reference to it is known. */
  moduleOf({ block, module, address }: Resource): ModuleReferences {
    const { folder, prefix } = module;
    const { real } = this.editor.admit(block);
    if (prefix) throw new LeftOut(`${address} is in a module, which other configurations may call too. ${BY_HAND}`);
    const references = ensure(this.modules, folder, () => {
      const read = new Set([...folder.files.keys()].map(({ path }) => basename(path)));
      const unread = readdirSync(dirname(real)).find(
        (name) => /^[^.].*\.(?:tf|tofu)(?:\.json)?$/.test(name) && !read.has(name),
      );
      if (unread)
        throw new LeftOut(`${unread} is in the module of ${address}, and was not read. Name the whole folder.`);
      return new ModuleReferences(folder, this.terraform.texts, this.editor);
    });
    const resources = references.blocks.filter(({ keyword }) => keyword === "resource");
    if (resources.filter(({ labels }) => labels.join(".") === address).length > 1)
      throw new LeftOut(`${address} is declared twice, or has an override. Merge its blocks first.`);
    return references;
  }

  forget(resource: Resource, successor: string | null = null): void {
    const { going, dropped } = this.moduleOf(resource);
    going.set(resource.block, successor ?? going.get(resource.block) ?? null);
    dropped.push(resource.block);
    ensure(this.replacements, resource.block, () => [removed(resource.address)]);
  }

  /** Puts new blocks at the place of a resource: before its `removed` block, or else after it. */
  insert({ block }: Resource, text: string): void {
    this.added.push(text);
    const texts = this.replacements.get(block);
    if (texts) texts.splice(-1, 0, text);
    else this.editor.replace({ start: block.end, end: block.end }, `\n\n${text}`);
  }

  private enablePreview({ blocks }: ModuleReferences): void {
    const providers = blocks.filter(({ keyword, labels }) => keyword === "provider" && labels[0] === "snowflake");
    const lists = providers.map(({ attributes }) => attributes.get("preview_features_enabled"));
    for (const node of lists.length ? lists : [undefined]) {
      const code = node ? this.terraform.texts.of(node) : "";
      const opening = /^\[(\s*)(?=")/.exec(code);
      if (code.includes(PREVIEW)) continue;
      if (node && opening && !this.editor.isJson(node))
        this.editor.replace(
          { start: node.start, end: node.start + 1 },
          `[${opening[1]}"${PREVIEW}",${opening[1] ? "" : " "}`,
        );
      else this.notes.add(`From version 1 of the provider, its preview_features_enabled must list "${PREVIEW}".`);
    }
  }

  /** The files that file() or templatefile() read only for what goes. Left there, they would pass for scripts. */
  private orphans(): PatchChange[] {
    const { scripts, texts } = this.terraform;
    const readFor = (isGone: boolean) =>
      [...scripts.values()]
        .filter(({ resource }) => this.replacements.has(resource.block) === isGone)
        .flatMap(({ parts }) => parts.map(({ at }) => texts.locate(at).file));
    const [gone, needed] = [new Set(readFor(true)), new Set(readFor(false))];
    const isNamed = (path: string) => [...this.modules.values()].some((module) => module.mentions(basename(path)));
    return this.files
      .filter(({ path }) => gone.has(path) && !needed.has(path) && formatByName(path) === "sql" && !isNamed(path))
      .filter((file): file is DiskFile => !!file.real && isInside(this.root, file.real))
      .map((file) => ({ kind: "delete", file }));
  }

  /** Call it once, when every pipeline has been added. */
  changes(warnings: Set<string>): PatchChange[] {
    if (!this.isCutover || this.modules.size === 0) return [];
    for (const [block, texts] of this.replacements) this.editor.replace(block, texts.join("\n\n"));
    for (const module of this.modules.values()) {
      for (const warning of module.finish(this.added.join("\n"))) this.notes.add(warning);
      this.enablePreview(module);
    }
    for (const note of this.notes) warnings.add(note);
    return [...this.editor.changes(), ...this.orphans()];
  }
}
