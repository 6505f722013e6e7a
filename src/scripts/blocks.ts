/** Snowflake Scripting as text. A statement is a string that ends in its own semicolon, or a comment. */
import { applyEdits, replace } from "../sql/edits";
import { dedent, indent, oneLine } from "../sql/layout";
import { quoteLines, quoteString, stringValue } from "../sql/strings";
import { scanAll, tokenize, type Token } from "../sql/tokens";

export interface ScriptBlock {
  /** Declarations such as `found INTEGER DEFAULT 0;`. A handler sees only these, and no LET. */
  readonly declare?: readonly string[];
  readonly body: readonly string[];
  /** What runs when the body fails. End it with `RAISE;` to pass the error on. */
  readonly onError?: readonly string[];
}

function section(keyword: string, statements: readonly string[] = []): string {
  return statements.length ? `${keyword}\n${indent(statements.join("\n"))}\n` : "";
}

/** DECLARE … BEGIN … END, itself a statement of any other block. */
export function block({ declare, body, onError }: ScriptBlock): string {
  const handler = section("EXCEPTION WHEN OTHER THEN", onError);
  const ending = onError?.length === 1 ? `${oneLine(handler.trimEnd())}\n` : handler;
  const opening = declare?.length === 1 ? `DECLARE ${declare[0]}\n` : section("DECLARE", declare);
  return `${opening}${section("BEGIN", body)}${ending}END;`;
}

export function ifThen(condition: string, body: readonly string[], otherwise: readonly string[] = []): string {
  const text = `${section(`IF (${condition}) THEN`, body)}${section("ELSE", otherwise)}END IF;`;
  const [only = ""] = body;
  if (body.length !== 1 || otherwise.length || /\n|--|\/\//.test(only)) return text;
  const short = oneLine(text);
  return short === text ? `IF (${condition})\n  THEN ${only} END IF;` : short;
}

/**
 * Ends the script with an error. An exception's message is a literal, and may hold no double quote. One that has a
 * `name` is declared at the top of its script.
 */
export function halt(message: string, name = "halt"): string {
  return `DECLARE ${name} EXCEPTION (-20101, ${quoteString(message.replaceAll('"', "`"))});\nBEGIN RAISE ${name}; END;`;
}

export function haltIf(condition: string, message: string, name?: string): string {
  return ifThen(condition, [halt(message, name)]);
}

const NAMED_HALT = /^( *)DECLARE (?!halt )(\w+) (EXCEPTION \(-20101, '.*'\);)\n *BEGIN RAISE \2; END;$/gm;
const LONE_RAISE = /^( *)(\S.*\)) THEN\n( *)(RAISE \w+;)\n *END IF;$/gm;

/** Moves each named exception to the block's DECLARE, so that the reasons to stop can be read as one list. */
function withExceptionsOnTop({ declare = [], body, onError }: ScriptBlock): ScriptBlock {
  const names = new Map<string, string>();
  const uses = new Map<string, number>();
  const raise = (_: string, margin: string, name: string, declaration: string): string => {
    if (!names.has(declaration)) {
      const count = (uses.get(name) ?? 0) + 1;
      uses.set(name, count);
      names.set(declaration, count > 1 ? `${name}_${count}` : name);
    }
    return `${margin}RAISE ${names.get(declaration)};`;
  };
  const closeUp = (_: string, margin: string, test: string, inner: string, statement: string): string =>
    `${margin}${test}${test.length + statement.length < 100 ? " " : `\n${inner}`}THEN ${statement} END IF;`;
  const raising = body.map((statement) => statement.replace(NAMED_HALT, raise).replace(LONE_RAISE, closeUp));
  return { declare: [...declare, ...[...names].map(([text, name]) => `${name} ${text}`)], body: raising, onError };
}

/** The same string or comment without `$$`. An identifier that contains `$$` cannot be rewritten. */
function withoutDollarQuotes({ kind, text }: Token): string {
  if (!text.includes("$$")) return text;
  if (kind === "string") return quoteString(stringValue(text));
  return kind === "comment" ? text.replace(/\$(?=\$)/g, "$ ") : text;
}

/** The text with each token spelt anew, comments included. */
export function withTokens(sql: string, spell: (token: Token, previous?: Token) => string): string {
  const edits = scanAll(sql).map((token, at, tokens) => replace(token, spell(token, tokens[at - 1])));
  return applyEdits(sql, edits);
}

/**
 * Moves each CREATE DYNAMIC TABLE to the left margin. Snowflake stores the query's text, and a later CREATE OR ALTER
 * that indents it otherwise may count as a change, which computes the table again in full.
 */
function withDefinitionsAtMargin(sql: string): string {
  if (!/^ +CREATE [A-Z ]*DYNAMIC /m.test(sql)) return sql;
  let [text, at] = ["", 0];
  let definition: number | null = null;
  for (const { key, start, end } of tokenize(sql)) {
    if (key === "CREATE" && /^CREATE [A-Z ]*DYNAMIC /.test(sql.slice(start, start + 40))) definition = start;
    if (key !== ";" || definition === null) continue;
    text += sql.slice(at, definition).replace(/(?<=\n) +$/, "") + dedent(sql.slice(definition, end));
    [at, definition] = [end, null];
  }
  return text + sql.slice(at);
}

/** A block as one top-level statement, which no client splits at its inner semicolons. */
export function executeImmediate(contents: ScriptBlock): string {
  const text = withDefinitionsAtMargin(block(withExceptionsOnTop(contents)));
  const safe = text.includes("$$") ? withTokens(text, withoutDollarQuotes) : text;
  if (!safe.includes("$$")) return `EXECUTE IMMEDIATE $$\n${safe}\n$$;`;
  return `EXECUTE IMMEDIATE ${quoteLines(`\n${text}\n`)};`;
}
