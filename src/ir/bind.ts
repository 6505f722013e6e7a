/**
 * Resolves a query's names. CTEs, and the views and temporary tables that `Lookup.inlined` gives, become subqueries.
 * It never gives up: what the tree cannot express, it notes in `gaps` and keeps in `omitted`.
 */
import { plainColumn } from "../catalog/objects";
import type { Column, Relation, UserFunction } from "../catalog/types";
import { isAggregate } from "../dialect/calls";
import { isSequence } from "../dialect/functions";
import type { BlockerId } from "../findings/types";
import { and, cast, column, infix, NULL } from "../sql/expr/build";
import { columnsIn, contains, isCall, isWindowCall } from "../sql/expr/inspect";
import { mapArgs, sqlText, withName } from "../sql/expr/rewrite";
import { dedent } from "../sql/layout";
import { idOf, lastPart, plainIdentifier, type Identifier, type Name } from "../sql/names";
import { nameOfSource } from "../sql/sources";
import type { Range } from "../sql/tokens";
import type { Cte, Expr, ExprOf, FromItem, Query, QueryBody, Source, TableSource } from "../sql/tree";
import type { ClauseName } from "../sql/walk";
import { asHeld, withCollation } from "./assignment-casts";
import { bindSelect, named } from "./bind-select";
import { blocked, type Blocked } from "./blocked";
import { blockOver, itemOf, queryOver } from "./blocks";
import { withDefaults } from "./insert-columns";
import { addInput, type Registry } from "./registry";
import {
  bindKnown,
  bindOpen,
  candidates,
  columnRefs,
  hasColumn,
  isOpen,
  isTemplate,
  OPAQUE,
  passesThrough,
  type Visible,
} from "./scope";
import { expandStar, starredIn } from "./stars";
import {
  METADATA_COLUMNS,
  type Block,
  type FromInput,
  type InputSource,
  type Item,
  type Omitted,
  type Place,
  type QueryInput,
} from "./tree";

/** What the names in one text mean. */
export interface Lookup {
  readonly text: string;
  relation(name: Name): Relation;
  nameOf(relation: Relation): Name;
  columnsOf(relation: Relation): readonly Column[] | null;
  userFunction?(path: Name): Pick<UserFunction, "name" | "aggregate"> | undefined;
  /** The query that is to stand in the relation's place. */
  inlined?(relation: Relation): InlinedQuery | undefined;
  /** A range of the text, as it would read anywhere: with full names, and with what is inlined spelled out. */
  readonly spelled?: (range: Range) => string;
  /** Each CTE is bound once for all its uses. Such a tree cannot be rewritten. */
  readonly sharesCtes?: boolean;
}

export interface InlinedQuery {
  readonly lookup: Lookup;
  readonly query: Query;
  /** The names of the query's columns, if not its own. */
  readonly names: readonly Identifier[] | null;
  /** The columns that a temporary table declares, to whose types its rows are cast. */
  readonly declared: readonly Column[] | null;
  /** They are those of a table's own definition, with its defaults and collations. */
  readonly lasting?: boolean;
  /** The rows that it held before this query's were added. */
  readonly earlier?: InlinedQuery;
}

/** CTEs are bound anew for each use, so a chain in which each reads the last twice would never end. */
const MAX_INPUTS = 5000;
const MAX_DEPTH = 200;

const isStar = (expr: Expr): expr is ExprOf<"star"> => expr.kind === "star";

type Names = { lookup: Lookup; ctes: readonly Cte[]; outer: readonly (readonly Visible[])[] };

export class Binder {
  /** The first place is the target's. */
  readonly inputs: Registry = [undefined];
  /** Why the tree does not say all that the text does. */
  readonly gaps: Blocked[] = [];
  readonly omitted: Omitted = { bodies: [], inputs: [], exprs: [] };
  /** The places that use the columns of a `*` without naming them, as DISTINCT does. */
  readonly unnamedUses: { readonly at: Place; readonly columns: readonly Expr[] }[] = [];
  /** Set once a `*` could not be expanded, after which positions mean nothing. */
  incomplete = false;
  private ctes: Names["ctes"] = [];
  /** The FROM clauses around a subquery, innermost first. */
  private outer: Names["outer"] = [];
  private depth = 0;
  /** The CTEs and inlined queries that have been bound. */
  private readonly expanded = new Map<Query, InputSource>();

  constructor(private lookup: Lookup) {}

  /** Binds part of another text, into the same inputs. */
  within<Result>(lookup: Lookup, bind: () => Result): Result {
    return this.using({ lookup, ctes: [], outer: [] }, bind);
  }

  /** Binds with other names in scope. */
  private using<Result>(names: Partial<Names>, bind: () => Result): Result {
    const { lookup, ctes, outer } = this;
    this.lookup = names.lookup ?? lookup;
    this.ctes = names.ctes ?? ctes;
    this.outer = names.outer ?? outer;
    const result = bind();
    this.lookup = lookup;
    this.ctes = ctes;
    this.outer = outer;
    return result;
  }

  isUserAggregate = (node: Expr): boolean => node.kind === "call" && !!this.lookup.userFunction?.(node.path)?.aggregate;

  place = ({ start, end }: Range): Place => ({ start, end, text: this.lookup.text });

  gap(id: BlockerId, message: string, at: Range): void {
    this.gaps.push(blocked(id, message, this.place(at)));
  }

  add(source: InputSource, alias: Identifier | null = null, join: FromInput["join"] = ","): FromInput {
    return addInput(this.inputs, source, { alias, join });
  }

  usesUnnamed(at: Range, columns: readonly Expr[]): void {
    if (columns.length) this.unnamedUses.push({ at: this.place(at), columns });
  }

  /** Binds a part that does not affect the rows, such as ORDER BY or an unused CTE, and discards its gaps. */
  private aside(bind: () => void): void {
    const [gaps, uses, incomplete] = [this.gaps.length, this.unnamedUses.length, this.incomplete];
    bind();
    [this.gaps.length, this.unnamedUses.length, this.incomplete] = [gaps, uses, incomplete];
  }

  omit(expr: Expr | null, clause: ClauseName): void {
    if (expr) this.aside(() => this.omitted.exprs.push([this.expr(expr, []), clause]));
  }

  query(query: Query): Block[] {
    const outer = this.ctes;
    if (query.ctes.length) this.ctes = [...outer, ...query.ctes];
    if (query.limit) this.gap("batch-dependent", "LIMIT applies to each batch, not to the whole table.", query.limit);
    this.depth++;
    const blocks = this.body(query.body);
    for (const sort of query.orderBy) this.omit(sort, "order");
    for (const cte of query.ctes.toReversed()) {
      if (!this.expanded.has(cte.query))
        this.aside(() => this.omitted.inputs.push(this.add(this.cte([cte.name], cte))));
    }
    this.omitted.bodies.push(query);
    this.depth--;
    this.ctes = outer;
    return blocks;
  }

  private body(body: QueryBody): Block[] {
    if (body.kind === "query") return this.query(body);
    this.omitted.bodies.push(body);
    if (body.kind === "select") return [bindSelect(body, this.lookup.text, this)];
    if (body.kind === "values") {
      const item = (value: Expr, index: number): Item => itemOf(plainIdentifier(`column${index + 1}`), value);
      return body.rows.map((row) => blockOver([], row.map(item), { isValues: true }));
    }
    const other = body.operators.find((operator) => operator !== "UNION ALL");
    if (other) this.gap("batch-dependent", `${other} compares rows within one batch only.`, body);
    const blocks = body.operands.flatMap((operand) => this.body(operand));
    const isUneven = ({ items }: Block): boolean =>
      passesThrough.has(items) || items.length !== blocks[0]?.items.length;
    if (body.byName || blocks.some(isUneven)) {
      this.incomplete = true;
      this.gap("unrecognised-shape", "The columns of the UNION cannot be lined up by position.", body);
    }
    // Where every part has the same column from a `*`, they would all lose it alike.
    const linesUp = (position: number, { name }: Item): boolean =>
      !other && blocks.every(({ items }) => items[position]?.starred && items[position].name.value === name.value);
    const loose = blocks.map((block) => ({ ...block, items: block.items.filter((item, at) => !linesUp(at, item)) }));
    this.usesUnnamed(body, loose.flatMap(starredIn));
    return blocks;
  }

  subquery(query: Query, names: readonly Identifier[] = [], cte: Identifier | null = null): QueryInput {
    const { lookup, ctes } = this;
    const written = lookup.spelled && !ctes.length ? () => dedent(lookup.spelled?.(query) ?? "") : undefined;
    const blocks = this.query(query);
    const [first, ...rest] = blocks;
    const listed =
      first &&
      !passesThrough.has(first.items) &&
      first.items.some(({ name }) => name.text.startsWith("column_") && /^column_\d+$/.test(name.text));
    const byName = query.body.kind === "set" && query.body.byName;
    const source: QueryInput = { kind: "query", blocks, cte, written, listed, byName };
    if (!first || !names.length) return source;
    if (passesThrough.has(first.items)) {
      this.incomplete = true;
      this.opaque("A column list over a * of unknown columns", query);
    }
    this.usesUnnamed(query, starredIn(first));
    return { ...source, blocks: [{ ...first, items: named(first.items, names) }, ...rest], listed: true };
  }

  /** The rows of a view, or of a temporary table as it stores them. */
  inline({ lookup, query, names, declared, lasting, earlier }: InlinedQuery): QueryInput {
    const source = this.within(lookup, () => this.subquery(query, names ?? []));
    if (!declared) return source;
    const input = this.add(source);
    const given = declared.filter(({ name }) => hasColumn(input, name.value) || isOpen(input));
    const values = withDefaults(new Map(given.map(({ name }) => [name.value, column(name, input.id)])), declared);
    const items = declared.map((entry) => {
      const { name, type, collation } = entry;
      const value = values.get(name.value) ?? NULL;
      if (lasting || !type) return itemOf(name, asHeld(value, entry, this.inputs));
      const stored = cast(value, type);
      return itemOf(name, type.family === "text" ? withCollation(stored, collation ?? "", this.inputs) : stored);
    });
    return queryOver([...(earlier ? this.inline(earlier).blocks : []), blockOver([input], items)]);
  }

  opaque(what: string, at: Range): InputSource {
    this.gap("unrecognised-shape", `${what} is not understood well enough to be rewritten.`, at);
    return OPAQUE;
  }

  /** Binds a CTE or an inlined query for one more use. Past the limits it is opaque. */
  private expand(query: Query, bind: () => InputSource): InputSource {
    const known = this.expanded.get(query);
    if (known && this.lookup.sharesCtes) return known;
    if (this.depth > MAX_DEPTH || (known && this.inputs.length > MAX_INPUTS)) return OPAQUE;
    const source = bind();
    this.expanded.set(query, source);
    return source;
  }

  private source(source: Source, scope: readonly Visible[]): InputSource {
    if (this.inputs.length > MAX_INPUTS || this.depth > MAX_DEPTH) this.opaque("A query with this many parts", source);
    const [modifier] = source.modifiers;
    if (!modifier) return this.unmodified(source, scope);
    this.opaque(modifier.keyword, modifier);
    const inner = this.unmodified(source, scope);
    if (inner.kind === "query") this.usesUnnamed(modifier, inner.blocks.flatMap(starredIn));
    for (const query of source.modifiers.flatMap(({ queries }) => queries))
      this.aside(() => this.omitted.inputs.push(this.add(this.subquery(query))));
    if (source.modifiers.some(({ keyword }) => /PIVOT|MATCH/.test(keyword))) return this.hidden(inner, source);
    if (modifier.keyword !== "CHANGES" || inner.kind !== "table" || !inner.columns) return inner;
    const metadata = METADATA_COLUMNS.map((name) => plainColumn(plainIdentifier(name), null));
    return { ...inner, columns: [...inner.columns, ...metadata] };
  }

  /** An opaque input in the place of one whose columns it changes. */
  private hidden(inner: InputSource, source: Source): InputSource {
    const item = { join: ",", natural: false, matchCondition: null, on: null, using: [], source } as const;
    this.omitted.inputs.push(addInput(this.inputs, inner, { item: { ...item, ...this.place(source) } }));
    return OPAQUE;
  }

  private unmodified(source: Source, scope: readonly Visible[]): InputSource {
    if (source.kind === "subquery") {
      if (source.lateral) this.opaque("A LATERAL subquery", source);
      return this.inside(source.lateral ? scope : [], () => this.subquery(source.query, source.columnAliases));
    }
    if (source.kind === "function" && isCall(source.call, "FLATTEN") && !source.columnAliases.length) {
      return { kind: "flatten", call: this.expr(source.call, scope) };
    }
    if (source.kind === "table" && !source.columnAliases.length) return this.table(source);
    if (source.kind === "table") {
      const inner = this.table(source);
      this.usesUnnamed(source, columnRefs(this.add(inner)));
      this.hidden(inner, source);
    }
    this.omit(source.kind === "function" ? source.call : source.kind === "variable" ? source.variable : null, "from");
    const what = source.kind === "function" ? `The table function ${source.call.name}` : "This FROM item";
    return this.opaque(what, source);
  }

  private table(source: TableSource): InputSource {
    if (source.cte) return this.cte(source.name, source);
    const { lookup } = this;
    const read = lookup.relation(source.name);
    const inlined = lookup.inlined?.(read);
    if (inlined) return this.expand(inlined.query, () => this.inline(inlined));
    const stream = read.kind === "stream" ? { relation: read, name: lookup.nameOf(read) } : null;
    const relation = stream?.relation.source ?? read;
    return { kind: "table", relation, name: lookup.nameOf(relation), columns: lookup.columnsOf(relation), stream };
  }

  /** Binds a subquery that may name the columns of `scope`. */
  private inside<Result>(scope: readonly Visible[], bind: () => Result): Result {
    return this.using({ outer: [scope, ...this.outer] }, bind);
  }

  private cte(name: Name, at: Range): InputSource {
    const visible = this.ctes;
    const index = visible.findLastIndex((cte) => cte.name.value === lastPart(name).value);
    const cte = visible[index];
    if (!cte || cte.recursive) this.opaque("A recursive CTE", at);
    if (!cte) return OPAQUE;
    const bind = (): InputSource => this.subquery(cte.query, cte.columns, cte.name);
    return this.using({ ctes: visible.slice(0, index) }, () => this.expand(cte.query, bind));
  }

  from(items: readonly FromItem[]): Visible[] {
    const scope: Visible[] = [];
    for (const item of items) {
      const { source } = item;
      if (item.natural || item.join === "ASOF" || (item.using.length && !["INNER", "LEFT"].includes(item.join))) {
        this.opaque("This kind of join", item);
      }
      this.omit(item.matchCondition, "on");
      const written = { text: this.lookup.text, ...item };
      if (source.kind === "joins") {
        this.opaque("A join in brackets", source);
        scope.push(...this.from(source.items));
        const on = item.on && this.expr(item.on, scope);
        this.omitted.inputs.push(addInput(this.inputs, OPAQUE, { join: item.join, on, item: written }));
        continue;
      }
      const name = nameOfSource(source);
      const bound = this.source(source, scope);
      const isInlined = source.kind === "table" && !source.cte && bound.kind === "query";
      const bare = this.add(bound, isInlined ? name : source.alias, item.join);
      const equalities = item.using.map((key) => infix("=", this.expr(column(key), scope), column(key, bare.id)));
      const using = equalities.length ? and(equalities) : null;
      const on = item.on ? this.expr(item.on, [...scope, { input: bare, name }]) : using;
      const { spelled } = this.lookup;
      const text = spelled && source.alias && !this.ctes.length ? () => dedent(spelled(source)) : undefined;
      scope.push({ input: (this.inputs[bare.id] = { ...bare, on, item: written, written: text }), name });
    }
    return scope;
  }

  /** `aliases` are the SELECT's own, which count only where no column has the name. */
  expr(expr: Expr, scope: readonly Visible[], aliases?: ReadonlyMap<string, Expr>): Expr {
    if (expr.kind === "column") return isSequence(expr) ? expr : this.column(expr, scope, aliases);
    if (expr.kind === "subquery") return this.nested(expr, scope);
    if (expr.kind === "operator" && expr.operator === "OUTER") this.opaque("An outer join by (+)", expr);
    const star = expr.args.find(isStar);
    if (star && (!isCall(expr, "COUNT") || sqlText(star) !== "*")) {
      this.opaque(`${sqlText(expr)}, with its *,`, expr);
      const items = expandStar(star, candidates(star.qualifier, scope), (replacement) => replacement);
      if (!isCall(expr, "COUNT")) this.usesUnnamed(expr, starredIn(blockOver([], items)));
    }
    const name = expr.kind === "call" && this.lookup.userFunction?.(expr.path)?.name;
    const named = name && name.length > expr.path.length ? withName(expr, name) : expr;
    return named.args.length ? mapArgs(named, (arg) => this.expr(arg, scope, aliases)) : named;
  }

  /** A subquery outside FROM. Its text keeps the author's names for the columns outside it. */
  private nested(node: ExprOf<"subquery">, scope: readonly Visible[]): Expr {
    const { incomplete } = this;
    const { id } = this.add(this.inside(scope, () => this.subquery(node.query)));
    this.incomplete = incomplete;
    return { ...node, binding: id, trivia: this.lookup.spelled && [this.lookup.spelled(node)] };
  }

  private column(ref: ExprOf<"column">, scope: readonly Visible[], aliases?: ReadonlyMap<string, Expr>): Expr {
    const inputs = candidates(ref.qualifier, scope);
    const known = bindKnown(ref, inputs);
    const isSeq = ref.name.value === "SEQ" && inputs.find((each) => hasColumn(each, "SEQ"))?.source.kind === "flatten";
    if (known && isSeq) this.gap("batch-dependent", "FLATTEN's SEQ numbers the rows of one batch.", ref);
    if (known) return known;
    // Over a subquery, a template might name a column that flattening takes away.
    if (isTemplate(ref) && inputs.every(({ source }) => source.kind !== "query")) return ref;
    const aliased = ref.qualifier.length ? undefined : aliases?.get(ref.name.value);
    const open = inputs.find(isOpen);
    // With a table of unknown columns the name could be either, unless the alias's own expression shows which.
    const isAlias = aliased && (!open || contains(aliased, (node) => isWindowCall(node) || isAggregate(node)));
    if (isAlias) return aliased;
    const isColumn = !aliased || columnsIn(aliased).some(({ name }) => name.value === ref.name.value);
    const bound = isColumn ? bindOpen(ref, inputs) : undefined;
    if (bound) return bound;
    const [around, ...further] = this.outer;
    if (around && !open) return this.using({ outer: further }, () => this.column(ref, around));
    const missing = open?.source.kind === "table" ? ` without the definition of ${idOf(open.source.name)}` : "";
    this.gap("unrecognised-shape", `${sqlText(ref)} cannot be traced to a column of the input${missing}.`, ref);
    return isColumn ? ref : aliased;
  }
}
