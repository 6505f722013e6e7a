import { lastPart, parseName, storedIdentifier, type Name } from "../../sql/names";
import type { StreamDraft, StreamSource } from "../estate";
import { noContext } from "../names/scopes";
import type { Defined, Stream } from "../types";
import { readGovernance } from "./governance";
import { atOption, isTrue, readOptions } from "./options";
import type { Reader } from "./reader";

const SOURCES = ["TABLE", "VIEW", "DYNAMIC TABLE", "EXTERNAL TABLE", "EVENT TABLE", "STAGE"] as const;

/** GET_DDL writes its keywords in lower case, and names as they are stored. */
const DUMPED = /^create\s+or\s+replace\s+stream\s[^]{1,900}\son\s[a-z\s]+\s["A-Z_]/;

function acceptSourceKind(reader: Reader): Stream["on"] | undefined {
  if (reader.accept("ICEBERG", "TABLE")) return "table";
  if (reader.accept("MATERIALIZED", "VIEW")) return "view";
  if (reader.accept("DIRECTORY")) return "stage";
  return reader.acceptPhrase(SOURCES)?.toLowerCase() as Lowercase<(typeof SOURCES)[number]> | undefined;
}

/** GET_DDL prints the source bare wherever it lives, or as one quoted name with dots in it. */
function sourceOf(reader: Reader, name: Name, own: Defined): StreamSource {
  const { scope, session, estate } = reader;
  const parts = name.length === 1 ? lastPart(name).value.split(".") : [];
  const inSession = { name, scope: scope.schema ? scope : own.scope };
  const relation = estate.relations.find(name, inSession.scope);
  const original = relation && { relation, name: relation.name };
  if (parts.length === 3)
    return { uses: [{ name: parts.map(storedIdentifier), scope }, inSession], isBare: false, original };
  const isBare = name.length === 1 && !session.handWritten && !!own.scope.schema && DUMPED.test(reader.text);
  const elsewhere = isBare ? [{ name, scope: noContext(scope.file) }] : [];
  return { uses: [inSession, { name, scope: own.scope }, ...elsewhere], isBare, original };
}

function readClone(reader: Reader, defined: Defined): StreamDraft {
  const { estate } = reader;
  const from = reader.index;
  const model = estate.relations.find(reader.name(), reader.scope);
  const source = model?.kind === "stream" && estate.streamSources.get(model);
  if (!source) reader.fail("a stream that is defined earlier", from);
  const stream = { ...model, ...defined };
  estate.streamSources.set(stream, source);
  return stream;
}

export function readStream(reader: Reader, defined: Defined): StreamDraft {
  const properties: Record<string, string> = {};
  const readClauses = (): void => {
    for (;;) {
      if (atOption(reader)) Object.assign(properties, readOptions(reader));
      else if (reader.acceptAny("AT", "BEFORE")) reader.skip();
      else if (!reader.accept("COPY", "GRANTS") && !readGovernance(reader)) return;
    }
  };
  if (reader.accept("CLONE")) return readClone(reader, defined);
  readClauses();
  reader.expect("ON");
  const on = acceptSourceKind(reader) ?? reader.fail("TABLE, VIEW or STAGE");
  const staged =
    on === "stage" && !reader.atIdentifier() ? /@([^)\s/]+)/.exec(reader.since(reader.skip().start)) : null;
  const name = (staged && parseName(staged[1] ?? "")) ?? reader.name();
  readClauses();
  if (!reader.done) reader.fail("a stream's option");

  const appendOnly = isTrue(properties.APPEND_ONLY);
  const stream: StreamDraft = {
    kind: "stream",
    on,
    source: { kind: "undefined", name, problem: null },
    mode: appendOnly ? "append-only" : isTrue(properties.INSERT_ONLY) ? "insert-only" : "standard",
    showInitialRows: isTrue(properties.SHOW_INITIAL_ROWS),
    properties,
    ...defined,
  };
  reader.estate.streamSources.set(stream, sourceOf(reader, name, defined));
  return stream;
}
