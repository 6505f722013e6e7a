/** Writes blocks as GitHub's Markdown. */
import { escapeMarkdown } from "../../scripts/markup";
import { exactPlaceOf } from "../../sql/location";
import { isCode, textOf, toneOf, type GridBlock, type Line, type ReportBlock, type TextSpan } from "../content/blocks";
import { escapeHtml } from "./html";
import { excerptParts, numericColumns, spanText } from "./layout";
import { visible, visibleLines } from "./visible";

/** GitHub turns these into mentions, references, links and emoji, whatever escapes they have. Code is spared. */
const LIVE_WORD = /[@#]\w|:[\w+-]+:|:\/\/|www\./i;

/** More backticks than the text has in a row. */
function ticksAround(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function codeSpan(text: string): string {
  const ticks = ticksAround(text, 1);
  const space = /^[` ]|[` ]$/.test(text) ? " " : "";
  return ticks + space + text + space + ticks;
}

export function fenced(language: string, text: string): string {
  const ticks = ticksAround(text, 3);
  return `${ticks}${language}\n${text}\n${ticks}`;
}

/** In a table's cell, a bar must be escaped even in code. */
function spanMarkdown(span: TextSpan, inCell = false): string {
  const text = inCell ? visible(textOf(span)) : spanText(span);
  const code = (part: string): string => (inCell ? codeSpan(part).replaceAll("|", "\\|") : codeSpan(part));
  if (isCode(span)) return code(text);
  const escaped = text.replace(/\S+/g, (word) => (LIVE_WORD.test(word) ? code(word) : escapeMarkdown(word)));
  return toneOf(span) === "strong" || toneOf(span) === "alarm" ? `**${escaped}**` : escaped;
}

export function lineMarkdown(line: Line): string {
  const text = line.map((span) => spanMarkdown(span)).join("");
  // At the start of a line these would open a list.
  return text.trim().replace(/^(\d+(?=[.)]))?([.)+=-])/, "$1\\$2");
}

function gridMarkdown(grid: GridBlock): string {
  const row = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const [header = "", ...rows] = [grid.header, ...grid.rows].map((spans) =>
    row(spans.map((span) => spanMarkdown(span, true))),
  );
  return [header, row(numericColumns(grid).map((numeric) => (numeric ? "--:" : "---"))), ...rows].join("\n");
}

export function folded(title: string, markdown: string): string {
  return `<details><summary>${escapeHtml(visible(title))}</summary>\n\n${markdown}\n\n</details>`;
}

function blockMarkdown(block: ReportBlock): string {
  switch (block.kind) {
    case "prose":
      return lineMarkdown(block.line);
    case "sql":
      return fenced("sql", visibleLines(block.sql));
    case "excerpt": {
      const { text } = excerptParts(block.location);
      return `At ${codeSpan(visible(exactPlaceOf(block.location)))}${text && `: ${codeSpan(text)}`}`;
    }
    case "grid":
      return gridMarkdown(block);
    case "list":
      return block.items.map((item) => `- ${blocksMarkdown(item).replace(/\n(?=.)/g, "\n  ")}`).join("\n");
    case "beside":
      return blocksMarkdown(block.blocks);
    case "aside":
      return folded(block.title, blocksMarkdown(block.blocks));
    case "section": {
      const title = block.title.map((span) => (isCode(span) ? span : textOf(span)));
      return `**${lineMarkdown(title)}**\n\n${blocksMarkdown(block.blocks)}`;
    }
  }
}

export function blocksMarkdown(blocks: readonly ReportBlock[]): string {
  return blocks.map(blockMarkdown).join("\n\n");
}
