/** Procedures and functions. */
import type { Cursor } from "../../sql/cursor";
import { readDataType, type DataType } from "../../sql/data-types";
import type { Head } from "../../sql/head";
import type { Snippet } from "../../sql/location";
import { sliceOf, unquote } from "../../sql/source-map";
import { nextToken } from "../../sql/tokens";
import { attempt } from "../attempt";
import { blockEnd } from "../block-end";
import type { Overloads, Parameter, Procedure } from "../estate";
import type { Namespace } from "../names/namespace";
import type { Defined, Scope } from "../types";
import { readExpression } from "./columns";
import type { Reader } from "./reader";

const emptySignature = () => ({
  parameters: [] as Parameter[],
  returns: null as DataType | null,
  language: "SQL",
  /** The other words before the body. */
  words: new Set<string>(),
  body: null as Snippet | null,
});

function readParameter(reader: Cursor): Parameter {
  const name = reader.identifier();
  const output = reader.acceptAny("IN", "INPUT", "OUT", "OUTPUT")?.startsWith("OUT") ?? false;
  const type = readDataType(reader);
  return { name, type, output, default: reader.accept("DEFAULT") ? readExpression(reader) : null };
}

export const readParameters = (reader: Cursor): Parameter[] =>
  reader.bracketed(() => (reader.at(")") ? [] : reader.list(() => readParameter(reader))));

function readSignature(reader: Cursor, sql: Snippet, signature: ReturnType<typeof emptySignature>): void {
  signature.parameters = readParameters(reader);
  while (!reader.done && !reader.at("CALL")) {
    if (reader.accept("EXECUTE", "AS") || reader.accept("RETURNS", "NULL") || reader.accept("RETURNS", "TABLE"))
      continue;
    if (reader.accept("RETURNS")) signature.returns = readDataType(reader);
    else if (reader.accept("LANGUAGE")) signature.language = reader.next().key;
    else if (reader.accept("AS")) {
      const first = reader.token;
      if (first.kind === "string") return void (signature.body = unquote(sql, reader.next()));
      // The CALL of an anonymous procedure follows its block.
      const closed = blockEnd(sql.text, first, false);
      const end = closed !== null && nextToken(sql.text, closed).key === "CALL" ? closed : sql.text.length;
      signature.body = sliceOf(sql, { start: first.start, end });
      while (end < sql.text.length && reader.token.start < end) reader.next();
      return;
    } else {
      signature.words.add(reader.token.key);
      reader.skip();
    }
  }
}

function signatureKey(types: readonly DataType[]): string {
  return types.map(({ family }) => family).join();
}

/** Reads the bracket of types that tells one overload from the others. */
export function readSignatureKey(reader: Reader): string {
  return signatureKey(reader.bracketed(() => (reader.at(")") ? [] : reader.list(() => readDataType(reader)))));
}

export function createRoutine(reader: Reader, head: Head): void {
  const { estate, scope } = reader;
  const defined = reader.defined();
  const signature = emptySignature();
  const { problem } = attempt(reader.sql, () => readSignature(reader, reader.sql, signature));
  const { parameters, returns, language, words, body } = signature;

  const { name } = defined;
  const define = <Routine extends Defined>(namespace: Namespace<Overloads<Routine>>, routine: Routine): void => {
    const existing = namespace.rival(name, scope.file);
    const variants = existing?.variants ?? new Map<string, Routine>();
    const key = signatureKey(parameters.map(({ type }) => type));
    if (existing && variants.has(key) && reader.keepsExisting(head, namespace, name)) return;
    const old = variants.get(key);
    if (old) estate.notes.replaced(old, routine, reader.session.migration);
    namespace.define({ name, variants: variants.set(key, routine) }, scope.file);
  };
  if (problem) estate.problems.push(problem);
  if (head.kind === "PROCEDURE") {
    const callersRights = words.has("CALLER");
    const procedure = { parameters, language, callersRights, body: problem ? reader.sql : body, problem, ...defined };
    return define(estate.procedures, procedure);
  }
  const external = head.modifiers.has("EXTERNAL") || words.has("SERVICE");
  define(estate.functions, {
    kind: "function",
    ...defined,
    language,
    external,
    reachesOut: words.has("EXTERNAL_ACCESS_INTEGRATIONS"),
    immutable: words.has("IMMUTABLE"),
    returns,
    aggregate: head.modifiers.has("AGGREGATE"),
    parameters: parameters.map(({ name }) => name),
    body: external ? null : (body?.text ?? null),
  });
}

/** Reads `WITH name AS PROCEDURE (…) … AS 'body'`. It runs with its caller's rights. */
export function readAnonymousProcedure(cursor: Cursor, sql: Snippet, scope: Scope): Procedure {
  cursor.expect("WITH");
  const name = [cursor.identifier()];
  cursor.expect("AS", "PROCEDURE");
  const signature = emptySignature();
  readSignature(cursor, sql, signature);
  return { ...signature, name, scope, location: sql.locate(0), callersRights: true, problem: null };
}
