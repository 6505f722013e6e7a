USE ROLE transformer;
USE SCHEMA shop.core;

CREATE TABLE customers (
  customer_id INT,
  name        STRING WITH MASKING POLICY shop.governance.hide_names,
  country     STRING,
  lsn         INT
);

CREATE PROCEDURE apply_customer_changes() RETURNS STRING LANGUAGE SQL AS
$$
BEGIN
  MERGE INTO customers t
  USING (
    SELECT * FROM shop.raw.customer_changes_stream
    QUALIFY ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY lsn DESC) = 1
  ) s
  ON t.customer_id = s.customer_id
  WHEN MATCHED AND s.op = 'd' THEN DELETE
  WHEN MATCHED THEN UPDATE SET name = s.name, country = UPPER(s.country), lsn = s.lsn
  WHEN NOT MATCHED AND s.op <> 'd' THEN INSERT VALUES (s.customer_id, s.name, UPPER(s.country), s.lsn);
  RETURN 'merged ' || SQLROWCOUNT || ' rows';
END;
$$;

CREATE TASK sync_customers WAREHOUSE = transform_wh SCHEDULE = 'USING CRON */15 * * * * UTC' AS
CALL apply_customer_changes();

CREATE TASK unload_customers WAREHOUSE = transform_wh AFTER sync_customers AS
COPY INTO @shop.ops.crm_drops FROM customers OVERWRITE = TRUE;
