/** A tree takes twenty times the memory of its text, so an estate of wide statements cannot keep them all. */
import { parseStatement } from "../../sql/parse";
import type { Statement } from "../../sql/tree";
import { recent } from "../../util/collections";
import type { BodyContext } from "./context";

const LONG = 2000;
/** So many characters of long statements keep their trees, which is all of them in most estates. */
const KEPT = 4_000_000;
const parsed = recent(8, (text: string) => parseStatement(text));

/** The statement's tree. Past `KEPT`, only the head of a long MERGE or INSERT stays, and the rest is parsed when it is read. */
export function storedStatement(context: BodyContext, text: string): Statement {
  if (text.length < LONG) return parseStatement(text);
  const head = { ...parsed(text) };
  if ((context.longText += text.length) <= KEPT) return head;
  const heavy = head.kind === "merge" ? ["using", "on", "clauses"] : head.kind === "insert" ? ["query"] : [];
  for (const key of heavy) Object.defineProperty(head, key, { get: () => Reflect.get(parsed(text), key) as unknown });
  return head;
}
