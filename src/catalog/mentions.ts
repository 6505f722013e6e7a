/** The names in a top-level statement, found by the words before them. A patch finds references to retired objects here. */
import { Cursor } from "../sql/cursor";
import type { Snippet } from "../sql/location";
import { parseName, RESERVED, type Name } from "../sql/names";
import { stringValue } from "../sql/strings";
import { words } from "../util/collections";
import { attempt } from "./attempt";
import type { Reader } from "./ddl/reader";
import { agree } from "./names/name-index";
import type { Mention, Origin, Scope } from "./types";

const BEFORE_NAME =
  words(`FROM JOIN INTO USING UPDATE TRUNCATE TABLE VIEW STREAM TASK GRAPH PIPE PROCEDURE FUNCTION AFTER
  CALL CLONE LIKE EXISTS FINALIZE FINALIZER ROOTS SWAP RENAME`);
const FILLERS = words("= ( TO WITH IF NOT");
/** Functions and arguments that take an object's name as a string. */
const BEFORE_QUOTED_NAME = /^(SYSTEM\$\w+|GET_DDL|IDENTIFIER|STREAM|TABLE|(TASK_|TABLE_)?NAME)$/;

function namesIn(sql: Snippet): Name[] {
  const cursor = new Cursor(sql.text);
  const names: Name[] = [];
  while (!cursor.done) {
    const { key } = cursor.next();
    if (BEFORE_QUOTED_NAME.test(key) && (cursor.at("(") || cursor.at("=>"))) {
      const literal = cursor.peek(key === "GET_DDL" ? 3 : 1);
      const name = literal.kind === "string" && parseName(stringValue(literal.text));
      if (name) names.push(name);
    }
    if (!BEFORE_NAME.has(key)) continue;
    while (FILLERS.has(cursor.token.key)) cursor.next();
    const atName = (): boolean => cursor.atIdentifier() && !RESERVED.has(cursor.token.key) && !cursor.at("GRAPH");
    while (atName()) {
      const { value } = attempt(sql, () => cursor.name());
      if (value) names.push(value);
      if (key === "FROM" && cursor.peek(1).key === ",") cursor.next();
      if (!value || !cursor.accept(",")) break;
    }
  }
  return names;
}

/** Only a patch asks for the names, so they are found on demand. */
export class MentionInText implements Mention {
  readonly origin: Origin;
  readonly scope: Scope;
  private readonly sql: Snippet;
  private readonly subject: Reader["subject"];
  private found?: Name[];

  constructor(
    reader: Reader,
    readonly verb: string,
  ) {
    ({ origin: this.origin, scope: this.scope, sql: this.sql, subject: this.subject } = reader);
  }

  get names(): Name[] {
    const { sql, subject } = this;
    const isOther = (name: Name, index: number): boolean => index > 0 || !subject || !agree(name, subject);
    return (this.found ??= [...(subject ? [subject] : []), ...namesIn(sql).filter(isOther)]);
  }
}
