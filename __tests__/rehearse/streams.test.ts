import { livesOf, versionsOf } from "../../src/rehearse/history";
import { streamRows } from "../../src/rehearse/streams";

/** Changes are [row, value], and null deletes. The batch is the changes from `from` on. */
function stream(changes, from, appendOnly = false) {
  const history = changes.map(([row, value], id) => ({
    batch: 1,
    table: "T",
    row,
    version: value && { id, table: "T", values: [value] },
  }));
  const entries = versionsOf(history).map(({ id, values }) => ({ versions: [id], content: values[0] }));
  const rows = streamRows(entries, livesOf(history), { from, to: history.length }, appendOnly);
  return rows.map(({ entry, metadata }) => [entry.content, ...metadata].join(" "));
}

// prettier-ignore
describe.each([
  ["an insert", [[1, "a"], [2, "b"]], 1, ["b INSERT false 2"], ["b INSERT false 2"]],
  ["an update", [[1, "a"], [1, "b"]], 1, ["a DELETE true 1", "b INSERT true 1"], []],
  ["a delete", [[1, "a"], [1, null]], 1, ["a DELETE false 1"], []],
  ["an insert, then an update", [[1, "a"], [1, "b"]], 0, ["b INSERT false 1"], ["a INSERT false 1"]],
  ["an insert, then a delete", [[1, "a"], [1, null]], 0, [], ["a INSERT false 1"]],
  ["two updates", [[1, "a"], [1, "b"], [1, "c"]], 1, ["a DELETE true 1", "c INSERT true 1"], []],
  ["an update that is undone", [[1, "a"], [1, "b"], [1, "a"]], 1, [], []],
  ["an update, then a delete", [[1, "a"], [1, "b"], [1, null]], 1, ["a DELETE false 1"], []],
  ["a delete, and an equal new row", [[1, "a"], [1, null], [2, "a"]], 1, ["a DELETE false 1", "a INSERT false 2"], ["a INSERT false 2"]],
])("%s", (_, changes, from, standard, appended) => {
  test("in a standard stream", () => expect(stream(changes, from)).toEqual(standard));
  test("in an append-only stream", () => expect(stream(changes, from, true)).toEqual(appended));
});
