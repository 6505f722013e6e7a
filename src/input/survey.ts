/** The result of the survey script, which schemas/survey.schema.json describes. */
import { groupBy } from "../util/collections";
import { UsageError } from "../util/errors";
import { counted, figure } from "../util/wording";

export const SURVEY_VERSION = 1;
export const SURVEY_REFUSED = "This survey result was not read, and settles nothing";

const STATUSES = ["PASS", "FAIL", "UNKNOWN", "ERROR"] as const;

export interface Answer {
  readonly file: string;
  /** `ORGANIZATION-ACCOUNT`, and the database where the input does not name it. */
  readonly account: string;
  /** Of the whole question, for a sample too. */
  readonly hash: string;
  readonly sampled: boolean;
  readonly subject: string;
  readonly question: string;
  readonly status: (typeof STATUSES)[number];
  /** By measure. An ERROR has only `error`, Snowflake's code for it. */
  readonly counts: Readonly<Record<string, number | null>>;
  /** In seconds since 1970. */
  readonly askedAt: number;
}

/** Answers by the hash of their question. */
export type Answers = ReadonlyMap<string, Answer>;

/** A row's text, by the column's name in lower case. Null for NULL. */
type SurveyRow = ReadonlyMap<string, { readonly text: string } | null>;

export class SurveyError extends Error {
  constructor(
    message: string,
    readonly row = 0,
  ) {
    super(message);
  }
}

/** Digits may be grouped in threes, as a spreadsheet shows them. */
const WHOLE = /^-?(?:\d+(?:\.0{1,2})?|\d{1,3}(?:[,.' \u00a0\u202f]\d{3})+)$/;

/** Every number is whole and the hash starts with a letter, so a spreadsheet keeps them. A cut spoils the last hash. */
function checked(row: SurveyRow, index: number) {
  const text = (column: string, pattern = /./): string => {
    const value = row.get(column)?.text.trim() ?? "";
    if (pattern.test(value)) return value;
    const what = value ? `is ${JSON.stringify(value.slice(0, 40))}` : "is missing";
    throw new SurveyError(`${column.toUpperCase()} ${what} in row ${index + 1}, so it was cut short or edited`, index);
  };
  const whole = (column: string): number => Number(text(column, WHOLE).replace(/\.0{1,2}$|[^\d-]/g, ""));
  const version = whole("task2dt_survey");
  if (version !== SURVEY_VERSION)
    throw new SurveyError(`it has version ${version}, and this task2dt reads version ${SURVEY_VERSION}`, index);
  return {
    task2dt_survey: version,
    subject: text("subject"),
    question: text("question").toLowerCase(),
    measure: text("measure").toLowerCase(),
    status: text("status", new RegExp(`^(${STATUSES.join("|")})$`, "i")).toUpperCase() as Answer["status"],
    found: row.get("found")?.text.trim() ? whole("found") : null,
    asked_at: Number(text("asked_at", /^(\d\D?){10}(0{1,2})?$/).replace(/\.0{1,2}$|\D/g, "")),
    total_rows: whole("total_rows"),
    question_hash: text("question_hash", /^[hs][0-9a-f]{16}$/i).toLowerCase(),
  };
}

/** Each row says how many there are, so a result that lost some is told from a whole one. */
function complete(rows: readonly SurveyRow[]) {
  const records = rows.map(checked);
  const [first] = records;
  if (!first) throw new SurveyError("it lacks the result of the script's last statement");
  if (records.some(({ asked_at }) => asked_at !== first.asked_at))
    throw new SurveyError("it has the rows of several runs, which each need a file of their own");
  const distinct = new Set(records.map(({ question_hash, measure }) => question_hash + measure)).size;
  const lost = first.total_rows - distinct;
  if (lost > 0) throw new SurveyError(`it lacks ${figure(lost)} of its ${counted(first.total_rows, "row")}`);
  if (records.length > first.total_rows)
    throw new SurveyError(`it has ${counted(records.length, "row")}, and the survey gave ${figure(first.total_rows)}`);
  if (!records.some(({ question }) => question === "account")) throw new SurveyError("it does not name its account");
  return records;
}

/** The answers in one result. Throws a SurveyError unless it is whole. */
export function answersIn(file: string, rows: readonly SurveyRow[]): Answer[] {
  const records = complete(rows);
  const account = records.find(({ question }) => question === "account")?.subject ?? "";
  return [...groupBy(records, (record) => record.question_hash)].flatMap(([hash, own]) => {
    const [first] = own;
    if (!first || first.question === "account") return [];
    const { subject, question, status, asked_at: askedAt } = first;
    const counts = Object.fromEntries(own.map(({ measure, found }) => [measure, found]));
    if (own.some((record) => record.status !== status) || (status === "PASS" && counts.found)) {
      const what = `the rows about ${question} of ${subject} contradict each other, so it was edited`;
      throw new SurveyError(what, records.indexOf(first));
    }
    const sampled = hash.startsWith("s");
    return { file, account, hash: `h${hash.slice(1)}`, sampled, subject, question, status, counts, askedAt };
  });
}

const [MATCH, OPEN, DIFFERENCE] = [0, 1, 2];
const doubtOf = ({ status, sampled }: Answer): number =>
  status === "FAIL" ? DIFFERENCE : status === "PASS" && !sampled ? MATCH : OPEN;

/**
 * One answer to each question. In one account the latest stands, but only a full match takes back a difference, and a
 * sample that finds none takes back nothing. Among accounts the worst stands, since the SELECT is to run in each.
 */
export function standingAnswers(all: readonly Answer[]): Answers {
  const latest = new Map<string, Answer>();
  for (const answer of all.toSorted((a, b) => a.askedAt - b.askedAt || doubtOf(a) - doubtOf(b))) {
    // The subject differs where the client has filled a template in its name.
    const id = [answer.hash, answer.account, answer.subject].join();
    const before = latest.get(id);
    if (!before || doubtOf(answer) !== OPEN || (doubtOf(before) !== DIFFERENCE && !answer.sampled))
      latest.set(id, answer);
  }
  const worstLast = [...latest.values()].sort((a, b) => doubtOf(a) - doubtOf(b) || a.askedAt - b.askedAt);
  return new Map(worstLast.map((answer) => [answer.hash, answer]));
}

/** The text to save for the rows that a driver returned for the script's last statement. */
export function savedSurvey(rows: readonly Readonly<Record<string, unknown>>[]): string {
  const cellOf = (value: unknown) => ({ text: (value as string | number | bigint | null)?.toString() ?? "" });
  const cells = rows.map(
    (row) => new Map(Object.entries(row).map(([key, value]) => [key.toLowerCase(), cellOf(value)])),
  );
  try {
    const lines = complete(cells).map((record) =>
      JSON.stringify(Object.fromEntries(Object.entries(record).map(([name, value]) => [name.toUpperCase(), value]))),
    );
    return `[\n  ${lines.join(",\n  ")}\n]\n`;
  } catch (error) {
    throw error instanceof SurveyError ? new UsageError(`The survey's result was not saved: ${error.message}.`) : error;
  }
}
