import { stringValue } from "../sql/strings";
import { recent } from "../util/collections";
import type { Schedule } from "./types";

const DAY = 86_400;
const UNITS: Readonly<Record<string, number>> = { S: 1, M: 60, H: 3600 };
const INTERVAL = /^(\d+)\s*(s|secs?|seconds?|m|mins?|minutes?|h|hours?)$/i;

/** The values that a cron field selects, in order. Null if it is not a list of numbers, ranges and steps. */
function fieldValues(field: string, count: number): number[] | null {
  const values = new Set<number>();
  for (const item of field.split(",")) {
    const match = /^(?:\*|(\d+)(?:-(\d+))?)(?:\/(\d+))?$/.exec(item);
    if (!match) return null;
    const [, from, to, step] = match;
    const last = Number(to ?? (from === undefined || step !== undefined ? count - 1 : from));
    if (last >= count || Number(step) === 0) return null;
    for (let value = Number(from ?? 0); value <= last; value += Number(step ?? 1)) values.add(value);
  }
  return [...values].sort((a, b) => a - b);
}

const cronFields = (text: string): string[] => /^USING\s+CRON\s+(.*)$/is.exec(text)?.[1]?.split(/\s+/) ?? [];

/** In seconds, in order. */
function timesOfDay(minute: string, hour: string): number[] | null {
  const [minutes, hours] = [fieldValues(minute, 60), fieldValues(hour, 24)];
  return minutes && hours && hours.flatMap((h) => minutes.map((m) => h * 3600 + m * 60));
}

function cronPeriod([minute = "", hour = "", ...days]: readonly string[]): number | null {
  const times = timesOfDay(minute, hour);
  const everyDay = days.slice(0, 3).every((field) => /^(\*(\/1)?|0-6|SUN-SAT)$/i.test(field));
  if (!times || !everyDay) return null;
  const period = DAY / times.length;
  return times.length > 1 && times.every((time, index) => time - (times[0] ?? 0) === index * period) ? period : null;
}

/** About how long a cron waits between runs: the shortest gap within a day, or else a day, a week or four. */
export function cronGap(text: string): number {
  const [minute = "", hour = "", day = "", , weekday = ""] = cronFields(text);
  const times = timesOfDay(minute, hour) ?? [];
  if (times.length > 1) return Math.min(...times.slice(1).map((time, at) => time - (times[at] ?? 0)));
  const isSingle = (field: string): boolean => /^\w+$/.test(field);
  return DAY * (isSingle(day) ? 28 : isSingle(weekday) ? 7 : 1);
}

/** Reads the SQL value of SCHEDULE. */
export const scheduleOf = recent(64, (sql: string): Schedule => {
  if (!/^('|\$\$)/.test(sql)) return { kind: "unknown", text: sql };
  const text = stringValue(sql).trim();
  const [, amount, unit = ""] = INTERVAL.exec(text) ?? [];
  const seconds = Number(amount) * (UNITS[unit.charAt(0).toUpperCase()] ?? 0);
  if (seconds > 0) return { kind: "interval", text, seconds };
  const fields = cronFields(text);
  return fields.length >= 5 ? { kind: "cron", text, seconds: cronPeriod(fields) } : { kind: "unknown", text };
});
