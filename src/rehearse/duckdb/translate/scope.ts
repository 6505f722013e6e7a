/** Names are resolved here, by Snowflake's rules. DuckDB sees only names of our own making. */
import { COMMIT_TIME } from "../../../dialect/functions";
import { constantOf, isCall, isOperator, operand } from "../../../sql/expr/inspect";
import { idOf, lastPart, quoteIdentifier, type Name } from "../../../sql/names";
import type { Expr, ExprOf } from "../../../sql/tree";
import { unsupported } from "../errors";
import { typed } from "../values/casts";
import { NOW } from "../values/timestamps";
import { numberOf, type Value } from "../values/types";
import type { Heading, RowSet, Translation } from "./translation";

export interface Field extends Heading, Value {
  /** It holds an aggregate or a window function, so GROUP BY ALL leaves it out. */
  readonly aggregated?: boolean;
}

function ambiguous(name: string): never {
  return unsupported(`The column name ${quoteIdentifier(name)} is ambiguous`);
}

export class FieldList {
  private readonly byName = new Map<string, Field | "ambiguous">();
  readonly all: readonly Field[];

  constructor(readonly withHidden: readonly Field[]) {
    this.all = withHidden.filter(({ hidden }) => !hidden);
    for (const field of this.all) this.byName.set(field.name, this.byName.has(field.name) ? "ambiguous" : field);
    for (const field of withHidden) if (!this.byName.has(field.name)) this.byName.set(field.name, field);
  }

  find(name: string): Field | undefined {
    const found = this.byName.get(name);
    if (found === "ambiguous") ambiguous(name);
    return found ?? (/^\$\d+$/.test(name) ? this.all[Number(name.slice(1)) - 1] : undefined);
  }
}

export function fieldsOf(columns: readonly Heading[], alias: string): Field[] {
  return columns.map((column, index) => ({ ...column, sql: `${alias}.c${index}` }));
}

export class SqlScope {
  /** What `*` and an unqualified name mean. */
  fields = new FieldList([]);
  readonly sources: { readonly name: Name; readonly fields: FieldList }[] = [];
  /** The names that the SELECT list gives. A column of the same name comes first. */
  readonly aliases = new Map<string, () => Field>();
  readonly ctes = new Map<string, RowSet>();
  readonly lambdaParameters = new Map<string, Value>();
  /** Counts the aggregates and window functions translated, so that a caller can tell whether an expression has one. */
  aggregates = 0;

  constructor(
    readonly translation: Translation,
    /** The text that the ranges of the tree refer to. */
    readonly text: string,
    readonly outer: SqlScope | null = null,
  ) {}

  inner(): SqlScope {
    return new SqlScope(this.translation, this.text, this);
  }

  cte(name: string): RowSet | undefined {
    return this.ctes.get(name) ?? this.outer?.cte(name);
  }

  /** The fields of each source that the qualifier can mean. */
  qualified(qualifier: Name): FieldList[] {
    const fits = (name: Name): boolean =>
      qualifier.every((part, index) => (name.at(index - qualifier.length) ?? part).value === part.value);
    return this.sources.filter(({ name }) => name.length && fits(name)).map(({ fields }) => fields);
  }

  column({ name, qualifier }: ExprOf<"column">): Value {
    const found = this.find(name.value, qualifier);
    if (found) return found;
    if (name.value === COMMIT_TIME) return NOW;
    if (qualifier.length && name.value === "NEXTVAL") return numberOf("nextval('next_value')");
    const owner = qualifier.length ? ` in ${lastPart(qualifier).text}` : "";
    return unsupported(`There is no column ${idOf([name])}${owner}`);
  }

  /** Text has the collation of the columns that it is made from. A condition among its arguments gives it none. */
  collationOf(expr: Expr): string | null | undefined {
    if (expr.kind === "column") return this.find(expr.name.value, expr.qualifier)?.collation;
    if (isCall(expr, "COLLATE") || isOperator(expr, "COLLATE")) return String(constantOf(operand(expr, 1)));
    const passesOn = ["call", "case", "brackets"].includes(expr.kind) || isOperator(expr, "||");
    return passesOn ? expr.args.map((arg) => this.collationOf(arg)).find(Boolean) : null;
  }

  private find(name: string, qualifier: Name): Field | undefined {
    const candidates = qualifier.length ? this.qualified(qualifier) : [this.fields];
    const [column, other] = candidates.flatMap((fields) => fields.find(name) ?? []);
    if (other) ambiguous(name);
    const own = column ?? (qualifier.length ? undefined : this.aliases.get(name)?.());
    if (own?.aggregated) this.aggregates++;
    return own ?? this.outer?.find(name, qualifier);
  }
}

/** The start of a SELECT of the fields, up to FROM. */
export function selectOf(fields: readonly Field[], distinct = false): RowSet {
  const items = fields.map((field, index) => `${typed(field).sql} AS c${index}`);
  const columns = fields.map(({ name, type, collation, hidden }) => ({ name, type, collation, hidden }));
  return { sql: `SELECT ${distinct ? "DISTINCT " : ""}${items.join(", ")}`, columns };
}
