/**
 * A second look at a difference while the stream holds rows whose keys cannot be told. The old table stands at the
 * stream's offset. The new one was no further at that time, and is no less far now. So if each row's count in the old
 * table lies between those two counts in the new one, the difference is only timing.
 */
import { fieldsOf, upstreamStreams } from "../../emit/parity-checks";
import { leavesKeysOut, wrapped } from "../../emit/parity-rows";
import type { Comparison } from "../../emit/types";
import { indent } from "../../sql/layout";
import { sqlOf, type Name } from "../../sql/names";
import { quoteString } from "../../sql/strings";
import { block, ifThen } from "../blocks";
import { remark } from "../file";

export const TIMING_VARIABLES = ["compared VARCHAR;", "lost INTEGER;", "gained INTEGER;"];

const COMPARED = "TABLE(RESULT_SCAN(:compared))";

/** The time of the source's last change that the stream's reader has had. It fails for a stream on a view. */
export function offsetOf(stream: Name): string {
  return `TO_TIMESTAMP_LTZ(SYSTEM$STREAM_GET_TABLE_TIMESTAMP(${quoteString(sqlOf(stream))})::NUMBER, 9)`;
}

/** Sets `lost` and `gained`. Both are NULL if the new table was empty then: all its rows would count as on their way. */
function countUnexplained(comparison: Comparison): string[] {
  const { oldTable, newTable, streams } = comparison;
  const { key, values } = fieldsOf(comparison);
  const row = `HASH(${wrapped([...key, ...values].map(({ column }) => column.name.text)) || "1"})`;
  const sides = [
    `SELECT ${row} AS hashed, 1 AS side FROM ${sqlOf(oldTable)}`,
    `SELECT ${row}, 2 FROM ${sqlOf(newTable)} AT(TIMESTAMP => :task_offset::TIMESTAMP_LTZ)`,
    `SELECT ${row}, 3 FROM ${sqlOf(newTable)}`,
  ];
  const offsets = streams.map(offsetOf).join(",\n  ");
  return [
    `LET task_offset TIMESTAMP_LTZ := (SELECT ${streams.length > 1 ? `LEAST(${offsets})` : offsets});`,
    `SELECT IFF(SUM(then_n) > 0, SUM(IFF(old_n > GREATEST(then_n, new_n), 1, 0)), NULL),
  IFF(SUM(then_n) > 0, SUM(IFF(old_n < LEAST(then_n, new_n), 1, 0)), NULL) INTO :lost, :gained
FROM (
  SELECT SUM(IFF(side = 1, 1, 0)) AS old_n, SUM(IFF(side = 2, 1, 0)) AS then_n, SUM(IFF(side = 3, 1, 0)) AS new_n
  FROM (
${indent(sides.join("\nUNION ALL "), "    ")}
  )
  GROUP BY hashed
);`,
  ];
}

/**
 * Statements that follow the SELECT of a comparison's checks, and give the same rows with those passed that timing
 * explains. None where the keys in flight are known, or where one offset does not tell how far the old table is.
 */
export function allowForTiming(comparison: Comparison): string[] {
  const { streams, batchDependent } = comparison;
  if (!streams.length || upstreamStreams(comparison, 1).length || batchDependent) return [];
  if (leavesKeysOut(comparison, fieldsOf(comparison))) return [];
  return [
    "compared := SQLID;",
    "lost := NULL;",
    "gained := NULL;",
    ifThen(`EXISTS (SELECT 1 FROM ${COMPARED} WHERE status = 'INCONCLUSIVE')`, [
      remark("It is only timing if the old table lies between the new one at the stream's offset and the new one now."),
      block({ body: countUnexplained(comparison), onError: ["NULL;"] }),
    ]),
    `SELECT r.check_name, IFF(unexplained = 0, 'PASS', r.status) AS status, r.found, r.note || CASE
  WHEN unexplained = 0 THEN '. All are still on their way to the old table'
  WHEN unexplained > 0 THEN '. Timing does not explain ' || unexplained || ' of the rows'
  ELSE '' END AS note
FROM (SELECT *, IFF(status = 'INCONCLUSIVE',
    DECODE(check_name, 'missing_rows', :lost, 'extra_rows', :gained, :lost + :gained), NULL) AS unexplained
  FROM ${COMPARED}) r;`,
  ];
}
