/** What a CREATE TABLE AS states between its name and its query, which the tree passes over. */
import { Cursor } from "./cursor";
import { readColumnType, type DataType } from "./data-types";
import type { Identifier } from "./names";
import { tokenize } from "./tokens";
import type { CreateTableAs } from "./tree";

export interface CtasHeader extends Pick<CreateTableAs, "temporary" | "replace"> {
  /** The query's values are cast to their types. Null where it lists none. */
  readonly columns: readonly { name: Identifier; type: DataType | null; collation: string | null }[] | null;
  readonly hasPolicy: boolean;
}

export function ctasHeader(text: string, { target, columns, query, temporary, replace }: CreateTableAs): CtasHeader {
  const range = { start: target.end, end: query.start };
  const cursor = new Cursor(text, range);
  const readColumn = () => {
    const name = cursor.identifier();
    const type = cursor.peek().kind === "word" ? readColumnType(cursor) : null;
    while (!cursor.at(",") && !cursor.at(")") && !cursor.at("COLLATE")) cursor.skip();
    const collation = cursor.accept("COLLATE") ? cursor.string() : null;
    cursor.skipToComma();
    return { name, type, collation };
  };
  const hasPolicy = tokenize(text.slice(range.start, range.end)).some(({ key }) => key === "POLICY");
  return { temporary, replace, columns: columns && cursor.bracketedList(readColumn), hasPolicy };
}
