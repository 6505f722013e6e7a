USE ROLE transformer;
USE SCHEMA shop.mart;

CREATE TABLE sku_sales (
  sku          STRING,
  units        INT,
  revenue      NUMBER(18,2),
  last_sold_at TIMESTAMP_NTZ
);

CREATE TABLE daily_views (
  day   DATE,
  url   STRING,
  views INT
) CLUSTER BY (day);

CREATE TASK count_views WAREHOUSE = transform_wh SCHEDULE = '5 MINUTE' AS
MERGE INTO daily_views t
USING (
  SELECT viewed_at::DATE AS day, url, COUNT(*) AS views
  FROM shop.raw.page_views_stream
  GROUP BY 1, 2
) s
ON t.day = s.day AND t.url = s.url
WHEN MATCHED THEN UPDATE SET views = t.views + s.views
WHEN NOT MATCHED THEN INSERT (day, url, views) VALUES (s.day, s.url, s.views);

CREATE TABLE supplier_counts (
  initial   STRING,
  suppliers INT
);

CREATE TASK count_suppliers WAREHOUSE = transform_wh SCHEDULE = 'USING CRON 0 6 * * MON-FRI Europe/London' AS
INSERT OVERWRITE INTO supplier_counts
SELECT LEFT(name, 1), COUNT(*) FROM shop.core.suppliers GROUP BY 1;

CREATE TABLE returns (
  order_id INT,
  reason   STRING
);

-- Its stream lives in a database that was not exported.
CREATE TASK load_returns
  WAREHOUSE = transform_wh
  SCHEDULE = '60 MINUTE'
  WHEN SYSTEM$STREAM_HAS_DATA('depot.public.returns_stream')
AS
INSERT INTO returns SELECT order_id, reason FROM depot.public.returns_stream;
