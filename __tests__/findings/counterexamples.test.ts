/** The rehearsal finds the rows that break an assumption without knowing its probe. The probe must catch them. */
import { probeOf } from "../../src/findings";
import { openSandbox } from "../../src/rehearse/duckdb";
import { rehearseTable } from "../../src/rehearse/table";
import { idOf } from "../../src/sql/names";
import { sqlOfFixture } from "../scripts/support";
import { planOf } from "../support/plan";
import { runProbes } from "./history";

const tables = ["scripts/totals", "scripts/keyed"].flatMap((name) =>
  planOf(sqlOfFixture(name)).pipelines.flatMap((pipeline) => pipeline.tables),
);

/** The table's rows after the batches. Columns that a counterexample does not show are NULL. */
function rowsAfter(batches, columns) {
  const rows = [];
  let updating = -1;
  for (const { changes } of batches) {
    for (const line of changes.rows) {
      const row = columns.map(({ name }) => line[changes.columns.indexOf(name.value)] ?? null);
      const at = rows.findIndex((other) => JSON.stringify(other) === JSON.stringify(row));
      if (line[0] === "insert") rows.push(row);
      else if (line[0] === "delete") rows[at] = null;
      else if (line[0] === "update from") updating = at;
      else rows[updating] = row;
    }
  }
  return rows;
}

test.each(tables.map((table) => [table.transform, table]))("%s", async (transform, table) => {
  const { counterexamples } = await rehearseTable(table, { histories: 3 });
  expect(counterexamples.map(({ assumption }) => assumption).sort()).toEqual(
    table.assumptions.map(({ id }) => id).sort(),
  );
  const [stream] = table.replay.streams;
  const { columns } = table.replay.tables.find(({ name }) => idOf(name) === idOf(stream.source));
  const source = {
    table: idOf(stream.source),
    stream: idOf(stream.name),
    columns: columns.map(({ name, type }) => `${name.text} ${type.sql}`).join(", "),
  };
  const parties = { task: table.task, target: table.target, streams: [stream.name] };
  const sandbox = await openSandbox();
  try {
    for (const { assumption: id, batches } of counterexamples) {
      const probes = probeOf(
        table.assumptions.find((each) => each.id === id),
        parties,
        { transform },
      );
      // The window of history starts before the last batch or, for rows that predate the stream, after them.
      const then = rowsAfter(id === "history-complete" ? batches.slice(0, 1) : batches.slice(0, -1), columns);
      const found = await runProbes(sandbox, probes, source, { then, now: rowsAfter(batches, columns) });
      expect(`${id}: ${found}`).toMatch(/FAIL/);
      expect(await runProbes(sandbox, probes, source, { now: [] })).not.toMatch(/FAIL/);
    }
  } finally {
    sandbox.close();
  }
});
