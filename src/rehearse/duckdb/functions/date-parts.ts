/** The spellings of each date or time part. */
import { byName } from "./rule";

const SPELLINGS = byName({
  "YEAR Y YY YYY YYYY YR YEARS YRS": "year",
  "QUARTER Q QTR QTRS QUARTERS": "quarter",
  "MONTH MM MON MONS MONTHS": "month",
  "WEEK W WK WEEKS WEEKOFYEAR WOY WY WEEKISO WEEK_ISO WEEKOFYEARISO WEEKOFYEAR_ISO": "week",
  "DAY D DD DAYS DAYOFMONTH": "day",
  "HOUR H HH HR HOURS HRS": "hour",
  "MINUTE M MI MIN MINUTES MINS": "minute",
  "SECOND S SEC SECONDS SECS": "second",
  "MILLISECOND MS MSEC MILLISECONDS": "millisecond",
  "MICROSECOND US USEC MICROSECONDS": "microsecond",
  "NANOSECOND NS NSEC NANOSEC NSECOND NANOSECONDS NANOSECS NSECONDS": "nanosecond",
  "DAYOFWEEK WEEKDAY DOW DW": "dayofweek",
  "DAYOFWEEKISO DAYOFWEEK_ISO WEEKDAY_ISO DOW_ISO DW_ISO": "isodow",
  "DAYOFYEAR YEARDAY DOY DY": "dayofyear",
  "YEAROFWEEK YEAROFWEEKISO": "isoyear",
  "EPOCH_SECOND EPOCH EPOCH_SECONDS": "epoch_second",
  "EPOCH_MILLISECOND EPOCH_MILLISECONDS": "epoch_millisecond",
  "EPOCH_MICROSECOND EPOCH_MICROSECONDS": "epoch_microsecond",
  "EPOCH_NANOSECOND EPOCH_NANOSECONDS": "epoch_nanosecond",
});

const DAY_UNITS = ["year", "quarter", "month", "week", "day"];
const TIME_UNITS = ["hour", "minute", "second", "millisecond", "microsecond", "nanosecond"];

/** DuckDB's name for the part, where it has one. */
export const datePart = (spelling = ""): string | undefined => SPELLINGS.get(spelling.toUpperCase());

export const isTimeUnit = (unit: string): boolean => TIME_UNITS.includes(unit);

/** The part, if it is a length of time. */
export function unitOf(spelling?: string): string | undefined {
  const part = datePart(spelling) ?? "";
  return DAY_UNITS.includes(part) || isTimeUnit(part) ? part : undefined;
}
