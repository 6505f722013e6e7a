/** What becomes of each statement, gathered over all pipelines before any text is written. */
import { migrationOf } from "../catalog/migrations";
import { applyEdits, type Edit } from "../sql/edits";
import { closed } from "../sql/layout";
import { append } from "../util/collections";
import { refuseCutInRaw } from "./repository/jinja";
import type { DeployPosition } from "./repository/order";
import { where, type FileStatement } from "./repository/statements";
import { LeftOut } from "./types";

/** A statement of the input that has moved, with the edits that qualify its names, or new SQL. */
type Arrival = string | { readonly statement: FileStatement; readonly edits: readonly Edit[] };

/** All that happens at one statement's place. New statements end in their semicolons. */
export interface StatementOutcome {
  readonly statement: FileStatement;
  readonly before: readonly string[];
  /** Ranges of the statement's text. Null if it goes. */
  readonly edits: readonly Edit[] | null;
  readonly after: readonly string[];
}

/** A version that has run is never edited, and neither is the script that undoes it. */
export function isHistory({ file }: FileStatement): boolean {
  const kind = migrationOf(file.path)?.kind;
  return kind === "versioned" || kind === "undo";
}

export const terminated = (sql: string): string => `${closed(sql)};`;

export class Revision {
  readonly warnings = new Set<string>();
  readonly removed = new Set<FileStatement>();
  private readonly edits = new Map<FileStatement, Edit[]>();
  private readonly preludes = new Map<FileStatement, string[]>();
  private readonly arrivals = new Map<FileStatement, Arrival[]>();
  private readonly places = new Map<FileStatement, DeployPosition>();

  /** `admit` throws LeftOut for a statement that cannot be changed where it stands. */
  constructor(private readonly admit: (statement: FileStatement) => void) {}

  isRemoved(statement: FileStatement): boolean {
    return this.removed.has(statement);
  }

  /** It still stands, and may be edited. */
  isOpen(statement: FileStatement): boolean {
    return !isHistory(statement) && !this.removed.has(statement);
  }

  placeOf(statement: FileStatement): DeployPosition {
    return this.places.get(statement) ?? { anchor: statement, rank: 0 };
  }

  remove(statement: FileStatement): void {
    if (isHistory(statement)) return;
    this.admit(statement);
    if (statement.origin.nested && !statement.origin.script.text.slice(0, statement.origin.start).trim()) {
      this.refuseNested(statement);
    }
    this.removed.add(statement);
  }

  /** Two pipelines may ask for the same edit. */
  edit(statement: FileStatement, edits: readonly Edit[]): void {
    if (isHistory(statement) || edits.length === 0) return;
    this.admit(statement);
    refuseCutInRaw(statement, edits);
    if (edits.some(({ text }) => /['\\]|\$\$/.test(text))) this.refuseNested(statement);
    const known = this.edits.get(statement) ?? [];
    this.edits.set(statement, [...known, ...edits.filter(({ start }) => known.every((edit) => edit.start !== start))]);
  }

  addBefore(statement: FileStatement, sql: string): DeployPosition {
    this.admit(statement);
    this.refuseNested(statement);
    append(this.preludes, statement, sql);
    return { anchor: statement, rank: 0 };
  }

  addAfter(anchor: FileStatement, arrival: Arrival): DeployPosition {
    this.admit(anchor);
    this.refuseNested(anchor);
    append(this.arrivals, anchor, arrival);
    return { anchor, rank: this.arrivals.get(anchor)?.length ?? 0 };
  }

  move(statement: FileStatement, anchor: FileStatement, edits: readonly Edit[]): DeployPosition {
    this.admit(statement);
    this.refuseNested(statement);
    const place = this.addAfter(anchor, { statement, edits });
    this.places.set(statement, place);
    return place;
  }

  outcomes(): StatementOutcome[] {
    const touched = [this.removed, this.edits, this.preludes, this.arrivals, this.places].flatMap((of) => [
      ...of.keys(),
    ]);
    return [...new Set(touched)].map((statement) => ({
      statement,
      before: this.preludes.get(statement) ?? [],
      edits: this.removed.has(statement) || this.places.has(statement) ? null : (this.edits.get(statement) ?? []),
      after: (this.arrivals.get(statement) ?? []).flatMap((arrival, index) =>
        this.sqlOf(arrival, statement, index + 1),
      ),
    }));
  }

  /** Empty for a statement that a later edit moved or removed. */
  private sqlOf(arrival: Arrival, anchor: FileStatement, rank: number): string[] {
    if (typeof arrival === "string") return [arrival];
    const { statement, edits } = arrival;
    const place = this.placeOf(statement);
    if (this.removed.has(statement) || place.anchor !== anchor || place.rank !== rank) return [];
    return [terminated(applyEdits(statement.text, [...(this.edits.get(statement) ?? []), ...edits]))];
  }

  private refuseNested(statement: FileStatement): void {
    if (!statement.origin.nested) return;
    throw new LeftOut(
      `The statement at ${where(statement)} must change, and stands inside a block or a string. Move it to the top level.`,
    );
  }
}
