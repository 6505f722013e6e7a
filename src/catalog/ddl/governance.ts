/** Policies, tags and contacts, kept as the clauses that attach them to a new table. */
import { words } from "../../util/collections";
import { Cursor } from "../../sql/cursor";
import { idOf, sqlOf } from "../../sql/names";
import { qualify } from "../names/scopes";
import type { Reader } from "./reader";

const POLICIES = ["MASKING", "PROJECTION", "ROW ACCESS", "AGGREGATION", "JOIN", "PRIVACY", "STORAGE LIFECYCLE"].map(
  (kind) => `${kind} POLICY`,
);
const POLICY_ARGUMENTS = ["USING", "ON", "ENTITY KEY", "ALLOWED JOIN KEYS"];
const LISTS = words("TAG CONTACT");

/** GET_DDL prints `#UNKNOWN_POLICY` for one that the role may not see. */
function objectName(reader: Reader): string {
  if (reader.accept("#")) return `#${reader.next().text}`;
  return reader.token.kind === "string" ? reader.next().text : sqlOf(qualify(reader.name(), reader.scope));
}

/** In ALTER TABLE a comma may also lead to the next column. */
function listOf(reader: Reader, item: () => string): string[] {
  const items = [item()];
  while (!reader.at(",", "COLUMN") && reader.accept(",")) items.push(item());
  return items;
}

function pair(reader: Reader, list: string): string {
  const key = list === "TAG" ? objectName(reader) : reader.next().key;
  reader.accept("=");
  return `${key} = ${objectName(reader)}`;
}

/** The clause that comes next, as CREATE writes it or as ALTER does after SET or ADD. Null if there is none. */
export function readGovernance(reader: Reader): string | null {
  const from = reader.index;
  reader.accept("WITH");
  const { key } = reader.token;
  if (LISTS.has(key) && reader.peek(1).key !== "=") {
    reader.next();
    const read = (): string[] => listOf(reader, () => pair(reader, key));
    return `WITH ${key} (${(reader.at("(") ? reader.bracketed(read) : read()).join(", ")})`;
  }
  const policy = reader.acceptPhrase(POLICIES);
  if (!policy) return ((reader.index = from), null);
  let clause = `WITH ${policy} ${objectName(reader)}`;
  const lead = reader.acceptPhrase(POLICY_ARGUMENTS);
  if (lead) clause += ` ${lead} (${reader.insideBracket()})`;
  reader.accept("FORCE");
  return clause;
}

const kindOf = (clause: string): string => /^WITH (TAG|CONTACT|.*? POLICY)/.exec(clause)?.[1] ?? "";

/** The name of the storage lifecycle policy that a clause attaches, if it does. */
export function lifecyclePolicyIn(clause: string): string | undefined {
  return /^WITH STORAGE LIFECYCLE POLICY (.*?)(?: ON \(|$)/.exec(clause)?.[1];
}

/** The names of the policies on reading that a clause, a view's head or an ALTER attaches. */
export function policiesIn(sql: string): string[] {
  const attached =
    /(?<!\b(?:DROP|UNSET)\s+)\b(?:MASKING|PROJECTION|ROW\s+ACCESS|AGGREGATION|JOIN|PRIVACY)\s+POLICY\s+/gi;
  return sql
    .split(attached)
    .slice(1)
    .flatMap((rest) => /^(?:"[^"]*"|\{\{.*?\}\}|<%.*?%>|[^\s(),;])+/.exec(rest) ?? []);
}

/** The pairs of a tag or contact clause, by the stored form of their names. */
function pairsOf(clause: string): [string, string][] {
  const cursor = new Cursor(clause, { start: clause.indexOf("(") + 1, end: clause.length - 1 });
  return cursor.list(() => {
    const { start } = cursor.token;
    cursor.accept("#");
    const key = cursor.atIdentifier() ? idOf(cursor.name()) : cursor.next().text;
    while (!cursor.done && !cursor.at(",")) cursor.next();
    return [key, cursor.since(start)];
  });
}

function editPairs(clauses: readonly string[], kind: string, edit: (pairs: Map<string, string>) => void): string[] {
  const pairs = new Map(clauses.filter((clause) => kindOf(clause) === kind).flatMap(pairsOf));
  edit(pairs);
  const others = clauses.filter((clause) => kindOf(clause) !== kind);
  return pairs.size ? [...others, `WITH ${kind} (${[...pairs.values()].join(", ")})`] : others;
}

/** A new policy replaces the one of its kind. Tags and contacts join the one clause that lists them. */
export function attach(clauses: readonly string[], clause: string): string[] {
  const kind = kindOf(clause);
  if (LISTS.has(kind))
    return editPairs(clauses, kind, (pairs) => pairsOf(clause).forEach((each) => pairs.set(...each)));
  const isPolicy = (other: string): boolean => !LISTS.has(kindOf(other));
  const kept = clauses.filter((other) => kindOf(other) !== kind || kind === "AGGREGATION POLICY");
  return [...kept.filter(isPolicy), clause, ...kept.filter((other) => !isPolicy(other))];
}

/** Reads what follows UNSET or DROP, and gives the clauses that remain. Null if it is no policy, tag or contact. */
export function detach(reader: Reader, clauses: readonly string[]): string[] | null {
  const list = reader.acceptAny("TAG", "CONTACT");
  if (list) {
    const keys = listOf(reader, () =>
      list === "TAG" ? idOf(qualify(reader.name(), reader.scope)) : reader.next().key,
    );
    return editPairs(clauses, list, (pairs) => keys.forEach((key) => pairs.delete(key)));
  }
  const all = reader.accept("ALL", "ROW", "ACCESS", "POLICIES");
  const policy = all ? "ROW ACCESS POLICY" : reader.acceptPhrase(POLICIES);
  if (!policy) return null;
  if (reader.atIdentifier()) reader.name();
  return clauses.filter((clause) => kindOf(clause) !== policy);
}
