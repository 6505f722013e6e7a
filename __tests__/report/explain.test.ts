import { ASSUMPTIONS, BLOCKERS, TRANSFORMS } from "../../src/findings";
import { explain, explainIndex, similarIds } from "../../src/report/explain";
import { RULES } from "../../src/check";

const ids = [...BLOCKERS, ...ASSUMPTIONS, ...TRANSFORMS, ...RULES].map(({ id }) => id);

test("every id has a page, and a line in the index", () => {
  const listed = explainIndex().split(/\s+/);
  for (const id of ids) {
    expect(explain(id)).toMatch(new RegExp(`^${id} ─+ \\w+\n\n.+`));
    expect(listed).toContain(id);
  }
});

test("a transform's examples keep their lines", () => {
  for (const { id, before, after } of TRANSFORMS) {
    const lines = explain(id).split("\n");
    for (const line of `${before}\n${after}`.split("\n")) expect(lines).toContain(`  ${line}`);
  }
});

test("letter case and underscores do not matter", () => {
  expect(explain("KEY_NOT_NULL")).toBe(explain("key-not-null"));
});

test.each(["", "nonsense", "constructor"])("%j has no page and no suggestion", (id) => {
  expect(explain(id)).toBeNull();
  expect(similarIds(id)).toEqual([]);
});

test.each([
  ["apend-only-stream", "append-only-stream"],
  ["unrecognized-shape", "unrecognised-shape"],
  ["clock", "clock-column"],
  ["key-not-nul", "key-not-null"],
])("%s suggests %s first", (typed, meant) => {
  expect(similarIds(typed)[0]).toBe(meant);
});
