/** The head of a statement: the words between its verb and its object's name, as in `CREATE OR REPLACE TEMP TABLE t`. */
import { words } from "../util/collections";
import { Cursor, parsedOrNull } from "./cursor";
import { RESERVED, type Name } from "./names";
import { hasTemplate, withoutTemplates } from "./templates";
import type { Range, Token } from "./tokens";

export interface Head {
  /** Upper case and without modifiers: TABLE, TASK GRAPH, POLICY. Empty where a template stands for it. */
  readonly kind: string;
  /** It is empty where a GRANT leaves the kind out. */
  readonly kindRange: Range;
  /** In order, with templates as they are written. */
  readonly modifiers: ReadonlySet<string>;
  /** IF EXISTS or IF NOT EXISTS. */
  readonly conditional: boolean;
  /** The first template or Jinja directive. It may stand for any keywords, or none. */
  readonly template: string | null;
}

export interface ObjectHead extends Head {
  /** As written. */
  readonly name: Name;
  readonly nameRange: Range;
}

const MODIFIERS = words(`OR REPLACE ALTER LOCAL GLOBAL TEMP TEMPORARY VOLATILE TRANSIENT SECURE RECURSIVE MATERIALIZED
  DYNAMIC EXTERNAL HYBRID EVENT ICEBERG INTERACTIVE AGGREGATE MASKING ROW ACCESS PROJECTION AGGREGATION STORAGE LIFECYCLE
  FILE`);
/** The kinds of object that hold rows or change them. */
const PIPELINE_KINDS = words("TABLE VIEW STREAM TASK PROCEDURE FUNCTION PIPE ALERT");
const OTHER_KINDS = words("DATABASE SCHEMA STAGE SEQUENCE FORMAT POLICY TAG WAREHOUSE ROLE USER INTEGRATION");
/** These are not reserved, and still follow an object's name. */
const AFTER_NAME =
  words(`ADD AFTER AT BACKFILL CLONE CLUSTER COMMENT CONVERT COPY EXECUTE FROZEN IMMUTABLE MODIFY PARTITION
  RECLUSTER REFRESH REMOVE RENAME REQUIRE RESUME STARTED SUSPEND SUSPENDED SWAP TAG TASK_DEFAULTS UNSET USING`);
const ACTS_ON_NEXT = words("CREATE DEFINE ALTER DROP UNDROP DESC DESCRIBE EXECUTE USE");
const ACTS_AFTER_ON = words("GRANT REVOKE COMMENT");

/** A template that ends in a space is often written against its keyword: `{{ 'TRANSIENT ' if x }}TABLE`. */
export const keywordOf = ({ key }: Token): string => withoutTemplates(key, "");

const isTemplate = (token: Token): boolean =>
  token.kind === "directive" || (token.kind === "word" && !keywordOf(token));

/** Whether a name follows the next token, which therefore is none itself. */
function precedesName(cursor: Cursor): boolean {
  const [next, after] = [cursor.peek(1), cursor.peek(2)];
  if (!cursor.atIdentifier(1) || after.key === "=") return false;
  return after.key === "." || !(isTemplate(next) || RESERVED.has(next.key) || AFTER_NAME.has(next.key));
}

/** The cursor stands after the verb, and is left at the name. */
export function readHead(cursor: Cursor): Head {
  const modifiers = new Set<string>();
  let template: string | null = null;
  const take = (): string => {
    const token = cursor.next();
    if (token.kind !== "directive" && !hasTemplate(token.key)) return token.key;
    template ??= token.text;
    return keywordOf(token) || token.key;
  };
  const atModifier = (): boolean => MODIFIERS.has(keywordOf(cursor.token)) || isTemplate(cursor.token);
  while (atModifier() && cursor.peek(1).key !== ".") modifiers.add(take());
  modifiers.delete("");

  const { start } = cursor.token;
  const word = keywordOf(cursor.token);
  let kind = template && !PIPELINE_KINDS.has(word) && !OTHER_KINDS.has(word) ? "" : take();
  // A task may be named GRAPH, and a database ROLE.
  if (kind === "TASK" && cursor.at("GRAPH") && (precedesName(cursor) || isTemplate(cursor.peek(1))))
    kind += ` ${take()}`;
  if (kind === "DATABASE" && cursor.atIdentifier(1) && cursor.accept("ROLE")) kind = "DATABASE ROLE";
  const kindRange = { start, end: cursor.end };

  let conditional = false;
  for (;;) {
    const next = cursor.token;
    if (cursor.accept("IF", "NOT", "EXISTS") || cursor.accept("IF", "EXISTS")) conditional = true;
    else if (next.kind === "directive" || (PIPELINE_KINDS.has(kind) && isTemplate(next) && precedesName(cursor)))
      take();
    // `{% if x %}TABLE{% else %}VIEW{% endif %}`
    else if (template && PIPELINE_KINDS.has(next.key) && cursor.peek(1).kind === "directive") kind = (take(), "");
    else return { kind, kindRange, modifiers, conditional, template };
  }
}

/** The cursor stands after the ON of a GRANT, which may leave out TABLE. */
export function readGrantedHead(cursor: Cursor): Head {
  if (cursor.at("ACCOUNT") || ![".", "TO", "FROM"].includes(cursor.peek(1).key)) return readHead(cursor);
  const { start } = cursor.token;
  return { kind: "TABLE", kindRange: { start, end: start }, modifiers: new Set(), conditional: false, template: null };
}

/** Whether a template stands for the verb or is joined to it, as in `{{ create }} TABLE t`. */
export function startsWithTemplatedVerb(text: string, first: Token): boolean {
  if (!hasTemplate(first.key) || !["", "CREATE"].includes(keywordOf(first))) return false;
  const { kind, modifiers } = readHead(new Cursor(text, { start: first.end, end: text.length }));
  // ALTER is a modifier only after OR. Alone, it starts the next statement.
  return (PIPELINE_KINDS.has(kind) || kind === "TASK GRAPH") && (!modifiers.has("ALTER") || modifiers.has("OR"));
}

/** Null for a statement that acts on no named object, or cannot be read that far. */
export const headOf = (text: string): ObjectHead | null => parsedOrNull(readObjectHead, text);

function readObjectHead(text: string): ObjectHead | null {
  const cursor = new Cursor(text);
  const first = cursor.next();
  const afterOn = ACTS_AFTER_ON.has(first.key);
  if (afterOn) while (!cursor.accept("ON")) cursor.skip();
  else if (!ACTS_ON_NEXT.has(first.key) && !startsWithTemplatedVerb(text, first)) return null;
  const head = afterOn ? readGrantedHead(cursor) : readHead(cursor);
  const { start } = cursor.token;
  const name = cursor.name();
  if (cursor.at("(") && cursor.peek(1).kind === "variable") cursor.skip();
  return { name, nameRange: { start, end: cursor.end }, ...head };
}

export function isTemporary({ modifiers }: Head): boolean {
  return modifiers.has("TEMP") || modifiers.has("TEMPORARY") || modifiers.has("VOLATILE");
}

/** What a USE chooses. Null for a warehouse or secondary roles, which change no name and no owner. */
export function readUseKind(cursor: Cursor): "ROLE" | "DATABASE" | "SCHEMA" | null {
  if (cursor.acceptAny("WAREHOUSE", "SECONDARY")) return null;
  return cursor.acceptAny("ROLE", "DATABASE", "SCHEMA") ?? "DATABASE";
}
