/** Bound trees as text: our layout around the author's expressions. */
import { and, column } from "../sql/expr/build";
import { constantOf, isOperator, unbracket } from "../sql/expr/inspect";
import { mapArgs, sqlText, substitute } from "../sql/expr/rewrite";
import { columnList, dedent, indent } from "../sql/layout";
import { lastPart, plainIdentifier, sqlOf, type Identifier, type Name } from "../sql/names";
import type { Expr, ExprOf } from "../sql/tree";
import { blocksOf, queryOver } from "./blocks";
import { columnNames, hasColumn, isOpen, takeName } from "./scope";
import type { Block, FromInput, Item, QueryInput, TableInput } from "./tree";

const unique = (wanted: Identifier, taken: Set<string>): Identifier =>
  takeName(wanted, taken, /^\w+$/.test(wanted.text) ? wanted.text : "part");

function tableNames(inputs: readonly FromInput[]): string[] {
  return inputs.flatMap((input) =>
    input.source.kind === "table"
      ? [lastPart(input.source.name).value]
      : blocksOf(input).flatMap((block) => tableNames(block.inputs)),
  );
}

export interface PrintStyle {
  /** Where the CTEs go. Without it they are printed in place. */
  readonly ctes?: Ctes;
  /** A stream is printed by its own name, and not as its source. */
  readonly streams?: boolean;
  /** A subquery that has not been rewritten is printed as its author wrote it. */
  readonly asWritten?: boolean;
}

/** The names within one FROM clause. */
export class FromClause {
  private readonly aliases = new Map<number, Identifier>();
  private readonly used = new Set<number>();

  constructor(
    private readonly inputs: readonly FromInput[],
    private readonly style: PrintStyle = {},
  ) {
    const taken = new Set<string>();
    for (const { id, alias, source } of inputs) {
      const own =
        source.kind === "table" ? lastPart(this.tableName(source)) : source.kind === "query" ? source.cte : null;
      const fallback = plainIdentifier(source.kind === "flatten" ? "element" : "src");
      this.aliases.set(id, unique(alias ?? own ?? fallback, taken));
    }
  }

  private tableName({ name, stream }: TableInput): Name {
    return stream && this.style.streams ? stream.name : name;
  }

  /** `shadowed` are output names that a bare column could be mistaken for. */
  expr(expr: Expr, shadowed?: ReadonlySet<string>): string {
    const bare = this.style.asWritten ? expr : unbracket(expr);
    return bare.kind === "column" ? sqlText(this.column(bare, shadowed)) : dedent(sqlText(this.named(bare, shadowed)));
  }

  private named(expr: Expr, shadowed?: ReadonlySet<string>): Expr {
    return substitute(expr, (node) => {
      // A subquery is printed in its author's words, which may use any of the aliases.
      if (node.kind === "subquery") for (const { id, alias } of this.inputs) if (alias) this.used.add(id);
      if (node.kind !== "lambda") return node.kind === "column" ? this.column(node, shadowed) : undefined;
      const hidden = new Set([...(shadowed ?? []), ...node.parameters]);
      return mapArgs(node, (body) => this.named(body, hidden));
    });
  }

  private column(ref: ExprOf<"column">, shadowed?: ReadonlySet<string>): Expr {
    const alias = this.aliases.get(ref.binding ?? -1);
    if (!alias || ref.binding === undefined) return ref;
    const written = ref.qualifier.at(-1)?.value === alias.value;
    const ambiguous = this.inputs.some(
      (input) => input.id !== ref.binding && (isOpen(input) || hasColumn(input, ref.name.value)),
    );
    if (!written && !ambiguous && !shadowed?.has(ref.name.value)) return column(ref.name);
    this.used.add(ref.binding);
    return column(ref.name, undefined, alias);
  }

  /** Call it last: an alias is printed only if an expression uses it. */
  text(): string {
    const [only, joined] = this.inputs;
    const intact = only?.source.kind === "table" || (only?.source.kind === "query" && only.source.written);
    if (this.style.asWritten && intact && only.written && !joined) return only.written();
    const parts = this.inputs.map((input) => ({ input, body: this.body(input), on: input.on && this.expr(input.on) }));
    return parts
      .map(({ input, body, on }, index) => {
        const alias = this.aliases.get(input.id);
        const needsAlias = this.used.has(input.id) || body.startsWith("(") || this.inputs.length > 1;
        const implied = body === alias?.text || body.endsWith(`.${alias?.text}`);
        const source = alias && needsAlias && !implied ? `${body} AS ${this.aliasOf(input)}` : body;
        if (!index) return source;
        if (input.join === ",") return `,\n${indent(source)}`;
        return `\n${input.join === "INNER" ? "" : `${input.join} `}JOIN ${source}${on ? ` ON ${on}` : ""}`;
      })
      .join("");
  }

  /** An item of the clause, without its alias. */
  body({ source }: FromInput): string {
    if (source.kind === "table") return sqlOf(this.tableName(source));
    if (source.kind === "flatten") return `LATERAL ${this.expr(source.call)}`;
    const { ctes } = this.style;
    const sql = printSource(source, this.style);
    return source.cte && ctes ? ctes.add(source.cte, sql) : `(\n${indent(sql)}\n)`;
  }

  aliasOf(input: FromInput): string {
    const listed = this.style.asWritten && input.source.kind === "query" && input.source.listed;
    return (this.aliases.get(input.id)?.text ?? "src") + columnList(listed ? columnNames(input) : null);
  }
}

export function printSource({ blocks, written, listed }: QueryInput, style: PrintStyle): string {
  const print = (block: Block): string => printBlock(block, style, !(listed && style.asWritten));
  return written && style.asWritten ? written() : blocks.map(print).join("\nUNION ALL\n");
}

class Ctes {
  readonly definitions: string[] = [];

  constructor(private readonly taken: Set<string>) {}

  add(wanted: Identifier, sql: string): string {
    const { text } = unique(wanted, this.taken);
    this.definitions.push(`${text} AS (\n${indent(sql)}\n)`);
    return text;
  }
}

function keepsName({ name, expr }: Item): boolean {
  const bare = unbracket(expr);
  return bare.kind === "column" && bare.name.value === name.value;
}

/** The line of an item, among its comments. */
export function commented(line: string, { above, beside }: Pick<Item, "above" | "beside">): string {
  if (!above.length && !beside.length) return line;
  return [...above, ...beside.slice(1), [line, ...beside.slice(0, 1)].join(" ")].join("\n");
}

function selectList(items: readonly Item[], from: FromClause, named: boolean): string {
  const texts = items.map((item) => from.expr(item.expr) + (!named || keepsName(item) ? "" : ` AS ${item.name.text}`));
  const line = texts.join(", ");
  if (line.length <= 60 && !line.includes("\n") && !items.some(({ above, beside }) => above.length + beside.length))
    return ` ${line}`;
  const lines = items.map((item, index) => commented(`${texts[index]}${index < items.length - 1 ? "," : ""}`, item));
  return `\n${indent(lines.join("\n"))}`;
}

export function printConditions(conditions: readonly Expr[], from: FromClause, shadowed?: ReadonlySet<string>): string {
  const texts = conditions.map((condition) => {
    const text = from.expr(condition, shadowed);
    return conditions.length > 1 && isOperator(unbracket(condition), "OR") ? `(${text})` : text;
  });
  return texts.length ? texts.join(texts.join(" AND ").length > 80 ? "\n  AND " : " AND ") : sqlText(and([]));
}

function printBlock(block: Block, style: PrintStyle, named: boolean): string {
  const from = new FromClause(block.inputs, style);
  const renamed = block.items.filter((item) => named && !keepsName(item));
  const shadowed = new Set(renamed.map(({ name }) => name.value));
  const list = selectList(block.items, from, named);
  const clause = (keyword: string, conditions: readonly Expr[], names?: ReadonlySet<string>): string[] =>
    conditions.length ? [`${keyword} ${printConditions(conditions, from, names)}`] : [];
  // A bare number in GROUP BY would be read as a position.
  const keys = block.groupBy?.filter((key) => constantOf(key) === undefined).map((key) => from.expr(key)) ?? [];
  const rest = [
    ...clause("WHERE", block.where),
    ...(block.groupBy?.length ? [`GROUP BY ${keys.join(", ") || "NULL"}`] : []),
    ...clause("HAVING", block.having, shadowed),
    ...clause("QUALIFY", block.qualify, shadowed),
  ];
  const source = block.inputs.length ? [`FROM ${from.text()}`] : [];
  return [`SELECT${block.distinct ? " DISTINCT" : ""}${list}`, ...source, ...rest].join("\n");
}

export function printQuery(blocks: readonly Block[]): string {
  const ctes = new Ctes(new Set(tableNames(blocks.flatMap(({ inputs }) => inputs))));
  const sql = printSource(queryOver(blocks), { ctes });
  return ctes.definitions.length ? `WITH ${ctes.definitions.join(",\n")}\n${sql}` : sql;
}
