/** Aggregates, each of which can take a window too. */
import { unsupported } from "../errors";
import { asBoolean, asJson, asText, booleanOf, cast, typed } from "../values/casts";
import { asInteger, equalityKey, numeric, sortKey } from "../values/coercion";
import { quote, strict } from "../values/sql";
import { numberOf, numberType, scaleOf, valueOf, type Value } from "../values/types";
import { arithmetic } from "./arithmetic";
import { entryOf, fromElements, fromEntries } from "./containers";
import { hashOf } from "./encodings";
import { byName, type Arguments } from "./rule";

/** What stands around the arguments of an aggregate or window function. */
export interface Grouping {
  /** `DISTINCT ` or nothing. */
  readonly distinct: string;
  /** IGNORE NULLS and the like. */
  readonly options: string;
  /** The ORDER BY of WITHIN GROUP, or nothing. */
  readonly order: string;
  readonly sortedBy: { readonly value: Value; readonly descending: boolean } | null;
  /** The OVER clause, or nothing. */
  readonly over: (defaultFrame?: string) => string;
}

export type GroupRule = (args: Arguments, grouping: Grouping) => Value;

const call = (name: string, args: string, grouping: Grouping): string =>
  `${name}(${grouping.distinct}${args})${grouping.over()}`;

function count({ all }: Arguments, grouping: Grouping): Value {
  const keys = all.map((value) => equalityKey(typed(value)));
  return numberOf(
    call("count", keys.length > 1 ? strict(keys, `row(${keys.join(", ")})`) : (keys[0] ?? "*"), grouping),
  );
}

function sum(value: Value, grouping: Grouping): Value {
  const { sql, type } = numeric(value);
  return { sql: `(${call("sum", sql, grouping)})`, type };
}

/** The value of the row with the least or greatest key. That value may be NULL. */
function extremeBy(name: string, value: Value, key: Value, grouping: Grouping): Value {
  const pick = name.startsWith("MIN") ? "arg_min_null" : "arg_max_null";
  return { sql: `(${pick}(${typed(value).sql}, ${sortKey(typed(key))})${grouping.over()})`, type: value.type };
}

function extreme(args: Arguments, grouping: Grouping): Value {
  const value = typed(args.at(0));
  if (sortKey(value) !== value.sql) return extremeBy(args.name, value, value, grouping);
  return { sql: `(${call(args.name, value.sql, grouping)})`, type: value.type };
}

/**
 * The values that are not NULL, as a list. Where the query asks for no order they are sorted, since Snowflake
 * promises none and two correct queries must not differ by it.
 */
function listed(sql: string, { distinct, order, sortedBy, over }: Grouping): string {
  const filter = `FILTER (WHERE ${sql} IS NOT NULL)${over()}`;
  if (!distinct) return `coalesce(list(${sql}${order ? `${order}, ${sql}` : ` ORDER BY ${sql}`}) ${filter}, [])`;
  // With DISTINCT the order can only be that of the value itself.
  const pairs = `list_distinct(list({k: ${sortedBy ? sortKey(sortedBy.value) : sql}, v: ${sql}}) ${filter})`;
  return `coalesce(list_transform(list_sort(${pairs}, '${sortedBy?.descending ? "DESC" : "ASC"}'), lambda e: e.v), [])`;
}

function arrayAgg(value: Value, grouping: Grouping): Value {
  return valueOf("array", fromElements(listed(`CAST(${asJson(value)} AS VARCHAR)`, grouping)));
}

function percentile(name: string, argument: Value, fraction: number, grouping: Grouping): Value {
  const value = numeric(argument);
  const exact = name === "quantile_disc" || value.type.kind === "float";
  const { sql, type } = exact ? value : cast(value, numberType(scaleOf(value.type) + 3));
  return { sql: `(${name}(${sql}, ${fraction})${grouping.over()})`, type };
}

function orderedPercentile(args: Arguments, grouping: Grouping): Value {
  const fraction = Number(args.constant(0));
  if (!grouping.sortedBy || !(fraction >= 0)) unsupported(`This form of ${args.name} is not emulated`);
  const { value, descending } = grouping.sortedBy;
  const name = args.name === "PERCENTILE_DISC" ? "quantile_disc" : "quantile_cont";
  // DuckDB counts a negative fraction from the top, and has no negative zero.
  return percentile(name, value, descending ? -fraction || 1 : fraction, grouping);
}

const statistic =
  (name: string): GroupRule =>
  ({ all }, grouping) =>
    valueOf("float", `(${call(name, all.map((value) => cast(value, "float").sql).join(", "), grouping)})`);
const bits =
  (name: string): GroupRule =>
  (args, grouping) =>
    numberOf(call(name, asInteger(args.at(0)), grouping));

export const AGGREGATES = byName<GroupRule>({
  COUNT: count,
  "APPROX_COUNT_DISTINCT HLL": (args, grouping) => count(args, { ...grouping, distinct: "DISTINCT " }),
  // NULL only where there are no rows at all.
  COUNT_IF: (args, grouping) => numberOf(call("sum", `CASE WHEN ${asBoolean(args.at(0))} THEN 1 ELSE 0 END`, grouping)),
  SUM: (args, grouping) => sum(args.at(0), grouping),
  AVG: (args, grouping) => {
    const rows = numberOf(`nullif(${call("count", numeric(args.at(0)).sql, grouping)}, 0)`);
    return arithmetic("/", sum(args.at(0), grouping), rows);
  },
  "MIN MAX": extreme,
  "MIN_BY MAX_BY": (args, grouping) =>
    args.all.length === 2
      ? extremeBy(args.name, args.at(0), args.at(1), grouping)
      : unsupported(`${args.name} with a count is not emulated`),
  // Snowflake may pick any row. The least value does not depend on the order of the rows.
  ANY_VALUE: (args, grouping) => extremeBy("MIN", args.at(0), args.at(0), grouping),
  MODE: (args, grouping) => {
    const { sql, type } = typed(args.at(0));
    return { sql: `list_mode(${listed(sql, grouping)})`, type };
  },
  BOOLAND_AGG: (args, grouping) => booleanOf(call("bool_and", asBoolean(args.at(0)), grouping)),
  BOOLOR_AGG: (args, grouping) => booleanOf(call("bool_or", asBoolean(args.at(0)), grouping)),
  BOOLXOR_AGG: (args, grouping) =>
    booleanOf(`${call("sum", `CAST(${asBoolean(args.at(0))} AS INTEGER)`, grouping)} = 1`),
  "BITAND_AGG BIT_AND_AGG BITANDAGG BIT_ANDAGG": bits("bit_and"),
  "BITOR_AGG BIT_OR_AGG BITORAGG BIT_ORAGG": bits("bit_or"),
  "BITXOR_AGG BIT_XOR_AGG BITXORAGG BIT_XORAGG": bits("bit_xor"),
  LISTAGG: (args, grouping) => {
    const separator = args.constant(1, "") ?? unsupported("The separator of LISTAGG is not a constant");
    const list = listed(asText(args.at(0)), grouping);
    return valueOf("text", `coalesce(list_aggregate(${list}, 'string_agg', ${quote(separator)}), '')`);
  },
  "ARRAY_AGG ARRAYAGG": (args, grouping) => arrayAgg(args.at(0), grouping),
  ARRAY_UNIQUE_AGG: (args, grouping) => arrayAgg(args.at(0), { ...grouping, distinct: "DISTINCT " }),
  OBJECT_AGG: (args, grouping) =>
    valueOf("object", fromEntries(listed(entryOf(asText(args.at(0)), asJson(args.at(1))), grouping))),
  HASH_AGG: ({ all }, grouping) =>
    numberOf(`(coalesce(${call("sum", hashOf(all), grouping)}, 0) % 9223372036854775807)`),
  MEDIAN: (args, grouping) => percentile("quantile_cont", args.at(0), 0.5, grouping),
  "PERCENTILE_CONT PERCENTILE_DISC": orderedPercentile,
  APPROX_PERCENTILE: (args, grouping) =>
    percentile("quantile_cont", cast(args.at(0), "float"), Number(args.constant(1)), grouping),
  "STDDEV STDDEV_SAMP": statistic("stddev_samp"),
  "VARIANCE VARIANCE_SAMP VAR_SAMP": statistic("var_samp"),
  "VARIANCE_POP VAR_POP": statistic("var_pop"),
  "STDDEV_POP CORR COVAR_POP COVAR_SAMP REGR_SLOPE REGR_INTERCEPT": (args, grouping) =>
    statistic(args.name.toLowerCase())(args, grouping),
  GROUPING: ({ all }) => numberOf(`grouping(${all.map(({ sql }) => sql).join(", ")})`),
});
