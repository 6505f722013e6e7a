import { parseName, storedIdentifier, type Name } from "../../sql/names";
import type { StreamDraft, Use } from "../estate";
import { noContext } from "../names/scopes";
import type { Defined, Stream } from "../types";
import { readGovernance } from "./governance";
import { atOption, isTrue, readOptions } from "./options";
import type { Reader } from "./reader";

const SOURCES = ["table", "view", "dynamic table", "external table", "event table", "stage"] as const;

function acceptSourceKind(reader: Reader): Stream["on"] | undefined {
  if (reader.accept("ICEBERG", "TABLE")) return "table";
  if (reader.accept("MATERIALIZED", "VIEW")) return "view";
  if (reader.accept("DIRECTORY")) return "stage";
  return SOURCES.find((kind) => reader.accept(...kind.toUpperCase().split(" ")));
}

/** GET_DDL prints the source bare wherever it lives, or as one quoted name with dots in it. */
function readingsOf(reader: Reader, name: Name, own: Defined): Use[] {
  const { scope, session } = reader;
  const scopes = scope.schema ? [scope, own.scope] : [own.scope];
  const [only, second] = name;
  if (!only || second) return scopes.map((each) => ({ name, scope: each }));
  const parts = only.value.split(".");
  const dotted = parts.length === 3 ? parts.map(storedIdentifier) : null;
  const isDump = !session.handWritten && /^create or replace stream \S.* on [a-z ]+ ["A-Z_]/.test(reader.text);
  return [
    ...(dotted ? [{ name: dotted, scope }] : []),
    ...scopes.map((each) => ({ name, scope: each })),
    ...(isDump ? [{ name, scope: noContext(scope.file) }] : []),
  ];
}

function readClone(reader: Reader, defined: Defined): StreamDraft {
  const { estate } = reader;
  const from = reader.index;
  const model = estate.relations.find(reader.name(), reader.scope);
  const source = model?.kind === "stream" && estate.streamSources.get(model);
  if (!source) return ((reader.index = from), reader.fail("a stream that is defined earlier"));
  const stream = { ...model, ...defined, grants: [] };
  estate.streamSources.set(stream, source);
  return stream;
}

export function readStream(reader: Reader, defined: Defined): StreamDraft {
  let properties: Record<string, string> = {};
  const readClauses = (): void => {
    for (;;) {
      if (atOption(reader)) properties = { ...properties, ...readOptions(reader) };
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
  const name = parseName(staged?.[1] ?? "") ?? reader.name();
  readClauses();
  if (!reader.done) reader.fail("a stream's option");

  const appendOnly = isTrue(properties.APPEND_ONLY);
  const stream: StreamDraft = {
    kind: "stream",
    ...defined,
    on,
    source: { kind: "undefined", name, problem: null },
    mode: appendOnly ? "append-only" : isTrue(properties.INSERT_ONLY) ? "insert-only" : "standard",
    showInitialRows: isTrue(properties.SHOW_INITIAL_ROWS),
    properties,
    grants: [],
  };
  const relation = reader.estate.relations.find(name, reader.scope.schema ? reader.scope : defined.scope);
  const original = relation && { relation, name: relation.name };
  reader.estate.streamSources.set(stream, { uses: readingsOf(reader, name, defined), original });
  return stream;
}
