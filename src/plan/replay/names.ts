/** Resolves the names in original SQL, and changes nothing else in it. */
import type { Catalog, Relation, Scope, UserFunction } from "../../catalog/types";
import { parsedOrNull } from "../../sql/cursor";
import { applyEdits, replace, type Edit } from "../../sql/edits";
import { idOf, sqlOf, type Name } from "../../sql/names";
import { parseQuery } from "../../sql/parse";
import { qualifiersOf, replaceTable } from "../../sql/rename";
import type { Statement } from "../../sql/tree";
import { exprsOf, tablesRead, targetsOf } from "../../sql/walk";
import { ensure } from "../../util/collections";
import { postOrder } from "../../util/graph";
import type { ReplayFunction } from "./types";

export interface Resolved {
  readonly sql: string;
  /** The objects that it names, and those that its SQL functions name. */
  readonly reads: readonly string[];
  readonly writes: readonly string[];
}

const SELECT = "SELECT ";

export class Names {
  private readonly names = new Map<Relation, Name>();
  private readonly objects = new Map<string, { readonly relation: Relation; readonly name: Name }>();
  private readonly views = new Map<string, Resolved | null>();
  private readonly bodies = new Map<UserFunction, Resolved | null>();
  private readonly calls = new Map<UserFunction, Set<string>>();

  /** `originals` gives the old table's name for the id of a new one. */
  constructor(
    readonly catalog: Catalog,
    private readonly originals: ReadonlyMap<string, Name>,
  ) {}

  /** A use may say more than the definition does, where that has no context of its own. The first use decides. */
  idOf(relation: Relation, written: Name = []): string {
    const name = ensure(this.names, relation, () => (written.length > relation.name.length ? written : relation.name));
    const id = idOf(name);
    // The plan's names are resolved first, and outside their own scope, where they may find no definition.
    if ((this.objects.get(id)?.relation.kind ?? "undefined") === "undefined") this.objects.set(id, { relation, name });
    return id;
  }

  resolve(written: Name, scope: Scope): string {
    const name = this.originals.get(idOf(written)) ?? written;
    return this.idOf(this.catalog.resolve(name, scope), name);
  }

  object(id: string): { readonly relation: Relation; readonly name: Name } {
    const object = this.objects.get(id);
    if (!object) throw new Error(`${id} was never resolved`);
    return object;
  }

  statement(tree: Statement, text: string, scope: Scope): Resolved {
    const qualifiers = qualifiersOf(tree);
    const [edits, reads, writes] = [[] as Edit[], [] as string[], [] as string[]];
    for (const table of tablesRead(tree)) {
      const id = this.resolve(table.name, scope);
      reads.push(id);
      edits.push(...replaceTable(table, this.object(id).name, qualifiers));
    }
    for (const target of targetsOf(tree)) {
      const id = this.resolve(target.name, scope);
      writes.push(id);
      edits.push(replace(target, sqlOf(this.object(id).name)));
    }
    for (const call of exprsOf(tree).filter((expr) => expr.kind === "call")) {
      const udf = call.path.length ? this.catalog.resolveFunction(call.path, scope) : null;
      const body = udf && this.body(udf);
      if (!udf || !body) continue;
      ensure(this.calls, udf, () => new Set([idOf(udf.name)])).add(call.name);
      reads.push(...body.reads);
      edits.push(replace({ start: call.start, end: call.nameEnd }, sqlOf(udf.name)));
    }
    return { sql: applyEdits(text, edits, tree), reads, writes };
  }

  /** Null for anything but a view that is read through. A materialized view holds rows of its own. */
  view(id: string): Resolved | null {
    return ensure(this.views, id, () => {
      const { relation } = this.object(id);
      if (relation.kind !== "view" || relation.materialized || !relation.query.tree) return null;
      return this.statement(relation.query.tree, relation.query.snippet.text, relation.scope);
    });
  }

  /** The objects and all that they read through views, each after what it reads. */
  throughViews(ids: readonly string[]): string[] {
    return postOrder(ids, (id) => this.view(id)?.reads ?? []);
  }

  /** The same, through streams as well. */
  closure(ids: readonly string[]): string[] {
    return postOrder(ids, (id) => {
      const { relation } = this.object(id);
      return relation.kind === "stream" ? [this.idOf(relation.source)] : (this.view(id)?.reads ?? []);
    });
  }

  isStream(id: string): boolean {
    return this.object(id).relation.kind === "stream";
  }

  /** The tables in the closure. */
  tablesUnder(ids: readonly string[]): string[] {
    return this.closure(ids).filter((id) => !this.isStream(id) && !this.view(id));
  }

  functions(): ReplayFunction[] {
    return [...this.calls].flatMap(([udf, names]) => {
      const body = this.bodies.get(udf)?.sql.slice(SELECT.length);
      const parameters = udf.parameters.map(({ value }) => value);
      return body && udf.returns ? [{ names: [...names], parameters, returns: udf.returns, body }] : [];
    });
  }

  private body(udf: UserFunction): Resolved | null {
    if (!this.bodies.has(udf)) {
      this.bodies.set(udf, null); // It may call itself.
      const isScalarSql = udf.language === "SQL" && udf.returns && !udf.aggregate && udf.body;
      const text = `${SELECT}(${udf.body?.replace(/[;\s]+$/, "")}\n)`;
      const tree = isScalarSql ? parsedOrNull(parseQuery, text) : null;
      if (tree) this.bodies.set(udf, this.statement(tree, text, udf.scope));
    }
    return this.bodies.get(udf) ?? null;
  }
}
