/** The pages of `explain`, from the registries. */
import { RULES } from "../check";
import { ASSUMPTIONS, BLOCKERS, TRANSFORMS } from "../findings";
import { code, command, grid, prose, section, sql, type ReportBlock } from "./content/blocks";
import { Terminal } from "./render/terminal";
import { nearest } from "./spelling";

interface Page {
  readonly id: string;
  readonly title: string;
  /** Paragraphs, and examples that are indented by four spaces. */
  readonly explanation: string;
}

const KINDS: readonly { readonly kind: string; readonly heading: string; readonly pages: readonly Page[] }[] = [
  { kind: "blocker", heading: "Blockers: why a task gets no plain SELECT", pages: BLOCKERS },
  { kind: "assumption", heading: "Assumptions: when old and new are equal", pages: ASSUMPTIONS },
  { kind: "transform", heading: "Transforms: what a task becomes", pages: TRANSFORMS },
  { kind: "rule", heading: "Rules: what `task2dt check` looks for", pages: RULES },
];

const terminal = new Terminal({ colour: false });

const normal = (id: string): string => id.trim().toLowerCase().replace(/[_\s]/g, "-");

function paragraph(text: string): ReportBlock {
  return text.startsWith("    ") ? sql(text.replace(/^ {4}/gm, "")) : prose(text);
}

/** Null for an unknown id. An id that is both a blocker and a rule gives both pages. */
export function explain(id: string): string | null {
  const texts = KINDS.flatMap(({ kind, pages }) =>
    pages
      .filter((page) => page.id === normal(id))
      .map((page) => {
        const blocks = [prose(`${page.title}.`), ...page.explanation.split("\n\n").map(paragraph)];
        return `${terminal.rule(page.id, kind)}\n\n${terminal.blocks(blocks)}\n`;
      }),
  );
  return texts.length ? texts.join("\n") : null;
}

/** The ids that an unknown one may have meant, best first. */
export function similarIds(id: string): string[] {
  const ids = new Set(KINDS.flatMap(({ pages }) => pages.map((page) => page.id)));
  return nearest(normal(id), [...ids]);
}

export function explainIndex(): string {
  const rowOf = ({ id, title }: Page) => [code(id), title];
  const sections = KINDS.map(({ heading, pages }) => section(heading, [grid(["Id", "Meaning"], pages.map(rowOf))]));
  return `${terminal.blocks([...sections, prose(command("task2dt explain ID"), " prints the page of one.")])}\n`;
}
