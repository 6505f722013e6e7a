/** Edits of Terraform files, in the offsets of `Texts`. They keep the layout that `terraform fmt` gives. */
import type { SourceFile } from "../../input/files";
import { childOf, childrenOf, type HclBlock, type Node, type Texts } from "../../input/terraform/hcl";
import { effective, insertAt, replace, type Edit } from "../../sql/edits";
import { placeOf } from "../../sql/location";
import type { Range } from "../../sql/tokens";
import { append, distinctBy, groupBy } from "../../util/collections";
import { isInside } from "../../input/paths";
import { withLineEnds } from "../text/script-edits";
import { LeftOut, type DiskFile, type PatchChange } from "../types";

export const covers = (outer: Range, inner: Range): boolean => outer.start <= inner.start && inner.end <= outer.end;
export const attributesOf = (block: Node): Node[] => childrenOf(childOf(block, "body"), "attribute");

export class Editor {
  private readonly edits: Edit[] = [];
  /** The arguments that go, by their block. */
  private readonly unset = new Map<HclBlock, Node[]>();

  constructor(
    private readonly texts: Texts,
    private readonly files: readonly SourceFile[],
    private readonly root: string,
  ) {}

  where({ start }: Range): string {
    return placeOf(this.texts.locate(start));
  }

  isJson({ start }: Range): boolean {
    return /\.json$/i.test(this.texts.locate(start).file);
  }

  /** Throws LeftOut unless the file can be patched. */
  admit(range: Range): DiskFile {
    const { file: path } = this.texts.locate(range.start);
    const file = this.files.find((each) => each.path === path);
    if (!file?.real || !isInside(this.root, file.real))
      throw new LeftOut(`${path} is not a file of the repository at ${this.root}.`);
    if (this.isJson(range))
      throw new LeftOut(`${this.where(range)} must change, and JSON is not patched. Use \`task2dt migrate\`.`);
    return file as DiskFile;
  }

  replace(range: Range, text: string): void {
    this.admit(range);
    this.edits.push(replace(range, text));
  }

  /** The spaces before a range, and what follows it on its line. */
  private margins(range: Range): { before: string; after: string; next: string } {
    const { text } = this.admit(range);
    const start = this.texts.locate(range.start).offset;
    const [, after = "", next = ""] =
      /^([ \t]*(?:(?:#|\/\/).*)?\r?\n)?([ \t]*\r?\n)?/.exec(text.slice(start + range.end - range.start)) ?? [];
    return {
      before: /(?:\n[ \t]*\r?\n|\{\r?\n|^)?[ \t]*$/.exec(text.slice(Math.max(start - 200, 0), start))?.[0] ?? "",
      after,
      next,
    };
  }

  /** With its line, if it has one to itself, and a blank line that would be left over. */
  delete(range: Range): void {
    const { before, after, next } = this.margins(range);
    const spaces = /[ \t]*$/.exec(before)?.[0].length ?? 0;
    const { column, offset } = this.texts.locate(range.start);
    const ownsLine =
      /\n[ \t]*$/.test(this.texts.of({ start: range.start - spaces - 1, end: range.start })) || column === 1;
    const blank = before.includes("\n") || offset === 0 ? next : "";
    const end = range.end + (ownsLine ? after.length + blank.length : 0);
    this.replace({ start: range.start - (ownsLine && after ? spaces : 0), end }, "");
  }

  /** An item of a list, with its comma. */
  deleteItems(list: Node, items: readonly Node[]): void {
    const isFlat = !this.texts.of(list).includes("\n");
    const all = childrenOf(list, "expression");
    const lastKept = all.findLast((item) => !items.includes(item));
    for (const item of items) {
      const index = all.indexOf(item);
      const comma = list.children[list.children.indexOf(item) + 1];
      if (!isFlat) this.delete({ start: item.start, end: comma?.type === "," ? comma.end : item.end });
      else if (lastKept && item.start > lastKept.start)
        this.replace({ start: (all[index - 1] as Node).end, end: item.end }, "");
      else this.replace({ start: item.start, end: all[index + 1]?.start ?? list.end - 1 }, "");
    }
  }

  /** A new argument or block becomes the last paragraph of its block. */
  add(block: HclBlock, paragraph: string): void {
    const last = childOf(block, "body")?.children.at(-1);
    const tail = last && /^.*/.exec(this.texts.of({ start: last.end, end: block.end - 1 }))?.[0];
    if (!last || !this.texts.of(block).includes("\n"))
      throw new LeftOut(`Write the block at ${this.where(block)} on several lines.`);
    this.admit(block);
    this.edits.push(insertAt(last.end + (tail?.length ?? 0), `\n\n${paragraph}`));
  }

  /** Null removes the argument. */
  set(block: HclBlock, name: string, value: string | null): void {
    const attribute = attributesOf(block).find(({ children }) => children[2] === block.attributes.get(name));
    if (!attribute) return value === null ? undefined : this.add(block, `  ${name} = ${value}`);
    if (value !== null) return this.replace(attribute.children[2] as Node, value);
    this.delete(attribute);
    append(this.unset, block, attribute);
  }

  /** The `=` of neighbouring lines stand in one column, which an argument that goes may have set. */
  private realigned(block: HclBlock, gone: readonly Node[]): Edit[] {
    const spansLines = (node: Node) =>
      /^[^\n]*[[({]\s*\n/.test(this.texts.of(node)) && !/^[^\n]*<<-?\w+\r?\n/.test(this.texts.of(node));
    const all = attributesOf(block);
    let run = 0;
    const runs = groupBy(all, (node) => {
      const previous = all[all.indexOf(node) - 1];
      const gap = previous && this.texts.of({ start: previous.end, end: node.start });
      const isApart = (other: Node) => spansLines(other) && !gone.includes(other);
      return previous && gap?.split("\n").length === 2 && !isApart(previous) && !isApart(node) ? run : ++run;
    });
    return [...runs.values()].flatMap((members) => {
      const kept = members.filter((node) => !gone.includes(node)).map(({ children }) => children as [Node, Node]);
      const width = Math.max(...kept.map(([name]) => name.end - name.start));
      if (kept.length === members.length) return [];
      return kept.map(([name, equals]) =>
        replace({ start: name.end, end: equals.start }, " ".repeat(width + 1 - name.end + name.start)),
      );
    });
  }

  /** An edit inside a wider one gives way to it, and two pipelines may ask for the same. */
  changes(): PatchChange[] {
    const all = [...this.edits, ...[...this.unset].flatMap(([block, gone]) => this.realigned(block, gone))];
    const edits = effective(distinctBy(all, ({ start, end, text }) => `${start} ${end} ${text}`));
    return [...groupBy(edits, (edit) => this.admit(edit))].map(([file, own]) => ({
      kind: "edit",
      file,
      edits: own.map(({ start, end, text }) => {
        const { offset } = this.texts.locate(start);
        return { start: offset, end: offset + end - start, text: withLineEnds(text, file.text) };
      }),
    }));
  }
}
