USE ROLE transformer;
USE SCHEMA shop.core;

CREATE TABLE order_lines (
  order_id   INT,
  ordered_at TIMESTAMP_NTZ,
  sku        STRING,
  quantity   INT,
  unit_price NUMBER(10,2)
);
CREATE STREAM order_lines_stream ON TABLE order_lines;
GRANT SELECT ON TABLE order_lines TO ROLE analyst;

CREATE TASK shred_orders
  WAREHOUSE = transform_wh
  SCHEDULE = '10 MINUTE'
  WHEN SYSTEM$STREAM_HAS_DATA('shop.raw.order_events_stream')
AS
INSERT INTO order_lines
SELECT e.payload:id::INT,
       e.payload:placed::TIMESTAMP_NTZ,
       line.value:sku::STRING,
       line.value:quantity::INT,
       line.value:price::NUMBER(10,2) -- as charged, after discounts
FROM shop.raw.order_events_stream e, LATERAL FLATTEN(input => e.payload:lines) line
WHERE e.METADATA$ACTION = 'INSERT';

CREATE TASK total_sales
  WAREHOUSE = transform_wh
  AFTER shred_orders
AS
MERGE INTO shop.mart.sku_sales t
USING (
  SELECT sku, SUM(quantity) AS units, SUM(quantity * unit_price) AS revenue, MAX(ordered_at) AS last_sold_at
  FROM order_lines_stream
  GROUP BY sku
) s
ON t.sku = s.sku
WHEN MATCHED THEN UPDATE SET
  units = t.units + s.units,
  revenue = t.revenue + s.revenue,
  last_sold_at = GREATEST(t.last_sold_at, s.last_sold_at)
WHEN NOT MATCHED THEN INSERT VALUES (s.sku, s.units, s.revenue, s.last_sold_at);

ALTER TASK total_sales RESUME;
ALTER TASK shred_orders RESUME;
