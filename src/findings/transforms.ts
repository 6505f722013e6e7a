import type { TransformPage } from "./pages";

export const TRANSFORM_PAGES = {
  "additive-aggregate": {
    title: "Totals kept up batch by batch",
    paragraphs: [
      "The task adds each batch's aggregates to the target: SUM, COUNT, COUNT_IF, MIN with LEAST, MAX with " +
        "GREATEST, boolean and bit folds, and ratios of those, signed by METADATA$ACTION or not. It becomes a " +
        "GROUP BY over the source.",
    ],
    before: `MERGE INTO totals t
USING (SELECT shop, SUM(amount) AS total FROM orders_stream GROUP BY shop) s ON t.shop = s.shop
WHEN MATCHED THEN UPDATE SET total = t.total + s.total
WHEN NOT MATCHED THEN INSERT (shop, total) VALUES (s.shop, s.total)`,
    after: "SELECT shop, SUM(amount) AS total FROM orders GROUP BY shop",
  },
  append: {
    title: "Rows copied as they arrive",
    paragraphs: [
      "The task inserts the stream's rows one by one, with any filters, FLATTEN, or UNION ALL of streams. It " +
        "becomes the same SELECT over the source. Several such tasks on one table become one UNION ALL.",
      "In place of a stream, this task and the others may read the rows past a watermark: the MAX of a column of " +
        "the target, directly or through a variable, or a cell of a control table that the task then sets to " +
        "that MAX or the source's. The SELECT keeps the floor of the first run. The input must show the first " +
        "row of a control table, and nothing else may use that row.",
    ],
    before: `INSERT INTO paid (id, amount) SELECT id, amount FROM orders_stream WHERE status = 'paid'`,
    after: "SELECT id, amount FROM orders WHERE status = 'paid'",
  },
  mirror: {
    title: "A copy of a keyed table",
    paragraphs: [
      "The task follows the inserts, updates and deletes of a table that has one row per key. It becomes a " +
        "projection of that table.",
    ],
    before: `MERGE INTO copy t USING orders_stream s ON t.id = s.id
WHEN MATCHED AND s.METADATA$ACTION = 'DELETE' AND NOT s.METADATA$ISUPDATE THEN DELETE
WHEN MATCHED AND s.METADATA$ACTION = 'INSERT' THEN UPDATE SET status = s.status
WHEN NOT MATCHED AND s.METADATA$ACTION = 'INSERT' THEN INSERT (id, status) VALUES (s.id, s.status)`,
    after: "SELECT id, status FROM orders",
  },
  "latest-per-key": {
    title: "The newest row of each key",
    paragraphs: [
      "The task upserts, with a ranking in any spelling, a recency guard, a delete marker, or a child task's " +
        "DELETE. It becomes QUALIFY ROW_NUMBER() over the source. The delete filter comes after the ranking, so " +
        "a deleted key does not fall back to an older row.",
      "A DELETE of the batch's keys followed by an INSERT of their first-ranked rows is such an upsert. So is a " +
        "GROUP BY in which every column is the MAX of one value or a MAX_BY on it, and that stays a GROUP BY.",
    ],
    before: `MERGE INTO latest t
USING (SELECT * FROM orders_stream QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) = 1) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET status = s.status
WHEN NOT MATCHED THEN INSERT (id, status) VALUES (s.id, s.status)`,
    after: "SELECT id, status FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) = 1",
  },
  "first-per-key": {
    title: "The first row of each key",
    paragraphs: [
      "The task inserts a key only if it is absent. It becomes QUALIFY ROW_NUMBER() over the source, in " +
        "ascending order. A GROUP BY in which every column is the MIN of one value or a MIN_BY on it stays a GROUP BY.",
    ],
    before: `MERGE INTO earliest t
USING (SELECT * FROM orders_stream QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) = 1) s ON t.id = s.id
WHEN NOT MATCHED THEN INSERT (id, status) VALUES (s.id, s.status)`,
    after: "SELECT id, status FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) = 1",
  },
  "type-2": {
    title: "Each version of a key, with its period",
    paragraphs: [
      "The task closes a key's open row at the new row's own time, and inserts the new row. It becomes LEAD over " +
        "the source. Periods that come from the clock, or a test for changes, give a port as one MERGE.",
    ],
    before: `BEGIN
  BEGIN TRANSACTION;
  UPDATE versions t SET valid_to = s.ts FROM orders_stream s WHERE t.id = s.id AND t.valid_to IS NULL;
  INSERT INTO versions (id, valid_from) SELECT id, ts FROM orders_stream;
  COMMIT;
END`,
    after: "SELECT id, ts AS valid_from, LEAD(ts) OVER (PARTITION BY id ORDER BY ts) AS valid_to FROM orders",
  },
  recomputed: {
    title: "Each key's row, computed again",
    paragraphs: [
      "The task merges a query over a whole table, over the groups that a stream names, or over the rows of a " +
        "keyed table that are past a watermark. Any aggregate will do, since each run overwrites it. It becomes " +
        "that query over everything.",
      "The old table keeps a key that has left the query, so the assumptions are those under which none leaves. " +
        "A DELETE of the stream's groups followed by their INSERT needs none of them.",
    ],
    before: `MERGE INTO shops t
USING (SELECT shop, AVG(amount) AS mean FROM orders WHERE shop IN (SELECT shop FROM orders_stream) GROUP BY shop) s
ON t.shop = s.shop
WHEN MATCHED THEN UPDATE SET mean = s.mean
WHEN NOT MATCHED THEN INSERT (shop, mean) VALUES (s.shop, s.mean)`,
    after: "SELECT shop, AVG(amount) AS mean FROM orders WHERE shop IS NOT NULL GROUP BY shop",
  },
  rebuild: {
    title: "A table rebuilt on every run",
    paragraphs: [
      "The task replaces the whole table, by INSERT OVERWRITE, CREATE TABLE AS, or TRUNCATE and INSERT. Its " +
        "own SELECT becomes the definition.",
    ],
    before: `INSERT OVERWRITE INTO totals SELECT shop, SUM(amount) AS total FROM orders GROUP BY shop`,
    after: "SELECT shop, SUM(amount) AS total FROM orders GROUP BY shop",
  },
  "custom-incremental": {
    title: "The task's own statement, ported",
    paragraphs: [
      "Any other single MERGE or INSERT on one stream is kept as it is, inside REFRESH USING. The target " +
        "becomes SELF, the stream becomes CHANGES(), and defaults are written out.",
      "A DELETE of a slice and the INSERT that fills it become one INSERT OVERWRITE … DELETING WHERE. A statement " +
        "with no stream is ported only if a second run changes nothing, and only if its task can then retire.",
      "The new table is backfilled from the old one and starts at the stream's offset, so no change is lost " +
        "or applied twice. Its rows cannot be recomputed from the source: keep `recover.sql`.",
    ],
    before: `INSERT INTO changes (id, action) SELECT id, METADATA$ACTION FROM orders_stream`,
    after: "INSERT INTO SELF SELECT id, METADATA$ACTION FROM orders CHANGES(INFORMATION => DEFAULT)",
  },
} satisfies Record<string, TransformPage>;
