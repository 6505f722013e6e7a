/** Tells the UPDATE or MERGE that moves a watermark on from the statements that load a table. Whether it is one is proved later. */
import type { Inliner } from "../../normalize/inline";
import type { ControlTable, Load } from "../../normalize/load";
import type { Written } from "./loads";

/** The body's last statement, if it updates a table that the others read while they write one table from no stream. */
export function controlTableOf(written: readonly Written[], inliner: Inliner): ControlTable | undefined {
  const [last, others] = [written.at(-1), written.slice(0, -1)];
  if (last?.sql.tree.kind !== "update" && last?.sql.tree.kind !== "merge") return undefined;
  if (!others[0] || !others.every(({ target }) => target === others[0]?.target && target !== last.target))
    return undefined;
  const read = inliner.usageOf(others.map(({ sql }) => sql)).tables.map(({ relation }) => relation);
  return read.includes(last.target) && !read.some(({ kind }) => kind === "stream")
    ? { table: last.target, sql: last.sql, step: last.step }
    : undefined;
}

/** The new table does not read it. */
export const withControlTable = (load: Load, control: ControlTable | undefined): Load =>
  control ? { control, ...load, others: load.others.filter((other) => other !== control.table) } : load;
