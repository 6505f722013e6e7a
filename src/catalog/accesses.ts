/** Who writes each table, and who moves each stream's offset. */
import type { Effects } from "./bodies/effects";
import { append, ensure } from "./collections";
import type { Estate, Use } from "./estate";
import { keyOf, NameIndex } from "./names/name-index";
import { folderOf } from "./names/places";
import { isSnowflakes } from "./names/scopes";
import type { Resolver } from "./resolver";
import type { Access, Relation, Task, Write } from "./types";

/** Accesses by relation. A name that binds to nothing counts for everything that it could mean. */
class Ledger<Entry extends Access> {
  private readonly entries = new Map<Relation, Entry[]>();
  private readonly unbound = new NameIndex<Relation[]>();
  private readonly all = new NameIndex<Relation[]>();
  private readonly answers = new Map<Relation, readonly Entry[]>();

  constructor(private readonly estate: Estate) {}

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
      const index = isUnbound(relation) ? this.all : this.unbound;
      const alike = isSnowflakes(relation.name) ? [] : index.fitting(relation.name).flatMap(({ value }) => value);
      return [...new Set([relation, ...alike].flatMap((each) => this.entries.get(each) ?? []))];
    });
    if (!asker || this.estate.tasks.copiesOf(asker.name).length < 2) return entries;
    const own = keyOf(asker.name);
    return entries.filter(({ by }) => by.kind !== "task" || by.task === asker || keyOf(by.task.name) !== own);
  }
}

function isUnbound(relation: Relation): boolean {
  return relation.kind === "undefined" && !relation.problem;
}

export class Accesses {
  readonly writes: Ledger<Write>;
  readonly consumers: Ledger<Access>;
  /** The folders that hold a copy of some other folder's task, as `dev/` and `prod/` do. */
  private readonly environments = new Set<string>();

  constructor(
    private readonly estate: Estate,
    private readonly resolver: Resolver,
  ) {
    this.writes = new Ledger(estate);
    this.consumers = new Ledger(estate);
    for (const { name, scope } of estate.tasks.values()) {
      if (estate.tasks.copiesOf(name).length > 1) this.environments.add(folderOf(scope.file));
    }
  }

  /** `isPrivate` tells the temporary tables of one run, which nobody else can see. */
  record(access: Access, { writes, reads }: Effects, isPrivate: (use: Use) => boolean): void {
    const { resolver } = this;
    for (const write of writes) {
      if (isPrivate(write)) continue;
      const entry = { verbs: write.verbs, updated: write.updated, ...access };
      const binding = resolver.bind(write);
      const relations = binding ? this.reach(access, binding.value, binding.tied) : [resolver.undefinedAs(write)];
      for (const relation of relations) this.writes.add(relation, entry);
    }
    for (const stream of new Set(reads.flatMap((use) => resolver.streamsUnder(use)))) {
      for (const copy of this.reach(access, stream, [stream])) this.consumers.add(copy, access);
    }
  }

  /**
   * The copies of a definition that an access counts for. A full name is one object in the account, however many
   * folders define it, unless those folders are environments.
   */
  private reach({ by, location }: Access, relation: Relation, tied: readonly Relation[]): readonly Relation[] {
    const folder = folderOf(by.kind === "task" ? by.task.scope.file : location.file);
    const isShared =
      (by.kind === "task" || by.kind === "pipe") && relation.name.length === 3 && !this.environments.has(folder);
    const copies = isShared ? this.estate.relations.copiesOf(relation.name) : null;
    return copies?.length ? copies : tied;
  }
}
