USE SCHEMA shop.sales;

CREATE TABLE orders (
  store_id   INT,
  ordered_at TIMESTAMP_NTZ,
  amount     NUMBER(12,4)
);

CREATE TABLE daily_revenue (
  store_id   INT,
  order_date DATE,
  revenue    NUMBER(14,2) COMMENT 'before refunds',
  orders     INT
);

CREATE STREAM orders_stream ON TABLE orders;

CREATE TASK roll_up_revenue
  WAREHOUSE = transform_wh
  SCHEDULE = '5 MINUTE'
  WHEN SYSTEM$STREAM_HAS_DATA('orders_stream')
AS
MERGE INTO daily_revenue t
USING (
  SELECT store_id, DATE(ordered_at) AS order_date, SUM(amount) AS revenue, COUNT(*) AS orders
  FROM orders_stream
  GROUP BY store_id, DATE(ordered_at)
) s
ON t.store_id = s.store_id AND t.order_date = s.order_date
WHEN MATCHED THEN UPDATE SET revenue = t.revenue + s.revenue, orders = t.orders + s.orders
WHEN NOT MATCHED THEN INSERT VALUES (s.store_id, s.order_date, s.revenue, s.orders);
