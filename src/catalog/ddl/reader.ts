import { Cursor } from "../../sql/cursor";
import type { Snippet } from "../../sql/location";
import { parseName, plainIdentifier, type Name } from "../../sql/names";
import { stringValue } from "../../sql/strings";
import type { Estate } from "../estate";
import { MODIFIERS } from "../keywords";
import type { Namespace } from "../names/namespace";
import { qualify, scopeInside } from "../names/scopes";
import { sliceOf } from "../snippets";
import type { Defined, Origin, Scope } from "../types";

/** What the earlier statements of a file have set. */
export interface Session {
  scope: Scope;
  role: string | null;
  /** The SQL of each constant that SET gave, by upper-case name. */
  readonly variables: Map<string, string>;
  /** It has run a USE, so it is no GET_DDL dump. */
  handWritten: boolean;
  readonly migration: boolean;
  /** Changes to objects that another file may yet define. */
  readonly postponed: (() => void)[];
}

/** What stands between CREATE, ALTER or DROP and the rest of the statement. */
export interface Head {
  readonly kind: string;
  readonly modifiers: ReadonlySet<string>;
  /** IF EXISTS or IF NOT EXISTS. */
  readonly conditional: boolean;
}

/** A cursor over one top-level statement, which knows the session that runs it. */
export class Reader extends Cursor {
  readonly scope: Scope;
  readonly role: string | null;
  /** The object that the statement acts on, once that is known. */
  subject: Name | null = null;

  constructor(
    readonly sql: Snippet,
    readonly origin: Origin,
    readonly session: Session,
    readonly estate: Estate,
  ) {
    super(sql.text);
    this.scope = session.scope;
    this.role = session.role;
  }

  /** The SQL of a session variable's value, if it is constant. */
  variable(text: string): string | undefined {
    return this.session.variables.get(text.slice(1).toUpperCase());
  }

  /** Also reads `IDENTIFIER($name)`. A variable with no known value becomes a template of the same name. */
  override name(): Name {
    if (!this.at("IDENTIFIER", "(") || this.peek(2).kind !== "variable") return super.name();
    this.next();
    const { text } = this.bracketed(() => this.next());
    return parseName(stringValue(this.variable(text) ?? "''")) ?? [plainIdentifier(`<% ${text.slice(1)} %>`)];
  }

  head(): Head {
    const modifiers = new Set<string>();
    while (MODIFIERS.has(this.peek().key)) modifiers.add(this.next().key);
    let kind = this.next().key;
    // A task may be named GRAPH.
    const isGraph = this.atIdentifier(1) && this.peek(2).key !== "=" && !/^(AS|AFTER|WHEN)$/.test(this.peek(1).key);
    if (kind === "TASK" && isGraph && this.accept("GRAPH")) kind = "TASK GRAPH";
    if (kind === "DATABASE" && this.atIdentifier(1) && this.accept("ROLE")) kind = "DATABASE ROLE";
    return { kind, modifiers, conditional: this.accept("IF", "NOT", "EXISTS") || this.accept("IF", "EXISTS") };
  }

  /** Reads the name of the object that the statement creates. */
  defined(): Defined {
    const name = (this.subject = qualify(this.name(), this.scope));
    const { origin, role: owner } = this;
    return { name, scope: scopeInside(name, this.scope), location: this.sql.locate(0), origin, owner };
  }

  /** Whether IF NOT EXISTS leaves an earlier definition in place. */
  keepsExisting<Value extends { name: Name }>(head: Head, namespace: Namespace<Value>, name: Name): boolean {
    const existing = head.conditional && namespace.rival(name, this.scope.file);
    return !!existing && !this.estate.tornDown.has(existing) && !("problem" in existing && existing.problem);
  }

  /**
   * Changes the named object. Plain files have no order among them, so if no file beside this one has defined it yet,
   * the change waits for the end. A definition further down this same file is not the one that it meant.
   */
  change<Value extends { name: Name }>(namespace: Namespace<Value>, name: Name, apply: (value: Value) => void): void {
    const { scope, session } = this;
    const full = (this.subject = qualify(name, scope));
    const now = namespace.find(name, scope);
    if (now && (session.migration || namespace.rival(now.name, scope.file) === now)) return apply(now);
    if (session.migration) return;
    session.postponed.push(() => {
      const found = namespace.find(full, scope);
      if (found && namespace.fileOf(found) !== scope.file) apply(found);
    });
  }

  /** The rest of the statement, unread. */
  rest(): Snippet {
    return sliceOf(this.sql, { start: this.peek().start, end: this.text.length });
  }

  /** The text inside the bracket that comes next. */
  insideBracket(): string {
    if (!this.at("(")) this.fail("(");
    const { start, end } = this.skip();
    return this.text.slice(start + 1, end - 1).trim();
  }
}
