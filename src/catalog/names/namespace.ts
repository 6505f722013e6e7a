/** The objects of one kind, by name. A name may have a copy in each folder, and a use binds to the nearest. */
import type { Name } from "../../sql/names";
import { ensure } from "../collections";
import type { Scope } from "../types";
import { NameIndex, type Fit } from "./name-index";
import { foldersAbove, likeness } from "./places";
import { PUBLIC, qualify } from "./scopes";

/** The live definitions of one name, under each folder that holds them and each project that they belong to. */
type Copies<Value> = Map<string, Set<Value>>;

export interface Binding<Value> {
  readonly value: Value;
  /**
   * `partial`: one side lacks a database or schema. `public`: found on the search path. `template`: the definition has
   * one where the use has text.
   */
  readonly match: "exact" | "partial" | "public" | "template";
  /** The copies that are as near, this one included. */
  readonly tied: readonly Value[];
}

export class Namespace<Value extends { readonly name: Name }> {
  private readonly index = new NameIndex<Copies<Value>>();
  private readonly files = new Map<Value, string>();
  private readonly places = new Map<string, readonly string[]>();

  constructor(private readonly projects: ReadonlyMap<string, string>) {}

  values(): Value[] {
    return [...this.files.keys()];
  }

  fileOf(value: Value): string | undefined {
    return this.files.get(value);
  }

  copiesOf(name: Name): ReadonlySet<Value> {
    return this.index.get(name)?.get("") ?? new Set();
  }

  /** Whether objects of this bare name have been defined in several schemas. */
  hasNamesakes(name: Name): boolean {
    return this.index.qualifiersOf(name) > 1;
  }

  /** The definition that a new one of this name, in this file, takes the place of. */
  rival(name: Name, file: string): Value | undefined {
    const copies = this.index.get(name);
    return copies && this.homesOf(file).flatMap((home) => [...(copies.get(home) ?? [])])[0];
  }

  /** Adds the definition, and returns the one that it replaces. */
  define(value: Value, file: string): Value | undefined {
    const rival = this.rival(value.name, file);
    if (rival) this.remove(rival);
    const copies = this.index.ensure(value.name, () => new Map());
    for (const place of [...this.homesOf(file), ...this.placesOf(file)])
      ensure(copies, place, () => new Set()).add(value);
    this.files.set(value, file);
    return rival;
  }

  remove(value: Value): void {
    const file = this.files.get(value);
    if (file === undefined) return;
    const copies = this.index.get(value.name);
    for (const place of [...this.homesOf(file), ...this.placesOf(file)]) copies?.get(place)?.delete(value);
    this.files.delete(value);
  }

  /** Null if nothing fits, or if several names fit equally well. */
  bind(name: Name, scope: Scope): Binding<Value> | null {
    const full = qualify(name, scope);
    const exact = this.index.get(full);
    if (exact?.get("")?.size && full.length === 3) return this.nearest([exact], scope.file, "exact");
    let found: Fit<Copies<Value>>[] | undefined;
    const fits = (template: Fit<Value>["template"]): Copies<Value>[] =>
      (found ??= this.index.fitting(full)).filter((fit) => fit.template === template).map((fit) => fit.value);
    for (const place of this.placesOf(scope.file)) {
      if (exact?.get(place)?.size) return this.nearest([exact], scope.file, "exact");
      if (fits("none").some((copies) => copies.get(place)?.size))
        return this.nearest(fits("none"), scope.file, "partial");
    }
    // Snowflake's search path ends with the PUBLIC schema.
    const inPublic = name.length === 1 && scope.schema && this.index.get(qualify([PUBLIC, ...name], scope));
    if (inPublic && inPublic.get("")?.size) return this.nearest([inPublic], scope.file, "public");
    return this.nearest(fits("stored"), scope.file, "template");
  }

  find(name: Name, scope: Scope): Value | undefined {
    return this.bind(name, scope)?.value;
  }

  private nearest(
    names: readonly Copies<Value>[],
    file: string,
    match: Binding<Value>["match"],
  ): Binding<Value> | null {
    for (const place of this.placesOf(file)) {
      const [only, another] = names.filter((copies) => copies.get(place)?.size);
      if (another) return null;
      if (!only) continue;
      const tied = this.mostAlike([...(only.get(place) ?? [])], file);
      const value = tied.at(-1);
      return value ? { value, match, tied } : null;
    }
    return null;
  }

  private mostAlike(copies: Value[], file: string): Value[] {
    if (copies.length === 1) return copies;
    const scores = copies.map((copy) => likeness(file, this.files.get(copy) ?? ""));
    const best = scores.reduce((a, b) => Math.max(a, b));
    return copies.filter((_, index) => scores[index] === best);
  }

  private placesOf(file: string): readonly string[] {
    return ensure(this.places, file, () => [`file:${file}`, ...foldersAbove(file)]);
  }

  private homesOf(file: string): string[] {
    const project = this.projects.get(file);
    return [`folder:${this.placesOf(file)[1]}`, ...(project === undefined ? [] : [`project:${project}`])];
  }
}
