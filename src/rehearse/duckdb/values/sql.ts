/** Small pieces of DuckDB SQL. */
import { valueOf, type Value } from "./types";

/** The only way in which a user's text enters DuckDB's SQL. */
export function quote(text: string): string {
  const literal = `'${text.replaceAll("'", "''")}'`;
  return text.includes("\0") ? `(${literal.replaceAll("\0", "' || chr(0) || '")})` : literal;
}

export function textLiteral(text: string): Value {
  return { ...valueOf("text", `CAST(${quote(text)} AS VARCHAR)`), literal: text };
}

const SHORT = 60;

/**
 * `body` applied to the arguments. Where it repeats a long one, they are all bound once by a lambda, since nested
 * calls would otherwise grow exponentially. `body` must not use any other expression of the user's.
 */
export function share(args: readonly string[], body: (...args: string[]) => string): string {
  if (args.every((arg) => arg.length <= SHORT)) return body(...args);
  const names = args.map((_, index) => `bound.a${index}_`);
  const bound = body(...names);
  const repeats = names.some((name, i) => (args[i]?.length ?? 0) > SHORT && bound.split(name, 3).length > 2);
  if (!repeats) return body(...args);
  const fields = args.map((arg, index) => `a${index}_: ${arg}`).join(", ");
  return `list_extract(list_transform([{${fields}}], lambda bound: ${bound}), 1)`;
}

/** Marks our own message inside DuckDB's error. */
export const FAILURE_MARK = "failed: ";

/** Fails with the message. It is a bad cast, since `try` refuses DuckDB's `error`. */
export function failure(message: string, carrier: string): string {
  return `CAST(CAST(${quote(FAILURE_MARK + message)} AS BOOLEAN) AS ${carrier})`;
}

/** NULL if any of the arguments is. */
export function strict(args: readonly string[], sql: string): string {
  return `CASE WHEN ${args.map((arg) => `${arg} IS NOT NULL`).join(" AND ")} THEN ${sql} END`;
}

/** A number as text, without the zeros that end its fraction. */
export const trimZeros = (sql: string): string =>
  `regexp_replace(CAST(${sql} AS VARCHAR), '(\\.\\d*[1-9])0+$|\\.0+$', '\\1')`;

/** Text that compares by a Snowflake collation, as far as case and accents go. */
export function collated(sql: string, specification: string): string {
  const parts = specification.toLowerCase().replaceAll("'", "").split("-");
  const caseless = parts.some((part) => part === "ci" || part === "upper" || part === "lower");
  const names = [...(caseless ? ["NOCASE"] : []), ...(parts.includes("ai") ? ["NOACCENT"] : [])];
  return names.length ? `(${sql} COLLATE ${names.join(".")})` : sql;
}
