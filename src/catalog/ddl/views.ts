import { tokenKeys } from "../../sql/tokens";
import type { Defined, View } from "../types";
import { policiesIn } from "./governance";
import type { Head } from "../../sql/head";
import type { Reader } from "./reader";
import { storedQuery } from "./relations";

export function readView(reader: Reader, { modifiers }: Head, defined: Defined): View {
  const { start } = reader.token;
  reader.accept("COPY", "GRANTS");
  const columnNames = reader.at("(") ? reader.bracketedList(() => reader.columnName()) : null;
  while (!reader.accept("AS")) {
    if (reader.done) reader.fail("AS");
    reader.skip();
  }
  const header = reader.since(start);
  const keys = /policy/i.test(header) ? tokenKeys(header) : [];
  return {
    kind: "view",
    materialized: modifiers.has("MATERIALIZED"),
    governed: keys.some((key, at) => key === "POLICY" && !/^[,(]$/.test(keys[at - 1] ?? "")),
    policies: keys.length ? policiesIn(header) : [],
    columnNames,
    query: storedQuery(reader.rest()),
    ...defined,
  };
}
