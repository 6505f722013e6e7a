/** The trial: a proposed SELECT against the old table as it is now, lined up as the parity query does. It creates nothing. */
import type { Column } from "../catalog/types";
import { closed, indent, oneLine, reflowed } from "../sql/layout";
import { idOf, plainIdentifier, sqlOf, type Name } from "../sql/names";
import { renameTables } from "../sql/rename";
import { fieldsOf, isFloat, KEY_CHECKS, reasonFor, TOTAL_CHECKS } from "./parity-checks";
import { leavesKeysOut, prefixFor, rowCtes, withClause, wrapped, type ParityCte } from "./parity-rows";
import type { Comparison } from "./types";

export interface Trial {
  /** It reads the old tables upstream, so what is in flight up there does not matter. */
  readonly select: string;
  readonly columns: readonly Column[];
  readonly comparison: Omit<Comparison, "upstream" | "port" | "batchDependent">;
  /** `appends` never takes a row back. `rebuilds` leaves its casts to the column list of the new table. */
  readonly load: "appends" | "rebuilds" | "merges";
  /** The source of each of the comparison's streams. */
  readonly sources: readonly Name[];
  /** The condition of the rows that the new table copies from the old one. They are not compared. */
  readonly frozen: string | null;
}

/** All but the last leave out the keys in flight. `missing_rows` are those that the SELECT would lose or change. */
export const TRIAL_COUNTS = ["old_rows", "missing_rows", "extra_rows", "rows_in_flight"] as const;

const [PROPOSED, PENDING, OLD] = ["task2dt_trial", "task2dt_pending", "task2dt_old"];
const ROUNDING = ["number", "float", "date", "time", "timestamp", "text", "boolean"];

/** The reason for which the config accepts some kind of difference. Only parity tells the kinds apart. */
export function acceptedDifference({ comparison }: Trial): string | undefined {
  return [...TOTAL_CHECKS, ...KEY_CHECKS].map((check) => reasonFor(comparison, check)).find(Boolean);
}

function proposedRows({ select, columns, load }: Trial): string {
  if (load !== "rebuilds") return reflowed(select);
  const items = columns.map(({ type }, i) =>
    type && !type.inferred && ROUNDING.includes(type.family) ? `CAST(c${i + 1} AS ${type.sql})` : `c${i + 1}`,
  );
  const names = wrapped(columns.map((_, i) => `c${i + 1}`));
  return `SELECT ${wrapped(items)} FROM (\n${indent(reflowed(select))}\n) AS proposed (${names})`;
}

/** What an append's next run will add: its SELECT over the streams. Null unless it reads each source once. */
function pendingRows({ select, load, sources, comparison: { streams } }: Trial): string | null {
  // A stream has no commit times.
  if (load !== "appends" || !streams.length || /METADATA\$/i.test(select)) return null;
  const read: number[] = [];
  const pending = renameTables(select, ({ name }) => {
    const at = sources.findIndex((source) => idOf(source) === idOf(name));
    const stream = streams[at];
    if (!stream) return null;
    read.push(at);
    return `(SELECT * FROM ${sqlOf(stream)} WHERE METADATA$ACTION = 'INSERT')`;
  });
  return read.length === streams.length && new Set(read).size === read.length ? reflowed(pending) : null;
}

/** When a difference cannot be one of timing. With no stream and no watermark, nothing tells what the task has yet to load. */
function verdictOnDifference({ load, comparison: { streams, keysInFlight, rowsInFlight } }: Trial): string {
  if (rowsInFlight && !keysInFlight) return "'FAIL'";
  if (!streams.length) return "'UNKNOWN'";
  const quiet = `${streams.map((name) => `(SELECT COUNT(*) FROM ${sqlOf(name)})`).join(" + ")} = 0`;
  return `IFF(${load === "appends" ? `missing_rows > 0 OR ${quiet}` : quiet}, 'FAIL', 'UNKNOWN')`;
}

/**
 * One row of `items` and STATUS, where `items` is SQL over `TRIAL_COUNTS`. It passes only if the old table has rows,
 * and most of them were compared. `percent` limits it to a sample of keys.
 */
export function trialQuery(trial: Trial, items: readonly string[], percent?: number): string {
  const { oldTable, newTable, keysInFlight, rowsInFlight } = trial.comparison;
  const [proposed, frozen] = [[plainIdentifier(PROPOSED)], trial.frozen && closed(trial.frozen)];
  const given = { ...trial.comparison, upstream: [], port: false, batchDependent: false };
  const fields = fieldsOf(given);
  const byKey = leavesKeysOut(given, fields);
  const names = wrapped([...fields.key, ...fields.values].map(({ column }) => column.name.text));
  const pending = byKey || !names ? null : pendingRows(trial);
  const due = pending
    ? `SELECT ${names} FROM ${sqlOf(oldTable)}\nUNION ALL SELECT ${names} FROM ${PENDING}`
    : `SELECT * FROM ${sqlOf(oldTable)}`;
  const old = frozen ? `SELECT * FROM (\n${indent(due)}\n) WHERE NOT COALESCE(${frozen}, FALSE)` : pending && due;
  const comparison = {
    ...given,
    oldTable: old ? [plainIdentifier(OLD)] : oldTable,
    newTable: proposed,
    keysInFlight:
      keysInFlight && renameTables(keysInFlight, ({ name }) => (idOf(name) === idOf(newTable) ? proposed : null)),
    rowsInFlight: frozen && rowsInFlight ? `(${frozen}) OR (${rowsInFlight})` : (frozen ?? rowsInFlight),
  };
  const prefix = prefixFor(given);
  const hashed = (fields.key.length ? fields.key : fields.values.filter((field) => !isFloat(field))).map(
    ({ alias }) => alias,
  );
  const sampled = ([name, query]: ParityCte, i: number): ParityCte =>
    i || !percent || !hashed.length
      ? [name, query]
      : [name, `SELECT * FROM (\n${indent(query)}\n) WHERE ABS(MOD(HASH(${hashed.join(", ")}), 100)) < ${percent}`];
  const columns = ` (${wrapped(trial.columns.map(({ name }) => name.text))})`;
  const ctes: ParityCte[] = [
    [PROPOSED + columns, proposedRows(trial)],
    ...(pending ? [[PENDING + columns, pending] as const] : []),
    ...(old ? [[OLD, old] as const] : []),
    ...rowCtes(comparison, fields, prefix).map(sampled),
  ];
  const atRest = (count: string): string => `SUM(${byKey ? `IFF(in_flight, 0, ${count})` : count})`;
  const waiting = pending && !percent ? `(SELECT COUNT(*) FROM ${PENDING})` : "0";
  const sums = [
    `${byKey ? "SUM(IFF(in_flight, old_n, 0))" : waiting} AS rows_in_flight`,
    "SUM(old_n) - rows_in_flight AS old_rows",
    `${atRest("only_old")} AS missing_rows`,
    `${atRest("only_new")} AS extra_rows`,
  ];
  const status = [
    "CASE WHEN NVL(old_rows, 0) <= 0 THEN 'UNKNOWN'",
    `WHEN missing_rows + extra_rows > 0 THEN ${byKey || pending ? "'FAIL'" : verdictOnDifference(trial)}`,
    "WHEN old_rows > rows_in_flight THEN 'PASS' ELSE 'UNKNOWN' END AS status",
  ];
  return `${withClause(ctes)}
${reflowed(`SELECT ${[...items.map((item) => `${item},`), ...status].join("\n")}`)}
${oneLine(`FROM (SELECT ${wrapped(sums)} FROM ${prefix}rows)`)}`;
}
