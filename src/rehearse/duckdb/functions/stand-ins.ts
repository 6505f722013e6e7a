/** A function that cannot be computed here still gives the same result for the same arguments. */
import { builtin } from "../../../snowflake/functions";
import { unsupported } from "../errors";
import { cast } from "../values/casts";
import { quote } from "../values/sql";
import { valueOf, type Value } from "../values/types";

/** Text that differs wherever the values do, and that is the same for 1.50 and 1.5. */
export function fingerprint(values: readonly Value[]): string {
  return `CAST(json_array(${values.map((value) => cast(value, "untyped").sql).join(", ")}) AS VARCHAR)`;
}

export function derived(seed: string, values: readonly Value[]): Value {
  const hash = `md5_number_lower(${quote(seed)} || ${fingerprint(values)})`;
  return valueOf("stand-in", `CAST(${hash} % 900000000 + 100000000 AS BIGINT)`);
}

export function standInFor(name: string, args: readonly Value[], standIns: Set<string>): Value {
  if ((builtin(name)?.kind ?? "scalar") !== "scalar") unsupported(`The function ${name} is not emulated`);
  standIns.add(name);
  // The emitted query may qualify a name that the task left bare.
  const value = derived(name.slice(name.lastIndexOf(".") + 1), args);
  return name === "AI_FILTER" ? cast(value, "boolean") : value;
}
