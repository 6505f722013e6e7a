/** Expressions as they read for one kind of stream row. */
import { literal } from "../sql/expr/build";
import { fold } from "../sql/expr/fold";
import { contains } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";
import { ensure, memoized } from "../util/collections";
import { inputExprs } from "./blocks";
import type { Flow } from "./flows";
import { ACTION, IS_UPDATE, METADATA_COLUMNS } from "./tree";

/** The four kinds of row in a standard stream. An append-only stream has only the first. */
export const KINDS = ["insert", "delete", "update-new", "update-old"] as const;
export type Kind = (typeof KINDS)[number];

const isBoundMetadata = (expr: Expr): boolean =>
  expr.kind === "column" && METADATA_COLUMNS.includes(expr.name.value) && Boolean(expr.binding);
export const readsMetadata = (expr: Expr): boolean => contains(expr, isBoundMetadata);

/** A join or FLATTEN treats the kinds of stream row differently. */
export const joinsByKind = ({ inputs }: Flow): boolean => inputs.flatMap(inputExprs).some(readsMetadata);

const [INSERT, DELETE] = [literal("INSERT"), literal("DELETE")];

/** The value of METADATA$ACTION or METADATA$ISUPDATE. Undefined for any other column. */
export function metadataValue(name: string, kind: Kind): Expr | undefined {
  if (name === ACTION) return kind === "insert" || kind === "update-new" ? INSERT : DELETE;
  return name === IS_UPDATE ? literal(kind.startsWith("update")) : undefined;
}

type View = (expr: Expr) => Expr;

const viewsOf = memoized<Flow, Partial<Record<Kind, View>>>(() => ({}));

function newView(flow: Flow, kind: Kind): View {
  const seen = new Map<Expr, Expr>();
  const value = (node: Expr): Expr | undefined =>
    node.kind === "column" && node.binding === flow.origin.id ? metadataValue(node.name.value, kind) : undefined;
  return (expr) => ensure(seen, expr, () => fold(flow.trace(expr), value));
}

/** Rewrites an expression as one over the flow's tables, with what the kind of row decides worked out. */
export function viewOf(flow: Flow, kind: Kind = "insert"): View {
  return (viewsOf(flow)[kind] ??= newView(flow, kind));
}
