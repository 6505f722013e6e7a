/** The functions that exist only with a window. */
import { unsupported } from "../errors";
import { asBoolean, typed } from "../values/casts";
import { asInteger, numeric, unify } from "../values/coercion";
import { NULL, numberOf, valueOf } from "../values/types";
import type { GroupRule, Grouping } from "./aggregates";
import { arithmetic } from "./arithmetic";
import { byName } from "./rule";

/** With no frame, Snowflake's FIRST_VALUE, LAST_VALUE and NTH_VALUE see the whole partition. */
const WHOLE_PARTITION = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";

const nulls = ({ options }: Grouping): string => (options.includes("IGNORE NULLS") ? " IGNORE NULLS" : "");

export const WINDOW_FUNCTIONS = byName<GroupRule>({
  "ROW_NUMBER RANK DENSE_RANK NTILE": ({ name, all }, { over }) =>
    numberOf(`${name}(${all.map(asInteger).join()})${over()}`),
  "PERCENT_RANK CUME_DIST": ({ name }, { over }) => valueOf("float", `(${name}()${over()})`),
  "LAG LEAD": (args, grouping) => {
    const { sqls, type } = unify([args.at(0), args.all[2] ?? NULL]);
    const offset = args.all[1] ? asInteger(args.at(1)) : "1";
    return { sql: `(${args.name}(${sqls[0]}, ${offset}, ${sqls[1]}${nulls(grouping)})${grouping.over()})`, type };
  },
  "FIRST_VALUE LAST_VALUE NTH_VALUE": (args, grouping) => {
    if (grouping.options.includes("FROM LAST")) unsupported("NTH_VALUE … FROM LAST is not emulated");
    const { sql, type } = typed(args.at(0));
    const list = [sql, ...args.all.slice(1).map(asInteger)].join(", ");
    return { sql: `(${args.name}(${list}${nulls(grouping)})${grouping.over(WHOLE_PARTITION)})`, type };
  },
  RATIO_TO_REPORT: (args, { over }) => {
    const value = numeric(args.at(0));
    return arithmetic("/", value, { sql: `nullif(sum(${value.sql})${over(WHOLE_PARTITION)}, 0)`, type: value.type });
  },
  CONDITIONAL_TRUE_EVENT: (args, { over }) =>
    numberOf(`count(CASE WHEN ${asBoolean(args.at(0))} THEN 1 END)${over("ROWS UNBOUNDED PRECEDING")}`),
});
