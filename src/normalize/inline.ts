/**
 * Puts the views and temporary tables that stand between a stream and its DML into the DML. The binder does that as it
 * resolves each name, as it does for CTEs, so no later pass meets one.
 *
 *     CREATE TEMPORARY TABLE batch AS SELECT id FROM orders_stream;
 *     INSERT INTO target SELECT id FROM batch;
 * becomes
 *     INSERT INTO target SELECT id FROM (SELECT id FROM orders_stream) AS batch;
 */
import type { Relation, Scope, View } from "../catalog/types";
import { isSequence } from "../dialect/functions";
import { Binder, type InlinedQuery, type Lookup } from "../ir/bind";
import { columnsOf } from "../ir/columns";
import { transitiveSources, type Usage } from "../ir/lineage";
import type { Objects } from "../ir/objects";
import { printSource } from "../ir/print";
import { edited, type Sql } from "../ir/statement-text";
import type { Place } from "../ir/tree";
import { applyEdits, replace, whole, type Edit } from "../sql/edits";
import { bracketed, columnList } from "../sql/layout";
import { idOf, lastPart, plainIdentifier, sqlOf, type Identifier } from "../sql/names";
import { checkLength, parseQuery } from "../sql/parse";
import { qualifiersOf, replaceTable, unhideEdits } from "../sql/rename";
import type { Expr, Query, Statement, TableSource } from "../sql/tree";
import { exprsOf, tablesRead, targetsOf, walk } from "../sql/walk";
import { ensure, once } from "../util/collections";
import { reachable } from "../util/graph";

/** A statement with what its names mean at that point of its task. */
export interface Scoped<Tree extends Statement = Statement> extends Sql<Tree> {
  readonly scope: Scope;
  readonly temporaries: ReadonlyMap<Relation, Inlinable>;
}

export interface Inlinable extends Pick<InlinedQuery, "names" | "declared" | "lasting"> {
  readonly sql: Scoped<Query>;
  readonly earlier?: Inlinable;
}

const partsOf = (definition: Inlinable): Inlinable[] => [
  ...(definition.earlier ? partsOf(definition.earlier) : []),
  definition,
];

type Named = Pick<Usage, "calls" | "stages">;

function namedIn(tree: Statement, text: string): Named {
  const [calls, stages]: [Expr[], Place[]] = [[], []];
  walk(tree, {
    expr: (node) => void ((node.kind === "call" || node.kind === "variable" || isSequence(node)) && calls.push(node)),
    source: ({ kind, start, end }) => void (kind === "stage" && stages.push({ start, end, text })),
  });
  return { calls, stages };
}

/** The calls in the defaults of the columns that its query does not fill. */
function defaultsOf({ names, declared }: Inlinable): Expr[] {
  const omitted = declared?.filter(({ name }) => names?.every(({ value }) => value !== name.value)) ?? [];
  return omitted.flatMap((column) => (column.default ? namedIn(parseQuery(`SELECT ${column.default}`), "").calls : []));
}

interface Read {
  readonly source: TableSource;
  readonly relation: Relation;
  readonly definition: Inlinable | null;
}

/** One for each task. */
export class Inliner {
  private readonly views = new Map<View, Inlinable | null>();
  private readonly spellings = new Map<Scoped, Sql>();
  private readonly edits = new Map<Scoped, Edit[]>();
  private readonly reads = new Map<Scoped, Read[]>();
  private readonly usages = new Map<Scoped, Usage>();
  private readonly named = new Map<Statement, Named>();

  constructor(readonly objects: Objects) {}

  /** A view with a policy of its own would lose it, and one that reads itself has no end. */
  private ofView(view: View): Inlinable | null {
    const { catalog } = this.objects;
    const { snippet, tree } = view.query;
    if (!tree || view.governed || view.materialized) return null;
    const read = tablesRead(tree).flatMap(({ name }) => transitiveSources(catalog.resolve(name, view.scope), catalog));
    if (read.includes(view) || !read.some(({ kind }) => kind === "stream")) return null;
    return {
      sql: { snippet, tree, scope: view.scope, temporaries: new Map() },
      names: view.columnNames,
      declared: null,
    };
  }

  private definitionOf(relation: Relation, { temporaries }: Scoped): Inlinable | null {
    const temporary = temporaries.get(relation) ?? null;
    return temporary || relation.kind !== "view"
      ? temporary
      : ensure(this.views, relation, () => this.ofView(relation));
  }

  private readsOf(sql: Scoped): Read[] {
    return ensure(this.reads, sql, () =>
      tablesRead(sql.tree).map((source) => {
        const relation = this.objects.resolve(source.name, sql.scope);
        const plain = !source.modifiers.length && !source.columnAliases.length;
        return { source, relation, definition: plain ? this.definitionOf(relation, sql) : null };
      }),
    );
  }

  private namedIn(sql: Scoped): Named {
    return ensure(this.named, sql.tree, () => {
      const named = namedIn(sql.tree, sql.snippet.text);
      for (const node of named.calls) if (node.kind === "call") this.objects.resolveFunction(node.path, sql.scope);
      return named;
    });
  }

  usageOf(statements: readonly Scoped[]): Usage {
    const [only, second] = statements;
    return only && !second ? ensure(this.usages, only, () => this.gathered(statements)) : this.gathered(statements);
  }

  private gathered(statements: readonly Scoped[]): Usage {
    const tables: Usage["tables"][number][] = [];
    const defaults: Expr[] = [];
    const texts = reachable(statements, (sql) =>
      this.readsOf(sql).flatMap(({ source: { start, end }, relation, definition }) => {
        if (!definition) tables.push({ relation, at: { start, end, text: sql.snippet.text } });
        const parts = definition ? partsOf(definition) : [];
        defaults.push(...parts.flatMap(defaultsOf));
        return parts.map((part) => part.sql);
      }),
    );
    const named = [...texts].map((sql) => this.namedIn(sql));
    const calls = ([] as Expr[]).concat(...named.map((each) => each.calls), defaults);
    return { texts: [...texts], calls, stages: named.flatMap(({ stages }) => stages), tables };
  }

  private inlinedQuery({ sql, earlier, names, declared, lasting }: Inlinable): InlinedQuery {
    const lookup = this.lookupFor(sql);
    return { lookup, query: sql.tree, names, declared, lasting, earlier: earlier && this.inlinedQuery(earlier) };
  }

  lookupFor(sql: Scoped): Lookup {
    const { objects } = this;
    return {
      text: sql.snippet.text,
      relation: (name) => objects.resolve(name, sql.scope),
      nameOf: (relation) => objects.nameOf(relation),
      columnsOf: (relation) => columnsOf(relation, objects.catalog),
      userFunction: (path) => objects.resolveFunction(path, sql.scope) ?? undefined,
      inlined: (relation) => {
        const definition = this.definitionOf(relation, sql);
        return definition ? this.inlinedQuery(definition) : undefined;
      },
      spelled: (range) => applyEdits(sql.snippet.text, this.editsOf(sql), range),
    };
  }

  /** The author's statement as it would read anywhere: with full names, and with what is inlined spelled out. */
  spelled<Tree extends Statement>(sql: Scoped<Tree>): Sql<Tree> {
    return ensure(this.spellings, sql, () => edited(sql, this.editsOf(sql))) as Sql<Tree>;
  }

  /** The text of `spelled`, which takes no parse. */
  spelledText(sql: Scoped): string {
    return applyEdits(sql.snippet.text, this.editsOf(sql), sql.tree);
  }

  private subqueryText(definition: Inlinable, alias: Identifier): string {
    const { sql, names, declared } = definition;
    const inlined = this.inlinedQuery(definition);
    const query = declared
      ? printSource(new Binder(inlined.lookup).inline(inlined), { streams: true, asWritten: true })
      : this.spelledText(sql);
    checkLength(whole(query));
    return `${bracketed(query)} AS ${alias.text}${columnList(declared ? null : names)}`;
  }

  private editsOf(sql: Scoped): Edit[] {
    return ensure(this.edits, sql, () => {
      const { objects } = this;
      const { tree, scope } = sql;
      const qualifiers = once(() => qualifiersOf(tree));
      const sources = this.usageOf([sql]).tables.map(({ relation }) =>
        objects.nameOf(relation.kind === "stream" ? relation.source : relation),
      );
      return [
        ...targetsOf(tree).flatMap((target) => {
          const name = objects.nameOf(objects.resolve(target.name, scope));
          return idOf(name) === idOf(target.name) ? [] : [replace(target, sqlOf(name))];
        }),
        ...this.readsOf(sql).flatMap(({ source, relation, definition }) => {
          if (definition)
            return [replace(source, this.subqueryText(definition, source.alias ?? lastPart(source.name)))];
          const name = objects.nameOf(relation);
          return idOf(name) === idOf(source.name) ? [] : replaceTable(source, name, qualifiers());
        }),
        ...exprsOf(tree)
          .filter(mayBeRenamed)
          .flatMap((expr) => nameEdits(expr, scope, objects)),
        ...unhideEdits(tree, [...sources, [plainIdentifier("SELF")]]),
      ];
    });
  }
}

const mayBeRenamed = (expr: Expr): boolean =>
  expr.kind === "call" || (expr.kind === "column" && expr.qualifier.length > 1 && !isSequence(expr));

function nameEdits(expr: Expr, scope: Scope, objects: Objects): Edit[] {
  if (expr.kind === "call") {
    const name = objects.resolveFunction(expr.path, scope)?.name ?? [];
    return name.length > expr.path.length ? [{ start: expr.start, end: expr.nameEnd, text: sqlOf(name) }] : [];
  }
  // `schema.table.column` would no longer resolve once the table has an alias.
  return expr.kind === "column" ? [replace(expr, `${lastPart(expr.qualifier).text}.${expr.name.text}`)] : [];
}
