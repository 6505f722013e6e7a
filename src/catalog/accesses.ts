/** Who writes each table, and who moves each stream's offset. */
import { parsedOrNull } from "../sql/cursor";
import { idOf, plainIdentifier } from "../sql/names";
import { parseQuery } from "../sql/parse";
import type { Query } from "../sql/tree";
import { tablesRead } from "../sql/walk";
import { append, ensure, once } from "../util/collections";
import type { OpenWrite, TableEffects } from "./bodies/effects";
import { readsIn } from "./bodies/text-search";
import type { EstateDraft, Use } from "./estate";
import { keyOf, NameIndex, type Fit } from "./names/name-index";
import { isPattern, partKey } from "./names/patterns";
import { folderOf } from "./names/places";
import { isSnowflakes } from "./names/scopes";
import type { Resolver } from "./resolver";
import type { Access, Doubt, Relation, Scope, Task, WriteAccess } from "./types";

/** In the place of a schema. */
const ANY = plainIdentifier("*");
/** How many writers of unnamed tables are kept for one schema and one set of verbs. A warning names only one. */
const MOST_ALIKE = 3;

/** Accesses by relation. A name that binds to nothing counts for everything that it could mean. */
class AccessIndex<Entry extends Access> {
  readonly entries = new Map<Relation, Entry[]>();
  private readonly unbound = new NameIndex<Relation[]>();
  private readonly all = new NameIndex<Relation[]>();
  private readonly answers = new Map<Relation, readonly Entry[]>();

  constructor(private readonly estate: EstateDraft) {}

  add(relation: Relation, entry: Entry): void {
    if (!this.entries.has(relation)) {
      this.all.ensure(relation.name, () => []).push(relation);
      if (isUnbound(relation)) this.unbound.ensure(relation.name, () => []).push(relation);
    }
    append(this.entries, relation, entry);
  }

  /** Thousands of tasks may ask about one log table, so the answer is kept. */
  of(relation: Relation, asker?: Task): readonly Entry[] {
    const entries = ensure(this.answers, relation, () => {
      let all = this.entries.get(relation) ?? [];
      for (const { value, template } of this.alike(relation))
        if (template !== "both") all = all.concat(value.flatMap((other) => this.entries.get(other) ?? []));
      return all.length > 1 ? [...new Set(all)] : all;
    });
    if (!asker || entries.every(({ by }) => by.kind !== "task" || by.task === asker)) return entries;
    const copies = this.estate.tasks.copiesOf(asker.name);
    if (copies.length < 2 && !copies[0]?.alternatives.length) return entries;
    const own = keyOf(asker.name);
    return entries.filter(({ by }) => by.kind !== "task" || by.task === asker || keyOf(by.task.name) !== own);
  }

  /** The names that may be the relation's. A fit with `template: "both"` needs two variables to have one value. */
  alike(relation: Relation): Fit<Relation[]>[] {
    const index = isUnbound(relation) ? this.all : this.unbound;
    return isSnowflakes(relation.name) ? [] : index.fitting(relation.name);
  }
}

function isUnbound(relation: Relation): boolean {
  return relation.kind === "undefined" && !relation.problem;
}

/** Scripts and uncalled procedures raise no doubt: they may never run again, and would cast one on every table. */
function isUnattended({ by }: Access): boolean {
  return by.kind !== "script" && by.kind !== "procedure";
}

export class Accesses {
  readonly writes: AccessIndex<WriteAccess>;
  readonly consumers: AccessIndex<Access>;
  /** Doubts about a table that is named. */
  readonly suspected: AccessIndex<Doubt>;
  /** Few plans ask who reads a table, so texts are searched and names are bound only then. */
  private readonly reads: { readonly access: Access; readonly uses: () => readonly Use[] }[] = [];
  private readonly readers = once(() => {
    const index = new AccessIndex(this.estate);
    for (const { access, uses } of this.reads) for (const use of uses()) index.add(this.resolver.resolve(use), access);
    return index;
  });
  /** Writes to tables that are not named, by the key of the database or schema that holds them. */
  private readonly unnamed = new Map<string, Doubt[]>();
  /** The folders that hold a copy of some other folder's task, as `dev/` and `prod/` do. */
  private readonly environments = new Set<string>();

  constructor(
    private readonly estate: EstateDraft,
    private readonly resolver: Resolver,
  ) {
    this.writes = new AccessIndex(estate);
    this.suspected = new AccessIndex(estate);
    this.consumers = new AccessIndex(estate);
    for (const { name, scope } of estate.tasks.values()) {
      if (estate.tasks.copiesOf(name).length > 1) this.environments.add(folderOf(scope.file));
    }
  }

  /** `isPrivate` tells the temporary tables of one run, which nobody else can see. */
  record(access: Access, effects: TableEffects, isPrivate?: (use: Use) => boolean): void {
    const { resolver } = this;
    const { by, label, location, step, seed } = access;
    const { writes, reads } = effects;
    if (reads.length) this.reads.push({ access, uses: () => reads.filter((use) => !isPrivate?.(use)) });
    for (const write of writes) {
      if (isPrivate?.(write)) continue;
      const { verbs, updated, guessed } = write;
      const entry = { verbs, updated, guessed, by, label, location, step, seed };
      const binding = resolver.bind(write);
      const relations = binding ? this.reach(access, binding.value, binding.tied) : [resolver.undefinedAs(write)];
      for (const relation of relations) this.writes.add(relation, entry);
    }
    const streams = new Set<Relation>();
    for (const use of reads) for (const stream of resolver.streamsUnder(use)) streams.add(stream);
    for (const stream of streams) {
      for (const copy of this.reach(access, stream, [stream])) this.consumers.add(copy, access);
    }
    if (isUnattended(access)) for (const open of effects.open ?? []) this.doubt(access, open);
  }

  /** Whatever the text names in a FROM. Only a tree shows the `b` of `FROM (SELECT …) a, b`. */
  recordQueries(access: Access, text: string, scope: Scope): void {
    const inTree = (tree: Query | null): Use[] => (tree ? tablesRead(tree).map(({ name }) => ({ name, scope })) : []);
    this.reads.push({ access, uses: () => [...readsIn(text, scope), ...inTree(parsedOrNull(parseQuery, text))] });
  }

  /** A full name is one object in the account, however many folders define it. */
  readersOf(relation: Relation): Access[] {
    const copies = relation.name.length === 3 ? this.estate.relations.copiesOf(relation.name) : [];
    return [...new Set([relation, ...copies])].flatMap((each) => this.readers().of(each));
  }

  /** The tables that tasks write. A search of text also finds words of messages, so those need a definition. */
  targets(): Relation[] {
    return [...this.writes.entries].flatMap(([table, writes]) =>
      writes.some(({ by, step }) => by.kind === "task" && (step?.kind === "dml" || !isUnbound(table))) ? table : [],
    );
  }

  doubtsAbout(relation: Relation): Doubt[] {
    const { name } = relation;
    const doubts = this.suspected.entries.size ? [...this.suspected.of(relation)] : [];
    const alike = name.some((part) => isPattern(partKey(part))) ? this.writes.alike(relation) : [];
    for (const other of alike.flatMap(({ value, template }) => (template === "both" ? value : []))) {
      for (const entry of this.writes.entries.get(other)?.filter(isUnattended) ?? [])
        doubts.push({ doing: `changes ${idOf(other.name)}, which may be the same table`, ...entry });
    }
    if (!this.unnamed.size) return doubts;
    const schema = name.slice(0, -1);
    for (const key of new Set([[], [...name.slice(0, -2), ANY], schema, schema.slice(-1)].map(keyOf)))
      doubts.push(...(this.unnamed.get(key) ?? []));
    return doubts;
  }

  private doubt(access: Access, open: OpenWrite): void {
    const { verbs } = open;
    if ("callee" in open) {
      const doing = `passes its name to ${idOf(open.callee)}, whose code is not in the input`;
      return this.suspected.add(this.resolver.resolve(open.table), { ...access, verbs, doing });
    }
    const { container, isDatabase } = open;
    const doing = `changes tables ${container.length ? `in ${idOf(container)} ` : ""}without naming them`;
    const known = ensure(this.unnamed, keyOf(isDatabase ? [...container, ANY] : container), () => []);
    const alike = known.filter((doubt) => doubt.verbs.join() === verbs.join());
    if (alike.length < MOST_ALIKE && !alike.some(({ label }) => label === access.label))
      known.push({ ...access, verbs, doing });
  }

  /**
   * The copies of a definition that an access counts for. A full name is one object in the account, however many
   * folders define it, unless those folders are environments.
   */
  private reach({ by, location }: Access, relation: Relation, tied: readonly Relation[]): readonly Relation[] {
    if ((by.kind !== "task" && by.kind !== "pipe") || relation.name.length !== 3) return tied;
    if (this.environments.has(folderOf(by.kind === "task" ? by.task.scope.file : location.file))) return tied;
    const copies = this.estate.relations.copiesOf(relation.name);
    return copies.length ? copies : tied;
  }
}
