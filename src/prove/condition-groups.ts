/**
 * Finds the parts of a long AND or OR that a proof can take as one condition. In
 *
 *   WHEN MATCHED AND op = 'D' AND (a OR b) AND (c OR d) AND … THEN DELETE
 *   WHEN NOT MATCHED AND NOT ((a OR b) AND (c OR d) AND …) THEN INSERT
 *
 * the bracketed terms always stand together and their columns stand nowhere else, so only their conjunction matters.
 * It has three truth values, where the terms have exponentially many. A poor grouping can fail a proof, never pass one.
 */
import { isTargetColumn, readsTarget } from "../ir/keys";
import { infix } from "../sql/expr/build";
import { canonical, distinctExprs } from "../sql/expr/canonical";
import { collect, conjuncts, disjuncts, isOperator, unbracket } from "../sql/expr/inspect";
import type { Expr } from "../sql/tree";
import { append, ensure } from "../util/collections";

/** Fewer terms are cheap to try one by one, and then the proof can name just the column whose NULL matters. */
const SMALLEST_GROUP = 4;

const isConnective = (expr: Expr): boolean => isOperator(expr, "AND", "OR");
const termsOf = (expr: Expr): Expr[] => (isOperator(expr, "AND") ? conjuncts(expr) : disjuncts(expr));
const isSourceValue = (expr: Expr): boolean =>
  (expr.kind === "column" && !isTargetColumn(expr)) || expr.kind === "path";

/** How often it says AND or OR. */
const connectivesIn = (expr: Expr): number =>
  expr.args.reduce((count, arg) => count + connectivesIn(arg), isConnective(expr) ? expr.args.length - 1 : 0);

/** Otherwise it has too few terms for a group, whatever constants are put into it. */
export const mayHoldGroup = (condition: Expr): boolean => connectivesIn(condition) >= SMALLEST_GROUP - 1;

export class ConditionGroups {
  /** By a term's canonical form. */
  private readonly groupOf = new Map<string, readonly Expr[]>();
  private readonly regrouped = new Map<Expr, readonly Expr[]>();
  private readonly atoms = new Set<Expr>();

  constructor(conditions: readonly Expr[]) {
    if (!conditions.some(mayHoldGroup)) return;
    const places = new Map<string, { term: Expr; parents: number[] }>();
    const connectives = distinctExprs(collect(conditions, isConnective));
    for (const [index, parent] of connectives.entries()) {
      const terms = termsOf(parent);
      for (const term of terms) ensure(places, canonical(term), () => ({ term, parents: [] })).parents.push(index);
      connectives.push(...collect(terms, isConnective));
    }
    const together = new Map<string, Expr[]>();
    for (const { term, parents } of places.values()) if (!readsTarget(term)) append(together, parents.join(), term);
    for (const terms of together.values()) {
      if (terms.length < SMALLEST_GROUP) continue;
      const members = new Set(terms.map(canonical));
      const isMember = (node: Expr): boolean => members.has(canonical(node));
      const outside = collect(conditions, (node) => isMember(node) || isSourceValue(node));
      const elsewhere = new Set(outside.filter((node) => !isMember(node)).map(canonical));
      const group = terms.filter((term) => !collect([term], isSourceValue).some((v) => elsewhere.has(canonical(v))));
      if (group.length >= SMALLEST_GROUP) for (const term of group) this.groupOf.set(canonical(term), group);
    }
  }

  /** The operands of an AND or OR, with each group as one operand. */
  operands(connective: Expr): readonly Expr[] {
    if (!this.groupOf.size) return connective.args;
    return ensure(this.regrouped, connective, () => {
      const parts = new Map<Expr | readonly Expr[], Expr[]>();
      const terms = termsOf(connective);
      for (const term of terms) append(parts, this.groupOf.get(canonical(term)) ?? term, term);
      if (parts.size === terms.length) return connective.args;
      return [...parts.values()].flatMap((group) => {
        if (group.length === 1) return group;
        const atom = infix(isOperator(connective, "AND") ? "AND" : "OR", ...group);
        this.atoms.add(atom);
        return [atom];
      });
    });
  }

  isGroup(expr: Expr): boolean {
    return this.atoms.size > 0 && this.atoms.has(unbracket(expr));
  }
}
