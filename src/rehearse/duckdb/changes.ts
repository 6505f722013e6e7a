/** Makes the changes that a DML statement's SELECT lists: all of them, or none if one fails. */
import { ensure } from "../../util/collections";
import { StatementFailed } from "./errors";
import { checkedRow, rowIds, type StoredTable } from "./store";
import type { Cell, Row } from "./values/cells";

export interface RowEffect {
  readonly verb: "insert" | "update" | "delete";
  readonly table: StoredTable;
  /** The indexes of the columns that it has cells for. */
  readonly columns: readonly number[];
}

export interface DmlPlan {
  readonly effects: readonly RowEffect[];
  /** The tables that lose all their rows first. */
  readonly emptied: readonly StoredTable[];
  /** It fails if several rows act on one target row, unless they all delete it. Otherwise the first one wins. */
  readonly refusesConflicts: boolean;
}

/** A table's rows while a statement changes them. */
class Draft {
  readonly rows: (Row | null)[];
  readonly touched = new Map<number, RowEffect["verb"]>();
  counter: number;

  constructor(
    private readonly table: StoredTable,
    emptied: boolean,
  ) {
    this.rows = emptied ? [] : [...table.rows];
    this.counter = table.counter;
  }

  private filled(row: Cell[], { columns }: RowEffect, cells: Row): Row {
    columns.forEach((column, index) => (row[column] = cells[index] ?? null));
    return checkedRow(this.table, row);
  }

  insert(effect: RowEffect, cells: Row): void {
    const next = String(++this.counter);
    const blank = this.table.columns.map(({ counts }) => (counts ? next : null));
    this.rows.push(this.filled(blank, effect, cells));
  }

  change(place: number, effect: RowEffect, cells: Row): void {
    this.touched.set(place, effect.verb);
    const before = this.rows[place] ?? [];
    const after = (this.rows[place] = effect.verb === "delete" ? null : this.filled([...before], effect, cells));
    const id = rowIds.get(before);
    if (after && id !== undefined) rowIds.set(after, id);
  }
}

/** Gives the number of rows inserted, updated and deleted. */
export function applyChange({ effects, emptied, refusesConflicts }: DmlPlan, rows: readonly Row[]): number {
  const drafts = new Map(emptied.map((table) => [table, new Draft(table, true)]));
  let count = 0;
  for (const [number, place, ...cells] of rows) {
    const effect = effects[Number(number)];
    if (!effect) throw new Error("A change names an effect that its statement does not have");
    const draft = ensure(drafts, effect.table, () => new Draft(effect.table, false));
    const earlier = effect.verb === "insert" ? undefined : draft.touched.get(Number(place));
    if (earlier && refusesConflicts && (earlier === "update" || effect.verb === "update")) {
      throw new StatementFailed(`Duplicate row detected: several source rows change one row of ${effect.table.id}`);
    }
    if (earlier) continue;
    if (effect.verb === "insert") draft.insert(effect, cells);
    else draft.change(Number(place), effect, cells);
    count++;
  }
  for (const [table, { rows, counter }] of drafts) {
    table.rows = rows.filter((row) => row !== null);
    table.counter = counter;
  }
  return count;
}
