/** What tables, views and streams have in common when they are defined. */
import type { Head } from "../../sql/head";
import type { Snippet } from "../../sql/location";
import { withModelsInlined } from "../../sql/models";
import { idOf, type Name } from "../../sql/names";
import { parseQuery } from "../../sql/parse";
import { tablesRead } from "../../sql/walk";
import { once, recent } from "../../util/collections";
import { attempt } from "../attempt";
import type { EstateDraft, RelationDraft } from "../estate";
import type { Defined, Problem, StoredQuery } from "../types";
import type { Reader } from "./reader";

/** The trees of all views would outweigh the rest of the catalog, and a task looks at a few. */
const parsed = recent(8, (snippet: Snippet) => attempt(snippet, () => parseQuery(snippet.text)));

/** Parsed on first use: most views have nothing to do with any task. */
export function storedQuery(written: Snippet): StoredQuery {
  const snippet = withModelsInlined(written);
  const facts = once(() => {
    const { value, problem } = parsed(snippet);
    return { reads: value && tablesRead(value).map(({ name }) => name), problem };
  });
  return {
    snippet,
    get tree() {
      return parsed(snippet).value;
    },
    get reads() {
      return facts().reads;
    },
    get problem() {
      return facts().problem;
    },
  };
}

/** Puts the problem in the definition's place, so that nothing relies on half of it. */
export function markUnreadable(estate: EstateDraft, name: Name, file: string, problem: Problem): void {
  estate.problems.push(problem);
  estate.relations.define({ kind: "undefined", name, problem }, file);
}

export function createRelation(reader: Reader, head: Head, read: (defined: Defined) => RelationDraft): void {
  const { estate, scope } = reader;
  const defined = reader.defined();
  if (reader.keepsExisting(head, estate.relations, defined.name)) return;
  const what = () => `Cannot read ${head.kind.toLowerCase()} ${idOf(defined.name)}`;
  const { value, problem } = attempt(reader.sql, () => read(defined), what);
  if (problem) return markUnreadable(estate, defined.name, scope.file, problem);
  const old = estate.relations.define(value, scope.file);
  if (old && old.kind !== "undefined" && value.kind !== "undefined")
    estate.notes.replaced(old, value, reader.session.migration);
}
