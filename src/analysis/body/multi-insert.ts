/** INSERT FIRST and INSERT ALL, as one plain INSERT for each INTO. */
import { and, notTrue } from "../../sql/expr/build";
import { sqlText } from "../../sql/expr/rewrite";
import { sqlOf } from "../../sql/names";
import type { Insert, MultiInsert } from "../../sql/tree";
import { bracketed, columnList, restated, textOf, type Sql } from "./sql";

export function splitMultiInsert(sql: Sql<MultiInsert>): Sql<Insert>[] {
  const { branches, first, overwrite, query } = sql.tree;
  return branches.flatMap(({ condition, into }, index) => {
    // Under FIRST, and in the ELSE, a row gets here only if no earlier WHEN was true of it.
    const earlier = first || !condition ? branches.slice(0, index).flatMap((branch) => branch.condition ?? []) : [];
    const conditions = [...earlier.map(notTrue), ...(condition ? [condition] : [])];
    return into.map(({ target, columns, values }) => {
      const select = [
        `SELECT ${values?.map(sqlText).join(", ") ?? "*"}`,
        `FROM ${bracketed(textOf(sql, query))} AS src`,
        ...(conditions.length ? [`WHERE ${sqlText(and(conditions))}`] : []),
      ];
      return restated<Insert>(
        sql,
        `INSERT ${overwrite ? "OVERWRITE " : ""}INTO ${sqlOf(target.name)}${columnList(columns)}\n${select.join("\n")}`,
      );
    });
  });
}
