/** Binds every name in the estate, and finds who touches what. */
import { idOf } from "../sql/names";
import { withoutComments } from "../sql/tokens";
import { Accesses } from "./accesses";
import type { BodyContext } from "./bodies/context";
import { followBody, followUncalled } from "./bodies/follow";
import { ProcedureSearch } from "./bodies/procedure-search";
import type { Run } from "./bodies/run";
import { readsIn } from "./bodies/text-search";
import { lifecyclePolicyIn } from "./ddl/governance";
import type { EstateDraft, OtherWriter, StreamDraft, StreamSource, Use } from "./estate";
import { linkTasks } from "./link-tasks";
import { keyOf } from "./names/name-index";
import { qualify } from "./names/scopes";
import { Resolver } from "./resolver";
import type { Access, Relation, Table, Task } from "./types";

export interface Linked {
  readonly tasks: readonly Task[];
  readonly resolver: Resolver;
  readonly accesses: Accesses;
}

/** A seed INSERT can be megabytes of values, which name no table. */
const SEED = /^insert\s+into\s[^;']{1,4000}?\bvalues\s*\(/i;

function linkStream(resolver: Resolver, stream: StreamDraft, named: StreamSource): void {
  const { uses, original } = named;
  if (stream.on === "stage")
    stream.source = { kind: "undefined", name: qualify(uses[0].name, uses[0].scope), problem: null };
  else if (original && original.relation.name !== original.name) stream.source = original.relation;
  else stream.source = resolver.resolve(resolver.sourceOf(named));
  const { source } = stream;
  if (source.kind === "view") stream.on = "view";
  else if (source.kind === "table" && source.variety !== "plain" && source.variety !== "hybrid")
    stream.on = `${source.variety} table`;
}

/** The steps of what may not be deployed are left out, so that no conversion takes one in. */
function recordRun(accesses: Accesses, by: Access["by"], label: string, run: Run): void {
  const isUnsure = by.kind === "task" && by.task.supersededAt !== null;
  const { temporary } = run;
  const isPrivate = temporary.size ? (use: Use) => temporary.has(keyOf(qualify(use.name, use.scope))) : undefined;
  for (const { step, effects, scope } of run.actions) {
    const access = { by, label, location: step.location, step: isUnsure ? null : step };
    accesses.record(access, effects, isPrivate);
    if (step.text && scope && by.kind !== "script") accesses.recordQueries(access, step.text, scope);
  }
}

function recordOtherWriter(context: BodyContext, accesses: Accesses, writer: OtherWriter): void {
  const { kind, label, sql, whole = sql, scope } = writer;
  const seed = SEED.exec(sql.text)?.[0];
  if (kind === "script" && !seed) return recordRun(accesses, { kind }, label, followBody(context, sql, scope, false));
  const access = { by: { kind }, label, location: sql.locate(0), step: null };
  if (kind !== "script") accesses.recordQueries(access, whole.text, scope);
  const effects = new ProcedureSearch(context, kind === "alert").text(withoutComments(seed ?? sql.text), scope);
  accesses.record({ ...access, seed: seed ? { sql, scope } : undefined }, effects);
}

function recordTable(accesses: Accesses, table: Table): void {
  const { variety, query, scope, location } = table;
  // A CTAS that reads a stream moves its offset.
  if (variety === "plain" && query) {
    const reads = readsIn(withoutComments(query.snippet.text), scope);
    accesses.record({ by: { kind: "script" }, label: "a statement", location, step: null }, { writes: [], reads });
  }
  // Snowflake runs such a policy daily, and it takes rows out of the table whether it archives or expires them.
  const policy = table.governance.map(lifecyclePolicyIn).find(Boolean);
  if (!policy) return;
  const label = `storage lifecycle policy ${policy}`;
  accesses.writes.add(table, { by: { kind: "policy" }, verbs: ["delete"], updated: null, label, location, step: null });
}

function recordRoutines(context: BodyContext, accesses: Accesses, followed: ReadonlySet<object>): void {
  const by = { kind: "procedure" } as const;
  const procedures = context.estate.procedures.values().flatMap(({ variants }) => [...variants.values()]);
  const functions = context.estate.functions.values().flatMap(({ variants }) => [...variants.values()]);
  for (const procedure of procedures) {
    const { name, body, language, location, scope } = procedure;
    if (context.called.has(procedure) || !body) continue;
    const label = `procedure ${idOf(name)}`;
    if (language === "SQL") recordRun(accesses, by, label, followUncalled(context, procedure, body));
    else
      accesses.record({ by, label, location, step: null }, new ProcedureSearch(context, false).text(body.text, scope));
  }
  // Functions, and procedures whose code is only searched, may read a table and write none.
  for (const routine of [...procedures, ...functions]) {
    const { name, body, location, scope } = routine;
    const access = { by, label: `${"kind" in routine ? "function" : "procedure"} ${idOf(name)}`, location, step: null };
    if (body && !followed.has(routine))
      accesses.recordQueries(access, typeof body === "string" ? body : body.text, scope);
  }
}

function linkOnce(estate: EstateDraft, refused: ReadonlySet<Relation>, onTask: (index: number) => void): Linked {
  const resolver = new Resolver(estate, refused);
  const context: BodyContext = { estate, resolver, called: new Set(), longText: 0 };
  for (const [stream, source] of estate.streamSources) {
    if (estate.relations.fileOf(stream) !== undefined) linkStream(resolver, stream, source);
  }
  const linked = linkTasks(context, onTask);
  const accesses = new Accesses(estate, resolver);
  const mayLive = new Set(estate.tasks.values().flatMap((task) => task.alternatives.map(({ origin }) => origin)));
  for (const { task, run } of linked) {
    if (run && (!task.supersededAt || mayLive.has(task.origin)))
      recordRun(accesses, { kind: "task", task }, `task ${idOf(task.name)}`, run);
  }
  resolver.stopClaims();
  for (const writer of [...estate.pipes.values(), ...estate.alerts.values(), ...estate.statements])
    recordOtherWriter(context, accesses, writer);
  for (const table of estate.relations.values()) if (table.kind === "table") recordTable(accesses, table);
  recordRoutines(context, accesses, new Set(linked.flatMap(({ run }) => run?.followed ?? [])));
  return { tasks: linked.map(({ task }) => task), resolver, accesses };
}

export function link(estate: EstateDraft, onTask: (index: number) => void): Linked {
  const first = linkOnce(estate, new Set(), onTask);
  // Only after seeing every use do we know which definitions two different names would both bind to.
  const linked = first.resolver.contested.size ? linkOnce(estate, first.resolver.contested, onTask) : first;
  linked.resolver.completeNames();
  return linked;
}
