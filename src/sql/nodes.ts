import type { Expr, ExprShape } from "./tree";

/** A node of this shape, which may itself be a node. The commonest kinds are written out: a spread is far slower. */
export function nodeOf(
  shape: ExprShape,
  { start, end, text }: Pick<Expr, "start" | "end" | "text">,
  args: readonly Expr[],
  trivia?: readonly string[],
): Expr {
  const { kind } = shape;
  switch (kind) {
    case "column": {
      const { name, qualifier, binding } = shape;
      return { kind, start, end, text, args, trivia, name, qualifier, binding };
    }
    case "operator": {
      const { operator, negated, quantifier } = shape;
      return { kind, start, end, text, args, trivia, operator, negated, quantifier };
    }
    case "call": {
      const { name, path, nameEnd, distinct, options } = shape;
      return { kind, start, end, text, args, trivia, name, path, nameEnd, distinct, options };
    }
    case "literal":
      return { kind, start, end, text, args, trivia, type: shape.type, value: shape.value };
    case "cast":
      return { kind, start, end, text, args, trivia, type: shape.type, form: shape.form };
    case "path":
      return { kind, start, end, text, args, trivia, steps: shape.steps };
    case "brackets":
      return { kind, start, end, text, args, trivia };
    default:
      return Object.assign({ kind, start, end, text, args, trivia }, shape, { start, end, text, args, trivia });
  }
}
