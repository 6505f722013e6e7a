/** Which statements are about an object, and which only use it. */
import { readsIn, searchText } from "../../catalog/bodies/text-search";
import { agree } from "../../catalog/names/name-index";
import { Namespace } from "../../catalog/names/namespace";
import { noContext, scopeInside } from "../../catalog/names/scopes";
import type { Catalog, Relation, Scope, Task } from "../../catalog/types";
import { parseName, type Name } from "../../sql/names";
import { withoutComments } from "../../sql/tokens";
import { append, distinctBy, ensure, words } from "../../util/collections";
import { reachable } from "../../util/graph";
import { creates, isQuery, type FileStatement } from "./statements";

/** A procedure, function, task graph, schema, warehouse, policy or tag: the catalog keeps little or nothing of it. */
export interface Other {
  readonly kind: "other";
  readonly name: Name;
}

export type Thing = Relation | Task | Other;

const RELATIONS = words("TABLE VIEW STREAM COLUMN");
const HAS_BODY = words("TASK PROCEDURE ALERT");

const NAME = String.raw`(?:"[^"]+"|\{\{.*?\}\}|<[%<].*?[%>]>|[&$#]\{.*?\}#?|[\p{L}\d_$&.])+`;
const BEFORE_TASK = String.raw`task\s+(?:if\s+exists\s)?|after\s|finalizer?\s*=|roots\s*=\s*\(|task_name\s*=>|tasks\s+like|system\$\w*task\w*\s*\(`;
/** It reads text of any language, so it finds the names in a procedure's quoted body too. */
const REFERENCE = new RegExp(
  String.raw`\b(?:(call\s+(?!\s|system\$)|procedures\s+like)|(streams\s+like|has_data\s*\()|${BEFORE_TASK})[\s'\\%]*(${NAME}(?:\s*,\s*${NAME})*)`,
  "giu",
);
const DESCRIPTION = /\bcomment\s*=\s*'(?:[^'\\]|\\[^]|'')*'/gi;

/** What a USE or a SET sets. */
const settingOf = ({ verb, head, text }: FileStatement): string =>
  verb === "USE" ? `${head?.kind}` : text.replace(/\s*=[^]*/, "").toUpperCase();

export class References {
  /** The ATTACH statements of a DCM project. */
  readonly attachments: readonly FileStatement[];
  private readonly tasks: Namespace<Task>;
  private readonly others = new Map<string, Namespace<Other>>();
  private readonly subjects = new Map<FileStatement, Thing>();
  private readonly used = new Map<FileStatement, readonly Thing[]>();
  private readonly statementsAbout = new Map<Thing, FileStatement[]>();
  private readonly statementsUsing = new Map<Thing, FileStatement[]>();

  private readonly sessions = new Map<FileStatement, readonly FileStatement[]>();

  constructor(
    readonly catalog: Catalog,
    statements: readonly FileStatement[],
  ) {
    const projects = catalog.migrations.projectIds;
    this.tasks = new Namespace(projects);
    for (const task of catalog.tasks) if (!task.supersededAt) this.tasks.define(task, task.location.file);
    for (const { head, subject, file } of statements.filter(creates)) {
      if (!head || !subject || head.kind === "TASK" || RELATIONS.has(head.kind)) continue;
      ensure(this.others, head.kind, () => new Namespace(projects)).define({ kind: "other", name: subject }, file.path);
    }
    const inForce = new Map<string, FileStatement[]>();
    for (const statement of statements) {
      this.add(statement);
      const { verb, file } = statement;
      const session = inForce.get(file.path) ?? [];
      this.sessions.set(statement, session);
      if (verb === "USE" || verb === "SET") inForce.set(file.path, distinctBy([...session, statement], settingOf));
    }
    this.attachments = statements.filter(({ verb }) => verb === "ATTACH");
  }

  /** Its CREATE, and each ALTER, DROP, GRANT, COMMENT, DESCRIBE or EXECUTE of it. */
  about(thing: Thing): readonly FileStatement[] {
    return this.statementsAbout.get(thing) ?? [];
  }

  /** The CREATE that counts. */
  creationOf(thing: Thing): FileStatement | undefined {
    return this.about(thing).findLast(creates);
  }

  /** The things, and the views that they read through any others. A view in `except` is not followed. */
  withViews(things: Iterable<Thing>, except?: ReadonlySet<Thing | undefined>): Set<Thing> {
    const usedBy = (thing: Thing) => this.about(thing).flatMap((statement) => this.usedBy(statement));
    return reachable(things, (thing) => usedBy(thing).filter((used) => used.kind === "view" && !except?.has(used)));
  }

  /** The other statements that name it. */
  using(thing: Thing): readonly FileStatement[] {
    return this.statementsUsing.get(thing) ?? [];
  }

  /** The USE statements of its file that are in force, and the SETs of the session variables that it or they read. */
  sessionOf(statement: FileStatement): FileStatement[] {
    const latest = this.sessions.get(statement) ?? [];
    const uses = latest.filter(({ verb, text }) => verb === "USE" && !/^use\s+(?:warehouse|secondary)\b/i.test(text));
    const read = [statement, ...uses].flatMap(({ text }) => text.toUpperCase().match(/(?<=\$)\w+/g) ?? []);
    const variablesOf = (each: FileStatement): string[] => (each.verb === "SET" ? settingOf(each).split(/\W+/) : []);
    return [...uses, ...latest.filter((each) => variablesOf(each).some((name) => read.includes(name)))];
  }

  subjectOf(statement: FileStatement): Thing | undefined {
    return this.subjects.get(statement);
  }

  usedBy(statement: FileStatement): readonly Thing[] {
    return this.used.get(statement) ?? [];
  }

  find(kind: string, name: Name, scope: Scope): Thing | undefined {
    if (RELATIONS.has(kind)) return this.catalog.resolve(name, scope);
    return kind === "TASK" ? this.tasks.find(name, scope) : this.others.get(kind)?.find(name, scope);
  }

  /** The procedures that the tasks run. */
  calledBy(tasks: Iterable<Task>): Thing[] {
    const called = [...tasks].flatMap(({ steps, scope }) =>
      steps.flatMap(({ within }) => within.flatMap((name) => this.find("PROCEDURE", name, scope) ?? [])),
    );
    return [...new Set(called)];
  }

  private add(statement: FileStatement): void {
    const { head, subject, scope } = statement;
    const own = head && subject ? this.find(head.kind, subject, noContext(scope.file)) : undefined;
    if (own) {
      this.subjects.set(statement, own);
      append(this.statementsAbout, own, statement);
    }
    const used = [...new Set(this.named(statement))].filter((thing) => thing !== own);
    this.used.set(statement, used);
    for (const thing of used) append(this.statementsUsing, thing, statement);
  }

  private named(statement: FileStatement): Thing[] {
    const { verb, head, subject, names, text } = statement;
    const kind = head?.kind ?? "";
    const hasOwnScope = subject && (HAS_BODY.has(kind) || kind === "VIEW");
    const scope = hasOwnScope ? scopeInside(subject, statement.scope) : statement.scope;
    const relations = names.filter((name, index) => index > 0 || !subject || !agree(name, subject));
    if (!HAS_BODY.has(kind) && kind !== "TASK GRAPH" && verb !== "CALL" && !isQuery(statement)) {
      return relations.map((name) => this.catalog.resolve(name, scope));
    }
    const code = withoutComments(text.slice(head?.nameRange.end ?? 0)).replace(DESCRIPTION, "");
    const inBody = HAS_BODY.has(kind) ? [...readsIn(code, scope), ...searchText(code, scope).writes] : [];
    return [
      ...[...relations, ...inBody.map(({ name }) => name)].map((name) => this.catalog.resolve(name, scope)),
      ...[...code.matchAll(REFERENCE)].flatMap(([, call, stream, list = ""]) =>
        list.split(/\s*,\s*/).flatMap((written) => {
          const name = parseName(written);
          return (name && this.find(call ? "PROCEDURE" : stream ? "STREAM" : "TASK", name, scope)) ?? [];
        }),
      ),
    ];
  }
}
