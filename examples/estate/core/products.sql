USE ROLE transformer;
USE SCHEMA shop.core;

CREATE TABLE products LIKE shop.raw.products;

CREATE PROCEDURE copy_products() RETURNS STRING LANGUAGE JAVASCRIPT AS
$$
  var sql = "MERGE INTO products t USING shop.raw.products_stream s ON t.sku = s.sku\n";
  sql += "WHEN MATCHED AND s.METADATA$ACTION = 'DELETE' AND NOT s.METADATA$ISUPDATE THEN DELETE\n";
  sql += "WHEN MATCHED AND s.METADATA$ACTION = 'INSERT' THEN UPDATE SET title = TRIM(s.title), price = s.price\n";
  sql += "WHEN NOT MATCHED AND s.METADATA$ACTION = 'INSERT' THEN INSERT VALUES (s.sku, TRIM(s.title), s.price)";
  snowflake.execute({ sqlText: sql });
  return "done";
$$;

CREATE TASK sync_products WAREHOUSE = transform_wh SCHEDULE = '30 MINUTE' AS CALL copy_products();

CREATE TABLE price_history (
  sku        STRING,
  price      NUMBER(10,2),
  action     STRING,
  changed_at TIMESTAMP_LTZ DEFAULT CURRENT_TIMESTAMP()
);

CREATE TASK log_prices WAREHOUSE = transform_wh SCHEDULE = '30 MINUTE' AS
INSERT INTO price_history (sku, price, action)
SELECT sku, price, METADATA$ACTION FROM shop.raw.product_history_stream;

CREATE TABLE suppliers (
  supplier_key INT AUTOINCREMENT,
  code         STRING,
  name         STRING
);

CREATE TASK add_suppliers WAREHOUSE = transform_wh SCHEDULE = '60 MINUTE' AS
INSERT INTO suppliers (code, name)
SELECT code, name FROM shop.raw.suppliers_stream WHERE METADATA$ACTION = 'INSERT';
