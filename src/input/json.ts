/** JSON with the place of every value, which JSON.parse does not give. */
import { parseTree, printParseErrorCode, type Node, type ParseError } from "jsonc-parser";

type JsonResult =
  | { readonly tree: Node; readonly fault: null }
  | { readonly tree: null; readonly fault: { readonly message: string; readonly at: number } };

const invalid = (why: string, at: number): JsonResult => ({
  tree: null,
  fault: { message: `This is not valid JSON: ${why}.`, at },
});

/** The value at the start of the text. Unless `alone` is set, anything may follow it. */
export function parseJson(text: string, alone: boolean): JsonResult {
  const errors: ParseError[] = [];
  try {
    const tree = parseTree(text, errors, { disallowComments: true });
    const end = tree && !alone ? tree.offset + tree.length : Infinity;
    // An error of no length is at the end of the text, inside a value that was cut short.
    const { error, offset = 0 } = errors.find(({ offset, length }) => offset < end || !length) ?? {};
    if (tree && !error) return { tree, fault: null };
    const words = error && printParseErrorCode(error).replace(/\B[A-Z]/g, " $&");
    return invalid(words ? words.toLowerCase() : "it is empty", offset);
  } catch (error) {
    if (error instanceof RangeError) return invalid("it nests too deeply", 0);
    throw error;
  }
}

/** The names and values of an object, in order. None for any other value. */
export function membersOf({ type, children = [] }: Node): { key: string; at: number; value: Node }[] {
  return (type === "object" ? children : []).flatMap(({ offset, children: [key, value] = [] }) =>
    value ? { key: String(key?.value), at: offset, value } : [],
  );
}
