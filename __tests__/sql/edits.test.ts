import { applyEdits, editSnippet, insertAt, replace } from "../../src/sql/edits";

const TEXT = "0123456789";
const range = (start, end) => ({ start, end });

test.each([
  ["in any order", [replace(range(7, 9), "b"), replace(range(1, 2), "aa")], "0aa23456b9"],
  ["an insertion before what is replaced there", [replace(range(2, 4), "r"), insertAt(2, "i")], "01ir456789"],
  ["insertions as they were given", [insertAt(10, "a"), insertAt(10, "b")], `${TEXT}ab`],
  ["an edit inside a wider one gives way", [replace(range(3, 4), "x"), replace(range(2, 6), "w")], "01w6789"],
])("%s", (_, edits, result) => expect(applyEdits(TEXT, edits)).toBe(result));

test("a range takes only its own edits", () => {
  expect(applyEdits(TEXT, [replace(range(0, 1), "a"), replace(range(4, 5), "b")], range(3, 7))).toBe("3b56");
});

test("edits that cross are a bug", () => {
  expect(() => applyEdits(TEXT, [replace(range(1, 4), ""), replace(range(3, 6), "")])).toThrow("overlap");
});

test("edited text is found where it stood, and new text where the old did", () => {
  const snippet = { text: TEXT, locate: (offset) => offset };
  const { text, locate } = editSnippet(snippet, [replace(range(2, 3), "abc"), replace(range(5, 8), "")], range(1, 10));
  expect(text).toBe("1abc3489");
  expect([...text].map((_, offset) => locate(offset))).toEqual([1, 2, 2, 2, 3, 4, 8, 9]);
});
