/** What a reader should know about how an object was read. Each task that uses the object repeats it. */
import { slice } from "../sql/edits";
import { headOf } from "../sql/head";
import { jinjaOf } from "../sql/jinja";
import { placeOf } from "../sql/location";
import { idOf } from "../sql/names";
import { tokenize } from "../sql/tokens";
import { append } from "../util/collections";
import { isForTests } from "./deploy-tools/projects";
import type { Defined, Origin, Problem } from "./types";

/** Equal for two texts that differ only in layout, comments and the case of unquoted words. */
export function withoutLayout(sql: string): string {
  return tokenize(sql)
    .map(({ key, text }) => (key === ";" ? "" : key || text))
    .join(" ")
    .trim();
}

const textOf = ({ origin }: Defined): string => slice(origin.script.text, origin);
/** From the name on, since OR REPLACE and IF NOT EXISTS are no part of what is defined. */
const statementOf = (object: Defined): string =>
  withoutLayout(textOf(object).slice(headOf(textOf(object))?.nameRange.start));

function tagsAround({ script, start, nested }: Origin): string {
  const tags = nested ? [] : jinjaOf(script).blocksAt(start).flat();
  return tags.map(({ text }) => text).join();
}

/** Why a statement may not have run everywhere that an earlier one has. It ends "It is defined …". */
export function whyNotAlways(origin: Origin, earlier: Origin): string | null {
  if (origin.script.isOwn) return null;
  const [file, other] = [origin.script.file, earlier.script.file];
  if (isForTests(file, other)) return "for a test environment";
  return origin.inBranch && !(tagsAround(origin) && tagsAround(origin) === tagsAround(earlier))
    ? "under a condition"
    : null;
}

export class ReadingNotes {
  private readonly notes = new Map<object, string[]>();
  /** Objects whose definition depends on a condition, each with the statement that says so. */
  readonly undecided = new Map<object, Problem>();

  get isEmpty(): boolean {
    return this.notes.size + this.undecided.size === 0;
  }

  on(object: object): readonly string[] {
    return this.notes.get(object) ?? [];
  }

  add(object: object | { notes: string[] } | { variants: Map<string, object> }, note: string): void {
    if ("notes" in object) object.notes.push(note);
    else for (const each of "variants" in object ? object.variants.values() : [object]) append(this.notes, each, note);
  }

  /** Whether the account may hold either definition. If so and they differ, the object is undecided. */
  rivals(old: Defined, fresh: Defined): boolean {
    // IF NOT EXISTS takes effect only where the earlier definition has not.
    const [plain, guarded] = headOf(textOf(fresh))?.conditional && !fresh.origin.inBranch ? [fresh, old] : [old, fresh];
    const why = whyNotAlways(guarded.origin, plain.origin);
    const earlier = this.undecided.get(old);
    // Under one condition twice, the doubt about all other environments remains.
    if (earlier && fresh.origin.inBranch) this.undecided.set(fresh, earlier);
    if (!why) return false;
    const message = `${idOf(fresh.name)} is defined at ${placeOf(plain.location)}, and differently ${why} at ${placeOf(guarded.location)}.`;
    if (statementOf(old) !== statementOf(fresh)) this.undecided.set(fresh, { message, location: guarded.location });
    return true;
  }

  /** Only one file, or migrations, put two definitions in an order that the account has followed. */
  replaced(old: Defined, fresh: Defined, inMigration: boolean): void {
    const isEither = this.rivals(old, fresh);
    if (!isEither && (inMigration || fresh.origin.script.file === old.origin.script.file)) return;
    if (statementOf(old) === statementOf(fresh)) return this.on(old).forEach((note) => this.add(fresh, note));
    if (isEither) return;
    this.add(
      fresh,
      `${idOf(fresh.name)} has another definition at ${placeOf(old.location)}. The one at ${placeOf(fresh.location)} was read, as the last of its folder.`,
    );
  }
}
