/** Finds the constructs of a statement, looking through the views and SQL functions that it names. */
import type { UserFunction, View } from "../catalog/types";
import { describeUse, type ConstructId, type ConstructUse } from "../dialect/constructs";
import { builtin, isSequence } from "../dialect/functions";
import { MAX_NESTING } from "../ir/columns";
import { OPAQUE } from "../ir/scope";
import type { Block, BoundTree, FromInput } from "../ir/tree";
import { walkTree, type TreeVisitor } from "../ir/walk";
import { idOf, sqlOf } from "../sql/names";
import type { Expr, ExprOf } from "../sql/tree";
import type { ClauseName } from "../sql/walk";
import { memoized } from "../util/collections";
import { builtinUse, userFunctionUse } from "./call-uses";
import { blockUses, bodyUses, inputUses, typeConstruct } from "./clause-uses";
import { bindFunction, bindView, userFunction, type Environment } from "./environment";

/** What each view and function holds, by the clause of its use. Null while it is being read. */
const findersOf = memoized<View | UserFunction, Map<ClauseName, Finder | null>>(() => new Map());

/** Gathers uses. Each is kept once per view or function, so a view that is reached twice adds nothing. */
class Finder implements TreeVisitor {
  private readonly found = new Map<string, ConstructUse>();
  /** It reads more than VALUES, generators and the like, directly or through views. */
  readsTable = false;

  constructor(
    tree: BoundTree,
    private readonly env: Environment,
    private readonly depth: number,
    private readonly onTable?: (input: FromInput) => void,
  ) {
    for (const body of tree.omitted?.bodies ?? []) for (const use of bodyUses(body)) this.add(use);
    walkTree(tree, this);
  }

  get uses(): ConstructUse[] {
    return [...this.found.values()].sort((a, b) => a.offset - b.offset);
  }

  private add(use: ConstructUse): void {
    const key = `${use.id} ${describeUse(use)}`;
    if (use.offset < (this.found.get(key)?.offset ?? Infinity)) this.found.set(key, use);
  }

  private note(id: ConstructId, phrase: string, { start }: { start: number }): void {
    this.add({ id, phrase, offset: start });
  }

  private enter(object: View | UserFunction, clause: ClauseName, offset: number): void {
    const label = `the ${object.kind} ${idOf(object.name)}`;
    const known = findersOf(object);
    if (!known.has(clause) && this.depth < MAX_NESTING) {
      known.set(clause, null);
      const env = { catalog: this.env.catalog, scope: object.scope };
      const tree = object.kind === "view" ? bindView(object, env.catalog) : bindFunction(object, clause, env);
      known.set(clause, tree && new Finder(tree, env, this.depth + 1));
    }
    const inner = known.get(clause);
    if (!inner) this.add({ id: "unreadable", phrase: `the unreadable ${object.kind} ${idOf(object.name)}`, offset });
    this.readsTable ||= inner?.readsTable ?? false;
    for (const use of inner?.uses ?? []) {
      const subquery = object.kind === "function" && use.id === "subquery";
      const { id, phrase } = subquery ? ({ id: "udf-subquery", phrase: "a subquery" } as const) : use;
      this.add({ id, phrase, clause: use.clause, offset, inside: use.inside ?? label });
    }
  }

  private call(call: ExprOf<"call">, clause: ClauseName, parent: Expr | null): void {
    const udf = userFunction(call, this.env);
    if (!udf && clause === "from" && !parent && !builtin(call.name)) {
      return this.note("udtf", `the table function ${call.name}`, call);
    }
    const found = udf ? userFunctionUse(udf, clause) : builtinUse(call, clause);
    if (found) this.add({ id: found[0], phrase: found[1], clause: found[2], offset: call.start });
    if (udf?.returns && udf.language === "SQL" && !udf.external) this.enter(udf, clause, call.start);
  }

  expr(expr: Expr, clause: ClauseName, parent: Expr | null): void {
    if (expr.kind === "call") this.call(expr, clause, parent);
    else if (expr.kind === "subquery") this.note("subquery", "a subquery outside FROM", expr);
    else if (expr.kind === "variable") this.note("variable", `the variable ${expr.name}`, expr);
    else if (expr.kind === "column" && isSequence(expr)) {
      this.note("random", `the sequence ${sqlOf(expr.qualifier)}`, expr);
    } else if (expr.kind === "cast") {
      const id = typeConstruct(expr.type);
      if (id) this.note(id, `the ${id} type ${expr.type.sql}`, expr);
    } else if (expr.kind === "operator" && expr.operator === "OUTER") {
      const inequality = parent?.kind === "operator" && /^(<|>|BETWEEN)/.test(parent.operator);
      if (inequality) this.note("outer-join", "an outer join on something other than an equality", parent);
    }
  }

  input(input: FromInput): void {
    for (const use of inputUses(input)) this.add(use);
    const { source, item } = input;
    if (source.kind !== "table") return;
    this.onTable?.(input);
    const { relation } = source;
    if (relation.kind === "view" && !relation.materialized) this.enter(relation, "from", item?.source.start ?? 0);
    else this.readsTable ||= source !== OPAQUE || item?.source.kind === "stage";
  }

  block(block: Block): void {
    for (const use of blockUses(block)) this.add(use);
  }
}

/** These may stand for a table that the query does not name. */
const HIDE_TABLES: readonly ConstructId[] = ["udtf", "udf-subquery", "unreadable", "variable"];

/** In the order of the text. `onTable` is shown each table, stream and view that the tree names. */
export function usesOf(tree: BoundTree, env: Environment, onTable?: (input: FromInput) => void): ConstructUse[] {
  const { uses, readsTable } = new Finder(tree, env, 0, onTable);
  if (readsTable || uses.some(({ id }) => HIDE_TABLES.includes(id))) return uses;
  const offset = tree.omitted?.bodies.at(-1)?.start ?? 0;
  return [{ id: "no-base-table", phrase: "a query with no base table", offset }, ...uses];
}
