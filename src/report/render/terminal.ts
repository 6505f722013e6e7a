import { createColors } from "picocolors";
import { indent } from "../../sql/layout";
import { exactPlaceOf } from "../../sql/location";
import {
  isCode,
  textOf,
  toneOf,
  type GridBlock,
  type Line,
  type ReportBlock,
  type TextSpan,
  type Tone,
} from "../content/blocks";
import { excerptParts, numericColumns, spanText } from "./layout";
import { visible, visibleLines } from "./visible";

export interface TerminalOptions {
  readonly colour: boolean;
  /** The terminal's columns, if it is known to be narrow. */
  readonly width?: number;
}

const WIDEST = 100;
const STEP = "  ";
/** Letters of East Asian scripts take two cells. */
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60]/g;

const cells = (text: string): number => text.length + (text.match(WIDE)?.length ?? 0);
const isShort = (block: ReportBlock | undefined): boolean => block?.kind === "prose" || block?.kind === "excerpt";

/** Writes blocks as wrapped text. SQL and tables are never wrapped. */
export class Terminal {
  private readonly width: number;
  private readonly inks: Readonly<Record<Tone, (text: string) => string>>;

  constructor({ colour, width = WIDEST }: TerminalOptions) {
    const { bold, cyan, dim, green, blue, red, magenta } = createColors(colour);
    this.width = Math.min(width, WIDEST);
    this.inks = {
      declarative: green,
      "custom-incremental": blue,
      blocked: red,
      skipped: dim,
      unreadable: magenta,
      code: cyan,
      command: cyan,
      strong: bold,
      quiet: dim,
      alarm: (text) => bold(red(text)),
    };
  }

  private paint(tone: Tone | null, text: string): string {
    return tone && text ? this.inks[tone](text) : text;
  }

  /** A rule across the page that carries a title and, at its end, a label. */
  rule(title: string, label: TextSpan): string {
    const [left, right] = [visible(title), spanText(label)];
    const line = "─".repeat(Math.max(2, this.width - cells(left) - cells(right) - 2));
    return `${this.paint("strong", left)} ${this.paint("quiet", line)} ${this.paint(toneOf(label), right)}`;
  }

  /** `tight` blocks are those of a list item or a section: sentences and excerpts follow each other with no gap. */
  blocks(blocks: readonly ReportBlock[], margin = "", tight = false): string {
    return blocks
      .map((block, at) => {
        const gap = at === 0 ? "" : tight && isShort(block) && blocks[at - 1]?.kind !== "sql" ? "\n" : "\n\n";
        return gap + this.block(block, block.kind === "sql" && !tight ? margin + STEP : margin);
      })
      .join("");
  }

  private block(block: ReportBlock, margin: string): string {
    switch (block.kind) {
      case "prose":
        return this.wrap(block.line, margin, null);
      case "sql":
        return indent(visibleLines(block.sql), margin);
      case "excerpt": {
        const { text, caret } = excerptParts(block.location);
        const bar = `${margin}${this.paint("quiet", "│")} `;
        const lines = [margin + this.paint("quiet", visible(exactPlaceOf(block.location)))];
        if (text) lines.push(bar + text);
        if (text && caret)
          lines.push(bar + " ".repeat(cells(text.slice(0, caret).padEnd(caret))) + this.paint("alarm", "^"));
        return lines.join("\n");
      }
      case "grid":
        return this.grid(block, margin);
      case "list": {
        const items = block.items.map((item) => this.blocks(item, margin + STEP, true).slice(margin.length + 2));
        const gap = block.items.some((item) => item.length > 1) ? "\n\n" : "\n";
        return items.map((item) => `${margin}- ${item}`).join(gap);
      }
      case "beside":
        return this.blocks(block.blocks, margin);
      case "aside":
        return this.block({ kind: "section", title: [block.title], blocks: block.blocks }, margin);
      case "section":
        return `${this.wrap(block.title, margin, "strong")}\n${this.blocks(block.blocks, margin + STEP, true)}`;
    }
  }

  private grid(block: GridBlock, margin: string): string {
    const numeric = numericColumns(block);
    const rows = [block.header.map((text): TextSpan => ({ tone: "quiet", text })), ...block.rows];
    const shown = (span: TextSpan | undefined): string => visible(textOf(span ?? ""));
    const widths = numeric.map((_, at) => rows.reduce((most, row) => Math.max(most, cells(shown(row[at]))), 0));
    const padded = (span: TextSpan, at: number): string => {
      const padding = " ".repeat((widths[at] ?? 0) - cells(shown(span)));
      const text = this.paint(toneOf(span), shown(span));
      return numeric[at] ? padding + text : text + padding;
    };
    return rows.map((row) => (margin + row.map(padded).join(STEP)).trimEnd()).join("\n");
  }

  /** The runs of text between the spaces at which a line may break. A flag stays with its value. */
  private words(line: Line, plain: Tone | null): { text: string; width: number }[] {
    const words = [{ text: "", width: 0 }];
    for (const span of line) {
      const tone = toneOf(span) ?? plain;
      const text = tone === "command" ? `\`${spanText(span)}\`` : spanText(span);
      const parts = isCode(span) ? [text] : text.split(/(?<!--[a-z][a-z-]{0,20}) /);
      parts.forEach((part, at) => {
        const before = (at === 0 && words.pop()) || { text: "", width: 0 };
        words.push({ text: before.text + this.paint(tone, part), width: before.width + cells(part) });
      });
    }
    return words.filter((word) => word.width);
  }

  private wrap(line: Line, margin: string, plain: Tone | null): string {
    let text = margin;
    let used = 0;
    for (const word of this.words(line, plain)) {
      const fits = margin.length + used + 1 + word.width <= this.width;
      text += used === 0 ? word.text : fits ? ` ${word.text}` : `\n${margin}${word.text}`;
      used = used && fits ? used + 1 + word.width : word.width;
    }
    return text;
  }
}
