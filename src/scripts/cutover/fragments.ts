/** SQL fragments that cutover, rollback, cleanup and recovery share. */
import { LAST_RESULT, lookUp, storedName } from "../../findings/probes/lookups";
import { indent } from "../../sql/layout";
import { idOf, lastPart, sqlOf, type Name } from "../../sql/names";
import { quoteString } from "../../sql/strings";
import { block, halt, haltIf, ifThen } from "../blocks";
import { remark } from "../file";

/** A heading, set off by a blank line, over its statements. Nothing if there are none. */
export function section(heading: string, statements: readonly string[]): string[] {
  return statements.length ? [`\n${remark(heading)}`, ...statements] : [];
}

export const finish = (message: string): string => `RETURN ${quoteString(message)};`;

/** A condition on the result of the SHOW or DESCRIBE just before. */
export const shows = (condition: string): string => `EXISTS (SELECT 1 FROM ${LAST_RESULT} WHERE ${condition})`;

/** A SHOW, and the condition that it found the table. A catalog-linked database may store its name in lower case. */
export function findTable(name: Name, also = ""): [show: string, found: string] {
  const stored = storedName(lastPart(name));
  const upper = /^'[^a-z]*'$|^UPPER/.test(stored) ? stored : `UPPER(${stored})`;
  return [`${lookUp("OBJECTS", name).show};`, shows(`UPPER("name") = ${upper}${also && `\n  AND ${also}`}`)];
}

export function ifTableExists(name: Name, statements: readonly string[]): string[] {
  const [show, found] = findTable(name);
  return [show, ifThen(found, statements)];
}

/** For the objects that SHOW OBJECTS does not list. `kinds` is such as STREAMS. */
export function ifShown(
  test: "EXISTS" | "NOT EXISTS",
  kinds: string,
  name: Name,
  statements: readonly string[],
): string[] {
  const { show, rows } = lookUp(kinds, name);
  return [`${show};`, ifThen(`${test} (SELECT 1 ${rows})`, statements)];
}

export const requireFree = (name: Name, purpose: string): string[] =>
  ifTableExists(name, [
    halt(`${idOf(name)} exists already, and that name is needed for ${purpose}. Rename it.`, "name_taken"),
  ]);

/** `loser` is what can no longer catch up without the stream. */
export function requireNotStale(stream: Name, loser: string, exception?: string): string[] {
  const message = `${idOf(stream)} is stale, so ${loser} can no longer catch up. It is too late to roll back. Nothing was changed.`;
  return [`DESCRIBE STREAM ${sqlOf(stream)};`, haltIf(shows('"stale"::BOOLEAN'), message, exception)];
}

/** Runs each statement that a query gives in its column COMMAND. `name` must be new in its scope. */
export function runAll(name: string, query: string): string[] {
  return [
    `LET ${name} RESULTSET := (${indent(query).trimStart()});`,
    `FOR item IN ${name} DO EXECUTE IMMEDIATE item.command; END FOR;`,
  ];
}

export const runEach = (query: string): string => block({ body: runAll("commands", query) });
