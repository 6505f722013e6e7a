/** The objects of one kind, by name. A name may have a copy in each folder, and a use binds to the nearest. */
import { append, ensure } from "../../util/collections";
import type { Name } from "../../sql/names";
import type { Scope } from "../types";
import { NameIndex, type Template } from "./name-index";
import { folderOf, foldersAbove, likeness } from "./places";
import { isSnowflakes, PUBLIC, qualify } from "./scopes";

export interface Named {
  readonly name: Name;
}

/** The places that hold what a file defines. */
interface Places {
  /** Each folder around it, nearest first. */
  readonly outwards: readonly string[];
  /** Where a later definition replaces an earlier one: its folder, and its project of migrations. */
  readonly homes: readonly string[];
}

/** The live definitions of one name. */
interface Copies<Value> {
  all: Value[];
  /** By the places that hold them. Most names have one copy, and never need this. */
  byPlace: Map<string, Value[]> | null;
}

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

export class Namespace<Value extends Named> {
  private readonly index = new NameIndex<Copies<Value>>();
  private readonly files = new Map<Value, string>();
  private readonly places = new Map<string, Places>();

  constructor(private readonly projects: ReadonlyMap<string, string>) {}

  values(): Value[] {
    return [...this.files.keys()];
  }

  fileOf(value: Value): string | undefined {
    return this.files.get(value);
  }

  copiesOf(name: Name): readonly Value[] {
    return this.index.get(name)?.all ?? [];
  }

  /** Whether objects of this bare name have been defined in several schemas. */
  hasNamesakes(name: Name): boolean {
    return this.index.schemasWith(name) > 1;
  }

  /** The definition that a new one of this name, in this file, takes the place of. */
  rival(name: Name, file: string): Value | undefined {
    const copies = this.index.get(name);
    if (!copies?.all.length) return undefined;
    const { homes } = this.placesOf(file);
    return homes.map((home) => this.heldBy(home, copies)[0]).find(Boolean);
  }

  /** Adds the definition, and returns the one that it replaces. */
  define(value: Value, file: string): Value | undefined {
    const copies = this.index.ensure(value.name, () => ({ all: [], byPlace: null }));
    const rival = copies.all.length ? this.rival(value.name, file) : undefined;
    if (rival) this.remove(rival);
    copies.all = copies.all.concat([value]);
    this.files.set(value, file);
    if (copies.byPlace) for (const place of this.holding(value)) append(copies.byPlace, place, value);
    return rival;
  }

  remove(value: Value): void {
    const copies = this.index.get(value.name);
    const isOther = (other: Value): boolean => other !== value;
    if (copies) copies.all = copies.all.filter(isOther);
    const byPlace = copies?.byPlace;
    if (byPlace) for (const place of this.holding(value)) byPlace.set(place, byPlace.get(place)?.filter(isOther) ?? []);
    this.files.delete(value);
  }

  /** Gives the definition another name, and with `file` another place. */
  rename(value: Value, name: Name, file = this.files.get(value) ?? ""): void {
    this.remove(value);
    this.define(Object.assign(value, { name }), file);
  }

  /** Null if nothing fits, or if several names fit equally well. */
  bind(name: Name, scope: Scope): Binding<Value> | null {
    if (!this.files.size) return null;
    const { file } = scope;
    const full = qualify(name, scope);
    const exact = this.index.get(full);
    if (exact?.all.length && full.length === 3) return this.nearest([exact], file, "exact");
    if (isSnowflakes(full)) return exact ? this.nearest([exact], file, "exact") : null;
    const found = this.index.fitting(full);
    const sole = found.length === 1 && found[0]?.template === "none" && found[0].value;
    if (sole && sole.all.length) return this.nearest([sole], file, exact ? "exact" : "partial");
    const fits = (template: Template): Copies<Value>[] =>
      found.filter((fit) => fit.template === template).map(({ value }) => value);
    const partial = fits("none");
    for (const place of partial.length ? [file, ...this.placesOf(file).outwards] : []) {
      if (exact && this.heldBy(place, exact).length) return this.nearest([exact], file, "exact");
      if (partial.some((copies) => this.heldBy(place, copies).length)) return this.nearest(partial, file, "partial");
    }
    // Snowflake's search path ends with the PUBLIC schema.
    const inPublic = name.length === 1 && scope.schema && this.index.get(qualify([PUBLIC, ...name], scope));
    return (inPublic && this.nearest([inPublic], file, "public")) || this.nearest(fits("stored"), file, "template");
  }

  find(name: Name, scope: Scope): Value | undefined {
    return this.bind(name, scope)?.value;
  }

  private nearest(names: Copies<Value>[], file: string, match: Binding<Value>["match"]): Binding<Value> | null {
    const all = names.length === 1 ? names[0]?.all : undefined;
    if (all?.length === 1) return { value: all[0] as Value, match, tied: all };
    for (const place of names.length ? [file, ...this.placesOf(file).outwards] : []) {
      const [only, another] = names.map((copies) => this.heldBy(place, copies)).filter(({ length }) => length);
      if (another) return null;
      const tied = only ? this.mostAlike(only, file) : [];
      const value = tied.at(-1);
      if (value) return { value, match, tied };
    }
    return null;
  }

  private mostAlike(copies: readonly Value[], file: string): readonly Value[] {
    if (copies.length === 1) return copies;
    const scores = copies.map((copy) => likeness(file, this.files.get(copy) ?? ""));
    const best = scores.reduce((a, b) => Math.max(a, b));
    return copies.filter((_, index) => scores[index] === best);
  }

  private heldBy(place: string, copies: Copies<Value>): readonly Value[] {
    if (!copies.byPlace) {
      copies.byPlace = new Map();
      for (const value of copies.all) for (const each of this.holding(value)) append(copies.byPlace, each, value);
    }
    return copies.byPlace.get(place) ?? [];
  }

  private holding(value: Value): Set<string> {
    const file = this.files.get(value) ?? "";
    const { outwards, homes } = this.placesOf(file);
    return new Set([file, ...outwards, ...homes]);
  }

  /** The files of a folder share them. */
  private placesOf(file: string): Places {
    return ensure(this.places, file, () => {
      const project = this.projects.get(file);
      const homes = [`folder:${folderOf(file)}`, ...(project === undefined ? [] : [`project:${project}`])];
      return ensure(this.places, homes.join("\0"), () => ({ outwards: foldersAbove(file), homes }));
    });
  }
}
