/** Quoted strings, heredocs and template files, with their interpolations and directives filled in. */
import { unescapedPieces } from "../../sql/source-map";
import type { Range } from "../../sql/tokens";
import type { HclScope } from "./expressions";
import { childOf, childrenOf, type Node } from "./hcl";
import { constant, stringOf, textOf, varies, type Part, type HclValue } from "./values";

const DOUBLED = String.raw`\$\$\{|%%\{`;
const IN_QUOTES = new RegExp(String.raw`${DOUBLED}|\\(?:u(\p{AHex}{4})|U(00(?:0\p{AHex}|10)\p{AHex}{4})|(.))`, "gu");
const CONTROL: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

function unescape([match, short, long, other]: RegExpExecArray): string {
  const code = short ?? long;
  if (code) return String.fromCodePoint(parseInt(code, 16));
  return other ? (CONTROL[other] ?? other) : match.slice(1);
}

/** An empty part, which tells that the text around it depends on a variable. */
const markAt = (at: number): Part => ({ text: "", at, verbatim: false, code: null });

class Template {
  private readonly escapes: RegExp;
  readonly range: Range;
  /** How much `<<-` takes from the start of each line. */
  private readonly indent: number = 0;

  constructor(
    private readonly node: Node,
    scope: HclScope,
  ) {
    const { start, end, type } = node;
    const isQuoted = type === "string_lit" || type === "quoted_template";
    this.escapes = isQuoted ? IN_QUOTES : new RegExp(DOUBLED, "g");
    this.range = isQuoted ? { start: start + 1, end: end - 1 } : node;
    if (type !== "heredoc_template") return;
    const text = scope.texts.of(node);
    this.range = { start: start + text.indexOf("\n") + 1, end: start + text.lastIndexOf("\n") + 1 };
    if (!text.startsWith("<<-") || /\n[ \t]*[$%]\{~/.test(text)) return;
    const lines = this.gaps(node, this.range, scope).map(({ text: gap }) => gap);
    const indents = `\n${lines.join("x")}`.match(/(?<=\n)[ \t]*(?=\S)/g) ?? [];
    this.indent = indents.reduce((least, { length }) => Math.min(least, length), indents[0]?.length ?? 0);
  }

  /** The literal text before each interpolation or directive, and after the last. The grammar's own literals omit spaces. */
  private gaps(parent: Node, range: Range, { texts }: HclScope): { text: string; start: number; next?: Node }[] {
    const inner = parent.children.filter(
      ({ type, start, end }) =>
        /^template_(?:directive|interpolation)$/.test(type) && start >= range.start && end <= range.end,
    );
    return [...inner, undefined].map((next, index) => {
      const start = inner[index - 1]?.end ?? range.start;
      return { text: texts.of({ start, end: next?.start ?? range.end }), start, next };
    });
  }

  private literal(text: string, start: number, { texts }: HclScope): Part[] {
    const end = start + text.length;
    const before = texts.of({ start: Math.max(start - 2, this.node.start), end: start });
    const lines = text.split(/(?<=\n)/);
    let at = start;
    return lines.flatMap((line, index) => {
      const from = at;
      at += line.length;
      // A strip marker that takes a line break makes one line of two.
      const isJoined = index === 1 && before === "~}" && !lines[0]?.trim();
      const startsLine = !isJoined && (index > 0 || start === this.range.start);
      const spaces = line.length - line.trimStart().length;
      const isBlank = line.endsWith("\n") && spaces === line.length;
      const cut = index === 0 && before === "~}" ? spaces : startsLine && !isBlank ? Math.min(this.indent, spaces) : 0;
      const isStripped = at === end && /^[$%]\{~/.test(texts.of({ start: end, end: end + 3 }));
      return unescapedPieces((isStripped ? line.trimEnd() : line).slice(cut), from + cut, this.escapes, unescape);
    });
  }

  parts(parent: Node, range: Range, scope: HclScope): Part[] {
    const parts = this.gaps(parent, range, scope).flatMap(({ text, start, next }) => {
      const literal = this.literal(text, start, scope);
      if (!next) return literal;
      if (next.type === "template_directive") return [...literal, ...this.directive(next.children[0] as Node, scope)];
      const expression = childOf(next, "expression") ?? next;
      const value = scope.value(expression);
      return [...literal, ...(value?.kind === "text" ? value : scope.unknown(expression)).parts];
    });
    return parts.filter(({ text, code }) => text || code !== undefined);
  }

  private directive(node: Node, scope: HclScope): Part[] {
    const [opening, closing] = [node.children[0] as Node, node.children.at(-1) as Node];
    const otherwise = childOf(node, "template_else_intro");
    const between = (from: Node, to: Node, inner = scope) =>
      this.parts(node, { start: from.end, end: to.start }, inner);
    const subject = scope.value(childOf(opening, "expression") as Node);
    const first = (inner = scope) => between(opening, otherwise ?? closing, inner);
    const second = () => (otherwise ? between(otherwise, closing) : []);
    const chosen =
      node.type === "template_for"
        ? scope.iterations(childrenOf(opening, "identifier"), subject)?.flatMap(first)
        : { true: first, false: second }[stringOf(subject) as "true" | "false"]?.();
    if (chosen) return varies(subject) ? [...chosen, markAt(node.start)] : chosen;
    scope.names.report("This directive depends on a value that is not known, so it stays in the SQL.", node.start);
    // No SQL parses with these marks in it, and the writes of both branches can still be found.
    const mark = ({ start }: Node, word: string): Part => ({ ...markAt(start), text: `%{ ${word} }`, unknown: true });
    return [mark(opening, "begin"), ...first(), ...second(), mark(closing, "end")];
  }
}

export function stringValue(node: Node, scope: HclScope): HclValue {
  const template = new Template(node, scope);
  const parts = template.parts(node, template.range, scope);
  return parts.length ? textOf(parts) : constant("", node.start);
}
