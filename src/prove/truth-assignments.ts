/**
 * Proof by cases over SQL's three-valued conditions. A truth assignment answers yes-or-no questions about a row, such
 * as "is op NULL?" and "is op 'D'?", and only those that the conditions get to ask. Different questions are taken as
 * independent. That adds assignments which no row has, so what holds under all of them holds for every real row.
 */
import { collationOf } from "../ir/collations";
import { mayBeNull, nullCauses } from "../ir/nulls";
import type { Inputs } from "../ir/tree";
import { typeOf } from "../ir/types";
import { branchesOf } from "../sql/expr/branches";
import { FALSE, infix, NULL, TRUE } from "../sql/expr/build";
import { canonical } from "../sql/expr/canonical";
import { evaluate } from "../sql/expr/fold";
import { constantOf, isCall, isCoalesce, operand, unbracket, type Constant } from "../sql/expr/inspect";
import type { Expr, ExprOf } from "../sql/tree";
import type { ConditionGroups } from "./condition-groups";

export type Truth = boolean | null;
/** The questions that one proof may answer, over all its truth assignments. */
const MAX_ANSWERS = 100_000;

/** The proof was abandoned, which says nothing about the claim. */
export class TooManyAssignments extends Error {}

/** Equal under some collation. */
const LOOSELY = { sensitivity: "base", ignorePunctuation: true } as const;

export class TruthAssignment {
  readonly answers = new Map<string, boolean>();
  /** The literal that a value was found to equal, by the row, the value and the literal's type. */
  readonly literals = new Map<string, Constant>();
  /** The expressions that are NULL under it. */
  readonly nulls: Expr[] = [];

  constructor(
    /** The answers to the first questions. Every later one is no. */
    private readonly preset: readonly boolean[],
    readonly inputs: Inputs,
    readonly groups: ConditionGroups,
    readonly neverNull: ReadonlySet<string>,
  ) {}

  ask(question: string): boolean {
    const answer = this.answers.get(question) ?? this.preset[this.answers.size] ?? false;
    this.answers.set(question, answer);
    return answer;
  }
}

/** One row under a truth assignment. Rows with one `name` agree on everything. `decide` may settle a condition by itself. */
export class SymbolicRow {
  constructor(
    private readonly assignment: TruthAssignment,
    private readonly name: string,
    private readonly decide: (condition: Expr) => Truth | undefined = () => undefined,
  ) {}

  truth(condition: Expr): Truth {
    const expr = unbracket(condition);
    if (expr.kind === "literal" && expr.type === "boolean") return constantOf(expr) === true;
    const decided = this.decide(expr);
    if (decided !== undefined) return decided;
    if (this.assignment.groups.isGroup(expr)) return this.group(expr);
    if (expr.kind === "operator" && !expr.quantifier) {
      const truth = this.operator(expr);
      if (truth !== undefined) return truth === null || !expr.negated ? truth : !truth;
    }
    if (isCall(expr, "EQUAL_NULL")) return !this.distinct(operand(expr, 0), operand(expr, 1));
    return this.equal(expr, TRUE);
  }

  /** Many terms as one question. It can be NULL as long as one of the values that it reads can. */
  private group(terms: Expr): Truth {
    const { inputs, neverNull, nulls } = this.assignment;
    const cause = (nullCauses(terms, inputs) ?? [terms]).find((value) => !neverNull.has(canonical(value)));
    if (!cause || !this.ask(`${canonical(terms)} is null`)) return this.ask(canonical(terms));
    nulls.push(cause);
    return null;
  }

  private connective(args: readonly Expr[], decisive: boolean): Truth {
    let result: Truth = !decisive;
    for (const arg of args) {
      const truth = this.truth(arg);
      if (truth === decisive) return decisive;
      if (truth === null) result = null;
    }
    return result;
  }

  private operator(expr: ExprOf<"operator">): Truth | undefined {
    const negate = (truth: Truth): Truth => (truth === null ? null : !truth);
    const a = expr.args[0] ?? NULL;
    const b = expr.args[1] ?? NULL;
    switch (expr.operator) {
      case "AND":
      case "OR":
        return this.connective(this.assignment.groups.operands(expr), expr.operator === "OR");
      case "NOT":
        return negate(this.truth(a));
      case "IS NULL":
        return this.value(a) === null;
      case "IS DISTINCT FROM":
        return this.distinct(a, b);
      case "=":
        return this.equal(a, b);
      case "<>":
        return negate(this.equal(a, b));
      case "IN":
        return this.connective(
          expr.args.slice(1).map((item) => infix("=", a, item)),
          true,
        );
      case "<":
        return this.less(a, b);
      case ">":
        return this.less(b, a);
      case "<=":
        return negate(this.less(b, a));
      case ">=":
        return negate(this.less(a, b));
      case "BETWEEN":
      case "LIKE":
      case "ILIKE":
      case "RLIKE":
        if (expr.args.some((arg) => this.value(arg) === null)) return null;
        return this.ask(canonical({ ...expr, negated: false }));
      default:
        return undefined;
    }
  }

  private ask(question: string): boolean {
    return this.assignment.ask(`${this.name} ${question}`);
  }

  /** A literal, or an expression about whose value only questions can be asked. Null for NULL. */
  private value(bracketed: Expr): Expr | null {
    const expr = unbracket(bracketed);
    const constant = constantOf(expr);
    if (constant !== undefined) return constant === null ? null : expr;
    if (isCoalesce(expr)) return expr.args.reduce<Expr | null>((found, arg) => found ?? this.value(arg), null);
    const branches = branchesOf(expr);
    if (branches)
      return this.value(branches.cases.find(([when]) => this.truth(when))?.[1] ?? branches.otherwise ?? NULL);
    const truth =
      expr.kind === "operator" && !expr.quantifier && this.operator(expr) !== undefined ? this.truth(expr) : undefined;
    if (truth !== undefined) return truth === null ? null : truth ? TRUE : FALSE;
    const { assignment } = this;
    const form = canonical(expr);
    if (assignment.neverNull.has(form) || !mayBeNull(expr, assignment.inputs) || !this.ask(`${form} is null`))
      return expr;
    assignment.nulls.push(expr);
    return null;
  }

  private distinct(a: Expr, b: Expr): boolean {
    const equal = this.equal(a, b);
    return equal === null ? (this.value(a) === null) !== (this.value(b) === null) : !equal;
  }

  private less(left: Expr, right: Expr): Truth {
    const [a, b] = [this.value(left), this.value(right)];
    return a && b && this.settle(infix("<", a, b));
  }

  private settle(comparison: Expr): boolean {
    const known = evaluate(comparison);
    return typeof known === "boolean" ? known : this.ask(canonical(comparison));
  }

  private equal(left: Expr, right: Expr): Truth {
    const a = this.value(left);
    const b = this.value(right);
    if (!a || !b) return null;
    const subject = constantOf(a) === undefined ? a : b;
    const constant = constantOf(subject === a ? b : a);
    if (constant === undefined || constantOf(subject) !== undefined) return this.settle(infix("=", a, b));
    if (typeof constant === "boolean") return this.ask(`${canonical(subject)} is true`) === constant;
    const { literals } = this.assignment;
    const topic = `${this.name} ${canonical(subject)} is the ${typeof constant}`;
    const found = literals.get(topic);
    if (found !== undefined && !this.mayEqualBoth(subject, found, constant)) return false;
    const equal = this.assignment.ask(`${topic} ${String(constant)}`);
    if (equal) literals.set(topic, constant);
    return equal;
  }

  /** Two literals can be one value under a collation, or once they are coerced: '7' and '07' to a number. */
  private mayEqualBoth(subject: Expr, a: Constant, b: Constant): boolean {
    if (typeof a !== "string" || typeof b !== "string" || a === b) return a === b;
    const { inputs } = this.assignment;
    const family = typeOf(subject, inputs)?.family;
    if (!family || collationOf(subject, inputs)) {
      if (a.localeCompare(b, "en", LOOSELY) === 0) return true;
    }
    return family ? family !== "text" && family !== "variant" : Number(a) === Number(b);
  }
}

/** The answers that lead to the next truth assignment, depth first. Null after the last. */
function successor({ answers }: TruthAssignment): boolean[] | null {
  const values = [...answers.values()];
  const last = values.lastIndexOf(false);
  return last < 0 ? null : [...values.slice(0, last), true];
}

/**
 * The expressions that must not be NULL for the claim to hold under every truth assignment. Null if that is not
 * enough. When the claim fails with a NULL in the row, that NULL is ruled out and the proof starts again.
 */
export function prove(
  inputs: Inputs,
  groups: ConditionGroups,
  holds: (assignment: TruthAssignment) => boolean,
): Expr[] | null {
  const neverNull = new Set<string>();
  const needed: Expr[] = [];
  let preset: boolean[] | null = [];
  for (let answered = 0; preset;) {
    if (answered > MAX_ANSWERS) throw new TooManyAssignments();
    const assignment: TruthAssignment = new TruthAssignment(preset, inputs, groups, neverNull);
    const held = holds(assignment);
    answered += assignment.answers.size;
    if (held) {
      preset = successor(assignment);
      continue;
    }
    const [cause] = assignment.nulls;
    if (!cause) return null;
    needed.push(cause);
    neverNull.add(canonical(cause));
    preset = [];
  }
  return needed;
}
