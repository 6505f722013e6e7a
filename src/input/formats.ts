/** Tells what a file holds, from its name and a cheap look at its text. */
import type { InputFile } from "../catalog/types";
import { TEMPLATE } from "../sql/templates";

export type Format = "sql" | "export" | "program" | "notebook" | "terraform";

/** A text file may hold SQL, a saved result, or neither. */
const EXTENSIONS: readonly (readonly [RegExp, Format | "text"])[] = [
  [/\.(?:sql|ddl|sql\.(?:jinja2?|j2))$/i, "sql"],
  [/\.(?:tf|tofu|tfvars)(?:\.json)?$/i, "terraform"],
  [/\.(?:csv|tsv|json|jsonl|ndjson)$/i, "export"],
  [/\.(?:[cm]?[jt]s|[jt]sx)$/i, "program"],
  [/\.ipynb$/i, "notebook"],
  [/\.(?:txt|text|snowsql|sql\.(?:tpl|tmpl|template))$/i, "text"],
];

const MODIFIER = "or|replace|alter|transient|temp|temporary|secure|materialized|dynamic|iceberg|external|hybrid|event";
const OBJECT = "task|stream|table|view|procedure|function|pipe|schema|database|stage|sequence";
export const CREATE = String.raw`(?:create|define)\s+(?:(?:${MODIFIER}|${TEMPLATE})\s+){0,5}(?:${OBJECT})\b`;
export const GET_DDL_START = String.raw`create\s+or\s+replace\s`;

const DDL_IN_PROGRAM = new RegExp(String.raw`${CREATE}|alter\s+(?:task|stream|table|dynamic\s+table)\b`, "i");
const EXPORT_MARK = new RegExp(String.raw`get_ddl|(?:^|["\t,;|])\s*${CREATE}|database[_ ]name`, "im");
const OWN_PLAN = /^\s*\{\s*"version":\s*\d+,\s*"tasks":/;
/** A rollout script, which a patch keeps as `.sql.txt` and with no manifest. */
const OWN_SCRIPT = /^-- \S+\.sql for .*, written by task2dt\./;
/** How a saved result starts, after any banner: JSON, a quoted cell, or the header of GET_DDL or SHOW. */
const RESULT_START =
  /^(?:\s|\* SnowSQL .*|Type SQL statements.*)*(?:\[\s*[[{\]]|\{\s*"|"|GET_DDL\(|DDL\s*[\r\n]|created_on\b)/i;
export const BOX = /^ *(?:\+[-=+]+\+|[┌┏╭╒╔][─━═].*) *\r?\n *[|│┃║]/m;
const CREATE_AT_LINE_START = new RegExp(String.raw`^[ \t]*${CREATE}`, "im");
/** Strict enough to pass over a note such as "Create table for the orders". */
const DEFINITION_AT_LINE_START = new RegExp(
  String.raw`^[ \t]*${CREATE}\s+(?:if\s+not\s+exists\s+)?[^\s(]+\s*(?:\(|;|\w+\s*=|(?:as|like|clone|after|copy|on\s+(?:table|view))\s)`,
  "im",
);
const DDL_IN_BOX = new RegExp(String.raw`^ *[|│┃║].*(?:${CREATE}|database_name)`, "im");

export function formatByName(path: string): Format | "text" | null {
  return EXTENSIONS.find(([pattern]) => pattern.test(path))?.[1] ?? null;
}

/** Data, media and build products, which no deploy runs, and our own files. */
const NEVER_CODE =
  /\.(?:csv|tsv|jsonl|ndjson|log|lock|map|svg|png|jpe?g|gif|ico|pdf|woff2?|zip|gz|jar|class|pyc|parquet|avro|orc|xlsx?|patch|diff|tfstate(?:\.backup)?)$|task2dt[.-]\w+\.json$/i;

export const mayBeCode = (path: string): boolean => !NEVER_CODE.test(path);
export const isProse = (path: string): boolean => /\.(?:md|mdx|markdown|rst|adoc|html?)$/i.test(path);
export const SURVEY_HEADER = "-- A survey, written by task2dt.";
/** A column of the survey's result, or of one of its parts, as a header or a key. */
const SURVEY_MARK = /(?:^|["\t,;|│┃{] *)task2dt_(?:survey|subject)"? *(?:[:\t,;|│┃]|$)/im;

/** The survey script, or what a client saved of its result. */
export const isSurvey = (start: string): boolean =>
  /task2dt/i.test(start) && (start.startsWith(SURVEY_HEADER) || SURVEY_MARK.test(start));
/** A plan or a rollout script that task2dt wrote. */
export const isOwnOutput = (start: string): boolean => OWN_PLAN.test(start) || OWN_SCRIPT.test(start);

/** A result that a client drew as a table. Boxes pasted into a worksheet, among statements, do not count. */
export function isBoxed(text: string): boolean {
  return !CREATE_AT_LINE_START.test(text) && BOX.test(text) && DDL_IN_BOX.test(text);
}

/** Output is often redirected to a `.sql` or `.txt` file, or piped in, whatever its format. */
export function formatOf({ path, text }: InputFile): Format {
  const named = formatByName(path);
  if (named && named !== "sql" && named !== "text") return named;
  return RESULT_START.test(text.slice(0, 1000)) || isBoxed(text) ? "export" : "sql";
}

/** In a folder, a file that is not SQL by its name is read only if its start shows a sign of DDL. */
export function startsLike(format: "export" | "text", start: string): boolean {
  if (isSurvey(start)) return true;
  if (OWN_SCRIPT.test(start)) return false;
  if (format === "export") return EXPORT_MARK.test(start) && !OWN_PLAN.test(start);
  if (DEFINITION_AT_LINE_START.test(start)) return true;
  return formatOf({ path: "", text: start }) === "export" && EXPORT_MARK.test(start);
}

export function mayHoldDdl(program: string): boolean {
  return DDL_IN_PROGRAM.test(program);
}
