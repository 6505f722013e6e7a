/** A counterexample as small tables: the batches, the order of events, the old result and the new result. */
import type { Counterexample, Grid } from "../../plan/types";
import { counted } from "../../util/wording";
import { beside, code, grid, prose, section, titledList, toned, type ReportBlock, type TextSpan } from "./blocks";
import { countBy } from "./tally";

type Row = Grid["rows"][number];

const MOST_COLUMNS = 10;

/** Text that could pass for NULL, or for other text, is quoted. */
function cell(value: string | null, differs: boolean): TextSpan {
  const text = value === null ? "NULL" : /^$|^NULL$|^[\s']|\s$/.test(value) ? `'${value}'` : value;
  return differs ? toned("alarm", text) : value === null ? toned("quiet", text) : text;
}

/** A wide grid keeps its first column, those that matter, and then as many others as fit. */
function gridBlocks(
  { columns, rows }: Grid,
  matter: ReadonlySet<string>,
  odd: ReadonlySet<Row> = new Set(),
): ReportBlock[] {
  if (!rows.length) return [prose(toned("quiet", "no rows"))];
  const weight = (at: number): number => Number(at === 0 || matter.has(columns[at] ?? ""));
  const kept = [...columns.keys()]
    .sort((a, b) => weight(b) - weight(a))
    .slice(0, MOST_COLUMNS)
    .sort((a, b) => a - b);
  const marked = (at: number): boolean => !matter.size || matter.has(columns[at] ?? "");
  const hidden = columns.length - kept.length;
  const header = kept.map((at) => columns[at] ?? "");
  const cells = rows.map((row) => kept.map((at) => cell(row[at] ?? null, odd.has(row) && marked(at))));
  return [grid(header, cells), ...(hidden ? [prose(toned("quiet", `and ${counted(hidden, "more column")}`))] : [])];
}

/** The rows of one grid that the other lacks, or has fewer times. */
function surplus(grid: Grid, other: Grid): Set<Row> {
  const left = countBy(other.rows.map((row) => JSON.stringify(row)));
  return new Set(
    grid.rows.filter((row) => {
      const key = JSON.stringify(row);
      const count = left.get(key) ?? 0;
      left.set(key, count - 1);
      return count <= 0;
    }),
  );
}

function differingColumns(before: Grid, after: Grid): Set<string> {
  const values = (grid: Grid, at: number): string =>
    [...new Set(grid.rows.map((row) => JSON.stringify(row[at])))].sort().join();
  return new Set(before.columns.filter((_, at) => values(before, at) !== values(after, at)));
}

/** Where only an assumption is broken, and the task alone runs, each batch is one run and the order says nothing. */
function orderOfEvents({ assumption, events }: Counterexample): ReportBlock[] {
  if (assumption !== null && !events.some(({ kind }) => kind === "neighbour" || kind === "statement")) return [];
  const items = [...new Set(events.map(({ batch }) => batch))].map((batch) => {
    const sentences = events.filter((event) => event.batch === batch).map(({ text }) => text);
    return [prose(toned("strong", `${batch}:`), ` ${sentences.join(" ")}`)];
  });
  return titledList("Order of events", items);
}

/** `columns` are the source columns that the broken assumption is about. */
export function counterexampleBlocks(example: Counterexample, columns: readonly string[]): ReportBlock[] {
  const { oldResult, oldError, newResult, downstream } = example;
  const before = downstream ? ["With the old task, ", code(downstream), " holds"] : "The old task leaves";
  const after = downstream ? ["With the dynamic table, ", code(downstream), " holds"] : "The dynamic table holds";
  const differing = differingColumns(oldResult, newResult);
  const matter = new Set([...columns, ...differing]);
  const result = (grid: Grid, other: Grid): ReportBlock[] => gridBlocks(grid, differing, surplus(grid, other));
  const batches = example.batches.map(({ title, table, changes }) =>
    section([`${title}, in `, code(table)], gridBlocks(changes, matter)),
  );
  const old =
    oldError === null
      ? section(before, result(oldResult, newResult))
      : section("The old task fails", [prose(toned("alarm", oldError))]);
  return [beside(...batches), ...orderOfEvents(example), beside(old, section(after, result(newResult, oldResult)))];
}
