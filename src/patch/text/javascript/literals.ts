/** Rewrites the SQL in a program's literals. Nothing is executed. */
import { ts } from "ts-morph";
import { isRaw, parseProgram } from "../../../catalog/javascript/syntax";
import { splitStatements } from "../../../catalog/statements";
import type { Script } from "../../../catalog/types";
import type { SourceFile } from "../../../input/files";
import { applyEdits, insertAt, replace, type Edit } from "../../../sql/edits";
import { marginAt } from "../../../sql/layout";
import type { Range } from "../../../sql/tokens";
import { ensure } from "../../../util/collections";
import type { FileStatement } from "../../repository/statements";
import { terminated, type StatementOutcome } from "../../revision";
import { inFile, isErased, RETIRED, scriptEdits } from "../script-edits";
import { asOne, unsplittable } from "./batches";
import { codeIn, constantOf, identifiersIn, isSameAt, nodeAt, runnerOf, textAround, valueOf } from "./nodes";
import { inQuotes, inTemplate } from "./quoting";

interface Literal {
  /** The string or template, or the expression that joins several. */
  readonly node: ts.Node;
  /** Keyed by the placeholder that each has in the SQL. */
  readonly interpolations: ReadonlyMap<string, ts.Node>;
}

const rangeOf = (node: ts.Node): Range => ({ start: node.getStart(), end: node.end });

function literalOf(tree: ts.SourceFile, script: Script): Literal {
  const node = textAround(nodeAt(tree, script.locate(0).offset), script.locate(script.text.length).offset);
  const codes = codeIn(node);
  const interpolations = new Map<string, ts.Node>();
  for (const { 0: template, index } of script.text.matchAll(/\$\{[^{}\n]+\}/g)) {
    const code = codes.get(script.locate(index).offset);
    if (code) interpolations.set(template, code);
  }
  return { node, interpolations };
}

/** Deletes a node with its comma, and with its lines if nothing else is on them. */
function removal(node: ts.Node): Edit {
  const { text } = node.getSourceFile();
  const [tail = "", lineEnd] = /^(?:\s*,)?[ \t]*((?:\/\/.*)?\r?\n)?/.exec(text.slice(node.end)) ?? [];
  const margin = lineEnd ? marginAt(text, node.getStart()) : null;
  const end = node.end + tail.length - (margin === null ? (lineEnd?.length ?? 0) : 0);
  return replace({ start: node.getStart() - (margin?.length ?? 0), end }, "");
}

export class Literals {
  private readonly literals = new Map<Script, Literal>();
  private readonly codes = new Map<string, string>();
  private readonly nodes = new Set<ts.Node>();
  private readonly positions = new Map<FileStatement, number>();

  constructor(statements: readonly FileStatement[]) {
    const trees = new Map<SourceFile, ts.SourceFile>();
    for (const { file, origin } of statements) {
      const tree = ensure(trees, file, () => parseProgram(file.path, file.text).file);
      const { node, interpolations } = ensure(this.literals, origin.script, () => literalOf(tree, origin.script));
      this.nodes.add(node).add(valueOf(node));
      for (const [template, code] of interpolations) this.codes.set(template, code.getText());
    }
  }

  /** SQL that is kept in a constant runs where that is first read. */
  runsAt(statement: FileStatement): number {
    return ensure(this.positions, statement, () => {
      const { node } = this.of(statement.origin.script);
      return (constantOf(valueOf(node))?.uses[0] ?? node).getStart();
    });
  }

  isInterpolation(template: string): boolean {
    return this.codes.has(template);
  }

  reaches(template: string, from: FileStatement, to: FileStatement): boolean {
    const code = this.of(from.origin.script).interpolations.get(template);
    const { node } = this.of(to.origin.script);
    return code !== undefined && identifiersIn(code).every(({ text }) => isSameAt(text, code, node));
  }

  editsOf(script: Script, outcomes: readonly StatementOutcome[]): Edit[] {
    const { node } = this.of(script);
    const count = splitStatements(script.text).length;
    if (outcomes.filter(isErased).length === count) return this.erase(node);
    const [only] = outcomes;
    if (count === 1 && only && only.before.length + only.after.length > 0) return this.surround(node, only);
    const fitted = (statements: readonly string[]) =>
      statements.map((sql) => unsplittable(sql, node.getSourceFile().text));
    const whole = outcomes.map((each) => ({ ...each, before: fitted(each.before), after: fitted(each.after) }));
    return this.rewrite(script, scriptEdits(script, whole));
  }

  private of(script: Script): Literal {
    return this.literals.get(script) as Literal;
  }

  private runnerOf(value: ts.Node): ts.Node | null {
    return runnerOf(value, (node) => this.nodes.has(node));
  }

  private template(sql: string, like: ts.Node): string {
    return `\`${inTemplate(sql, this.codes, isRaw(like))}\``;
  }

  /** Each edit is made inside the literal that it falls in. If one cannot be, the whole becomes one template. */
  private rewrite(script: Script, edits: readonly Edit[]): Edit[] {
    const { node } = this.of(script);
    const tree = node.getSourceFile();
    const literalAt = (offset: number) =>
      ts.isTemplateLiteral(node)
        ? node
        : ts.findAncestor(nodeAt(tree, offset), (each) => ts.isStringLiteral(each) || ts.isTemplateLiteral(each));
    const inPlace = edits.flatMap((edit) => {
      const range = inFile(script, edit);
      const literal = literalAt(range.start);
      if (!literal || literal.getStart() >= range.start || literal.end <= range.end) return [];
      const text = ts.isStringLiteral(literal)
        ? inQuotes(edit.text, this.codes, tree.text.charAt(literal.getStart()))
        : inTemplate(edit.text, this.codes, isRaw(literal));
      return text === null ? [] : [replace(range, text)];
    });
    if (inPlace.length === edits.length) return inPlace;
    return [replace(rangeOf(node), this.template(applyEdits(script.text, edits), node))];
  }

  /** Removes the call that runs the SQL. If other code depends on that call, its SQL becomes a no-op instead. */
  private erase(node: ts.Node): Edit[] {
    const value = valueOf(node);
    const constant = constantOf(value);
    const parts = constant
      ? [constant.statement, ...constant.uses.map((use) => this.runnerOf(use))]
      : [this.runnerOf(value)];
    if (parts.every((part) => part !== null)) return parts.map(removal);
    return [replace(rangeOf(node), this.template(RETIRED, node))];
  }

  /** A call takes one statement. Each new one gets an element or an awaited call of its own, or all share a block. */
  private surround(node: ts.Node, outcome: StatementOutcome): Edit[] {
    const { statement, before, edits, after } = outcome;
    const { script } = statement.origin;
    const { text } = node.getSourceFile();
    const ends = (sql: string): string => (script.text[statement.origin.end - 1] === ";" ? sql : sql.replace(/;$/, ""));
    const standing = (sql: string): Edit[] =>
      this.rewrite(script, scriptEdits(script, [{ statement, before: [], edits: null, after: [ends(sql)] }]));
    const value = valueOf(node);
    const runner = this.runnerOf(value);
    const isAwaited = runner && ts.isExpressionStatement(runner) && ts.isAwaitExpression(runner.expression);
    if (!runner || (runner !== value && !isAwaited)) {
      return standing(asOne([...before, ...(edits ? [terminated(applyEdits(statement.text, edits))] : []), ...after]));
    }
    const margin = marginAt(text, runner.getStart()) ?? "";
    const separator = `${isAwaited ? (text[runner.end - 1] === ";" ? "" : ";") : ","}\n${margin}`;
    const copy = (sql: string): string =>
      applyEdits(text, [replace(rangeOf(node), this.template(ends(sql), node))], rangeOf(runner));
    const leading = edits ? before : [...before, ...after.slice(0, -1)];
    return [
      ...(leading.length ? [insertAt(runner.getStart(), leading.map((sql) => copy(sql) + separator).join(""))] : []),
      ...(edits
        ? this.rewrite(script, scriptEdits(script, [{ ...outcome, before: [], after: [] }]))
        : standing(after.at(-1) ?? "")),
      ...(edits && after.length ? [insertAt(runner.end, after.map((sql) => separator + copy(sql)).join(""))] : []),
    ];
  }
}
