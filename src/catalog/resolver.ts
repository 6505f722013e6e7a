/** Binds the names that statements use to the objects that the input defines. */
import { placeOf } from "../sql/location";
import { idOf, type Name } from "../sql/names";
import { withoutComments } from "../sql/tokens";
import { ensure } from "../util/collections";
import { reachable } from "../util/graph";
import { readsIn } from "./bodies/text-search";
import {
  variantsOf,
  type EstateDraft,
  type RelationDraft,
  type StreamDraft,
  type StreamSource,
  type Use,
} from "./estate";
import { agree, NameIndex } from "./names/name-index";
import type { Binding } from "./names/namespace";
import { qualify } from "./names/scopes";
import { plainReads } from "./plain-reads";
import type { Relation, Table, Undefined, UserFunction, View } from "./types";

const templateNote = ({ name, scope }: Use, bound: Relation): string =>
  `${idOf(qualify(name, scope))} has no definition of its own, and was taken to be ${idOf(bound.name)}.`;

export class Resolver {
  private readonly missing = new NameIndex<Undefined>();
  private readonly reads = new Map<Relation, readonly Relation[]>();
  /** The fullest name under which each partly named or templated definition has been used. */
  private readonly claims = new Map<RelationDraft, Name>();
  /** Definitions that two different names fit. Binding either would be a guess. */
  readonly contested = new Set<Relation>();
  /** `claims` changes only while the catalog is built, so that a later lookup never depends on an earlier one. */
  private isOpen = true;

  constructor(
    private readonly estate: EstateDraft,
    private readonly refused: ReadonlySet<Relation>,
  ) {}

  bind({ name, scope }: Use): Binding<RelationDraft> | null {
    const binding = this.estate.relations.bind(name, scope);
    if (!binding || binding.match === "exact" || binding.match === "public") return binding;
    const { value, match } = binding;
    const full = qualify(name, scope);
    if (match === "partial" && full.length <= value.name.length) return agree(full, value.name) ? binding : null;
    if (this.refused.has(value)) return null;
    const claim = this.claims.get(value);
    if (claim && !agree(claim, full)) {
      if (this.isOpen) this.contested.add(value);
      return null;
    }
    if (this.isOpen && full.length > (claim?.length ?? 0)) this.claims.set(value, full);
    return binding;
  }

  resolve(use: Use, notes?: Set<string>): Relation {
    const binding = this.bind(use);
    if (binding?.match === "template") notes?.add(templateNote(use, binding.value));
    return binding?.value ?? this.undefinedAs(use);
  }

  undefinedAs({ name, scope }: Use): Undefined {
    const full = qualify(name, scope);
    return this.missing.ensure(full, () => ({ kind: "undefined", name: full, problem: null }));
  }

  /** Of several overloads, the one that restricts a dynamic table most. */
  resolveFunction(use: Use): UserFunction | null {
    const variants = variantsOf(this.estate.functions, use);
    if (!variants.length) return null;
    const outward = variants.find(({ external, reachesOut }) => external || reachesOut);
    return outward ?? variants.find(({ immutable }) => !immutable) ?? variants[0] ?? null;
  }

  /** A sentence, if the name was bound to a templated one, or has several definitions and none is the nearest. */
  noteOn(use: Use, binding = this.bind(use)): string | null {
    if (!binding) return null;
    if (binding.match === "template") return templateNote(use, binding.value);
    const { value, tied } = binding;
    if (tied.length < 2 || value.kind === "undefined") return null;
    return `${idOf(value.name)} is defined in ${tied.length} folders, none of them nearer than the others. The definition at ${placeOf(value.location)} was read.`;
  }

  /** The reading of a stream's source that binds, or else the likeliest. */
  sourceOf({ uses }: StreamSource): Use {
    return uses.find((use) => this.bind(use)) ?? uses[0];
  }

  /** A sentence, if GET_DDL left it open which table the stream is on. */
  sourceNote(stream: StreamDraft): string | null {
    const source = this.estate.streamSources.get(stream);
    if (!source) return null;
    const use = this.sourceOf(source);
    const isOpen = source.isBare && (use !== source.uses[0] || this.estate.relations.hasNamesakes(use.name));
    if (!isOpen || stream.source.kind === "undefined") return this.noteOn(use);
    return `GET_DDL does not give the schema of the source of ${idOf(stream.name)}. It was taken to be ${idOf(stream.source.name)}. Export SHOW STREAMS to be sure.`;
  }

  /** What a view's or a dynamic table's query reads directly. */
  readBy(relation: View | Table): readonly Relation[] {
    return ensure(this.reads, relation, () => {
      const { query, scope } = relation;
      const text = withoutComments(
        query?.snippet.text ?? (relation.kind === "table" ? relation.refreshUsing : null) ?? "",
      );
      const names = plainReads(text) ?? query?.reads ?? readsIn(text, scope).map(({ name }) => name);
      return [...new Set(names.map((name) => this.resolve({ name, scope })))];
    });
  }

  streamsUnder(use: Use): Relation[] {
    const named = this.resolve(use);
    if (named.kind !== "view") return named.kind === "table" ? [] : [named];
    const reached = reachable<Relation>([named], (each) => (each.kind === "view" ? this.readBy(each) : []));
    return [...reached].filter(({ kind }) => kind === "stream" || kind === "undefined");
  }

  stopClaims(): void {
    this.isOpen = false;
  }

  /** Gives each partly named definition the database and schema that its uses agree on. */
  completeNames(): void {
    for (const [relation, claim] of this.claims) {
      if (agree(claim, relation.name)) relation.name = [...claim.slice(0, -relation.name.length), ...relation.name];
    }
  }
}
