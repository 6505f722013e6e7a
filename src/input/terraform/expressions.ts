/** Follows references and folds constants. Anything else becomes a template. */
import { joinedText } from "../../sql/source-map";
import { COMPUTING, JOINING } from "./functions";
import { childOf, childrenOf, type Node, type Texts } from "./hcl";
import { stringValue } from "./strings";
import {
  constant,
  entryOf,
  isCollection,
  isKnown,
  listOf,
  mapOf,
  memberOf,
  membersOf,
  stringOf,
  textOf,
  unknown,
  varies,
  varying,
  type Text,
  type HclValue,
} from "./values";

/** What an expression can refer to: one instance of a module. */
export interface HclNames {
  readonly texts: Texts;
  /** Such as `module.orders.`, and empty for a root module. */
  readonly prefix: string;
  /** `var`, `local`, `module`, `path` or a resource type. */
  named(name: string, at: number): HclValue | undefined;
  /** The text of file(), or the node of templatefile(). */
  file(path: string, at: number): Text | undefined;
  template(path: string, at: number): Node | undefined;
  report(message: string, at: number): void;
  /** Counts work, and throws a RangeError past the limit. */
  spend(steps: number): void;
}

const OPERATORS: Readonly<Record<string, (a: string, b: string) => boolean | number>> = {
  "&&": (a, b) => a === "true" && b === "true",
  "||": (a, b) => a === "true" || b === "true",
  "<": (a, b) => +a < +b,
  "<=": (a, b) => +a <= +b,
  ">": (a, b) => +a > +b,
  ">=": (a, b) => +a >= +b,
  "+": (a, b) => +a + +b,
  "-": (a, b) => +a - +b,
  "*": (a, b) => +a * +b,
};
const isOperator = ({ type }: Node): boolean => /^(?:[-+*/%<>]|[<>=!]=|&&|\|\|)$/.test(type);

/** `a ? b : c ? d : e` as five operands. The grammar nests it to the left, and Terraform to the right. */
function operandsOf(conditional: Node): Node[] {
  const [first, ...rest] = childrenOf(conditional, "expression") as [Node, ...Node[]];
  const inner = childOf(first, "conditional");
  return [...(inner ? operandsOf(inner) : [first]), ...rest];
}

export class HclScope {
  readonly texts: Texts;

  /** `bindings` are `each`, `count`, and the variables of a loop or a template file. `instance` tells them from other such. */
  constructor(
    readonly names: HclNames,
    private readonly bindings: ReadonlyMap<string, HclValue> = new Map(),
    private readonly instance = "",
  ) {
    this.texts = names.texts;
  }

  with(bindings: Iterable<readonly [string, HclValue]>, instance: string): HclScope {
    return new HclScope(this.names, new Map([...this.bindings, ...bindings]), `${this.instance}${instance}.`);
  }

  /** Null if the expression would mean something else, or nothing, at the top of the root module. */
  private codeOf(node: Node): string | null {
    const code = this.texts.of(node);
    const isBound = code.match(/(?<![\w.-])[\w-]+/g)?.some((word) => this.bindings.has(word));
    return isBound || this.names.prefix ? null : code;
  }

  unknown(node: Node): Text {
    const code = this.codeOf(node);
    return unknown(code ?? this.names.prefix + this.instance + this.texts.of(node), node.start, code);
  }

  /** A scope for each member of a loop's collection. `variables` are the value's name, or the key's and the value's. */
  iterations(variables: readonly Node[], subject: HclValue): HclScope[] | undefined {
    if (!isCollection(subject)) return undefined;
    const [value = "", key = ""] = variables.map((node) => this.texts.of(node)).reverse();
    return subject.keys.map((name) => {
      const entry = entryOf(subject, name, variables[0]?.start ?? 0);
      return this.with(Object.entries({ [key]: entry.key, [value]: entry.value }), name);
    });
  }

  value(node: Node): HclValue {
    const value = this.fold(node);
    if (value === undefined) return this.unknown(node);
    this.names.spend(value?.kind === "text" ? 1 + value.parts.length + joinedText(value.parts).length / 100 : 1);
    return value;
  }

  /** The result of choosing or computing varies if any of its inputs does. */
  private derived(value: HclValue | undefined, node: Node, inputs: readonly HclValue[]): HclValue | undefined {
    return value && inputs.some(varies) ? varying(value, this.codeOf(node)) : value;
  }

  private fold(node: Node): HclValue | undefined {
    const { type, start, children } = node;
    switch (type) {
      case "expression":
        return this.term(children);
      case "literal_value":
      case "template_expr":
      case "collection_value":
      case "operation":
      case "for_expr":
        return this.fold(children[0] as Node);
      case "null_lit":
        return null;
      case "numeric_lit":
      case "bool_lit":
        return constant(this.texts.of(node), start);
      case "string_lit":
      case "quoted_template":
      case "heredoc_template":
        return stringValue(node, this);
      case "variable_expr": {
        const name = this.texts.of(node);
        return this.bindings.has(name) ? this.bindings.get(name) : this.names.named(name, start);
      }
      case "tuple":
        return listOf(childrenOf(node, "expression").map((item) => this.value(item)));
      case "object":
        return this.object(childrenOf(node, "object_elem").map((pair) => [this, childrenOf(pair, "expression")]));
      case "for_tuple_expr":
      case "for_object_expr":
        return this.loop(node);
      case "conditional":
        return this.conditional(node);
      case "unary_operation":
      case "binary_operation":
        return this.operation(node);
      case "function_call":
        return this.call(node);
      default:
        return undefined;
    }
  }

  /** An operand and what follows it, as in `local.tables["a"].name`. The grammar lists them side by side. */
  private term(nodes: readonly Node[]): HclValue | undefined {
    const [head, ...steps] = nodes.filter(({ type }) => type !== "(" && type !== ")") as [Node, ...Node[]];
    const whole = { ...head, start: (nodes[0] as Node).start, end: (nodes.at(-1) as Node).end };
    let value = this.fold(head);
    const keys: HclValue[] = [];
    for (const step of steps) {
      const index = childOf(childOf(step, "new_index"), "expression");
      const key = index ? this.value(index) : constant(this.texts.of(step).slice(1).trim(), step.start);
      const name = stringOf(key);
      if (!isCollection(value) || name === undefined) return undefined;
      keys.push(key);
      value = memberOf(value, name);
    }
    value = this.derived(value, whole, keys);
    if (value?.kind !== "text" || steps.length === 0 || /\s/.test(joinedText(value.parts))) return value;
    // An error in a name is shown where the name is used. One in a statement is shown where that is written.
    const code = this.codeOf(whole);
    const isRenamed = code && isKnown(value) && value.parts.some((part) => part.code === null);
    const { parts } = isRenamed ? (varying(value, code) as Text) : value;
    return textOf(parts.map((part) => ({ ...part, at: whole.start, verbatim: false })));
  }

  private object(pairs: readonly (readonly [HclScope, readonly Node[]])[], isLoop = false): HclValue | undefined {
    const entries: [string, HclValue][] = [];
    for (const [scope, [key, value]] of pairs as [HclScope, [Node, Node]][]) {
      const isBare = !isLoop && key.children.length === 1 && childOf(key, "variable_expr");
      const name = isBare ? this.texts.of(key) : stringOf(scope.value(key));
      if (name === undefined) return undefined;
      entries.push([name, scope.value(value)]);
    }
    return mapOf(entries);
  }

  private loop(node: Node): HclValue | undefined {
    const intro = childOf(node, "for_intro");
    const subject = this.value(childOf(intro, "expression") as Node);
    const all = this.iterations(childrenOf(intro, "identifier"), subject);
    const condition = childOf(childOf(node, "for_cond"), "expression");
    const tests = all?.map((scope) => (condition ? scope.value(condition) : constant("true", node.start)));
    if (!all || !tests?.every(isKnown) || childOf(node, "ellipsis")) return undefined;
    const scopes = all.filter((_, index) => stringOf(tests[index]) === "true");
    const results = childrenOf(node, "expression");
    const pairs = scopes.map((scope) => [scope, results] as const);
    const isList = node.type === "for_tuple_expr";
    const value = isList ? listOf(scopes.map((scope) => scope.value(results[0] as Node))) : this.object(pairs, true);
    return value && (isCollection(subject) && subject.varies ? varying(value, null) : this.derived(value, node, tests));
  }

  private conditional(node: Node): HclValue | undefined {
    const tests: HclValue[] = [];
    let [test, result, ...rest] = operandsOf(node);
    for (; test && result; [test, result, ...rest] = rest) {
      tests.push(this.value(test));
      const truth = stringOf(tests.at(-1));
      if (truth === "true") break;
      if (truth !== "false") return undefined;
    }
    return this.derived(this.value((result ?? test) as Node), node, tests);
  }

  private operation(node: Node): HclValue | undefined {
    const { children, start } = node;
    const index = node.type === "unary_operation" ? 0 : children.findIndex(isOperator);
    const operator = children[index]?.type ?? "";
    const left = index ? this.term(children.slice(0, index)) : constant(operator === "!" ? "false" : "0", start);
    const right = this.term(children.slice(index + 1));
    if (left === undefined || right === undefined) return undefined;
    const [a, b] = [left, right].map((side) => (side === null ? null : stringOf(side)));
    if (a === undefined || b === undefined) return undefined;
    const result = ["==", "!=", "!"].includes(operator)
      ? (a === b) !== (operator === "!=")
      : OPERATORS[operator]?.(a ?? "NaN", b ?? "NaN");
    // Terraform's decimals are exact, and JavaScript's are not.
    if (typeof result !== "boolean" && !Number.isSafeInteger(result)) return undefined;
    return this.derived(constant(String(result), start), node, [left, right]);
  }

  private call(node: Node): HclValue | undefined {
    const name = this.texts.of(node.children[0] as Node);
    const list = childOf(node, "function_arguments");
    const nodes = childrenOf(list, "expression");
    if (name === "try") return this.firstDefined(nodes);
    const isFile = name === "file" || name === "templatefile";
    if (!isFile && !Object.hasOwn(JOINING, name) && !Object.hasOwn(COMPUTING, name)) return undefined;
    const values = nodes.map((argument) => this.value(argument));
    if (childOf(list, "ellipsis")) {
      const last = values.pop();
      if (!isCollection(last)) return undefined;
      values.push(...membersOf(last));
    }
    if (isFile) return this.file(node, values);
    if (Object.hasOwn(JOINING, name)) return JOINING[name]?.(values, node.start);
    return this.derived(COMPUTING[name]?.(values, node.start), node, values);
  }

  /** `try(each.value.comment, null)`: only a member that a known object lacks counts as a failure. */
  private firstDefined([first, ...rest]: readonly Node[]): HclValue | undefined {
    const value = first && this.fold(first);
    if (value !== undefined || first?.children.at(-1)?.type !== "get_attr") return value;
    const owner = this.term(first.children.slice(0, -1));
    return first.children.length > 2 && isCollection(owner) && owner.keys.length ? this.firstDefined(rest) : undefined;
  }

  private file(node: Node, [name, variables]: readonly HclValue[]): HclValue | undefined {
    const path = stringOf(name);
    if (path === undefined || (variables && !isCollection(variables))) {
      this.names.report("This file was not read: its path or its variables are not known.", node.start);
      return undefined;
    }
    if (!variables) return this.derived(this.names.file(path, node.start), node, [name ?? null]);
    const template = this.names.template(path, node.start);
    const bindings = variables.keys.map((key) => [key, memberOf(variables, key) ?? null] as const);
    return this.derived(template && stringValue(template, this.with(bindings, `${node.start}`)), node, [name ?? null]);
  }
}
