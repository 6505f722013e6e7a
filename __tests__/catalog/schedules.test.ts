import { scheduleOf } from "../../src/catalog/schedules";

test.each([
  ["5 MINUTE", "interval", 300],
  ["10 m", "interval", 600],
  ["30 seconds", "interval", 30],
  ["2 HOURS", "interval", 7200],
  ["USING CRON * * * * * UTC", "cron", 60],
  ["using cron */15 * * * * UTC", "cron", 900],
  ["USING CRON 5,35 * * * * UTC", "cron", 1800],
  ["USING CRON 0 */6 * * * Europe/Paris", "cron", 21600],
  ["USING CRON 10 1-23/2 * * * UTC", "cron", 7200],
  ["USING CRON */7 * * * * UTC", "cron", null],
  ["USING CRON 0 */5 * * * UTC", "cron", null],
  ["USING CRON 0 9-17 * * * UTC", "cron", null],
  ["USING CRON 0 2 * * * UTC", "cron", null],
  ["USING CRON 0 * * * MON-FRI UTC", "cron", null],
  ["USING CRON */0 * * * * UTC", "cron", null],
  ["USING CRON {{ minute }} * * * * UTC", "cron", null],
])("%s", (text, kind, seconds) => expect(scheduleOf(`'${text}'`)).toEqual({ kind, text, seconds }));

test.each(["$every", "'{{ every }} MINUTE'", "'0 MINUTE'", "'daily'"])("%s is unknown", (sql) => {
  expect(scheduleOf(sql).kind).toBe("unknown");
});
