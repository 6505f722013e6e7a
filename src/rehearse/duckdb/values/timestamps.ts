/** A TIMESTAMP_TZ is an instant and the seconds by which its wall clock is ahead of UTC. */
import { quote, share, strict } from "./sql";
import { valueOf, type Kind, type Value } from "./types";

/** What every clock function returns. */
export const CLOCK = "2024-06-15 12:00:00";
export const NOW = valueOf("ltz", `TIMESTAMP ${quote(CLOCK)}`);

export function instantOf({ sql, type }: Value): string {
  return type.kind === "tz" ? `struct_extract(${sql}, 'utc')` : `CAST(${sql} AS TIMESTAMP)`;
}

export function shiftOf({ sql, type }: Value): string {
  return type.kind === "tz" ? `struct_extract(${sql}, 'shift')` : "0";
}

export function wallClockOf(value: Value): string {
  if (value.type.kind === "time") return `(DATE '1970-01-01' + ${value.sql})`;
  if (value.type.kind !== "tz") return instantOf(value);
  return share([value.sql], (tz) => `(struct_extract(${tz}, 'utc') + to_seconds(struct_extract(${tz}, 'shift')))`);
}

export function zoned(instant: string, wallClock: string): string {
  return strict([instant, wallClock], `{utc: ${instant}, shift: date_diff('second', ${instant}, ${wallClock})}`);
}

/** A date, time or timestamp of the kind, from TIMESTAMPs for its instant and its wall clock. */
export function temporal(kind: Kind, instant: string, wallClock = instant): string {
  if (kind === "tz") return share([instant, wallClock], zoned);
  if (kind === "date" || kind === "time") return `CAST(${wallClock} AS ${kind})`;
  return kind === "ltz" ? instant : wallClock;
}

/** Changes the wall clock of a date, time or timestamp, and keeps its type and offset. */
export function onWallClock(
  value: Value,
  change: (wallClock: string, ...args: string[]) => string,
  ...args: string[]
): Value {
  const { kind } = value.type;
  if (kind !== "tz") return valueOf(kind, temporal(kind, share([wallClockOf(value), ...args], change)));
  const sql = share([value.sql, ...args], (sql, ...rest) => {
    const own = valueOf(kind, sql);
    const changed = change(wallClockOf(own), ...rest);
    return zoned(`(${changed} - to_seconds(${shiftOf(own)}))`, changed);
  });
  return valueOf(kind, sql);
}

/** Such as `+0530`, or `+05:30` with a separator. */
export function offsetText(value: Value, separator = ""): string {
  return share(
    [shiftOf(value)],
    (s) => `printf('%s%02d${separator}%02d', if(${s} < 0, '-', '+'), abs(${s}) // 3600, abs(${s}) // 60 % 60)`,
  );
}

export const fromEpoch = (sql: string, scale = 0): string =>
  `make_timestamp(CAST(CAST(${sql} AS DECIMAL(38,9)) * ${10 ** (6 - scale)} AS BIGINT))`;

/** Snowflake reads a string of digits as seconds, milliseconds, microseconds or nanoseconds, by its size. */
export function fromEpochText(text: string): string {
  const digits = `CAST(${text} AS BIGINT)`;
  const factor = `CASE WHEN abs(${digits}) < 31536000000 THEN 1000000 WHEN abs(${digits}) < 31536000000000 THEN 1000 ELSE 1 END`;
  return `make_timestamp(if(abs(${digits}) < 31536000000000000, ${digits} * ${factor}, ${digits} // 1000))`;
}

const OTHER_FORMATS = "['%m/%d/%Y', '%d-%b-%Y', '%m/%d/%Y %H:%M:%S']";

/** Text in one of the formats that Snowflake detects by itself. */
export function parseTemporal(sql: string, kind: Kind): string {
  if (kind === "time") return `CAST(${sql} AS TIME)`;
  return share([sql], (text) => {
    const parsed = (iso: string): string =>
      `CASE WHEN regexp_full_match(${text}, '-?\\d+') THEN ${fromEpochText(text)}` +
      ` ELSE coalesce(try_strptime(${text}, ${OTHER_FORMATS}), ${iso}) END`;
    const instant = parsed(`make_timestamp(epoch_us(CAST(${text} AS TIMESTAMPTZ)))`);
    return temporal(kind, instant, parsed(`CAST(${text} AS TIMESTAMP)`));
  });
}
