-- Landing tables, filled by pipes and connectors.
USE ROLE transformer;
USE SCHEMA shop.raw;

CREATE TABLE order_events (
  payload   VARIANT,
  loaded_at TIMESTAMP_LTZ DEFAULT CURRENT_TIMESTAMP()
);
CREATE PIPE order_events_pipe AUTO_INGEST = TRUE AS
COPY INTO order_events (payload) FROM @order_drops FILE_FORMAT = (TYPE = JSON);
CREATE STREAM order_events_stream ON TABLE order_events;

CREATE TABLE customer_changes (
  customer_id INT NOT NULL,
  name        STRING,
  country     STRING,
  op          STRING NOT NULL COMMENT 'c, u or d',
  lsn         INT NOT NULL
);
CREATE STREAM customer_changes_stream ON TABLE customer_changes SHOW_INITIAL_ROWS = TRUE;

CREATE TABLE products (
  sku      STRING NOT NULL PRIMARY KEY,
  title    STRING,
  price    NUMBER(10,2)
);
CREATE STREAM products_stream ON TABLE products;
CREATE STREAM product_history_stream ON TABLE products;

CREATE TABLE page_views (
  visitor   STRING,
  url       STRING,
  viewed_at TIMESTAMP_NTZ
);
CREATE STREAM page_views_stream ON TABLE page_views APPEND_ONLY = TRUE;

CREATE TABLE payments (
  payment_id INT,
  amount     NUMBER(10,2),
  status     STRING
);
CREATE STREAM payments_stream ON TABLE payments;

CREATE TABLE suppliers (
  code STRING,
  name STRING
);
CREATE STREAM suppliers_stream ON TABLE suppliers;
