import { idOf } from "../../src/sql/names";
import { planOf } from "./plan";

/** `name` and a stream on it, `name_s`. */
export const streamed = (name: string, options = "") =>
  `CREATE TABLE ${name} (id INT, n INT); CREATE STREAM ${name}_s ON TABLE ${name} ${options};\n`;

export const table = (name: string) => `CREATE TABLE ${name} (id INT, n INT);\n`;

export const EVERY_5 = "SCHEDULE = '5 MINUTE'";

export const task = (name: string, timing: string, body: string) =>
  `CREATE TASK ${name} WAREHOUSE = wh ${timing} AS ${body};\n`;

/** The task `load_<to>`, which appends the stream on `from` to `to`. */
export const copying = (from: string, to: string, timing = EVERY_5) =>
  task(`load_${to}`, timing, `INSERT INTO ${to} SELECT id, n FROM ${from}_s`);

/** The plan, with its tasks by lower-case name. */
export function planned(sql: string, options = {}, rehearsals = undefined) {
  const plan = planOf(sql, options, rehearsals);
  return { plan, ...Object.fromEntries(plan.tasks.map((entry) => [idOf(entry.name).toLowerCase(), entry])) };
}

export const lagOf = ({ tables }) => tables.at(-1).definition.targetLag;
export const standing = ({ blockers }) => blockers.filter(({ liftedBy }) => !liftedBy).map(({ id }) => id);
