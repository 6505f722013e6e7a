import { Cursor } from "../../sql/cursor";
import { keywordOf, type Head } from "../../sql/head";
import { placeOf, type Snippet } from "../../sql/location";
import { idOf, parseName, plainIdentifier, RESERVED, storedIdentifier, type Name } from "../../sql/names";
import { sliceOf } from "../../sql/source-map";
import { stringValue } from "../../sql/strings";
import { nextToken } from "../../sql/tokens";
import type { EstateDraft } from "../estate";
import { migrationOf } from "../migrations";
import type { Container } from "../names/containers";
import type { Named, Namespace } from "../names/namespace";
import { qualify, scopeInside } from "../names/scopes";
import type { Defined, Origin, Scope } from "../types";

/** An ALTER that does more than start or stop its object. */
const RESHAPES = /^alter\b(?![^]*\s(?:resume|suspend|refresh)$)/i;

/** What the earlier statements of a file have set. */
export interface FileSession {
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

/** Bare, a reserved word could not start the name in a FROM clause. */
const quotingReserved = (name: Name): Name =>
  name.map((part, at) => (!at && RESERVED.has(part.value) ? storedIdentifier(part.value) : part));

/** A cursor over one top-level statement, which knows the session that runs it. */
export class Reader extends Cursor {
  readonly scope: Scope;
  readonly role: string | null;
  /** The object that the statement acts on, once that is known. */
  subject: Name | null = null;

  constructor(
    readonly sql: Snippet,
    readonly origin: Origin,
    readonly session: FileSession,
    readonly estate: EstateDraft,
  ) {
    super(sql.text);
    this.scope = session.scope;
    this.role = session.role;
  }

  /** Whether the account has surely run the statement. */
  get isHistory(): boolean {
    return this.session.migration && !this.origin.inBranch;
  }

  /** The SQL of a session variable's value, if it is constant. */
  variable(text: string): string | undefined {
    return this.session.variables.get(text.slice(1).toUpperCase());
  }

  /** Also reads `IDENTIFIER($name)`. A variable with no known value becomes a template of the same name. */
  override name(): Name {
    if (!this.at("IDENTIFIER", "(") || this.peek(2).kind !== "variable") return quotingReserved(super.name());
    this.next();
    const { text } = this.bracketed(() => this.next());
    return parseName(stringValue(this.variable(text) ?? "''")) ?? [plainIdentifier(`<% ${text.slice(1)} %>`)];
  }

  /** Reads the name of the object that the statement creates. */
  defined(written = this.name()): Defined {
    const name = (this.subject = qualify(written, this.scope));
    const { origin, role: owner } = this;
    return { name, scope: scopeInside(name, this.scope), location: this.sql.locate(0), origin, owner };
  }

  /** What this file's folder or history of migrations has defined in a database or schema so far. */
  inside<Value extends Named>(namespace: Namespace<Value>, container: Container): Value[] {
    return namespace
      .values()
      .filter((value) => container.holds(value) && namespace.rival(value.name, this.scope.file) === value);
  }

  /** Whether IF NOT EXISTS leaves an earlier definition in place. */
  keepsExisting(head: Head, namespace: Namespace<Named & { origin?: Origin }>, name: Name): boolean {
    const existing = head.conditional && namespace.rival(name, this.scope.file);
    if (!existing || this.estate.tornDown.has(existing) || ("problem" in existing && existing.problem)) return false;
    // A definition in a branch may never have run. Our own versions create only what is absent.
    return !existing.origin?.inBranch || !!existing.origin.script.isOwn;
  }

  /**
   * Changes the named object. Plain files have no order among them, so if no file beside this one has defined it yet,
   * the change waits for the end. A definition further down this same file is not the one that it meant.
   */
  change<Value extends Named>(
    namespace: Namespace<Value>,
    name: Name,
    apply: (value: Value) => void,
    ifAbsent?: () => void,
  ): void {
    const { scope, session } = this;
    const full = (this.subject = qualify(name, scope));
    const applyNoting = (value: Value): void => {
      if (this.origin.inBranch && RESHAPES.test(this.text))
        this.note(value, `stands under a condition, and was applied to ${idOf(value.name)} all the same.`);
      apply(value);
    };
    const find = (): Value | undefined => {
      const binding = namespace.bind(full, scope);
      // Only queries have a search path.
      return binding?.match === "public" ? undefined : binding?.value;
    };
    const now = find();
    const isOwn = now && (namespace.fileOf(now) === scope.file || namespace.rival(now.name, scope.file) === now);
    if (now && (isOwn || (session.migration && !migrationOf(namespace.fileOf(now) ?? "")))) return applyNoting(now);
    if (session.migration) {
      if (now) session.postponed.push(() => this.noteUnapplied(namespace, now));
      return ifAbsent?.();
    }
    session.postponed.push(() => {
      const found = find();
      if (!found) ifAbsent?.();
      else if (namespace.fileOf(found) !== scope.file) applyNoting(found);
    });
  }

  /** Tells each task that uses the object what became of this statement. */
  note(object: object, outcome: string): void {
    const verb = keywordOf(nextToken(this.text, 0)) || "statement";
    this.estate.notes.add(object, `The ${verb} at ${placeOf(this.sql.locate(0))} ${outcome}`);
  }

  /** With one copy of the object for all environments, a change by one of them holds there and nowhere else. */
  private noteUnapplied<Value extends Named>(namespace: Namespace<Value>, value: Value): void {
    if (namespace.copiesOf(value.name).length > 1) return;
    const remedy = "Give only the folders that one environment runs.";
    this.note(value, `was not applied to ${idOf(value.name)}, which another history of migrations defines. ${remedy}`);
  }

  /** Passes over the words of a phrase, such as `ROW ACCESS`, and says which one it was. */
  acceptPhrase<Phrase extends string>(phrases: readonly Phrase[]): Phrase | undefined {
    const isAhead = (key: string, ahead: number): boolean => this.peek(ahead).key === key;
    const found = phrases.find((phrase) => phrase.startsWith(this.token.key) && phrase.split(" ").every(isAhead));
    if (found) this.index += found.split(" ").length;
    return found;
  }

  /** The rest of the statement, unread. */
  rest(): Snippet {
    return sliceOf(this.sql, { start: this.token.start, end: this.text.length });
  }

  /** The text inside the bracket that comes next. */
  insideBracket(): string {
    if (!this.at("(")) this.fail("(");
    const { start, end } = this.skip();
    return this.text.slice(start + 1, end - 1).trim();
  }
}
