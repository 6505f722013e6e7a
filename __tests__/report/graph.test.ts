import { components } from "../../src/report/graph/flow";
import { createLayouts } from "../../src/report/graph/layout";
import { plainIdentifier } from "../../src/sql/names";

const flowOf = (size, pairs) => ({
  nodes: Array.from({ length: size }, (_, at) => ({ kind: "table", name: [plainIdentifier(`t${at}`)] })),
  edges: pairs.map(([from, to]) => ({ from, to, kind: "rows" })),
});
const range = (size) => [...Array(size).keys()];

test("a flow falls into its connected parts", () => {
  const parts = components(
    flowOf(5, [
      [3, 0],
      [1, 4],
    ]),
  );
  expect(parts.map(({ nodes }) => nodes.map((node) => node.name[0].text))).toEqual([
    ["t0", "t3"],
    ["t1", "t4"],
    ["t2"],
  ]);
  expect(parts[0].edges).toEqual([{ from: 1, to: 0, kind: "rows" }]);
});

describe.each([12, 20_000])("the layout of %d nodes", (size) => {
  const chain = range(size - 1).map((at) => [at, at + 1]);
  const tree = range(size - 1).map((at) => [Math.floor(at / 3), at + 1]);

  test.each([
    ["a chain with a shortcut", [...chain, [0, 5]], 0],
    ["a tree", tree, 0],
    ["a cycle", [...chain, [size - 1, 0]], 1],
  ])("runs from left to right with no overlap in %s", (_, pairs, backward) => {
    const { nodes } = createLayouts()(flowOf(size, pairs));
    expect(pairs.filter(([from, to]) => nodes[from].column >= nodes[to].column)).toHaveLength(backward);
    const sorted = nodes.toSorted((a, b) => a.column - b.column || a.row - b.row);
    const overlaps = sorted.filter(
      (cell, at) => sorted[at - 1]?.column === cell.column && cell.row - sorted[at - 1].row < 1,
    );
    expect(overlaps).toEqual([]);
    expect(nodes.every(({ column }) => Number.isInteger(column))).toBe(true);
  });
});
